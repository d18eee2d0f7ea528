"""Each variant of a signed request passes a correct verifier, and catches one that lets it in."""

import json

import pytest

from adcp_grade.core.jsonvalue import has_repeated_key
from adcp_grade.signing.profiles import REQUEST_3_2, SignatureError
from adcp_grade.signing.variants import ACCEPTED, VARIANTS
from tests.security.grading import failed_steps, not_passed, run
from tests.signing.vectors import suite_files
from tests.signing.verifier import VerifyingAgent
from tests.support import Http, ScriptedAgent

FILES = suite_files({})
REFUSED = {name for name, variant in VARIANTS.items() if variant.owed != ACCEPTED}
NO_SHADOW_MODE = {"forged_in_shadow_mode": "capability_unsupported"}


def graded(agent, **options):
    agent.tools["sync_accounts"] = {"accounts": []}
    return run(agent, "extra_signed_requests", files=FILES, **options)


@pytest.mark.parametrize("speaks", ["mcp", "a2a"])
def test_a_correct_verifier_passes(speaks):
    assert not_passed(graded(VerifyingAgent(speaks))) == NO_SHADOW_MODE


def test_a_correct_verifier_of_3_2_passes():
    agent = VerifyingAgent(policy="required", profile=REQUEST_3_2)
    assert not_passed(graded(agent, version="3.2.0")) == NO_SHADOW_MODE


def test_a_verifier_that_checks_nothing_fails_every_refusal():
    assert failed_steps(graded(VerifyingAgent(overlooks="all"))) == {
        *REFUSED,
        "unsigned_subscriber_secret",
    }


@pytest.mark.parametrize(
    ("check", "steps"),
    [
        ("tag_invalid", {"tag_in_capitals", "tag_with_suffix"}),
        ("window_invalid", {"from_the_future"}),
        ("invalid", {"other_authority", "forged_beside_token"}),
    ],
)
def test_one_missing_check_fails_only_its_own_steps(check, steps):
    assert failed_steps(graded(VerifyingAgent(overlooks=(check,)))) == steps


class Tampered(VerifyingAgent):
    """`first` sees each signed request, and may answer it in the verifier's place."""

    def __init__(self, first):
        super().__init__()
        self.first, self.nonces = first, set()

    def answer(self, method, path, headers, body):
        early = self.first(self, headers, body) if "signature-input" in headers else None
        return early or super().answer(method, path, headers, body)


def refusal(reason):
    code = SignatureError(f"signature_{reason}", "").code(REQUEST_3_2)
    return Http(401, headers={"WWW-Authenticate": f'Signature error="{code}"'})


def remembers_unverified_nonces(agent, headers, _):
    _, _, nonce = headers["signature-input"].partition("nonce=")
    is_known = nonce and nonce in agent.nonces
    agent.nonces.add(nonce)
    return refusal("replayed") if is_known else None


def allows_no_skew(agent, headers, _):
    _, _, rest = headers["signature-input"].partition("created=")
    agent.nonces.add(created := int(rest[:10] or 0) or min(agent.nonces))
    return refusal("window_invalid") if created >= min(agent.nonces) + 20 else None


@pytest.mark.parametrize(
    ("first", "step"),
    [(remembers_unverified_nonces, "nonce_after_forgery"), (allows_no_skew, "clock_ahead")],
)
def test_a_verifier_that_refuses_too_much_fails(first, step):
    assert failed_steps(graded(Tampered(first))) == {step}


def test_a_parser_may_refuse_a_repeated_key_before_the_verifier_does():
    def first(_, __, body):
        error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "Parse error"}}
        return Http(body=error) if has_repeated_key(body) else None

    assert not_passed(graded(Tampered(first))) == NO_SHADOW_MODE


def test_a_verifier_that_refuses_everything_earns_nothing():
    result = graded(Tampered(lambda *_: refusal("invalid")))
    assert set(not_passed(result).values()) == {"failed", "skip_if"}
    assert failed_steps(result) == {"correct"}


def test_an_agent_that_does_not_trust_the_test_keys_is_not_failed():
    result = graded(Tampered(lambda *_: refusal("key_unknown")))
    assert set(not_passed(result).values()) == {"signature_refused", "skip_if"}


@pytest.mark.parametrize(
    ("realm", "body"), [('realm="a", ', {}), ("", {"base": '"@signature-params": ()'})]
)
def test_a_refusal_that_says_more_than_its_code_fails(realm, body):
    def refuse(code):
        return Http(401, body, {"WWW-Authenticate": f'Signature {realm}error="{code}"'})

    assert failed_steps(graded(VerifyingAgent(refuse=refuse))) == {"bare_challenge"}


@pytest.mark.parametrize(
    ("is_lenient", "failures"), [(True, set()), (False, {"forged_in_shadow_mode"})]
)
def test_shadow_mode_refuses_nothing(is_lenient, failures):
    def first(agent, headers, body):
        if is_lenient and json.loads(body)["params"]["name"] == "sync_creatives":
            return ScriptedAgent.answer(agent, "POST", "/mcp", headers, body)
        return None

    agent = Tampered(first)
    agent.tools["sync_creatives"], agent.signing["warn_for"] = {"creatives": []}, ["sync_creatives"]
    assert not_passed(graded(agent)).keys() == failures
