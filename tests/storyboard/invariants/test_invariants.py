"""The default invariants, each against an agent that keeps it and one that breaks it."""

import base64
import json

import pytest

from adcp_grade import render
from adcp_grade.core.options import Credential
from adcp_grade.spec.lifecycles import enum_url, graph_of
from tests.support import Http, ScriptedAgent, error, grade, outcomes, step, storyboard
from tests.support.playing import CONTROLLER, OK, check, last_step, play


def broken(result):
    """The invariants that failed, each with the step that broke it."""
    found = [(a.assertion_id, a.step_id) for a in result.storyboards[0].assertions if a.missed]
    assert result.status == ("failing" if found else "passing")
    return found


def conversation(*turns, **options):
    """Each turn is a task, the agent's reply and, if needed, more fields of the step."""
    tools, steps = {}, []
    for number, (task, reply, *fields) in enumerate(turns, 1):
        tools.setdefault(task, []).append(reply)
        steps.append(step(f"s{number}", task) | dict(*fields))
    return play(tools, *steps, **options)[1]


def buys(status="active", **fields):
    return "get_media_buys", {"media_buys": [{"media_buy_id": "mb", "status": status, **fields}]}


def creative(status, name="c"):
    return "list_creatives", {"creatives": [{"creative_id": name, "status": status}]}


def account(status):
    return "list_accounts", {"accounts": [{"account_id": "a", "status": status}]}


def session(status):
    return "si_send_message", {"status": "completed", "session_id": "s", "session_status": status}


def proposal(status):
    return "get_products", {"proposals": [{"proposal_id": "p", "proposal_status": status}]}


def audience(status):
    return "sync_audiences", {"audiences": [{"audience_id": "au", "status": status}]}


def item(status):
    issues = [{"item_id": "i", "status": status}]
    return "sync_catalogs", {"catalogs": [{"catalog_id": "cat", "item_issues": issues}]}


def approval(status):
    approvals = [{"creative_id": "c", "approval_status": status}]
    return buys(packages=[{"package_id": "k", "creative_approvals": approvals}])


@pytest.mark.parametrize(
    ("seen", "earlier", "later", "version"),
    [
        (buys, "active", "canceled", "3.1.0"),
        (buys, "pending_creatives", "completed", "3.0.0"),
        (creative, "approved", "suspended", "3.1.0"),
        (account, "pending_approval", "active", "3.1.0"),
        (session, "active", "terminated", "3.1.0"),
        (proposal, "draft", "committed", "3.1.0"),
        (proposal, "committed", "accepted", "3.2.0-beta.5"),
        (item, "pending", "approved", "3.1.0"),
        (audience, "processing", "ready", "3.1.0"),
        (approval, "pending_review", "approved", "3.1.0"),
    ],
)
def test_a_status_may_move_forward_and_back_only_where_the_spec_has_a_way(
    seen, earlier, later, version
):
    forward = conversation(seen(earlier), seen(later), version=version)
    assert broken(forward) == []
    assert "status.monotonic" in [each.assertion_id for each in forward.storyboards[0].assertions]
    is_one_way = seen in (buys, account, session, proposal)
    back = conversation(seen(later), seen(earlier), version=version)
    assert broken(back) == [("status.monotonic", "s2")] * is_one_way


def test_a_violation_says_where_the_resource_was_and_what_may_follow():
    created = "create_media_buy", {"media_buy_id": "mb", "media_buy_status": "active", **OK}
    (hint,) = last_step(conversation(created, buys("pending_start"))).hints
    assert hint.pop("message").startswith('The media_buy "mb" went from active')
    assert hint == {
        "kind": "monotonic_violation",
        "resource_type": "media_buy",
        "resource_id": "mb",
        "from_status": "active",
        "to_status": "pending_start",
        "from_step_id": "s1",
        "legal_next_states": ["canceled", "completed", "paused"],
        "enum_url": "https://adcontextprotocol.org/schemas/3.1.0/enums/media-buy-status.json",
    }


KEYED = {"sample_request": {"idempotency_key": "key-0123456789abcdef"}}
CREATED = "create_media_buy", {"media_buy_id": "mb", "status": "pending_start"}, KEYED
RESET = {"scenario": "force_media_buy_status", "params": {"media_buy_id": "mb", "status": "active"}}


@pytest.mark.parametrize(
    "turns",
    [
        [("create_media_buy", {"media_buy_id": "mb", **OK}), buys("active")],
        [CREATED, buys("active"), CREATED],
        [buys("canceled"), (CONTROLLER, {"success": True}, {"sample_request": RESET}), buys()],
        [buys("canceled"), (*buys(), {"invariants": {"disable": ["status.monotonic"]}})],
    ],
    ids=["the task's status", "a replay", "a forced state", "a step that opts out"],
)
def test_what_is_no_transition(turns):
    assert broken(conversation(*turns)) == []


@pytest.mark.official
@pytest.mark.parametrize("version", ["3.0.25", "3.1.18", "3.2.0-beta.5"])
def test_each_graph_has_the_states_of_the_official_enum(official_suite, version):
    kinds = ["media_buy", "creative", "creative_approval", "account", "si_session", "audience"]
    for kind in [*kinds, "catalog_item", "proposal"]:
        file = (
            official_suite(version) / "schemas/enums" / enum_url(kind, version).rpartition("/")[2]
        )
        assert set(graph_of(kind, version)) == set(json.loads(file.read_bytes())["enum"]), kind


@pytest.mark.parametrize(
    ("members", "leaks"),
    [
        ({}, False),
        ({"recovery": "correctable", "suggestion": "Use a new key."}, False),
        ({"details": {"budget": 5000}}, True),
        ({"field": "packages[0].budget"}, True),
        ({"recovery": "transient"}, True),
        ({"message": "The stored hash: 9f86d081884c7d65."}, True),
        ({"message": "See trace 4bf92f3577b34da6a3ce929d0e0e4736."}, False),
        ({"message": "The key belongs to buy-81723."}, True),
    ],
)
def test_a_conflict_reveals_nothing_of_the_first_request(members, leaks):
    result = conversation(
        ("create_media_buy", {"media_buy_id": "buy-81723"}, KEYED),
        (
            "create_media_buy",
            error("IDEMPOTENCY_CONFLICT", **members),
            KEYED | {"expect_error": True},
        ),
    )
    assert broken(result) == [("idempotency.conflict_no_payload_leak", "s2")] * leaks


BEARER, PASSWORD, ACCESS = "tok-4f9a8c1d2e7b6a5f", "pw-7d1e9", "issued-0a1b2c3d4e5f6a7b"
CLIENT_ID, CLIENT_SECRET = "client-5e6f7a8b9c0d1e2f", "shh-9f8e7d6c5b4a3f2e"
BASIC = base64.b64encode(f"grader:{PASSWORD}".encode()).decode()


def echoing(scheme, reply):
    issued = Http(body={"access_token": ACCESS, "token_type": "Bearer", "expires_in": 600})
    with ScriptedAgent({"get_products": reply}, routes={"/token": issued}) as agent:
        client = {"client_id": CLIENT_ID, "token_url": f"{agent.origin}/token"}
        credential = {
            "bearer": Credential(secret=BEARER),
            "basic": Credential(scheme="basic", secret=f"grader:{PASSWORD}"),
            "oauth": Credential(scheme="oauth", secret=CLIENT_SECRET, **client),
        }[scheme]
        return grade(agent, storyboard(step("ask")), credential=credential)


@pytest.mark.parametrize(
    ("scheme", "secret"),
    [
        ("bearer", BEARER),
        ("basic", PASSWORD),
        ("basic", BASIC),
        ("oauth", ACCESS),
        ("oauth", CLIENT_SECRET),
    ],
)
@pytest.mark.parametrize(
    "reply",
    [
        lambda secret: {"products": [{"ext": {"token": secret}}]},
        lambda secret: error("INVALID_REQUEST", message=f"You sent {secret}."),
    ],
)
def test_every_kind_of_credential_is_caught_anywhere_and_never_shown(scheme, secret, reply):
    result = echoing(scheme, reply(secret))
    assert broken(result) == [("context.no_secret_echo", "ask")]
    assert secret not in str(render(result, "json"))


@pytest.mark.parametrize(
    ("reply", "leaks"),
    [
        ({"caller": CLIENT_ID}, False),
        ({"message": "Use Bearer authentication."}, False),
        ({"debug": {"authorization": "***"}}, False),
        ({"debug": {"api_key": "of-someone-else"}}, True),
        ({"message": "Upstream refused Bearer eyJhbGciOiJSUzI1NiJ9.e30"}, True),
    ],
)
def test_what_counts_as_a_credential(reply, leaks):
    assert broken(echoing("oauth", reply)) == [("context.no_secret_echo", "ask")] * leaks


def governance(verdict, plan="plan-1", **fields):
    return "check_governance", {"verdict": verdict, "plan_id": plan}, fields


def booked(plan="plan-1", **reply):
    return (
        "create_media_buy",
        {"media_buy_id": "mb", **reply},
        {"sample_request": {"plan_id": plan}},
    )


DENIED = "create_media_buy", error("GOVERNANCE_DENIED")
WANTS_DENIAL = {"validations": [check("error_code", value="GOVERNANCE_DENIED")]}
OPTS_OUT = {"disable": ["governance.denial_blocks_mutation"]}


@pytest.mark.parametrize(
    "turns",
    [
        [(*DENIED, {"expect_error": True}), booked()],
        [(*DENIED, WANTS_DENIAL), booked()],
        [governance("denied"), booked("plan-2")],
        [governance("denied"), governance("approved"), booked()],
        [governance("denied"), booked(media_buy_status="rejected")],
        [governance("denied", invariants=OPTS_OUT), booked()],
    ],
    ids=["expected", "asserted", "another plan", "approved since", "not acquired", "opted out"],
)
def test_recovery_from_a_denial_passes(turns):
    assert broken(conversation(*turns)) == []


@pytest.mark.parametrize("denial", [governance("denied"), DENIED])
def test_a_mutation_after_an_unexpected_denial_fails(denial):
    assert broken(conversation(denial, booked())) == [("governance.denial_blocks_mutation", "s2")]


def running(*creatives, listed=(), health=None):
    return buys(
        packages=[{"creative_assignments": [{"creative_id": name} for name in creatives]}],
        impairments=[{"resource_type": "creative", "resource_id": name} for name in listed],
        health=health or ("impaired" if listed else "ok"),
    )


@pytest.mark.parametrize(
    ("dependency", "buy", "coherent"),
    [
        (creative("rejected"), running("c", listed=["c"]), True),
        (creative("rejected"), running("c"), False),
        (creative("rejected"), running("c", "spare"), True),
        (creative("rejected"), running("c", listed=["c"], health="ok"), False),
        (creative("approved"), running("c"), True),
        (creative("approved"), running("c", listed=["c"]), False),
        (creative("approved"), running("c", health="impaired"), False),
        (
            audience("suspended"),
            buys(packages=[{"targeting_overlay": {"audience_include": ["au"]}}]),
            False,
        ),
    ],
)
def test_impairments_agree_with_what_a_buy_depends_on(dependency, buy, coherent):
    assert broken(conversation(dependency, buy)) == [("impairment.coherence", "s2")] * (
        not coherent
    )


@pytest.mark.parametrize(
    "options",
    [{"version": "3.0.0"}, {"capabilities": {"media_buy": {"propagation_surfaces": ["webhook"]}}}],
)
def test_impairments_are_not_asked_of_a_seller_that_need_not_list_them(options):
    assert broken(conversation(creative("rejected"), running("c"), **options)) == []


def test_an_invariant_holds_in_an_optional_phase_too():
    steps = [step(name, "get_media_buys") for name in ("before", "after")]
    with ScriptedAgent({"get_media_buys": [buys("completed")[1], buys("active")[1]]}) as agent:
        result = grade(agent, storyboard(phases=[{"id": "p", "optional": True, "steps": steps}]))
    assert broken(result) == [("status.monotonic", "after")]
    assert outcomes(result)["after"] == "failed"
