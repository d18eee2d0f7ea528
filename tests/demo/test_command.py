"""`adcp-grade demo`, as a user runs it."""

import json
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from adcp_grade.demo.door import TOKEN
from adcp_grade.demo.faults import FAULTS
from tests.support import cli


def test_it_passes_offline():
    run = cli("demo")

    assert run.returncode == 0, run.stdout + run.stderr
    assert "PASSED" in run.stdout
    assert "--fault retry-executed-again" in run.stderr


@pytest.mark.slow
def test_the_fault_that_it_suggests_fails_the_run(tmp_path):
    baseline = tmp_path / "known.yaml"
    run = cli("demo", "--fault", "retry-executed-again", "--json", "--write-baseline", baseline)

    assert run.returncode == 1
    assert json.loads(run.stdout)["status"] == "failing"
    assert "A retry with the same key is carried out a second time." in run.stderr
    assert "smoke_media_buy/retry/book_again" in baseline.read_text()


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("retry-executed", "Did you mean 'retry-executed-again'? See `adcp-grade demo --list-f"),
        ("webhook-unsigned", "Add --official."),
    ],
)
def test_a_fault_that_it_cannot_show_is_refused(fault, advice):
    run = cli("demo", "--fault", fault)

    assert (run.returncode, run.stdout) == (2, "")
    assert advice in run.stderr


def test_it_lists_every_fault():
    lines = cli("demo", "--list-faults").stdout.splitlines()

    assert [line.split()[0] for line in lines] == list(FAULTS)


def test_a_port_in_use_is_a_usage_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("demo", "--port", taken.getsockname()[1])

    assert run.returncode == 2
    assert "cannot listen on 127.0.0.1" in run.stderr


@contextmanager
def serving(*arguments):
    """Yields the arguments of the `run` command that the server prints."""
    command = [sys.executable, "-m", "adcp_grade", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield shlex.split(next(line for line in server.stdout if "adcp-grade run" in line))[1:]
        finally:
            server.send_signal(signal.SIGTERM)
            server.communicate(timeout=60)
    assert server.returncode == 0


@pytest.mark.slow
def test_serve_prints_a_command_that_grades_it_and_cleans_up_when_stopped():
    with serving("demo", "--serve") as arguments:
        run = cli(*arguments, "--suite", "builtin")
        assert Path(arguments[-1]).exists()

    assert run.returncode == 0, run.stdout + run.stderr
    assert not Path(arguments[-1]).exists()


@pytest.mark.slow
def test_a_failure_can_be_repeated_with_the_commands_that_it_prints():
    first = cli("demo", "--fault", "product-without-name", "--json")
    restart = next(line for line in first.stderr.splitlines() if "--serve" in line)
    boards = json.loads(first.stdout)["storyboards"]
    steps = (step for board in boards for phase in board["phases"] for step in phase["steps"])
    rerun = next(step["rerun"] for step in steps if step.get("rerun"))

    with serving(*shlex.split(restart.partition(": adcp-grade ")[2])):
        again = cli(*shlex.split(rerun)[1:], env={"ADCP_AUTH_TOKEN": TOKEN})

    assert again.returncode == 1, again.stdout + again.stderr
    assert "products[0].name" in again.stdout
