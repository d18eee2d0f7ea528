"""MCP and A2A behind one interface, each call recorded as an `Exchange`."""

from adcp_grade.wire.channel import WireRequest
from adcp_grade.wire.discovery import connect
from adcp_grade.wire.transport import Transport

__all__ = ["Transport", "WireRequest", "connect"]
