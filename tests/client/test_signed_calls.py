"""Calls that an agent wants signed are signed with the operator's key."""

import json

import msgspec
import pytest

from adcp_grade.core.errors import UsageError
from adcp_grade.signing.profiles import REQUEST_3_2
from tests.signing.vectors import _JWKS
from tests.signing.verifier import VerifyingAgent
from tests.support import ScriptedAgent, grade, outcomes, step, storyboard

KEY = _JWKS[0]
BUY = step("buy", "create_media_buy", sample_request={"proposal_id": "p"})


def key_file(folder, content=KEY):
    path = folder / "key.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def signed(agent):
    return [operation for operation, _, headers in agent.received if "signature" in headers]


@pytest.mark.parametrize("speaks", ["mcp", "a2a"])
@pytest.mark.parametrize("policy", ["either", "required", "forbidden"])
def test_only_the_calls_that_must_be_signed_are(tmp_path, speaks, policy):
    board = storyboard(step("ask", "get_adcp_capabilities"), BUY)
    with VerifyingAgent(speaks, policy=policy) as agent:
        result = grade(agent, board, signing_key=key_file(tmp_path))
    assert (outcomes(result)["buy"], signed(agent)) == ("passed", ["create_media_buy"])


def test_a_verifier_of_3_2_gets_its_own_encoding(tmp_path):
    with VerifyingAgent(policy="required", profile=REQUEST_3_2) as agent:
        result = grade(agent, storyboard(BUY), signing_key=key_file(tmp_path), version="3.2.0")
    assert outcomes(result) == {"buy": "passed"}


def test_a_call_is_sent_again_signed_if_the_agent_then_asks(tmp_path):
    with VerifyingAgent() as agent:
        del agent.capabilities["request_signing"]
        result = grade(agent, storyboard(BUY), signing_key=key_file(tmp_path))
    assert outcomes(result) == {"buy": "passed"}


@pytest.mark.parametrize(
    ("key", "reason"), [(None, "signature_required"), ({**KEY, "kid": "x"}, "signature_refused")]
)
def test_without_a_key_that_the_agent_trusts_nothing_is_shown(tmp_path, key, reason):
    boards = storyboard(BUY), storyboard(step("ask", "get_adcp_capabilities"), id="other")
    with VerifyingAgent() as agent:
        result = grade(agent, *boards, signing_key=key and key_file(tmp_path, key), only=None)
    assert (outcomes(result)["buy"], result.status) == (reason, "not_shown")


def test_a_probe_with_no_credential_is_not_signed(tmp_path):
    probe = {**BUY, "auth": "none", "expect_error": True}
    with VerifyingAgent() as agent:
        grade(agent, storyboard(probe), signing_key=key_file(tmp_path))
    assert agent.received[-1][0] == "create_media_buy" and not signed(agent)


def test_an_agent_card_cannot_aim_a_signed_call_at_another_origin(tmp_path):
    with VerifyingAgent("a2a") as other, VerifyingAgent("a2a") as agent:
        agent.origin = other.origin  # which its card names
        grade(agent, storyboard(BUY), signing_key=key_file(tmp_path))
    assert other.received and not signed(other)


def test_the_key_is_in_no_result(tmp_path):
    with ScriptedAgent({"create_media_buy": {"adcp_error": {"code": KEY["d"]}}}) as agent:
        result = grade(agent, storyboard(BUY), signing_key=key_file(tmp_path))
    assert outcomes(result) == {"buy": "failed"}
    assert KEY["d"] not in msgspec.json.encode(result).decode()


@pytest.mark.parametrize(
    "content", [{"keys": [{"kid": "public"}, KEY]}, f"\ufeff{json.dumps(KEY)}\r\n".encode()]
)
def test_a_key_set_or_a_file_from_windows_is_read(tmp_path, content):
    with VerifyingAgent() as agent:
        result = grade(agent, storyboard(BUY), signing_key=key_file(tmp_path, content))
    assert outcomes(result) == {"buy": "passed"}


@pytest.mark.parametrize(
    "content",
    [KEY["d"].encode(), [KEY], {"keys": [KEY, KEY]}, {**KEY, "crv": "X"}, {**KEY, "d": 7}, {}],
    ids=["bare", "list", "two keys", "curve", "number", "empty"],
)
def test_a_file_that_is_no_private_key_is_refused_without_being_quoted(tmp_path, content):
    with ScriptedAgent() as agent, pytest.raises(UsageError, match="needs one private") as refusal:
        grade(agent, storyboard(BUY), signing_key=key_file(tmp_path, content))
    assert KEY["d"] not in str(refusal.value) and not agent.calls
