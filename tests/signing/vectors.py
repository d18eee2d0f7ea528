"""A small set of request-signing vectors, in the suites' format, made from keys of our own."""

import json

from joserfc.jwk import JWKRegistry

from adcp_grade.signing.fields import content_digest
from adcp_grade.signing.keys import ALGORITHMS, SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import REQUEST, REQUEST_3_2
from adcp_grade.signing.sign import conforming_input, sign
from adcp_grade.signing.vectors import FOLDER

THEN = 1_700_000_000
BUY = "/adcp/create_media_buy"


def _private_jwk(keyid, algorithm="ed25519", use="request-signing"):
    _, kty, crv = ALGORITHMS[algorithm]
    material = JWKRegistry.generate_key(kty, crv).as_dict(private=True)
    return SigningKey.generate(keyid, algorithm, use).public_jwk | material


_JWKS = [
    _private_jwk("main"),
    _private_jwk("p256", "ecdsa-p256-sha256"),
    _private_jwk("revoked"),
    _private_jwk("governance", use="governance-signing"),
]
_SIGNERS = {jwk["kid"]: SigningKey(jwk) for jwk in _JWKS}
PUBLIC_KEYS = [key.public_jwk for key in _SIGNERS.values()]
KEYS = {
    "keys": [
        public | {"_private_d_for_test_only": jwk["d"]}
        for public, jwk in zip(PUBLIC_KEYS, _JWKS, strict=True)
    ]
}


def vector(
    reason=None,
    *,
    path=BUY,
    host="seller.example",
    body=None,
    key="main",
    digest=False,
    policy="either",
    params=None,
    headers=None,
    assumes=None,
    **fields,
):
    """Signed with `key`, unless that is None. `headers` are laid over the signed ones."""
    url, text = f"https://{host}{path}", json.dumps(body or {"plan_id": "plan"})
    own = {"content-type": "application/json"}
    if key:
        profile = REQUEST_3_2 if fields.get("signing_profile_version") == "3.2" else REQUEST
        signature_input = conforming_input(_SIGNERS[key], profile, cover_digest=digest)
        signature_input.params.update({"created": THEN, "expires": THEN + 300, **(params or {})})
        message = Message("POST", url, own, text.encode())
        own = sign(message, _SIGNERS[key], profile, signature_input).headers
    code = {"error_code": f"request_signature_{reason}"} if reason else {}
    return {
        "name": reason or "accepted",
        "reference_now": THEN,
        "request": {"method": "POST", "url": url, "headers": own | (headers or {}), "body": text},
        "verifier_capability": {"covers_content_digest": policy, **(assumes or {})},
        "jwks_ref": [key or "main"],
        "expected_outcome": {"success": not reason, **code},
        **fields,
    }


_IN_3_2 = {"digest": True, "policy": "required", "signing_profile_version": "3.2"}
VECTORS = {
    "positive/001-plain": vector(),
    "positive/002-digest": vector(digest=True, policy="required"),
    "positive/003-p256": vector(key="p256"),
    "positive/004-odd-path": vector(path="/adcp/./a%7eb/create_media_buy?b=2&a=1"),
    "negative/101-unsigned": vector("required", key=None, assumes={"required_for": [BUY[6:]]}),
    "negative/102-tag": vector("tag_invalid", params={"tag": "other"}),
    "negative/103-window-301": vector("window_invalid", params={"expires": THEN + 301}),
    "negative/104-expired": vector(
        "window_invalid", params={"created": THEN - 900, "expires": THEN - 600}
    ),
    "negative/105-no-digest": vector("components_incomplete", policy="required"),
    "negative/106-digest": vector("components_unexpected", digest=True, policy="forbidden"),
    "negative/107-unknown-key": vector("key_unknown", params={"keyid": "stranger"}),
    "negative/108-purpose": vector("key_purpose_invalid", key="governance"),
    "negative/109-wrong-digest": vector(
        "digest_mismatch",
        digest=True,
        headers={"content-digest": content_digest(b"other", "base64")},
    ),
    "negative/110-garbage": vector("header_malformed", headers={"signature-input": "(("}),
    "negative/111-forged": vector("invalid"),
    "negative/112-flood": vector("rate_abuse", requires_contract="rate_abuse"),
    "negative/113-replay": vector("replayed", requires_contract="replay_window"),
    "negative/114-revoked": vector("key_revoked", key="revoked", requires_contract="revocation"),
    "negative/115-own-keys": vector("key_purpose_invalid", jwks_override={"keys": [{}]}),
    "negative/116-host": vector("header_malformed", host="bücher.example"),
    "negative/117-webhook-secret": vector(
        "required",
        key=None,
        path="/adcp/update_media_buy",
        body={"push_notification_config": {"authentication": {"credentials": "placeholder"}}},
        headers={"authorization": "Bearer recorded"},
    ),
    "negative/118-cancel": vector(
        "required",
        key=None,
        path="/mcp",
        body={"jsonrpc": "2.0", "id": 1, "method": "tasks/cancel"},
        assumes={"protocol_methods_required_for": ["tasks/cancel"]},
    ),
}
VECTORS_3_2 = {
    "next/positive/001-base64": vector(**_IN_3_2),
    "next/negative/001-base64url": vector(
        "header_malformed", headers={"signature": "sig1=:AA-_:"}, **_IN_3_2
    ),
}


def suite_files(vectors):
    return {f"{FOLDER}/{name}.json": each for name, each in (vectors | {"keys": KEYS}).items()}
