"""What the protocol's site last offered, and when it was asked. Both are kept in the cache."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from adcp_grade.core.files import cache_home, write_atomically

RETRY_SECONDS = 24 * 3600
LISTING = "listing"
_FILE = "site-listing"


class Listing(msgspec.Struct):
    offered: list[str] = []
    withheld: list[str] = []  # unpublished or withdrawn: still there, but only by exact name

    def remember(self) -> None:
        with suppress(OSError):
            write_atomically(cache_home() / _FILE, msgspec.json.encode(self))


def last_listing() -> Listing:
    try:
        return msgspec.json.decode((cache_home() / _FILE).read_bytes(), type=Listing)
    except (OSError, msgspec.DecodeError):
        return Listing()


def sought_lately(what: str) -> bool:
    try:
        return abs(time.time() - _marker(what).stat().st_mtime) < RETRY_SECONDS
    except OSError:
        return False


def mark_sought(what: str) -> bool:
    """Whether the mark could be made."""
    try:
        write_atomically(_marker(what), b"")
    except OSError:
        return False
    return True


def _marker(what: str) -> Path:
    return cache_home() / f"sought-{what}"
