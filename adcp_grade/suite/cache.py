"""Parsed YAML, kept as JSON. The cache only saves time: any trouble with it counts as a miss."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from adcp_grade.core.files import cache_home, write_atomically

MAX_ENTRIES = 32

T = TypeVar("T")


def cached(source: str, digest: str, kind: type[T], build: Callable[[], T]) -> T:
    """What `build` makes of a source with that digest. An edit replaces the source's one entry."""
    entry = cache_home() / f"{hashlib.sha256(os.fsencode(source)).hexdigest()[:32]}.json"
    with suppress(OSError, msgspec.DecodeError):
        seal, _, body = entry.read_bytes().partition(b"\n")
        if seal == _seal(digest, body):
            return msgspec.json.decode(body, type=kind)
    value = build()
    body = msgspec.json.encode(value)
    with suppress(OSError):
        write_atomically(entry, b"%b\n%b" % (_seal(digest, body), body))
        _drop_oldest()
    return value


def _drop_oldest() -> None:
    """Each folder that was ever graded from leaves an entry, and CI may use a new one each time."""
    entries = sorted(cache_home().glob("*.json"), key=os.path.getmtime)
    for entry in entries[:-MAX_ENTRIES]:
        entry.unlink(missing_ok=True)


def _seal(digest: str, body: bytes) -> bytes:
    """Ties an entry to its input, to the code that made it, and to its own bytes."""
    return hashlib.sha256(digest.encode() + _loader_digest() + body).hexdigest().encode()


@cache
def _loader_digest() -> bytes:
    here = Path(__file__).parent
    sources = sorted([*here.glob("*.py"), *here.with_name("core").glob("yaml_*.py")])
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).digest()
