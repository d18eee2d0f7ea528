"""Calling an agent safely, whatever the source of the requests.

async with connected(options, redactor, on_exchange) as agents:
    client = await Client.open(agents.default, scope="orders")
    request = await client.with_defaults(task, request, purpose)
    exchange = await client.send(task, request, purpose)
"""

from adcp_grade.client.agents import Agent, Route
from adcp_grade.client.client import Client
from adcp_grade.client.connection import Agents, connected

__all__ = ["Agent", "Agents", "Client", "Route", "connected"]
