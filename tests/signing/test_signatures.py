"""The signer and the verifier, on keys and messages made here."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from adcp_grade.signing import MemoryReplayStore
from adcp_grade.signing.keys import ALGORITHMS, SigningKey
from adcp_grade.signing.message import Message, combined_headers
from adcp_grade.signing.profiles import (
    REQUEST,
    REQUEST_3_2,
    WEBHOOK,
    WEBHOOK_3_0,
    SignatureError,
    request_profile,
    webhook_profile,
)
from adcp_grade.signing.sign import conforming_input, sign
from adcp_grade.signing.verify import Verifier, verify_request

KEY = SigningKey.generate("key-1")
MESSAGE = Message("POST", "https://a.example/hook", {"content-type": "application/json"}, b"{}")
QUICK = settings(max_examples=80, derandomize=True, deadline=None, database=None)


def signed(profile, message=MESSAGE, key=KEY, *, cover_digest=True, **params):
    signature_input = conforming_input(key, profile, cover_digest=cover_digest)
    signature_input.params.update(params)
    return replace(message, headers=sign(message, key, profile, signature_input).headers)


def refusal(profile, message, jwk=KEY.public_jwk, **options):
    try:
        Verifier(profile, [jwk], **options).verify(message)
    except SignatureError as error:
        return error.reason
    return None


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("profile", [REQUEST, REQUEST_3_2, WEBHOOK])
def test_a_signature_holds_for_its_own_message_only(algorithm, profile):
    key = SigningKey.generate("k", algorithm)
    message = signed(profile, key=key)
    assert refusal(profile, message, key.public_jwk) is None
    moved = replace(message, url="https://a.example/other")
    assert refusal(profile, moved, key.public_jwk) == "signature_invalid"
    altered = replace(message, body=b"[]")
    assert refusal(profile, altered, key.public_jwk) == "signature_digest_mismatch"


@pytest.mark.parametrize(
    ("profile", "policy", "cover_digest", "reason"),
    [
        (REQUEST, "either", False, None),
        (REQUEST, "required", False, "signature_components_incomplete"),
        (REQUEST, "forbidden", True, "signature_components_unexpected"),
        (REQUEST_3_2, "either", False, "signature_components_incomplete"),
    ],
)
def test_digest_policies(profile, policy, cover_digest, reason):
    message = signed(profile, cover_digest=cover_digest)
    assert refusal(profile, message, digest_policy=policy) == reason


def test_only_3_0_refuses_a_request_key_on_a_webhook():
    assert (
        refusal(webhook_profile("3.0.25"), signed(WEBHOOK_3_0)) == "signature_key_purpose_invalid"
    )
    assert refusal(webhook_profile("3.2.0-beta.5"), signed(WEBHOOK)) is None
    assert [request_profile(v) for v in ("3.1.18", "3.2-beta.5")] == [REQUEST, REQUEST_3_2]


@pytest.mark.parametrize("params", [{"nonce": "short"}, {"nonce": "A" * 22 + "=="}, {"keyid": 7}])
def test_malformed_parameters(params):
    assert refusal(WEBHOOK, signed(WEBHOOK, **params)) == "signature_header_malformed"


@pytest.mark.parametrize("change", [{"x": "AA"}, {"x": 7}, {"x": None}, {"crv": ["Ed25519"]}])
def test_a_broken_published_key_is_refused_not_raised(change):
    reason = refusal(WEBHOOK, signed(WEBHOOK), KEY.public_jwk | change)
    assert reason == "signature_key_purpose_invalid"


def test_a_body_with_a_repeated_key_is_refused():
    message = signed(WEBHOOK, replace(MESSAGE, body=b'{"a":{"b":1,"b":2}}'))
    assert refusal(WEBHOOK, message) == "body_malformed"


def test_repeated_header_lines_are_all_seen():
    message = signed(WEBHOOK)
    headers = combined_headers([*message.headers.items(), ("Content-Type", "text/plain")])
    assert refusal(WEBHOOK, replace(message, headers=headers)) == "signature_header_malformed"


def test_unsigned_requests_need_another_credential_and_no_webhook_secret():
    def check(arguments, **options):
        capability = {"required_for": ["create_media_buy"]}
        verifier = Verifier(REQUEST, [])
        return verify_request(
            verifier, MESSAGE, capability, "create_media_buy", arguments, **options
        )

    assert check({}, authenticated=True) is None
    with pytest.raises(SignatureError, match="must be signed"):
        check({})
    legacy = {"accounts": [{"notification_configs": [{"authentication": {"credentials": "x"}}]}]}
    with pytest.raises(SignatureError, match="webhook credentials"):
        check(legacy, authenticated=True)


def test_a_nonce_frees_its_place_when_it_expires():
    store, now = MemoryReplayStore(cap=1), time.time()
    assert store.remember("k", "n", now + 10, now)
    assert not store.remember("k", "n", now + 10, now + 5)
    assert store.is_full("k", now + 5) and not store.is_full("other", now + 5)
    assert not store.is_full("k", now + 11)


@QUICK
@given(st.sampled_from(["signature", "signature-input"]), st.integers(5, 60), st.text(min_size=1))
def test_a_damaged_header_is_never_accepted_and_never_crashes(name, place, noise):
    message = signed(WEBHOOK)
    header = message.headers[name]
    damaged = message.headers | {name: f"{header[:place]}{noise}!{header[place:]}"}
    assert refusal(WEBHOOK, replace(message, headers=damaged)) is not None
