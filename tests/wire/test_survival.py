"""The real command against a misbehaving agent: its outcome, its reports and its memory."""

import gzip
import itertools
import json
import signal
import subprocess
import sys
import threading
from xml.etree import ElementTree

import pytest

from tests.support import cli, step, storyboard, write_suite
from tests.wire.servers import (
    HANG_UP,
    STREAM,
    TOKEN,
    McpAgent,
    Reply,
    Server,
    answer,
    closed_port,
    demanding,
    event,
    tool_result,
)

# A child's peak counts the process that it was forked from, so a small one stands in between.
MEASURER = """
import resource, signal, subprocess, sys
child = subprocess.Popen([sys.executable, "-m", "adcp_grade", *sys.argv[2:]])
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda number, _: child.send_signal(number))
code = child.wait()
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(str(peak * (1 if sys.platform == "darwin" else 1024)))
sys.exit(code)
"""
CHECKS = ({"check": "field_present", "path": "products"}, {"check": "response_schema"})
SCHEMAS = {
    "manifest.json": {"tools": {"get_products": {"response_schema": "products.json"}}},
    "products.json": {"properties": {"faulty": {"items": {"required": list("uvwxyz")}}}},
}


def case_of(request):
    return request.rpc["params"]["arguments"]["brief"]


def proper(request):
    return Reply(body=tool_result(request))


class Run:
    """One step for each case, each in a storyboard of its own and followed by a proper one."""

    def __init__(self, folder, agent, cases, *options, meanwhile=lambda _: None):
        boards = [
            storyboard(step(case, "get_products", *CHECKS, sample_request={"brief": case}),
                       id=f"board_{index:02}")
            for index, case in enumerate(cases)
        ]  # fmt: skip
        write_suite(folder, *boards, schemas=SCHEMAS)
        reports = [folder / f"report.{suffix}" for suffix in ("json", "xml", "html", "md")]
        command = [
            *(sys.executable, "-c", MEASURER, folder / "peak"),
            *("run", agent.url, "--allow-http", "--auth", TOKEN, *options),
            *("--suite", "official", "--compliance-dir", folder),
            *("--storyboards", ",".join(board["id"] for board in boards)),
            *(word for report in reports for word in ("--report", report)),
        ]
        with subprocess.Popen(command, stdout=-1, stderr=subprocess.STDOUT, text=True) as process:
            try:
                meanwhile(process)
                self.output = process.communicate(timeout=120)[0]
            finally:
                process.terminate()
        self.code = process.returncode
        assert "Traceback" not in self.output
        assert int((folder / "peak").read_text()) < 300e6
        saved, junit, page, summary = (each.read_text(encoding="utf-8") for each in reports)
        assert ElementTree.fromstring(junit).tag == "testsuites"
        assert page.rstrip().endswith("</html>")
        assert summary.strip()
        self.result = json.loads(saved)
        self.info = self.result["run_summary"]["run"]
        self.errors = {
            each["step_id"]: None if each["passed"] else each["error"]
            for board in self.result["storyboards"]
            for phase in board["phases"]
            for each in phase["steps"]
        }


def test_each_bad_reply_costs_one_step_at_most(tmp_path):
    bomb = gzip.compress(b" " * 2**24) * 64  # 1 GiB in 1 MB
    endless = itertools.repeat(b"x" * 2**20)
    progress = event({"jsonrpc": "2.0", "method": "notifications/progress"})

    def expire(_request):
        agent.sessions.clear()
        return Reply(404)

    def hang_up_twice(request):
        first_replies[case_of(request)] = HANG_UP
        return HANG_UP

    def on_call(request):
        reply = first_replies.pop(case_of(request), proper)
        return reply(request) if callable(reply) else reply

    with Server() as elsewhere, McpAgent(on_call, sessions=True) as agent:
        cases = {
            "unanswered": (Reply(body=[progress], headers=STREAM), "ended without an answer"),
            "huge": (Reply(body=endless), "larger than the limit of 64 MiB"),
            "huge_event": (Reply(body=endless, headers=STREAM), "larger than the limit"),
            "huge_error": (Reply(500, endless), "larger than the limit"),
            "bomb": (Reply(body=bomb, headers={"content-encoding": "gzip"}), "larger than"),
            "deep": (Reply(body=b"[" * 200_000 + b"]" * 200_000), "more than 100 levels"),
            "wide": (Reply(body=b"[" + b"[]," * 5_000_000 + b"0]"), "more than 2,000,000"),
            "not_utf8": (Reply(body=b'{"a": "\xc3\x28"}'), "not valid UTF-8"),
            "not_json": (Reply(body=b'{"a": '), "not valid JSON"),
            "hang_up": (hang_up_twice, "closed the connection"),
            "redirect": (Reply(307, headers={"location": elsewhere.url}), "another origin"),
            "throttled": (Reply(429, headers={"retry-after": "0"}), None),
            "unavailable": (Reply(503, headers={"retry-after": "0"}), None),
            "throttled_for_an_hour": (Reply(429, headers={"retry-after": "3600"}), "429"),
            "expired": (expire, None),
            "kept_connection_closed": (HANG_UP, None),
            "proper": (proper, None),
        }
        first_replies = {case: reply for case, (reply, _) in cases.items()}
        run = Run(tmp_path, agent, cases)
    assert (run.code, run.info.get("stopped"), elsewhere.requests) == (1, None, [])
    for case, (_, cause) in cases.items():
        assert cause in run.errors[case] if cause else run.errors[case] is None, case


def test_a_slow_drip_ends_at_the_deadline(tmp_path):
    def drip():
        while not agent.stopped.wait(0.05):
            yield b" "

    with McpAgent(lambda r: Reply(body=drip()) if case_of(r) == "drip" else proper(r)) as agent:
        run = Run(tmp_path, agent, ["drip", "proper"], "--timeout", "3")
    assert (run.code, run.errors["proper"]) == (1, None)
    assert "within 3 s" in run.errors["drip"]


def test_a_catalogue_of_ten_thousand_rich_products_is_graded_with_its_text_copy(tmp_path):
    fields = {f"field_{number}": f"a value, {number}" for number in range(60)}
    payload = {"products": [{"product_id": f"p{n}", **fields} for n in range(10_000)]}
    result = {
        "content": [{"type": "text", "text": json.dumps(payload)}],
        "structuredContent": payload,
    }
    with McpAgent(lambda request: Reply(body=answer(request, result))) as agent:
        run = Run(tmp_path, agent, ["catalogue"])
    assert (run.code, run.errors) == (0, {"catalogue": None})


def test_large_replies_of_the_costliest_shapes_are_graded(tmp_path):
    room, values = 16 * 2**20, 1_000_000
    # One emoji makes Python hold every character of a string in four bytes.
    text = '{"products":"😀' + "x" * room + '"}'
    objects = '{"products":[' + ",".join(['{"a":{"b":{}}}'] * (values // 6)) + "]}"

    def on_call(request):
        shape, _, carrier = case_of(request).partition("_")
        payload = text if shape == "text" else objects
        if carrier == "fallback":
            result = {"content": [{"type": "text", "text": payload}]}
            body = json.dumps(answer(request, result), ensure_ascii=False).replace(": ", ":")
            return Reply(body=body.encode())
        body = json.dumps(tool_result(request, "@")).replace('"@"', payload).encode()
        return Reply(body=[b"data: " + body + b"\n\n"], headers=STREAM)

    with McpAgent(on_call) as agent:
        run = Run(tmp_path, agent, ["text_stream", "text_fallback", "objects_stream"])
    assert (run.code, list(run.errors.values())) == (0, [None] * 3)


@pytest.mark.slow
def test_a_large_reply_that_breaks_its_schema_in_every_item_is_graded(tmp_path):
    payload = {"products": [], "faulty": [{"a": {"b": {}}}] * 150_000}
    with McpAgent(lambda request: Reply(body=tool_result(request, payload))) as agent:
        run = Run(tmp_path, agent, ["faulty"])
    assert run.code == 1
    assert "required property" in run.errors["faulty"]


def test_an_agent_that_dies_ends_the_run_and_is_mourned_once(tmp_path):
    def on_call(request):
        if case_of(request) == "first":
            return proper(request)
        agent.stop()
        return HANG_UP

    with McpAgent(on_call, sessions=True) as agent:
        run = Run(tmp_path, agent, ["first", "fatal", "third", "fourth"])
    assert (run.code, run.info["stopped"], run.errors) == (3, "unreachable", {"first": None})
    assert run.info["not_run"] == ["board_01", "board_02", "board_03"]
    assert " ".join(run.output.split()).count("stopped answering") == 1


@pytest.mark.parametrize(
    ("ending", "code", "stopped"),
    [
        (None, 3, "cut_short"),
        (signal.SIGINT, 130, "interrupted"),
        (signal.SIGTERM, 130, "interrupted"),
    ],
)
def test_a_run_stopped_in_the_middle_of_a_call_is_reported_as_incomplete(
    tmp_path, ending, code, stopped
):
    stalled = threading.Event()

    def on_call(request):
        if case_of(request) == "first":
            return proper(request)
        stalled.set()
        return agent.stall()

    def send_signal(process):
        if ending:
            assert stalled.wait(100)
            process.send_signal(ending)

    options = ("--timeout", "600", *(() if ending else ("--max-time", "2")))
    with McpAgent(on_call, sessions=True) as agent:
        run = Run(tmp_path, agent, ["first", "stalled", "last"], *options, meanwhile=send_signal)
    assert (run.code, run.info["stopped"], run.result["status"]) == (code, stopped, "incomplete")
    if stalled.is_set():  # on a very slow machine the time is up before then
        assert (run.errors, run.info["not_run"]) == ({"first": None}, ["board_01", "board_02"])
        assert agent.sessions == set()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["{closed}", "--allow-http"], 3, "connection refused"),
        (["{origin}/typo", "--allow-http", "--auth", TOKEN], 3, "Check the URL's path"),
        (["{origin}/mcp", "--allow-http", "--auth", "wrong-token"], 3, "refused the credentials"),
        (["{origin}/mcp", "--auth", TOKEN], 2, "pass --allow-http"),
        (["127.0.0.1/mcp"], 2, "is not a URL"),
    ],
)
def test_a_wrong_url_or_token_gets_one_message(tmp_path, arguments, code, message):
    suite = write_suite(tmp_path, storyboard(step("s", "get_products")))
    with closed_port() as port, McpAgent(gate=demanding(f"Bearer {TOKEN}")) as agent:
        names = {"closed": f"http://127.0.0.1:{port}/mcp", "origin": agent.origin}
        done = cli("run", *(each.format(**names) for each in arguments), "--compliance-dir", suite)
    output = " ".join((done.stdout + done.stderr).split())
    assert (done.returncode, output.count(message)) == (code, 1)
    assert not any(word in output for word in ("Traceback", TOKEN, "wrong-token"))
    assert code == 3 or agent.requests == []
