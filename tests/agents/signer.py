"""What the governance and brand agents share: faults that a test switches on, and a key."""

import base64
import hashlib
import json

import rfc8785

from adcp_grade.signing.keys import SigningKey
from tests.support import Http, ScriptedAgent

TOKEN = "operator-token-0123456789"
JWKS = "/.well-known/jwks.json"


def b64(raw):
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def hashed(value):
    return b64(hashlib.sha256(rfc8785.dumps(value)).digest())


class SigningAgent(ScriptedAgent):
    """Each name in `TOOLS` is a method. The fault `crash:TOOL` makes that one fail."""

    TOOLS = ()
    PURPOSE = ""

    def __init__(self, faults, capabilities):
        self.faults = set(faults)
        self.key = SigningKey.generate("key-1", adcp_use=self.PURPOSE)
        tools = {
            name: Http(500) if f"crash:{name}" in faults else getattr(self, name)
            for name in self.TOOLS
        }
        super().__init__(tools, capabilities=capabilities, routes={JWKS: self._jwks})

    def has(self, fault):
        return fault in self.faults

    @property
    def bearer(self):
        """The credential of the call that is being served."""
        return self.calls[-1].headers.get("authorization", "").removeprefix("Bearer ")

    def sign(self, header, payload):
        """The three parts of a JWS."""
        header = {"alg": "EdDSA", "kid": self.key.keyid, **header}
        parts = [b64(json.dumps(header).encode()), b64(rfc8785.dumps(payload))]
        key = SigningKey.generate("key-1") if self.has("signs-with-other-key") else self.key
        return [*parts, b64(key.sign(".".join(parts).encode()))]

    def _jwks(self, *_):
        keys = [dict(self.key.public_jwk)]
        if self.has("key-for-requests"):
            keys[0]["adcp_use"] = "request-signing"
        if self.has("key-not-for-signatures"):
            keys[0]["use"] = "enc"
        if self.has("key-shared"):
            keys.append({**keys[0], "kid": "key-2", "adcp_use": "request-signing"})
        if self.has("key-unpublished"):
            keys[0]["kid"] = "an-older-key"
        return Http(404) if self.has("no-jwks") else Http(body={"keys": keys})
