"""The signer and the verifier against every vector that the official suites publish."""

import json

import pytest

from adcp_grade.signing import MemoryReplayStore, MemoryRevocationStore
from adcp_grade.signing.canonical import canonical_target
from adcp_grade.signing.fields import parse_signature_input
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message, combined_headers, signature_base
from adcp_grade.signing.profiles import REQUEST, SignatureError, request_profile, webhook_profile
from adcp_grade.signing.sign import sign
from adcp_grade.signing.verify import Verifier, verify_request

pytestmark = [
    pytest.mark.official,
    pytest.mark.parametrize("version", ["3.0.25", "3.1.18", "3.2.0-beta.5"]),
]
KINDS = pytest.mark.parametrize("kind", ["request", "webhook"])


def published(suite, version, kind):
    """Each vector with its name, its profile, its message and the keys that it may use."""
    folder = suite / "compliance" / "test-vectors" / f"{kind}-signing"
    keys = json.loads((folder / "keys.json").read_bytes())["keys"]
    paths = sorted(folder.glob("**/*tive/*.json"))
    assert len(paths) >= 28
    for path in paths:
        vector = json.loads(path.read_bytes())
        request = vector["request"]
        headers = combined_headers(request["headers"].items())
        message = Message(request["method"], request["url"], headers, request["body"].encode())
        profile = request_profile(vector.get("signing_profile_version", "3.1"))
        override = vector.get("jwks_override", {})
        own_keys = override.get("keys") or list(override.values())
        yield (
            str(path.relative_to(folder)),
            vector,
            profile if kind == "request" else webhook_profile(version),
            message,
            own_keys or [key for key in keys if key["kid"] in vector["jwks_ref"]],
        )


def verifier_for(vector, profile, keys):
    state, now = vector.get("test_harness_state", {}), vector["reference_now"]
    full = "replay_cache_per_keyid_cap_hit" in state or "per_keyid_cap_filled_for" in state
    replays = MemoryReplayStore(cap=0 if full else 10)
    for entry in state.get("replay_cache_entries", []):
        replays.remember(entry["keyid"], entry["nonce"], now + 360, now)
    revocations = MemoryRevocationStore(
        state.get("revocation_list", state).get("revoked_kids", []),
        fresh_until=now - state.get("revocation_list_stale_seconds", 0),
    )
    policy = vector.get("verifier_capability", {}).get("covers_content_digest", "either")
    return Verifier(profile, keys, digest_policy=policy, replays=replays, revocations=revocations)


def outcome(vector, profile, message, keys):
    verifier, now = verifier_for(vector, profile, keys), vector["reference_now"]
    try:
        if profile.kind == "webhook":
            assert verifier.verify(message, now)
        else:
            body, capability = json.loads(message.body), vector["verifier_capability"]
            operation = body.get("method") or message.url.rpartition("/")[2]
            assert verify_request(verifier, message, capability, operation, body, now=now)
    except SignatureError as error:
        return error.code(profile)
    return None


@KINDS
def test_every_vector_has_its_expected_outcome(official_suite, version, kind):
    for name, vector, profile, message, keys in published(official_suite(version), version, kind):
        expected = vector["expected_outcome"].get("error_code")
        assert outcome(vector, profile, message, keys) == expected, name


@KINDS
def test_positive_bases_and_signatures_are_reproduced(official_suite, version, kind):
    for name, vector, profile, message, keys in published(official_suite(version), version, kind):
        if not vector["expected_outcome"]["success"]:
            continue
        _, signature_input = parse_signature_input(message.headers["signature-input"])
        if "expected_signature_base" in vector:
            base = signature_base(message, signature_input)
            assert base == vector["expected_signature_base"], name
        key = SigningKey(keys[0] | {"d": keys[0]["_private_d_for_test_only"]})
        if key.algorithm == "ed25519":  # ECDSA signatures are random
            ours = sign(message, key, profile, signature_input).headers["signature"]
            assert ours == message.headers["signature"].partition(",")[0], name


def test_canonicalisation_cases(official_suite, version):
    path = official_suite(version) / "compliance/test-vectors/request-signing/canonicalization.json"
    for case in json.loads(path.read_bytes())["cases"]:
        if case.get("reject"):
            with pytest.raises(SignatureError) as refusal:
                canonical_target(case["input_url"])
            assert refusal.value.code(REQUEST) == case["expected_error_code"]
        else:
            expected = (case["expected_target_uri"], case["expected_authority"])
            assert canonical_target(case["input_url"]) == expected
