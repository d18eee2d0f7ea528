"""Steps that send another credential, and whose key a storyboard's kit stands for."""

import base64

import pytest

from adcp_grade import Credential, NamedAgent, Network
from adcp_grade.results import verdict
from tests.support import Http, ScriptedAgent, grade, outcomes, step, storyboard
from tests.wire.certificates import Authority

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
    missed = {each.check for s in result.steps() for each in s.validations if each.missed}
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


@pytest.mark.parametrize(
    ("strategy", "careless"),
    [
        ("altered", lambda sent: sent.lower() == TOKEN),
        ("truncated", TOKEN.startswith),
        ("extended", lambda sent: sent.startswith(TOKEN)),
    ],
)
def test_a_near_miss_of_the_real_token_finds_a_careless_comparison(strategy, careless):
    def graded(admits, credential=OPERATOR):
        auth = {"type": "api_key", "value_strategy": strategy}
        board = storyboard(step("near", "list_creatives", auth=auth, expect_error=True))

        def serve(_):
            token = agent.calls[-1].headers["x-adcp-auth"]
            return {"creatives": [], "saw": token} if admits(token) else Http(401)

        with ScriptedAgent({"list_creatives": serve}) as agent:
            return grade(agent, board, credential=credential)

    assert outcomes(graded(TOKEN.__eq__)) == {"near": "passed"}
    assert outcomes(graded(careless, Credential())) == {"near": "not_applicable"}
    faulty = graded(careless)
    assert outcomes(faulty) == {"near": "failed"}
    assert TOKEN[:10] not in repr(faulty)


def test_an_agent_may_serve_a_probe_that_shows_the_only_credential_a_certificate(tmp_path):
    authority = Authority(tmp_path)
    network = Network(
        allow_http=True, client_cert=authority.client_cert, client_key=authority.client_key
    )
    probe = step("probe", "list_creatives", auth="none", expect_error=True)
    board, files = with_kit(step("read", "list_creatives"), probe, auth={"api_key": "demo-key"})
    with ScriptedAgent(TOOLS) as agent:
        result = grade(agent, board, files=files, network=network)
        assert outcomes(result) == {"read": "passed", "probe": "probe_skipped"}
        assert not any("authorization" in call.headers for call in agent.calls)
        result = grade(agent, board, files=files, network=network, credential=OPERATOR)
        assert outcomes(result)["probe"] == "failed"


def test_a_demo_key_does_not_replace_another_agents_own_credential():
    steps = step("a", "list_creatives", agent="open"), step("b", "list_creatives", agent="closed")
    board, files = with_kit(*steps, auth={"api_key": "demo-key"})
    with ScriptedAgent(TOOLS) as first, ScriptedAgent(TOOLS, token=TOKEN) as second:
        agents = {
            "open": NamedAgent(url=first.url),
            "closed": NamedAgent(url=second.url, credential=OPERATOR),
        }
        result = grade([], board, files=files, agents=agents)
    assert outcomes(result) == {"a": "passed", "b": "passed"}
    assert first.calls[-1].headers["authorization"] == "Bearer demo-key"


@pytest.mark.parametrize("name", ["key", "sig", "code", "subscription-key"])
def test_a_key_in_the_agents_url_is_in_no_result(name):
    with ScriptedAgent({"get_products": Http(500)}) as agent:
        path = f"/mcp?tenant=acme&{name}=SEKRET12345"
        agent.routes[path] = lambda method, *rest: agent.answer(method, "/mcp", *rest)
        result = grade([], storyboard(step("read")), urls=(agent.origin + path,))
    assert outcomes(result) == {"read": "failed"}
    assert "/mcp?tenant=[redacted]&" in repr(result)
    assert "SEKRET" not in repr(result)
