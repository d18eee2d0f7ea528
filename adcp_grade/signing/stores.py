"""What a verifier remembers between messages: nonces it has seen and keys that are revoked."""

import heapq
from collections.abc import Iterable
from typing import Protocol


class ReplayStore(Protocol):
    def is_full(self, keyid: str, now: float) -> bool:
        """Whether the key has used up its share of the store."""

    def remember(self, keyid: str, nonce: str, until: float, now: float) -> bool:
        """Keep the nonce until the Unix time `until`. False if it was already there."""


class RevocationStore(Protocol):
    def is_revoked(self, keyid: str) -> bool: ...

    def is_stale(self, now: float) -> bool:
        """Whether the list is too old to rely on."""


class MemoryReplayStore:
    """Refuses a key that has `cap` live nonces, since evicting one would allow its replay."""

    def __init__(self, cap: int = 1_000_000) -> None:
        self._cap = cap
        self._nonces: dict[str, set[str]] = {}
        self._expiries: list[tuple[float, str, str]] = []

    def is_full(self, keyid: str, now: float) -> bool:
        return len(self._live_nonces(keyid, now)) >= self._cap

    def remember(self, keyid: str, nonce: str, until: float, now: float) -> bool:
        nonces = self._live_nonces(keyid, now)
        if nonce in nonces:
            return False
        nonces.add(nonce)
        heapq.heappush(self._expiries, (until, keyid, nonce))
        return True

    def _live_nonces(self, keyid: str, now: float) -> set[str]:
        while self._expiries and self._expiries[0][0] < now:
            _, owner, nonce = heapq.heappop(self._expiries)
            self._nonces[owner].discard(nonce)
        return self._nonces.setdefault(keyid, set())


class MemoryRevocationStore:
    """A fixed list of revoked key ids, good until the Unix time `fresh_until` (None: for ever)."""

    def __init__(self, revoked: Iterable[str] = (), fresh_until: float | None = None) -> None:
        self._revoked = frozenset(revoked)
        self._fresh_until = fresh_until

    def is_revoked(self, keyid: str) -> bool:
        return keyid in self._revoked

    def is_stale(self, now: float) -> bool:
        return self._fresh_until is not None and now > self._fresh_until
