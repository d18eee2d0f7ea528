"""MCP and A2A behind one interface, each call recorded as an `Exchange`."""

from adcp_grade.transports.base import Transport, WireRequest
from adcp_grade.transports.discovery import connect

__all__ = ["Transport", "WireRequest", "connect"]
