"""Planted faults are found, shrunk and saved, and nothing unsafe is sent."""

import json
import sys
import time

import pytest
from msgspec.structs import replace

import adcp_grade
from adcp_grade.core.options import FuzzOptions, Network, RunOptions, SuiteOptions
from adcp_grade.fuzz import hangs, phases, run, trials
from adcp_grade.rules import RuleEngine
from tests.fuzz.shop import (
    BUY_ID,
    CRASH,
    FLAG,
    PACKAGE,
    REQUESTS,
    STRANGERS_BUY,
    TEXT,
    Shop,
    shape,
    write_shop_suite,
)
from tests.support.agent import ScriptedAgent, error
from tests.support.grading import cli

# The shop is too plain for the rules on media buys.
RULES = {"agent_does_not_crash", "invalid_write_is_refused", "refused_write_changes_nothing"}
RULES |= {"update_keeps_other_fields"}


@pytest.fixture
def options_for(tmp_path):
    suite = SuiteOptions(directory=write_shop_suite(tmp_path / "suite"))

    def options(agent, *tasks, seed=1, **others):
        defaults = {"allow_writes": True, "network": Network(allow_http=True), "max_time": 100}
        fuzz = FuzzOptions(seed=seed, tasks=tasks, folder=tmp_path / "found")
        return RunOptions(urls=(agent.url,), suite=suite, fuzz=fuzz, **defaults | others)

    return options


@pytest.fixture
def fuzz(monkeypatch):
    """Runs a set number of rounds, so that no test depends on the machine's speed."""
    monkeypatch.setattr(run, "RuleEngine", lambda *given: RuleEngine(*given, only=RULES))
    one_round = phases.Phases.round

    def fuzz(options, rounds=1, **more):
        left = iter(range(rounds - 1, -1, -1))

        async def counted(self):
            return await one_round(self) and bool(next(left))

        monkeypatch.setattr(phases.Phases, "round", counted)
        return adcp_grade.run_fuzz(options, **more)

    return fuzz


def defects(result):
    failed = [step for step in result.steps() if step.outcome == "failed"]
    return {(d.code, d.task, d.field) for s in failed for c in s.validations for d in c.defects}


def crash_if(condition):
    return lambda _shop, request: CRASH if condition(request) else None


def test_a_sound_agent_passes_and_nothing_unsafe_is_sent(fuzz, options_for):
    shop = Shop()
    with ScriptedAgent(shop.tools) as agent:
        result = fuzz(options_for(agent), rounds=4)
    assert (adcp_grade.exit_code(result), defects(result)) == (0, set())
    reached = result.run_summary.run.fuzz.tasks
    assert all(each.fields_sent == each.fields for each in reached)
    assert all(each.served_cases and each.invalid_cases for each in reached)
    assert sum(2 * each.served_cases - each.valid_cases for each in reached) > 0
    assert not any("delete_missing" in call.arguments for call in agent.calls)
    assert STRANGERS_BUY not in json.dumps(agent.requests_to("update_media_buy"))
    assert all(buy.get("canceled") for name, buy in shop.buys.items() if name != STRANGERS_BUY)


def test_an_agent_with_no_sandbox_is_only_read(fuzz, options_for):
    with ScriptedAgent(Shop().tools) as agent:
        result = fuzz(options_for(agent, allow_writes=False))
    assert all(call.tool.startswith("get_") for call in agent.calls)
    assert {step.skip_reason for step in result.steps() if "get_" not in step.task} == {
        "no_sandbox"
    }


def test_a_task_that_is_never_served_is_no_pass(fuzz, options_for):
    with ScriptedAgent(Shop(get_products=lambda *_: error("POLICY_VIOLATION")).tools) as agent:
        assert adcp_grade.exit_code(fuzz(options_for(agent, "get_products"))) == 3


def test_each_crash_is_found_though_their_replies_are_alike(fuzz, options_for):
    def trips(request):
        is_pair = request.get("exclusive") is True and request.get("limit") is not None
        return request.get("channel") == "radio" or request.get("brief") == "" or is_pair

    with ScriptedAgent(Shop(get_products=crash_if(trips)).tools) as agent:
        result = fuzz(options_for(agent, "get_products"), rounds=3)
    fields = {frozenset(field.split(" + ")) for _, _, field in defects(result)}
    assert fields == {
        frozenset(["channel"]),
        frozenset(["brief"]),
        frozenset(["exclusive", "limit"]),
    }


def crash_on_resuming(shop, request):
    earlier = shop.history.get(str(request.get("media_buy_id")), [])
    return CRASH if request.get("paused") is False and earlier.count(True) >= 2 else None


@pytest.mark.slow
def test_a_sequence_is_shrunk_and_saved_as_a_regression_test(fuzz, options_for, tmp_path):
    with ScriptedAgent(Shop(update_media_buy=crash_on_resuming).tools) as agent:
        result = fuzz(options_for(agent, "update_media_buy"), rounds=4)
    [step] = [step for step in result.steps() if step.outcome == "failed"]
    shortest = min((check.error for check in step.validations), key=len)
    first, _, last = shortest.split(", then ")  # the second pause may be a retry of the first
    assert first.endswith("paused set to true") and "with paused" in last
    [file] = (tmp_path / "found").iterdir()
    assert "curl" in step.curl and file.name in step.rerun
    for shop, outcome in ((Shop(update_media_buy=crash_on_resuming), "failed"), (Shop(), "passed")):
        with ScriptedAgent(shop.tools) as agent:
            again = adcp_grade.run(replace(options_for(agent), files=(file,)))
        assert again.storyboards[0].status == outcome


@pytest.mark.slow
def test_an_invalid_order_that_is_booked_fails(fuzz, options_for):
    def books_nothing(shop, request):
        return shop.create_media_buy({}) if request.get("packages") == [] else None

    with ScriptedAgent(Shop(create_media_buy=books_nothing).tools) as agent:
        result = fuzz(options_for(agent, "create_media_buy"), rounds=3)
    assert defects(result) == {("invalid_write_is_refused", "create_media_buy", "packages")}


@pytest.mark.slow
def test_a_refused_change_that_sticks_fails(fuzz, options_for):
    def refuses_too_late(shop, request):
        if isinstance(request.get("note"), str) and len(request["note"]) > 100:
            shop.update_media_buy(request)
            return error("VALIDATION_ERROR")
        return None

    with ScriptedAgent(Shop(update_media_buy=refuses_too_late).tools) as agent:
        result = fuzz(options_for(agent, "update_media_buy", "get_media_buys"), rounds=3)
    assert {code for code, _, _ in defects(result)} == {"refused_write_changes_nothing"}


@pytest.mark.slow
def test_the_same_seed_sends_the_same_cases(fuzz, options_for):
    def sent(seed):
        with ScriptedAgent(Shop().tools) as agent:
            fuzz(options_for(agent, "get_products", seed=seed), rounds=3)
        return agent.requests_to("get_products")

    assert sent(7) == sent(7) != sent(8)


def test_the_request_that_kills_the_agent_is_the_finding(fuzz, options_for):
    def dies(_shop, request):
        if request.get("channel") == "radio":
            agent.stop()
            raise ConnectionResetError

    with ScriptedAgent(Shop(get_products=dies).tools) as agent:
        agent._server.handle_error = lambda *_: None
        result = fuzz(options_for(agent, "get_products"), rounds=3)
    assert adcp_grade.exit_code(result) == 1
    assert "channel set to 'radio'" in next(s.error for s in result.steps() if s.error)


def test_a_fault_counts_though_the_time_ends_before_it_is_shrunk(fuzz, options_for, monkeypatch):
    async def out_of_time(*_):
        raise TimeoutError

    monkeypatch.setattr(trials, "shrink_and_keep", out_of_time)
    trips = crash_if(lambda request: request.get("channel") == "radio")
    with ScriptedAgent(Shop(get_products=trips).tools) as agent:
        assert adcp_grade.exit_code(fuzz(options_for(agent, "get_products"), rounds=3)) == 1


def test_an_unknown_task_is_bad_input(fuzz, options_for):
    with ScriptedAgent(Shop().tools) as agent, pytest.raises(adcp_grade.UsageError) as raised:
        fuzz(options_for(agent, "get_prodcuts"))
    assert "get_products" in str(raised.value)


SERVER = """
import os, sys, threading
from http.server import ThreadingHTTPServer
from tests.fuzz.shop import Shop
from tests.support import agent

address = "127.0.0.1", int(sys.argv[1])
agent.ThreadingHTTPServer = lambda _, handler: ThreadingHTTPServer(address, handler)
shop = Shop(get_products=lambda _, request: request.get("channel") == "ctv" and os._exit(1))
with agent.ScriptedAgent({"get_products": shop.tools["get_products"]}):
    threading.Event().wait()
"""


@pytest.mark.slow
def test_the_command_restarts_an_agent_that_it_started(tmp_path, port, pytestconfig):
    (tmp_path / "server.py").write_text(SERVER)
    done = cli(
        *("fuzz", f"http://127.0.0.1:{port}/mcp", "--allow-http", "--max-time", 6, "--json"),
        *("--start", f"{sys.executable} server.py {port}"),
        *("--compliance-dir", write_shop_suite(tmp_path / "suite")),
        cwd=tmp_path,
        env={"PYTHONPATH": str(pytestconfig.rootpath)},
    )
    run_info = json.loads(done.stdout)["run_summary"]["run"]
    assert done.returncode == 1 and "Starting it again" in done.stderr
    assert "ended_by" not in run_info["fuzz"] and "stopped" not in run_info
    assert not (tmp_path / ".hypothesis").exists()
    assert list((tmp_path / "fuzz-findings").glob("get_products_agent_does_not_crash_*.yaml"))


@pytest.mark.slow
def test_a_hang_is_confirmed_and_a_slow_answer_is_no_fault(fuzz, options_for, monkeypatch):
    for name in ("_WHILE_SEARCHING", "_WHILE_SHRINKING"):
        monkeypatch.setattr(hangs, name, (0.1, 0))

    def waits(_shop, request):
        time.sleep(4 * (request.get("channel") == "radio") + 0.15 * (request.get("limit") == 100))

    with ScriptedAgent(Shop(get_products=waits).tools) as agent:
        agent._server.handle_error = lambda *_: None
        # The agent shares this process, so the timeout leaves room for a pause of the collector.
        options = options_for(agent, "get_products", network=Network(allow_http=True, timeout=3))
        result = fuzz(options)
    assert defects(result) == {("agent_does_not_crash:timeout", "get_products", "channel")}


def test_a_deep_value_is_found_beside_a_field_that_is_always_refused(fuzz, options_for):
    def picky(_shop, request):
        if "note" in request:
            return error("UNSUPPORTED_FEATURE")
        return CRASH if '"pacing": "asap"' in json.dumps(request.get("packages")) else None

    with ScriptedAgent(Shop(create_media_buy=picky).tools) as agent:
        result = fuzz(options_for(agent, "create_media_buy"))
    assert {field for _, _, field in defects(result)} == {"packages[*].pacing"}


@pytest.mark.parametrize("keeps", [True, False])
def test_an_update_that_a_later_read_lacks_fails(fuzz, options_for, tmp_path, keeps):
    lists = {}

    def write(request):
        name = str(request.get("list_id", f"pl_{len(lists)}"))
        written = lists.get(name, {}) | request | {"list_id": name}
        if keeps or name not in lists:
            lists[name] = written
        return {"list": written}

    def read(request):
        return {"list": lists.get(str(request.get("list_id")))}

    requests = {
        "create_property_list": shape(["name"], name=TEXT),
        "update_property_list": shape(["list_id"], list_id=TEXT, name=TEXT),
        "get_property_list": shape(["list_id"], list_id=TEXT),
    }
    suite = SuiteOptions(directory=write_shop_suite(tmp_path / "lists", requests))
    with ScriptedAgent(dict(zip(requests, (write, write, read), strict=True))) as agent:
        result = fuzz(replace(options_for(agent, "update_property_list"), suite=suite))
    codes = {code for code, _, _ in defects(result)}
    assert ("update_keeps_other_fields:lost" in codes) != keeps


def test_an_agent_that_serves_only_its_capabilities_has_not_been_fuzzed(
    tmp_path, fuzz, options_for
):
    schemas = tmp_path / "suite" / "schemas"
    manifest = json.loads((schemas / "manifest.json").read_text())
    manifest["tools"]["get_adcp_capabilities"] = {"request_schema": "hello.json"}
    (schemas / "manifest.json").write_text(json.dumps(manifest))
    (schemas / "hello.json").write_text('{"type": "object", "properties": {"ext": {}}}')
    with ScriptedAgent({"get_products": error("POLICY_VIOLATION")}) as agent:
        result = fuzz(options_for(agent))
    assert result.status == "incomplete"


@pytest.fixture
def fuzz_with(fuzz, options_for, tmp_path):
    """Fuzzes the first of the tools, under request schemas of the test's own."""

    def fuzz_with(tools, requests, rounds=1):
        suite = SuiteOptions(directory=write_shop_suite(tmp_path / "own", REQUESTS | requests))
        with ScriptedAgent(tools) as agent:
            return fuzz(replace(options_for(agent, next(iter(tools))), suite=suite), rounds)

    return fuzz_with


def test_a_working_field_gets_its_values_alone_among_many_others(fuzz_with):
    others = {f"option_{number}": {"enum": ["on", "off"]} for number in range(150)}

    def book(request):
        if not others.keys().isdisjoint(request):
            return error("UNSUPPORTED_FEATURE")
        if "\U0001f3d4" in str(request.get("note")):
            return CRASH
        is_whole = isinstance(request.get("note"), str) and request.get("order")
        is_sound = is_whole and isinstance(request["order"], dict)
        is_booked = is_sound and type(request["order"].get("budget")) in (int, float)
        return {"media_buy_id": "mb_1"} if is_booked else error("INVALID_REQUEST")

    order = shape(["budget"], budget=PACKAGE["properties"]["budget"])
    requests = {"create_media_buy": shape(["note", "order"], **others, note=TEXT, order=order)}
    assert defects(fuzz_with({"create_media_buy": book}, requests)) >= {
        ("agent_does_not_crash", "create_media_buy", "note"),
        ("invalid_write_is_refused", "create_media_buy", "order.budget"),
    }


def test_a_saved_case_keeps_a_text_though_a_secret_field_was_varied_too(fuzz_with, tmp_path):
    def find(request):
        return CRASH if "&amp;" in str(request.get("note")) else {"products": []}

    fuzz_with({"get_products": find}, {"get_products": shape(token=TEXT, note=TEXT)})
    [file] = (tmp_path / "found").iterdir()
    [case] = adcp_grade.load_storyboard_file(file).storyboard.phases
    assert "&amp;" in case.steps[0].sample_request["note"]


def test_a_package_that_an_update_added_is_changed_later(fuzz_with):
    buys = {}

    def create(_):
        name = f"mb_{len(buys)}"
        buys[name] = {"media_buy_id": name, "packages": [{"package_id": f"{name}_first"}]}
        return buys[name]

    def update(request):
        name = str(request.get("media_buy_id"))
        if request.get("package_id") == f"{name}_added":
            return CRASH
        if name in buys and request.get("adds") is True:
            buys[name]["packages"][1:] = [{"package_id": f"{name}_added"}]
        return buys.get(name) or error("MEDIA_BUY_NOT_FOUND")

    def read(request):
        asked = request.get("media_buy_ids", [])
        return {"media_buys": [buys[name] for name in asked if name in buys]}

    tools = {"update_media_buy": update, "create_media_buy": create, "get_media_buys": read}
    ids = {"media_buy_id": BUY_ID, "package_id": TEXT}
    result = fuzz_with(tools, {"update_media_buy": shape(ids, **ids, adds=FLAG)}, rounds=2)
    [crash] = [step.error for step in result.steps() if "a failure of the" in (step.error or "")]
    assert "update_media_buy with adds" in crash and ", then update_media_buy" in crash


def test_most_full_requests_ask_for_the_whole_reply(fuzz_with):
    sent = []
    others = dict.fromkeys("abcdef", TEXT)
    request = shape(fields={"type": "array", "items": {"enum": ["name", "id"]}}, **others)
    tools = {"get_products": lambda each: sent.append(each) or {"products": []}}
    fuzz_with(tools, {"get_products": request})
    full = [each for each in sent if len(each.keys() & others.keys()) > 2]
    assert sum("fields" in each for each in full) < len(full) / 3
