"""Steps that send another credential, and whose key a storyboard's kit stands for."""

import base64

import pytest

from adcp_grade import Credential, verdict
from tests.support import Http, ScriptedAgent, grade, outcomes, step, storyboard

TOKEN = "operator-token-123"
OPERATOR = Credential(secret=TOKEN)
TOOLS = {"list_creatives": {"creatives": []}}
REFUSED = [
    {"check": "http_status_in", "allowed_values": [401, 403]},
    {"check": "on_401_require_header", "value": "www-authenticate"},
]
BAD_CREDENTIALS = [
    "none",
    {"type": "api_key", "value_strategy": "random_invalid"},
    {"type": "api_key", "value": "a-literal-key"},
    {"type": "basic", "value_strategy": "random_invalid"},
    {"type": "oauth_bearer", "value_strategy": "random_invalid_jwt"},
]


def probes():
    return storyboard(
        *(
            step(f"p{n}", "list_creatives", *REFUSED, auth=auth, expect_error=True)
            for n, auth in enumerate(BAD_CREDENTIALS)
        )
    )


def with_kit(*steps, **kit):
    board = storyboard(*steps, prerequisites={"test_kit": "test-kits/kit.yaml"})
    return board, {"test-kits/kit.yaml": {"id": "kit", **kit}}


def sent(agent):
    return [call.headers.get("authorization") for call in agent.calls if call.tool in TOOLS]


def test_an_agent_that_refuses_each_bad_credential_passes():
    with ScriptedAgent(TOOLS, token=TOKEN) as agent:
        assert set(outcomes(grade(agent, probes(), credential=OPERATOR)).values()) == {"passed"}


def test_an_agent_that_lets_anyone_in_fails_and_never_sees_the_real_key():
    with ScriptedAgent(TOOLS) as agent:
        assert set(outcomes(grade(agent, probes(), credential=OPERATOR)).values()) == {"failed"}
    none, random, literal, basic, jwt = sent(agent)
    assert (none, literal) == (None, "Bearer a-literal-key")
    assert random.startswith("Bearer invalid-")
    assert b":" in base64.b64decode(basic.removeprefix("Basic "))
    assert jwt.count(".") == 2


def test_a_401_must_carry_a_challenge():
    with ScriptedAgent({"list_creatives": Http(401)}) as agent:
        result = grade(agent, probes())
    missed = {each.check for s in result.steps() for each in s.validations if not each.passed}
    assert missed == {"on_401_require_header"}


@pytest.mark.parametrize(("credential", "key"), [(OPERATOR, TOKEN), (Credential(), "demo-key")])
def test_the_operators_credential_replaces_a_kits_demo_key(credential, key):
    probe = step(
        "probe",
        "$test_kit.auth.probe_task",
        task_default="get_signals",
        auth={"type": "api_key", "from_test_kit": True},
    )
    board, files = with_kit(probe, step("plain", "list_creatives"), auth={"api_key": "demo-key"})
    with ScriptedAgent(TOOLS) as agent:
        grade(agent, board, files=files, credential=credential)
    assert sent(agent) == [f"Bearer {key}"] * 2


def test_a_special_principal_needs_its_own_credential():
    live = step("live", "list_creatives", auth={"type": "api_key", "from_test_kit": True})
    board, files = with_kit(live, sandbox=False, auth={"api_key": "demo-live-key"})
    with ScriptedAgent(TOOLS) as agent:
        result = grade(agent, board, files=files, credential=OPERATOR)
        assert outcomes(result) == {"live": "kit_credential_required"}
        own = {"kit": Credential(secret="live-key")}
        grade(agent, board, files=files, credential=OPERATOR, kit_credentials=own)
    assert sent(agent) == ["Bearer live-key"]


def test_a_credential_refused_only_after_discovery_gives_no_verdict():
    with ScriptedAgent({"list_creatives": Http(401)}) as agent:
        result = grade(agent, storyboard(step("a", "list_creatives"), step("b", "list_creatives")))
    assert (result.status, verdict.exit_code(result)) == ("auth_required", 3)
    assert len(sent(agent)) == 1
