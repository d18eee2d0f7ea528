"""`grade traffic FILE.har`, on files as other recorders write them."""

import base64
import json
import random
import tracemalloc
from pathlib import Path

import pytest

import adcp_grade
from adcp_grade.core.errors import FileError
from adcp_grade.traffic.har_reader import read_har
from tests.rules.cases import ACCOUNT, PACKAGES, RAISE, RAISED, book, read
from tests.traffic.recordings import (
    TOKEN,
    call,
    called,
    entry,
    events,
    failed,
    har,
    outcomes,
    response,
    rpc,
    tool_result,
)

ASKED = {"context": {"n": 1}}
ECHOED, UNECHOED = {"accounts": [], **ASKED}, {"accounts": []}
LISTING = rpc("tools/call", {"name": "list_accounts", "arguments": ASKED})
GOOD = call("list_accounts", ASKED, ECHOED)
AGENT = ("--side", "agent")
SENT = {"message": {"parts": [{"data": {"skill": "list_accounts", "parameters": ASKED}}]}}
WORKING = {"id": "t1", "status": {"state": "working"}}
DONE = {"state": "completed"}


def artifact(reply):
    return {"artifactId": "a", "parts": [{"data": {"adcp_version": "3.1"} | reply}]}


def in_base64(reply):
    made = call("list_accounts", ASKED, reply)
    content = made["response"]["content"]
    content |= {"text": base64.b64encode(content["text"].encode()).decode(), "encoding": "base64"}
    return [made]


def polled(reply):
    finished = response({"id": "t1", "status": DONE, "artifacts": [artifact(reply)]})
    poll = rpc("tasks/get", {"id": "t1"})
    waiting = [entry(rpc("message/send", SENT), response(WORKING)), entry(poll, response(WORKING))]
    return [*waiting, entry(poll, finished)]


def streamed(reply):
    updates = {"taskId": "t1", "artifact": artifact(reply)}, {"taskId": "t1", "status": DONE}
    stream = events(*map(response, (WORKING, *updates)))
    return [entry(rpc("message/stream", SENT), stream, kind="text/event-stream")]


FORMS = {
    "json": lambda reply: [call("list_accounts", ASKED, reply)],
    "base64": in_base64,
    "batch": lambda reply: [entry([LISTING], [tool_result(reply)])],
    "events": lambda reply: [
        entry(LISTING, events(rpc("ping", {}), tool_result(reply)), kind="text/event-stream")
    ],
    "mcp task": lambda reply: [
        entry(LISTING, response({"task": {"taskId": "t1"}})),
        entry(rpc("tasks/result", {"taskId": "t1"}), tool_result(reply)),
    ],
    "a2a polled": polled,
    "a2a streamed": streamed,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_call_is_judged(graded, form):
    code, result = graded(FORMS[form](ECHOED))
    assert (code, outcomes(result)["context_echoed"]) == (0, "passed")
    code, result = graded(FORMS[form](UNECHOED))
    assert (code, failed(result)) == (1, {"context_echoed"})


def test_each_side_is_judged_alone(graded):
    traffic = [call("list_accounts", ASKED | {"api_key": "k"}, UNECHOED)]
    assert failed(graded(traffic, *AGENT)[1]) == {"context_echoed"}
    assert failed(graded(traffic, "--side", "buyer")[1]) == {"buyer_keeps_credentials_out"}
    assert len(failed(graded(traffic)[1])) == 2


def test_a_change_that_was_not_recorded_fails_nobody(graded):
    later = read(packages=[RAISED, PACKAGES[1]], revision=4, total_budget=250)
    traffic = [called(book(), 0), called(later, 60)]
    result = graded(traffic, *AGENT)[1]
    assert outcomes(result)["budget_kept"] == "untested"
    assert "budget_kept" in result["run_summary"]["run"]["traffic"]["unproven"]
    assert "budget_kept" in failed(graded(traffic, *AGENT, "--complete")[1])


def test_an_unchanged_revision_shows_that_nothing_is_missing(graded):
    traffic = [called(book(), 0), called(RAISE, 10), called(read(revision=4), 60)]
    assert "budget_kept" in failed(graded(traffic, *AGENT)[1])


def test_a_read_just_after_a_write_may_be_stale(graded):
    traffic = [called(book(), 0), called(RAISE, 10), called(read(), 11)]
    assert "budget_kept" not in failed(graded(traffic, *AGENT, "--complete")[1])


def test_a_webhook_is_held_to_its_registration(graded):
    hook = "https://buyer.example/hook"
    config = {"push_notification_config": {"url": hook, "operation_id": "op1"}}
    order = call(
        "sync_creatives", {"account": ACCOUNT} | config, {"status": "submitted", "task_id": "t1"}
    )
    for name, outcome in {"op1": "passed", "op2": "failed"}.items():
        payload = {"task_id": "t1", "task_type": "sync_creatives", "status": "completed"}
        delivery = entry(payload | {"operation_id": name}, "", url=hook, at=5)
        assert outcomes(graded([order, delivery])[1])["webhook_echoes_operation_id"] == outcome


def test_what_is_not_on_record_is_no_pass_and_no_fail(graded):
    left_out, cut = entry(LISTING, ""), entry(LISTING, '{"jsonrpc": "2.0", "res')
    left_out["response"]["content"] = {"size": 500}
    cut["response"]["content"]["size"] = 500
    other_tool = call("search_the_web", {}, {})
    for lacking in ([], [left_out], [cut], [entry(LISTING, "", status=0)], [other_tool]):
        code, result = graded(lacking)
        assert (code, failed(result)) == (3, set())
    assert failed(graded([entry(LISTING, "<html>")])[1]) == {"reply_is_json_rpc"}


def test_no_credential_of_a_recording_reaches_a_report(command):
    leak = call("list_accounts", ASKED, {"accounts": [], "note": f"for {TOKEN}"})
    login = entry({"id_token": "jwt-5d41402abc4b"}, {}, url="https://login.example/token")
    Path("t.har").write_text(har(login, leak))
    reports = [word for kind in ("json", "html", "har") for word in ("--report", f"r.{kind}")]
    ended = command("grade", "traffic", "t.har", "--suite", "builtin", "-v", *reports)
    assert "context.no_secret_echo" in failed(json.loads(Path("r.json").read_text()))
    shown = ended.out + ended.err + "".join(file.read_text() for file in Path().glob("r.*"))
    assert TOKEN not in shown
    assert "jwt-5d41402abc4b" not in shown


def test_a_call_in_another_release_is_left_out(graded):
    older = call(
        "list_accounts", ASKED | {"adcp_version": "3.0"}, UNECHOED | {"adcp_version": "3.0"}
    )
    code, result = graded([GOOD, older])
    assert code == 0
    assert result["run_summary"]["run"]["traffic"]["left_out"] == {"in another release than 3.1": 1}


def test_a_baseline_accepts_a_finding(graded):
    assert graded(FORMS["json"](UNECHOED), "--write-baseline", "known.yaml")[0] == 1
    assert graded(None, "--baseline", "known.yaml")[0] == 0


BROKEN = {
    "t.har:1: This is no usable HAR file: it is empty or cut short": b"",
    "cut short": har(GOOD).encode()[:-40],
    "t.har:3: This is no usable HAR file: it is not valid JSON": b'{\n"log":\n oops\n}',
    "no list at log.entries": b'{"format_version": 1}',
    "UTF-16": har(GOOD).encode("utf-16"),
    "not valid UTF-8": b'{"log": "\xff"}',
    "in entry 2, Object missing required field `request`": har(
        GOOD, {"startedDateTime": ""}
    ).encode(),
    "ISO 8601": har(GOOD | {"startedDateTime": "today"}).encode(),
    "nested more than": b'{"log": {"entries": [' + b"[" * 100_000,
}


@pytest.mark.parametrize("problem", BROKEN)
def test_a_broken_file_is_explained(command, problem):
    Path("t.har").write_bytes(BROKEN[problem])
    ended = command("grade", "traffic", "t.har", "--suite", "builtin")
    assert ended.code == 2
    assert problem in ended.err
    assert TOKEN not in ended.err


def test_any_damage_is_read_or_explained(tmp_path):
    whole, file, chance = har(GOOD).encode(), tmp_path / "t.har", random.Random(1)
    file.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    assert len(list(read_har(file))) == 1
    for _ in range(300):
        at = chance.randrange(len(whole))
        splice = chance.choice([b"", b"null", b'"', b"{}", b"1e999", b"\\ud800", b"]", b"\0"])
        file.write_bytes(whole[:at] + splice + whole[at + chance.randrange(12) :])
        try:
            assert len(list(read_har(file))) <= 1
        except FileError as error:
            assert error.line


def test_memory_does_not_grow_with_the_file(tmp_path):
    file = tmp_path / "t.har"
    file.write_text(har(*[entry(LISTING, "x" * 50_000)] * 200))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_har(file)) == 200
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("reply", "code"), [(ECHOED, 0), (UNECHOED, 1)])
def test_the_python_api_grades_a_file(tmp_path, reply, code):
    (tmp_path / "seen.har").write_text(har(call("list_accounts", ASKED, reply)))
    options = adcp_grade.RunOptions(suite=adcp_grade.SuiteOptions(choice="builtin"))
    assert adcp_grade.exit_code(adcp_grade.grade_traffic(options, tmp_path / "seen.har")) == code
