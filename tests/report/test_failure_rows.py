"""What a failure says of a real call, and the options that choose what is printed."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from adcp_grade.report import render
from adcp_grade.report.overview import overview
from tests.cli.test_start import PROXY
from tests.report import pages
from tests.support import ScriptedAgent, grade, step, storyboard
from tests.support.playing import CONTROLLER, OK, check, play
from tests.support.results import run


def words_of(result):
    return " ".join(render(result, "table").split())


def test_a_failure_shows_what_was_sent_why_and_what_the_agent_said():
    refusal = {"errors": [{"code": "NO_SUCH", "message": "Never heard of it", "field": "item_id"}]}
    find = step("find", "get_a", context_outputs=[{"key": "item", "path": "items[0].id"}])
    request = {"item_id": "$context.item", "colour": "red"}
    narrative = "A buyer reads what it found.\n\nA long aside."
    read = step("read", "get_b", check("field_present", "name"), sample_request=request)
    tools = {"get_a": {"items": [{"id": "i-1"}]}, "get_b": refusal}
    text = words_of(play(tools, find, read | {"narrative": narrative})[1])
    assert 'sent item_id = "i-1"' in text and "colour" not in text
    assert '"i-1" was items[0].id in the agent\'s reply to get_a (step find)' in text
    assert "Never heard of it" in text
    assert "why A buyer reads what it found." in text and "aside" not in text


def test_a_seeded_value_is_said_to_come_from_its_fixture():
    board = {
        "prerequisites": {"controller_seeding": True},
        "fixtures": {"products": [{"product_id": "seeded-1"}]},
    }
    tools = {CONTROLLER: {"success": True}, "get_a": {"id": "other"}}
    ask = step("ask", "get_a", check("field_value", "id", value="seeded-1"))
    text = words_of(play(tools, ask, board=board)[1])
    assert "is from a fixture, which seed_product gives to the agent" in text


def test_a_capture_from_a_finished_task_is_named_by_its_field():
    output = {"key": "buy", "path": "task_completion.buy_id"}
    text = words_of(play({"get_a": OK}, step("ask", "get_a", context_outputs=[output]))[1])
    assert "the result of the finished task has no buy_id" in text
    assert "task_completion" not in text


def test_the_branch_that_the_agent_did_not_take_is_no_advice():
    def phase(name, one_step, **fields):
        return {"id": name, "title": name, "steps": [one_step], **fields}

    refuse = step("refuse", "get_a", expect_error=True, contributes_to="handled")
    accept = step("accept", "get_a", check("field_present", "name"), contributes_to="handled")
    either = step("either", "assert_contribution", check("any_of", allowed_values=["handled"]))
    phases = [phase("no", refuse, optional=True), phase("yes", accept, optional=True)]
    board = storyboard(accept) | {"phases": [*phases, phase("end", either)]}
    with ScriptedAgent({"get_a": OK}) as agent:
        result = grade(agent, board)
    (cause,) = overview(result).sections["failure"]
    assert (cause.title, len(cause.test_ids)) == ("get_a: name is missing", 3)
    assert "must refuse" not in words_of(result)


def test_start_puts_the_output_of_a_failing_call_beside_it(command, shop, port):
    logs = "        print('call', b'get_beta' in body, self.headers['authorization'])\n"
    line = "        reply = urllib"
    Path("proxy.py").write_text(PROXY.replace(line, logs + line))
    start = shlex.join([sys.executable, "-S", "proxy.py", str(port), shop.url])
    run = ["run", f"http://127.0.0.1:{port}/mcp", *shop.options, "--auth", "hunter2-secret"]
    ended = command(*run, "--start", start, "--jobs", "1", "--report", "r.json")
    assert "output   call True Bearer [redacted]" in ended.out and "call False" not in ended.out
    assert "hunter2" not in Path("r.json").read_text()


def test_report_takes_cause_and_exits_as_the_run_did(command, shop):
    command(*shop.run, "--report", "r.json")
    ended = command("report", "r.json", "--cause", "1")
    assert (ended.code, 'reply    {"ok":false}' in ended.out) == (1, True)
    assert command("report", "r.json", "--cause", "0").code == 2


@pytest.mark.parametrize("options", [("--cause", "1"), ("--format", "junit")])
def test_each_finding_of_a_rule_is_shown_with_its_own_exchange(command, options):
    Path("r.json").write_text(render(run(pages.rules()), "json"))
    text = command("report", "r.json", *options).out
    first, second = text.rsplit("list_accounts: no list", 1)
    assert '"products":"none"' in first and '"status":"completed"' not in first
    assert '"status":"completed"' in second and '"products":"none"' not in second


def test_with_suite_runs_a_file_beside_the_suite_as_a_whole_run(command, shop):
    own = storyboard(step("ask", "get_beta", check("field_value", "ok", value=True)), id="own")
    Path("own.yaml").write_text(json.dumps(own))
    result = json.loads(command(*shop.run, "--file", "own.yaml", "--with-suite", "--json").out)
    boards = {each["storyboard_id"]: each for each in result["storyboards"]}
    assert boards.keys() == {"alpha", "beta", "gamma", "own"}
    assert "narrowed_by" not in result["run_summary"]["run"]
    rerun = boards["own"]["phases"][0]["steps"][0]["rerun"]
    assert rerun.endswith("--file own.yaml") and "--with-suite" not in rerun


@pytest.mark.parametrize(
    ("validation", "says"),
    [
        (check("error_code", value="NO_WAY"), "was not refused with NO_WAY"),
        (
            check("refused_or_excludes", "action", value="created"),
            "get_a: The agent did not hold to this: A bad item is refused",
        ),
    ],
)
def test_the_title_of_a_missing_refusal_says_what_was_wanted(validation, says):
    ask = step("ask", "get_a", validation, title="A bad item is refused")
    assert says in words_of(play({"get_a": {"action": "created"}}, ask)[1])


def test_an_agent_that_serves_any_tool_is_told_the_error_to_send():
    with ScriptedAgent({"get_a": OK}) as agent:
        agent.answer = serving_any_tool(agent.answer)
        result = grade(agent, storyboard(step("ask", "expect_unknown_tool")))
    assert "fix Answer with a JSON-RPC error, which is -32602 in MCP." in words_of(result)


def serving_any_tool(answer):
    return lambda *request: answer(*request[:-1], request[-1].replace(b"no_such_thing", b"a"))
