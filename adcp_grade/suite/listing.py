"""What the protocol's site offered when it was last asked. It is kept in the cache."""

from contextlib import suppress

import msgspec

from adcp_grade.core.home import cache_home, write_atomically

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
