"""A default run never books a real buy."""

import pytest

from adcp_grade import Network, RunOptions, SuiteOptions
from adcp_grade.api import runs
from adcp_grade.core import urls
from adcp_grade.core.jsonvalue import MISSING, walk
from adcp_grade.core.options import NamedAgent
from adcp_grade.spec import tasks
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.plan import cascade, gates, selection
from adcp_grade.storyboard.steps.state import StoryboardRun
from adcp_grade.storyboard.steps.webhooks import watch
from tests import support
from tests.support import Http, ScriptedAgent, outcomes, step, storyboard

ACCOUNT = {"brand": {"domain": "brand.example"}, "operator": "agency.example"}
SANDBOX = {**ACCOUNT, "sandbox": True}
HAS_SANDBOX = {"account": {"sandbox": True}}
TOOLS = {
    "create_media_buy": {"media_buy_id": "mb_1"},
    "get_media_buys": {"media_buys": []},
    "sync_accounts": {"accounts": [{"account_id": "made"}]},
    "sync_plans": {"plans": []},
}


def grade(*given, **options):
    """A default run, which is not told that the agent is a throwaway copy."""
    return support.grade(*given, **{"allow_writes": False, **options})


@pytest.fixture
def remote(monkeypatch):
    """The agent stays on loopback, but the grader takes it for a remote one."""
    monkeypatch.setattr(urls, "is_loopback", lambda _: False)


def buy(name="buy", account=ACCOUNT, **fields):
    sample = {"proposal_id": "p", **({"account": account} if account else {})}
    return step(name, "create_media_buy", sample_request=sample, **fields)


def accounts_sent(agent, task="create_media_buy"):
    return [request.get("account") for request in agent.requests_to(task)]


def test_every_step_of_a_storyboard_uses_its_one_sandbox_account():
    steps = [buy(), buy("none", None), buy("by_id", {"account_id": "acc_1"})]
    with ScriptedAgent(TOOLS, capabilities=HAS_SANDBOX) as agent:
        grade(agent, storyboard(*steps, step("read", "get_media_buys")))
    assert accounts_sent(agent) + accounts_sent(agent, "get_media_buys") == [SANDBOX] * 4


def test_the_operator_can_name_the_account():
    with ScriptedAgent(TOOLS, capabilities=HAS_SANDBOX) as agent:
        grade(agent, storyboard(buy(), buy("none", None)), account={"account_id": "mine"})
    assert accounts_sent(agent) == [{"account_id": "mine"}] * 2


def test_an_account_that_the_storyboard_opened_as_a_sandbox_is_used_by_id(remote):
    sync = step("sync", "sync_accounts", sample_request={"accounts": [ACCOUNT]})
    with ScriptedAgent(TOOLS, capabilities=HAS_SANDBOX) as agent:
        grade(agent, storyboard(sync, buy(account={"account_id": "$context.account_id"})))
    assert agent.requests_to("sync_accounts")[-1]["accounts"] == [SANDBOX]
    assert accounts_sent(agent) == [{"account_id": "made"}]


def test_an_agent_that_assigns_account_ids_is_asked_for_its_sandbox():
    listed = [{"account_id": "live"}, {"account_id": "test", "sandbox": True}]
    declared = {"account": {"sandbox": True, "require_operator_auth": True}}
    tools = {**TOOLS, "list_accounts": {"accounts": listed}}
    with ScriptedAgent(tools, capabilities=declared) as agent:
        grade(agent, storyboard(buy()))
    assert accounts_sent(agent) == [{"account_id": "test"}]


def test_a_remote_agent_with_no_sandbox_is_only_read(remote):
    board = storyboard(buy(), step("read", "get_media_buys"))
    with ScriptedAgent(TOOLS) as agent:
        assert outcomes(grade(agent, board)) == {"buy": "no_sandbox", "read": "passed"}
        assert not agent.requests_to("create_media_buy")
        assert outcomes(grade(agent, board, allow_live_side_effects=True))["buy"] == "passed"


def test_a_remote_write_that_names_no_sandbox_is_held_back(remote):
    steps = [
        buy(),
        step("no_account", "sync_plans"),
        buy("unknown_id", {"account_id": "maybe_live"}, expect_error=True),
    ]
    with ScriptedAgent(TOOLS, capabilities=HAS_SANDBOX) as agent:
        result = grade(agent, storyboard(*steps))
    assert list(outcomes(result).values()) == ["passed", "outside_sandbox", "outside_sandbox"]


def test_a_write_on_an_account_marked_live_needs_the_opt_in_even_on_a_throwaway_copy():
    with ScriptedAgent(TOOLS) as agent:
        result = grade(
            agent, storyboard(buy(account={**ACCOUNT, "sandbox": False})), allow_writes=True
        )
    assert outcomes(result) == {"buy": "live_side_effect_opt_in_required"}


def test_a_controller_counts_only_if_every_replica_is_on_loopback(monkeypatch):
    tools = {**TOOLS, CONTROLLER: {"success": True, "scenarios": []}}
    with ScriptedAgent(tools) as near, ScriptedAgent(tools) as far:
        monkeypatch.setattr(urls, "is_loopback", lambda url: url == near.url)
        result = grade([near, far], storyboard(buy("first"), buy("second")))
    assert set(outcomes(result).values()) == {"no_sandbox"}
    assert not far.requests_to("create_media_buy")


@pytest.mark.parametrize(
    ("listed", "account", "sent"),
    [
        ([], None, []),
        ([{"account_id": "test", "sandbox": True}], None, [{"account_id": "test"}]),
        ([], {"account_id": "mine"}, [{"account_id": "mine"}]),
        ([], ACCOUNT, [SANDBOX]),
    ],
)
def test_a_natural_key_is_no_sandbox_on_an_agent_that_assigns_ids(remote, listed, account, sent):
    declared = {"account": {"sandbox": True, "require_operator_auth": True}}
    other = buy("other", {**ACCOUNT, "brand": {"domain": "other.example"}})
    tools = {**TOOLS, "list_accounts": {"accounts": listed}}
    with ScriptedAgent(tools, capabilities=declared) as agent:
        result = grade(agent, storyboard(buy(), other), account=account)
    assert accounts_sent(agent) == sent
    assert outcomes(result)["other"] == ("outside_sandbox" if sent else "no_sandbox_account")


@pytest.mark.parametrize(
    "write",
    [
        buy(account={"account_id": "live", "sandbox": True}, expect_error=True),
        buy(account={"account_id": "live", **ACCOUNT}),
        step(
            "sync", "sync_accounts", sample_request={"accounts": [ACCOUNT], "delete_missing": True}
        ),
    ],
)
def test_a_sandbox_flag_does_not_cover_a_write_that_reaches_other_accounts(remote, write):
    with ScriptedAgent(TOOLS, capabilities=HAS_SANDBOX) as agent:
        result = grade(agent, storyboard(write))
    assert outcomes(result)[write["id"]] == "outside_sandbox"
    assert not agent.requests_to("create_media_buy")
    assert not any("delete_missing" in each for each in agent.requests_to("sync_accounts"))


@pytest.mark.parametrize(
    ("flag", "outcome"), [({"sandbox": True}, "passed"), ({}, "outside_sandbox")]
)
def test_the_controller_is_not_aimed_at_a_live_account_that_the_agent_listed(remote, flag, outcome):
    params = {"account_id": "$context.account_id", "status": "suspended"}
    sample = {"scenario": "force_account_status", "params": params}
    board = storyboard(
        step("list", "list_accounts"), step("force", CONTROLLER, sample_request=sample)
    )
    tools = {
        "list_accounts": {"accounts": [{"account_id": "a", **flag}]},
        CONTROLLER: {"success": True},
    }
    with ScriptedAgent(tools, capabilities=HAS_SANDBOX) as agent:
        assert outcomes(grade(agent, board))["force"] == outcome


@pytest.mark.parametrize(
    ("controller", "outcome"),
    [
        (None, "no_sandbox"),
        ({"success": True, "scenarios": []}, "passed"),
        ({"success": False, "error": "UNKNOWN_SCENARIO"}, "passed"),
        ({"success": False, "error": "FORBIDDEN"}, "no_sandbox"),
        (Http(401), "no_sandbox"),
        (lambda sent: {"success": "brand" not in sent["account"]}, "passed"),
        ({"hello": "world"}, "no_sandbox"),
    ],
)
def test_loopback_counts_only_with_a_controller_that_serves_us(controller, outcome):
    with ScriptedAgent({**TOOLS, **({CONTROLLER: controller} if controller else {})}) as agent:
        assert outcomes(grade(agent, storyboard(buy()))) == {"buy": outcome}
    assert len(agent.requests_to("create_media_buy")) == (outcome == "passed")


@pytest.mark.parametrize("way", ["nothing", "flag", "environment", "config"])
def test_the_operator_can_say_that_it_is_a_throwaway_copy(tmp_path, way):
    suite = support.write_suite(tmp_path, storyboard(buy()))
    (tmp_path / "adcp-grade.toml").write_text("allow-writes = true" * (way == "config"))
    options = ["--allow-http", "--suite", "official", "--compliance-dir", suite]
    options += ["--allow-writes"] * (way == "flag")
    env = {"ADCP_GRADE_ALLOW_WRITES": str(way == "environment").lower()} if way != "config" else {}
    with ScriptedAgent(TOOLS) as agent:
        done = support.cli("run", agent.url, *options, env=env, cwd=tmp_path)
    assert len(agent.requests_to("create_media_buy")) == (way != "nothing")
    assert ("--allow-writes" in done.stdout) == (way == "nothing")


def test_starting_one_agent_or_naming_its_account_says_nothing_of_another():
    assigns = {"account": {"sandbox": True, "require_operator_auth": True}}
    board = storyboard(buy("ours", agent="default"), buy("theirs", agent="other"))
    with ScriptedAgent(TOOLS) as ours, ScriptedAgent(TOOLS, capabilities=assigns) as other:
        agents, account = {"other": NamedAgent(url=other.url)}, {"account_id": "mine"}
        result = grade(ours, board, agents=agents, account=account, started_urls=(ours.url,))
    assert outcomes(result) == {"ours": "passed", "theirs": "no_sandbox_account"}
    assert "mine" not in str(other.calls)


def test_the_operators_account_is_not_used_if_the_agent_lists_it_as_live():
    tools = {**TOOLS, "list_accounts": {"accounts": [{"account_id": "mine", "sandbox": False}]}}
    with ScriptedAgent(tools, capabilities=HAS_SANDBOX) as agent:
        result = grade(agent, storyboard(buy()), account={"account_id": "mine"})
    assert outcomes(result) == {"buy": "outside_sandbox"}


@pytest.mark.parametrize("said", [{"sandbox": False}, {"account": {"sandbox": False}}])
@pytest.mark.parametrize("is_throwaway", [False, True])
def test_after_a_write_is_called_live_only_its_undoing_is_sent(said, is_throwaway):
    tools = {"create_media_buy": {"media_buy_id": "b", **said}, "update_media_buy": {"a": 1}}
    boards = storyboard(buy()), storyboard(buy("next"), id="later")
    with ScriptedAgent(tools, capabilities=HAS_SANDBOX) as agent:
        result = grade(agent, *boards, allow_writes=is_throwaway)
    assert outcomes(result)["next"] == ("passed" if is_throwaway else "live_write_seen")
    assert len(agent.requests_to("create_media_buy")) == 1 + is_throwaway
    assert [each["canceled"] for each in agent.requests_to("update_media_buy")] == [True]


def test_the_controller_is_not_written_to_where_no_sandbox_is_listed(remote):
    assigns = {"account": {"sandbox": True, "require_operator_auth": True}}
    force = step("force", CONTROLLER, sample_request={"scenario": "force_creative_status"})
    with ScriptedAgent({CONTROLLER: {"success": True}}, capabilities=assigns) as agent:
        assert outcomes(grade(agent, storyboard(force))) == {"force": "no_sandbox_account"}
    assert not agent.requests_to(CONTROLLER)


@pytest.mark.parametrize(("name", "outcome"), [("mb_1", "passed"), ("theirs", "outside_sandbox")])
def test_a_write_with_no_account_may_name_only_what_the_run_made(name, outcome):
    task = "provide_performance_feedback"
    feedback = step("feedback", task, sample_request={"media_buy_id": name, "account": SANDBOX})
    with ScriptedAgent({**TOOLS, task: {"success": True}}, capabilities=HAS_SANDBOX) as agent:
        assert outcomes(grade(agent, storyboard(buy(), feedback)))["feedback"] == outcome


@pytest.mark.parametrize(
    "variant", [{"auth": "none", "expect_error": True}, {"parallel_dispatch": {"count": 2}}]
)
def test_probes_and_parallel_calls_pass_the_same_gate(variant):
    live = buy(account={"account_id": "unknown"}, **{"expect_error": True, **variant})
    with ScriptedAgent(TOOLS, capabilities=HAS_SANDBOX) as agent:
        assert outcomes(grade(agent, storyboard(live))) == {"buy": "outside_sandbox"}
    assert not agent.requests_to("create_media_buy")


@pytest.mark.official
@pytest.mark.parametrize("version", ["3.0.25", "3.1.18", "3.2.0-beta.5"])
@pytest.mark.parametrize("has_sandbox", [True, False])
def test_every_write_of_an_official_suite_is_on_a_sandbox_or_not_sent(
    official_suite, remote, monkeypatch, version, has_sandbox
):
    """Gates and checks are opened, so that each step is tried whatever came before it."""
    resolve = StoryboardRun.resolve

    def or_made_up(run, placeholder):
        value = resolve(run, placeholder)
        return "made_up" if value is MISSING else value

    monkeypatch.setattr(StoryboardRun, "resolve", or_made_up)
    monkeypatch.setattr(selection, "declares_bundle", lambda *_: True)
    monkeypatch.setattr(cascade.Cascade, "blocks", lambda *_: None)
    for gate in ("storyboard_gate", "phase_gate", "step_gate"):
        monkeypatch.setattr(gates, gate, lambda *_: None)
    monkeypatch.setattr(watch, "MAX_WAIT_SECONDS", 0.01)  # this agent sends no webhook
    folder = official_suite(version)
    manifest = Schemas(folder / "schemas", version).document("manifest.json")["tools"]
    writing = {name for name, tool in manifest.items() if tool["mutating"]} - {"get_products"}
    assert all(tasks.is_write(name, {}) for name in writing)  # get_products: only to finalize

    tools = {name: {"success": True} for name in (*manifest, CONTROLLER)}
    del tools["get_adcp_capabilities"]
    tools["sync_accounts"] = {"accounts": [{"status": "active", "sandbox": True}]}
    with ScriptedAgent(tools, capabilities={"account": {"sandbox": has_sandbox}}) as agent:
        suite, network = SuiteOptions(directory=folder), Network(allow_http=True)
        runs.run(RunOptions(urls=(agent.url,), network=network, suite=suite, max_staleness=0))

    writes = [call for call in agent.calls if tasks.is_write(call.tool, call.arguments)]
    assert len(agent.calls) - len(writes) > 100
    assert len(writes) > 100 if has_sandbox else not writes
    seeds = [
        each for each in agent.requests_to(CONTROLLER) if each.get("scenario") == "seed_account"
    ]
    seeded = [{"account_id": each["params"]["account_id"]} for each in seeds]
    for call in writes:
        named = [
            value
            for trail, value in walk(call.arguments)
            if trail[-1:] == ("account",) and trail[0] in ("account", "accounts", "usage")
        ] or call.arguments["accounts"]
        assert all(account.get("sandbox") is True or account in seeded for account in named), call
