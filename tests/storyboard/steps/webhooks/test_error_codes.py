"""Each error code of a webhook step is earned by a faulty sender, or by the verifier's stores."""

import time

import pytest

from adcp_grade.signing import MemoryReplayStore, MemoryRevocationStore
from adcp_grade.signing.keys import SigningKey
from tests.storyboard.steps.webhooks.sender import (
    BRIEF,
    KEY,
    conforming,
    event,
    send,
    silent,
    verdict,
    wait,
    waited,
)

ARRIVES = wait(webhook_payload_schema_ref="payload.json")
ONLY_ONCE = wait(expect_max_deliveries_per_logical_event=1)
RETRIED = wait("expect_webhook_retry_keys_stable")
SIGNED = wait("expect_webhook_signature_valid")


def briefly(waiting):
    return waiting | {"timeout_seconds": BRIEF}


def sends(*payloads, **how):
    return lambda url: [send(url, payload, **how) for payload in payloads or [None]]


def expired(url):
    send(url, created=int(time.time()) - 900, expires=int(time.time()) - 600)


SENDERS = {
    "no_webhook_received": (briefly(ARRIVES), silent),
    "schema_violation": (ARRIVES, sends(event(task_id=None))),
    "missing_idempotency_key": (ARRIVES, sends(event(idempotency_key=None))),
    "invalid_idempotency_key_format": (ARRIVES, sends(event(idempotency_key="short"))),
    "duplicate_webhook_on_replay": (ONLY_ONCE, sends(event(), event())),
    "insufficient_retries": (briefly(RETRIED), sends()),
    "idempotency_key_rotated": (RETRIED, sends(event(timestamp="1"), event(timestamp="2"))),
    "idempotency_key_format_changed": (RETRIED, sends(event(), event(idempotency_key=7))),
    "signature_invalid": (SIGNED, sends(key=SigningKey.generate(KEY.keyid))),
    "signature_window_invalid": (SIGNED, expired),
    "signature_alg_not_allowed": (SIGNED, sends(alg="hmac-sha256")),
    "signature_components_incomplete": (SIGNED, sends(uncovered="content-digest")),
    "signature_header_malformed": (SIGNED, sends(headers={"signature-input": "(("})),
    "signature_params_incomplete": (SIGNED, sends(nonce=None)),
    "signature_key_unknown": (SIGNED, sends(keyid="another")),
    "signature_mode_mismatch": (SIGNED, sends(headers={"x-adcp-signature": "sha256=00"})),
    "signature_target_uri_malformed": (SIGNED, sends(headers={"host": "other.example"})),
    "signature_digest_mismatch": (SIGNED, sends(body=b'{"operation_id":"op"}')),
    "signature_tag_invalid": (SIGNED, sends(tag="adcp/request-signing/v1")),
    "signature_replayed": (RETRIED, sends(*[event()] * 4, nonce="A" * 22)),
}
STATES = {
    "signature_key_purpose_invalid": {"keys": [KEY.public_jwk | {"adcp_use": "governance"}]},
    "signature_key_revoked": {"revocation_store": MemoryRevocationStore([KEY.keyid])},
    "signature_revocation_stale": {"revocation_store": MemoryRevocationStore(fresh_until=0)},
    "signature_rate_abuse": {"replay_store": MemoryReplayStore(cap=0)},
}


@pytest.mark.parametrize("waiting", [ARRIVES, briefly(ONLY_ONCE), RETRIED, SIGNED])
def test_a_conforming_sender_passes(waiting):
    result = waited(conforming, waiting)
    assert verdict(result) == "passed"
    assert not any(check.not_applicable for check in result.validations)


@pytest.mark.parametrize("code", SENDERS)
def test_a_faulty_sender_earns_its_code(code):
    waiting, deliver = SENDERS[code]
    result = waited(deliver, waiting)
    assert verdict(result) == code
    assert result.error.startswith(f"{code}: ")


@pytest.mark.parametrize("code", STATES)
def test_the_keys_and_stores_produce_the_rest(code):
    assert verdict(waited(conforming, SIGNED, **STATES[code])) == code


def test_a_run_may_require_another_tag():
    assert verdict(waited(conforming, SIGNED, required_tag="other/v1")) == "signature_tag_invalid"


def test_a_key_that_the_jwks_marks_as_revoked_signs_nothing():
    keys = [KEY.public_jwk | {"status": "revoked"}]
    assert verdict(waited(conforming, SIGNED, keys=keys)) == "signature_key_revoked"


def test_an_es256_signature_verifies():
    key = SigningKey.generate("p256", "ecdsa-p256-sha256")
    assert verdict(waited(sends(key=key), SIGNED, keys=[key.public_jwk])) == "passed"
