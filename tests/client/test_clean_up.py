"""A run undoes what it made, and nothing else."""

import json
import signal
import subprocess
import sys
import threading

import pytest

from adcp_grade.api import runs
from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions
from adcp_grade.spec.tasks import CONTROLLER
from tests.support import (
    Http,
    ScriptedAgent,
    cli,
    error,
    grade,
    step,
    storyboard,
    write_suite,
)

ACCOUNT = {"brand": {"domain": "brand.example"}, "operator": "agency.example", "sandbox": True}
REPLAYS = {"adcp": {"major_versions": [3], "idempotency": {"supported": True}}}
SELLER = {"create_media_buy": {"media_buy_id": "mb_1"}, "update_media_buy": {"media_buy_id": "x"}}
DESTINATION = {"type": "platform", "platform": "dsp"}
ACTIVATION = {"signal_agent_segment_id": "s", "destinations": [DESTINATION]}


def call(task, name=None, **sample):
    return step(name or task, task, sample_request=sample)


BUY = call("create_media_buy", account=ACCOUNT, proposal_id="p")


def cancelled(agent):
    updates = agent.requests_to("update_media_buy")
    return [each["media_buy_id"] for each in updates if each.get("canceled")]


def left(result):
    return [(each.kind, each.name, each.why) for each in result.run_summary.run.clean_up.left]


def synced(key, id_field, name, **more):
    first = {key: [{id_field: name, "action": "created"}]}
    return [first, {key: [{id_field: name, **more}]}]


@pytest.mark.parametrize(
    ("making", "tools", "undo", "arguments"),
    [
        (BUY, SELLER, "update_media_buy", {"media_buy_id": "mb_1", "canceled": True}),
        (
            call("buy_products", account=ACCOUNT),
            {
                "buy_products": {"media_buy_id": "b", "revision": 1},
                "get_media_buys": {"media_buys": [{"status": "active", "revision": 4}]},
                "control_media_buy": {"media_buy_id": "b"},
            },
            "control_media_buy",
            {"media_buy_id": "b", "canceled": True, "revision": 4},
        ),
        (
            call("create_property_list"),
            {"create_property_list": {"list": {"list_id": "l"}}, "delete_property_list": {"a": 1}},
            "delete_property_list",
            {"list_id": "l"},
        ),
        (
            call("update_collection_list", list_id="theirs", webhook_url="https://b.example/"),
            {"update_collection_list": {"list": {}}},
            "update_collection_list",
            {"list_id": "theirs", "webhook_url": ""},
        ),
        (
            call("si_initiate_session"),
            {"si_initiate_session": {"session_id": "s"}, "si_terminate_session": {"a": 1}},
            "si_terminate_session",
            {"session_id": "s"},
        ),
        (
            call("activate_signal", **ACTIVATION),
            {"activate_signal": {"deployments": []}},
            "activate_signal",
            {**ACTIVATION, "action": "deactivate"},
        ),
        (
            call("sync_audiences", audiences=[{"audience_id": "a"}]),
            {"sync_audiences": synced("audiences", "audience_id", "a", action="deleted")},
            "sync_audiences",
            {"audiences": [{"audience_id": "a", "delete": True}]},
        ),
        (
            call("sync_creatives", creatives=[{"creative_id": "$generate:uuid_v4"}]),
            {
                "sync_creatives": lambda sent: {
                    "creatives": [{**sent["creatives"][0], "action": "created"}]
                }
            },
            "sync_creatives",
            {},
        ),
        (
            call("sync_accounts", accounts=[{**ACCOUNT, "notification_configs": [{"url": "u"}]}]),
            {"sync_accounts": {"accounts": [{"action": "updated"}]}},
            "sync_accounts",
            {},
        ),
        (
            call(
                CONTROLLER,
                scenario="force_account_status",
                params={"account_id": "a", "status": "suspended"},
            ),
            {CONTROLLER: {"success": True, "previous_state": "active"}},
            CONTROLLER,
            {"params": {"account_id": "a", "status": "active"}},
        ),
    ],
)
def test_each_kind_of_thing_is_undone(making, tools, undo, arguments):
    with ScriptedAgent(tools) as agent:
        result = grade(agent, storyboard(making))
    first, last = agent.requests_to(making["task"])[0], agent.calls[-1]
    assert last.tool == undo and arguments.items() <= last.arguments.items()
    assert last.arguments.get("account") == first.get("account")
    assert all(each["notification_configs"] == [] for each in last.arguments.get("accounts", []))
    assert (result.run_summary.run.clean_up.undone, left(result)) == (1, [])


def test_what_a_step_undid_is_not_undone_again():
    cancel = call("update_media_buy", media_buy_id="mb_1", canceled=True)
    with ScriptedAgent(SELLER) as agent:
        result = grade(agent, storyboard(BUY, cancel))
    assert (cancelled(agent), result.run_summary.run.clean_up) == (["mb_1"], None)


@pytest.mark.parametrize(
    ("steps", "tools"),
    [
        (
            [call("get_media_buys"), BUY],
            {**SELLER, "get_media_buys": {"media_buys": [{"media_buy_id": "mb_1"}]}},
        ),
        ([BUY], {**SELLER, "create_media_buy": {"media_buy_id": "old", "replayed": True}}),
        (
            [call("get_signals"), call("activate_signal", **ACTIVATION)],
            {
                "get_signals": {
                    "signals": [{**ACTIVATION, "deployments": [{**DESTINATION, "is_live": True}]}]
                },
                "activate_signal": {"deployments": []},
            },
        ),
        (
            [call("sync_audiences", audiences=[{"audience_id": "a"}])],
            {"sync_audiences": {"audiences": [{"audience_id": "a", "action": "updated"}]}},
        ),
        (
            [call("sync_accounts", accounts=[{**ACCOUNT, "notification_configs": [{"url": "u"}]}])],
            {"sync_accounts": {"accounts": [{"action": "failed"}]}},
        ),
        (
            [call("sync_audiences", dry_run=True)],
            {"sync_audiences": {"audiences": [{"audience_id": "a", "action": "created"}]}},
        ),
    ],
)
def test_what_the_run_did_not_make_is_left_alone(steps, tools):
    last = {
        **steps[-1],
        "sample_request": {**steps[-1]["sample_request"], "context": {"last": True}},
    }
    with ScriptedAgent(tools) as agent:
        grade(agent, storyboard(*steps[:-1], last))
    assert agent.calls[-1].arguments["context"] == {"last": True}


def test_a_buy_that_cannot_be_cancelled_is_paused_and_reported_in_every_format(tmp_path):
    tools = {
        **SELLER,
        "update_media_buy": lambda sent: {"a": 1} if "paused" in sent else error("NOT_CANCELLABLE"),
    }
    reports = [tmp_path / f"report.{ending}" for ending in ("json", "md", "html", "xml")]
    options = [word for path in reports for word in ("--report", path)]
    options += ["--suite", "official", "--compliance-dir", write_suite(tmp_path, storyboard(BUY))]
    with ScriptedAgent(tools) as agent:
        done = cli("run", agent.url, "--allow-http", "--allow-writes", *options)
    assert agent.calls[-1].arguments["paused"] is True
    for text in (done.stdout, *(path.read_text() for path in reports)):
        assert "refused with NOT_CANCELLABLE, so it is only paused" in " ".join(text.split())


@pytest.mark.parametrize(("status", "is_left"), [("completed", False), ("active", True)])
def test_a_buy_that_ignores_its_cancellation_is_left_unless_it_has_ended(status, is_left):
    tools = {
        **SELLER,
        "update_media_buy": {"media_buy_status": "active"},
        "get_media_buys": {"media_buys": [{"media_buy_id": "mb_1", "status": status}]},
    }
    with ScriptedAgent(tools) as agent:
        assert bool(left(grade(agent, storyboard(BUY)))) == is_left


def test_what_the_protocol_cannot_undo_is_reported():
    tools = {
        "create_content_standards": {"standards_id": "s"},
        "create_media_buy": {"media_buy_id": "b"},
    }
    with ScriptedAgent(tools) as agent:
        result = grade(agent, storyboard(call("create_content_standards"), BUY))
    assert left(result) == [
        ("content standards", "s", "AdCP has no call that removes just this"),
        ("media buy", "b", "the agent has no update_media_buy"),
    ]


@pytest.mark.parametrize("replays", [True, False])
def test_a_write_whose_reply_was_lost_is_replayed_only_if_the_agent_replays(replays):
    tools = {**SELLER, "create_media_buy": [Http(500), {"media_buy_id": "b", "replayed": True}]}
    with ScriptedAgent(tools, capabilities=REPLAYS if replays else {}) as agent:
        result = grade(agent, storyboard(BUY))
    first, *others = agent.requests_to("create_media_buy")
    if replays:
        assert (others, cancelled(agent), left(result)) == ([first], ["b"], [])
    else:
        lost = ("create_media_buy call", first["idempotency_key"], "no reply said what it made")
        assert (others, left(result)) == ([], [lost])


@pytest.mark.parametrize(("status", "buys"), [("completed", ["b"]), ("working", [])])
def test_a_submitted_buy_is_asked_after(status, buys):
    tools = {
        **SELLER,
        "create_media_buy": {"status": "submitted", "task_id": "t"},
        "get_task_status": {"status": status, "result": {"media_buy_id": "b"}},
    }
    with ScriptedAgent(tools) as agent:
        result = grade(agent, storyboard(BUY))
    assert cancelled(agent) == buys
    assert [each[1] for each in left(result)] == ([] if buys else ["t"])


def test_a_buy_is_undone_by_the_principal_that_made_it():
    as_other = {**BUY, "auth": {"type": "api_key", "value": "other-principal"}}
    with ScriptedAgent(SELLER) as agent:
        grade(agent, storyboard(as_other))
    assert agent.calls[-1].tool == "update_media_buy"
    assert agent.calls[-1].headers["authorization"] == "Bearer other-principal"


@pytest.fixture
def hanging():
    """A seller that books, and then hangs on the next step."""
    reached, release = threading.Event(), threading.Event()
    tools = {**SELLER, "get_products": lambda _: (reached.set(), release.wait(20), {})[-1]}
    with ScriptedAgent(tools) as agent:
        agent.board, agent.reached = storyboard(BUY, step("hang")), reached
        yield agent
        release.set()


def test_a_run_that_reaches_its_time_limit_cleans_up(hanging):
    result = grade(hanging, hanging.board, max_time=1)
    assert (result.run_summary.run.stopped, cancelled(hanging)) == ("cut_short", ["mb_1"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_run_that_is_stopped_by_a_signal_cleans_up(hanging, tmp_path, number):
    suite = ["--suite", "official", "--compliance-dir", write_suite(tmp_path, hanging.board)]
    command = ["run", hanging.url, "--allow-http", "--allow-writes", "--json", *suite]
    with subprocess.Popen(
        [sys.executable, "-m", "adcp_grade", *command],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        assert hanging.reached.wait(30)
        process.send_signal(number)
        printed = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, cancelled(hanging)) == (130, ["mb_1"])
    assert printed["run_summary"]["run"]["clean_up"] == {"undone": 1, "left": []}


def options_for(agent, folder, board):
    suite = SuiteOptions(choice="official", directory=write_suite(folder, board))
    network = Network(allow_http=True)
    return RunOptions(urls=(agent.url,), network=network, suite=suite, allow_writes=True)


def test_a_run_that_ends_in_an_error_cleans_up(tmp_path):
    def observer(event):
        if type(event).__name__ == "StoryboardFinished":
            raise BrokenPipeError

    with ScriptedAgent(SELLER) as agent:
        result = runs.run(options_for(agent, tmp_path, storyboard(BUY)), observer)
    assert (result.run_summary.run.stopped, cancelled(agent)) == ("grader_fault", ["mb_1"])


def test_one_step_leaves_what_the_next_needs(tmp_path):
    with ScriptedAgent(SELLER) as agent:
        result, _ = runs.run_step(options_for(agent, tmp_path, storyboard(BUY)), "board", BUY["id"])
    assert result.passed and not cancelled(agent)


def test_a_secret_in_the_id_of_what_is_left_is_masked():
    token = "token-of-the-operator"
    with ScriptedAgent({"create_media_buy": {"media_buy_id": token}}) as agent:
        result = grade(agent, storyboard(BUY), credential=Credential(secret=token))
    assert left(result) and token not in str(left(result))
