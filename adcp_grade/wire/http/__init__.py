"""The one HTTP client. Importing this package does not import httpx; the first request does."""

from adcp_grade.wire.http.client import HttpClient
from adcp_grade.wire.http.reply import HttpFault, HttpReply, parse_json

__all__ = ["HttpClient", "HttpFault", "HttpReply", "parse_json"]
