"""`--start`."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from adcp_grade.api import shell_process

# Holds a lock for as long as it lives, and says 503 until it has passed a request on to the agent.
PROXY = """
import fcntl, http.server, signal, sys, urllib.request
lock = open("lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)

class Handler(http.server.BaseHTTPRequestHandler):
    asked = 0

    def do_OPTIONS(self):
        Handler.asked += 1
        self.send_error(503 if Handler.asked < 3 else 405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if "crashing" in sys.argv and b"get_beta" in body:
            sys.exit("Traceback: out of cheese")
        reply = urllib.request.urlopen(sys.argv[2], body)
        self.send_response(reply.status if Handler.asked >= 3 else 503)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(reply.read())

http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""

fcntl = pytest.importorskip("fcntl", reason="--start needs Linux or macOS")


@pytest.fixture
def run(shop, port, tmp_path):
    (tmp_path / "proxy.py").write_text(PROXY)
    return ["run", f"http://127.0.0.1:{port}/mcp", *map(str, shop.options)]


def proxy(port, shop, *words):
    return shlex.join([sys.executable, "-S", "proxy.py", str(port), shop.url, *words])


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended():
    with Path("lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@pytest.mark.parametrize("shape", ["{}", "{} stubborn & wait", "{} &"])
def test_the_agent_is_started_graded_and_stopped(command, run, shop, port, shape, monkeypatch):
    monkeypatch.setattr(shell_process, "_GRACE_SECONDS", 0.2)
    ended = command(*run, "--json", "--start", shape.format(proxy(port, shop)))
    assert (ended.code, json.loads(ended.out)["run_summary"]["steps_passed"]) == (1, 2)
    assert "agent's output" not in ended.err
    wait_until(has_ended)


def test_an_agent_that_never_comes_up_shows_its_output_safely(command, run):
    script = r"printf 'no database\n::error::forged\033[2J\nkey hunter2-secret\n'; exit 7"
    ended = command(*run, "--auth", "hunter2-secret", "--start", script, "--report", "r.json")
    assert (ended.code, "ended with status 7" in ended.out) == (3, True)
    assert "  | no database\n" in ended.err and "key [redacted]" in ended.err
    assert "\x1b" not in ended.err and "::error" not in ended.err
    assert json.loads(Path("r.json").read_bytes())["status"] == "unreachable"


def test_a_silent_agent_is_given_up_on(command, run):
    ended = command(*run, "--start", "sleep 60", "--start-timeout", "0.1")
    assert (ended.code, "did not answer within 0.1 s" in ended.out) == (3, True)


def test_an_agent_that_crashes_shows_its_output(command, run, shop, port):
    ended = command(*run, "--start", proxy(port, shop, "crashing"))
    assert ended.code == 3 and "out of cheese" in ended.err


def test_an_agent_that_was_already_there_is_not_graded(command, shop):
    ended = command(*shop.run, "--start", "touch started")
    assert (ended.code, "already answers" in ended.err) == (2, True)
    assert not Path("started").exists() and not shop.calls


def test_ending_the_grader_ends_the_agent_and_writes_the_reports(command, run, shop):
    script = proxy(0, shop)  # on another port, so the grader keeps waiting
    arguments = [*run, "--start", script, "--report", "r.json"]
    with subprocess.Popen([sys.executable, "-m", "adcp_grade", *arguments]) as grader:
        wait_until(lambda: Path("lock").exists() and not has_ended())
        os.kill(grader.pid, signal.SIGTERM)
    assert grader.returncode == 130
    assert json.loads(Path("r.json").read_bytes())["status"] == "incomplete"
    wait_until(has_ended)


def test_step_starts_the_agent_of_the_config_file(command, run, port, shop):
    Path("adcp-grade.toml").write_text(f"url = '{run[1]}'\nstart = {json.dumps(proxy(port, shop))}")
    assert command("step", "alpha", "ask", *shop.options).code == 0
    assert shop.asked() == ["alpha"]
