"""The spec's verifier checklist, in its order, for requests and for webhooks."""

import hashlib
import re
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from adcp_grade.core.jsonvalue import (
    JsonObject,
    as_object,
    has_repeated_key,
    objects_in,
    show,
    strings_in,
)
from adcp_grade.core.options import DigestPolicy
from adcp_grade.signing.canonical import canonical_authority, canonical_target
from adcp_grade.signing.fields import (
    SignatureInput,
    byte_sequence,
    malformed,
    parse_byte_members,
    parse_signature_input,
)
from adcp_grade.signing.keys import ALGORITHMS, VerifyingKey
from adcp_grade.signing.message import Message, signature_base
from adcp_grade.signing.profiles import (
    CLOCK_SKEW_SECONDS,
    MAX_WINDOW_SECONDS,
    Profile,
    SignatureError,
)
from adcp_grade.signing.stores import (
    MemoryReplayStore,
    MemoryRevocationStore,
    ReplayStore,
    RevocationStore,
)

_PARAM_TYPES = {"created": int, "expires": int, "nonce": str, "keyid": str, "alg": str, "tag": str}
_NONCE = re.compile(r"[A-Za-z0-9_-]{22,}")  # 16 bytes or more of unpadded base64url
_QUOTED = re.compile(r'"[^"]*"')
_AUTHORITY = re.compile(r"[^/]*//([^/?#]*)")


class _Signature(NamedTuple):
    input: SignatureInput
    value: bytes
    digest: bytes | None  # the SHA-256 that Content-Digest claims, where that header is covered


class Verifier:
    """Verifies the messages of one signer, whose published JWKs are `keys`."""

    def __init__(
        self,
        profile: Profile,
        keys: Iterable[JsonObject],
        *,
        digest_policy: DigestPolicy = "either",
        replays: ReplayStore | None = None,
        revocations: RevocationStore | None = None,
    ) -> None:
        self.profile = profile
        self._keys = list(keys)
        self._digest_policy = "required" if profile.digest_required else digest_policy
        self._replays = MemoryReplayStore() if replays is None else replays
        self._revocations = MemoryRevocationStore() if revocations is None else revocations

    def verify(self, message: Message, now: float | None = None) -> str:
        """The id of the key that signed `message`. Raises SignatureError at the first fault."""
        now = time.time() if now is None else now
        signature = self._parse(message)
        params = signature.input.params
        self._check_params(params, now)
        self._check_components(signature.input.components, message)
        key = self._usable_key(params["keyid"], params["alg"], now)
        _check_host(message)
        base = signature_base(message, signature.input)
        if not key.verifies(base.encode(), signature.value):
            raise SignatureError("signature_invalid", f"it does not verify over this base:\n{base}")
        if signature.digest not in (None, hashlib.sha256(message.body).digest()):
            raise SignatureError("signature_digest_mismatch", "Content-Digest is not the body's")
        until = params["expires"] + CLOCK_SKEW_SECONDS
        if not self._replays.remember(params["keyid"], params["nonce"], until, now):
            raise SignatureError("signature_replayed", f"nonce {params['nonce']} was used before")
        if has_repeated_key(message.body):
            raise SignatureError("body_malformed", "an object in the body has a key twice")
        return str(params["keyid"])

    def _parse(self, message: Message) -> _Signature:
        headers, encoding = message.headers, self.profile.encoding
        if self.profile.kind == "webhook" and "x-adcp-signature" in headers:
            raise SignatureError("mode_mismatch", "it is signed with HMAC, which was not asked for")
        for name in ("Signature-Input", "Signature"):
            if name.lower() not in headers:
                raise malformed(f"there is no {name} header")
        label, signature_input = parse_signature_input(headers["signature-input"])
        value = parse_byte_members("Signature", headers["signature"], encoding).get(label)
        if value is None:
            raise malformed(f"Signature has no byte sequence labelled '{label}'")
        as_base64url = f"{label}={byte_sequence(value, 'base64url')}"
        if not self.profile.reads_base64 and as_base64url not in headers["signature"]:
            raise malformed("Signature is not in unpadded base64url")
        for name, kind in _PARAM_TYPES.items():
            if name in signature_input.params and type(signature_input.params[name]) is not kind:
                raise malformed(f"'{name}' is not {'an integer' if kind is int else 'a string'}")
        if "," in _QUOTED.sub("", headers.get("content-type", "")):
            raise malformed("Content-Type has more than one value")
        if (authority := _AUTHORITY.match(message.url)) and not authority[1].isascii():
            raise malformed("the host is not ASCII")
        digest = None
        if "content-digest" in signature_input.components and "content-digest" in headers:
            digests = parse_byte_members("Content-Digest", headers["content-digest"], encoding)
            digest = digests.get("sha-256", b"")
        return _Signature(signature_input, value, digest)

    def _check_params(self, params: dict[str, Any], now: float) -> None:
        if absent := [name for name in _PARAM_TYPES if name not in params]:
            message = f"Signature-Input lacks {', '.join(absent)}"
            raise SignatureError("signature_params_incomplete", message)
        if not _NONCE.fullmatch(params["nonce"]):
            raise malformed("the nonce is not 16 or more bytes in unpadded base64url")
        if params["tag"] != self.profile.tag:
            message = f"the tag is {show(params['tag'])}, not {show(self.profile.tag)}"
            raise SignatureError("signature_tag_invalid", message)
        if params["alg"] not in ALGORITHMS:
            message = f"alg is {show(params['alg'])}, not {' or '.join(ALGORITHMS)}"
            raise SignatureError("signature_alg_not_allowed", message)
        created, expires = params["created"], params["expires"]
        current = created - CLOCK_SKEW_SECONDS <= now <= expires + CLOCK_SKEW_SECONDS
        if not current or not 0 < expires - created <= MAX_WINDOW_SECONDS:
            raise SignatureError(
                "signature_window_invalid",
                f"created={created} and expires={expires} are not a window of at most "
                f"{MAX_WINDOW_SECONDS} s around the time of arrival, {int(now)}",
            )

    def _check_components(self, components: tuple[str, ...], message: Message) -> None:
        required = ["@method", "@target-uri", "@authority"]
        if message.body or self.profile.kind == "webhook":
            required.append("content-type")
            if self._digest_policy == "required":
                required.append("content-digest")
        if absent := [name for name in required if name not in components]:
            reason = f"the signature does not cover {', '.join(absent)}"
            raise SignatureError("signature_components_incomplete", reason)
        if self._digest_policy == "forbidden" and "content-digest" in components:
            reason = "the signature covers content-digest, which this verifier forbids"
            raise SignatureError("signature_components_unexpected", reason)

    def _usable_key(self, keyid: str, algorithm: str, now: float) -> VerifyingKey:
        jwk = next((key for key in self._keys if key.get("kid") == keyid), None)
        if jwk is None:
            raise SignatureError("signature_key_unknown", f"no published key has kid {show(keyid)}")
        key = VerifyingKey(jwk, algorithm, self.profile.key_purposes)
        if self._revocations.is_revoked(keyid):
            raise SignatureError("signature_key_revoked", f"the key {show(keyid)} is revoked")
        if self._revocations.is_stale(now):
            raise SignatureError("signature_revocation_stale", "the revocation list is out of date")
        if self._replays.is_full(keyid, now):
            raise SignatureError("signature_rate_abuse", f"{show(keyid)} has too many live nonces")
        return key


def verify_request(
    verifier: Verifier,
    message: Message,
    capability: JsonObject,
    operation: str,
    arguments: JsonObject,
    *,
    authenticated: bool = False,
    now: float | None = None,
) -> str | None:
    """Verify a request to an agent whose `request_signing` block is `capability`.

    `operation` is the AdCP task, or else the JSON-RPC method, and `authenticated` says that some
    other credential was accepted. None means that the request is unsigned, and may be.
    """
    if "signature" in message.headers or "signature-input" in message.headers:
        return verifier.verify(message, now)
    listed = capability.get("protocol_methods_required_for" if "/" in operation else "required_for")
    if operation in strings_in(listed) and not authenticated:
        raise SignatureError("signature_required", f"{operation} must be signed")
    if registers_webhook_credentials(arguments):
        raise SignatureError("signature_required", "webhook credentials must be sent signed")
    return None


def registers_webhook_credentials(arguments: JsonObject) -> bool:
    """Whether a request picks a legacy webhook scheme, which only a signed request may do."""
    configs = [as_object(arguments.get("push_notification_config"))]
    for owner in (arguments, *objects_in(arguments.get("accounts"))):
        configs += objects_in(owner.get("notification_configs"))
    return any(config.get("authentication") for config in configs)


def _check_host(message: Message) -> None:
    target = canonical_target(message.url)
    host = message.headers.get("host")
    if host and canonical_authority(target.uri.partition(":")[0], host) != target.authority:
        reason = f"the Host header is {show(host)}, but the URL names {target.authority}"
        raise SignatureError("target_uri_malformed", reason)
