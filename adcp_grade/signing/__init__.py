"""AdCP's profile of RFC 9421 HTTP message signatures, for requests and for webhooks.

`sign.sign` signs, `verify.Verifier` verifies, and `keys.SigningKey` holds a private key. Those
load the cryptography library, so only the stores, which callers may replace, are exported here.
"""

from adcp_grade.signing.stores import (
    MemoryReplayStore,
    MemoryRevocationStore,
    ReplayStore,
    RevocationStore,
)

__all__ = ["MemoryReplayStore", "MemoryRevocationStore", "ReplayStore", "RevocationStore"]
