"""`adcp-grade demo`, as a user runs it."""

import json
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from adcp_grade.demo.faults import FAULTS
from tests.support import cli


def test_it_passes_offline():
    run = cli("demo")

    assert run.returncode == 0, run.stdout + run.stderr
    assert "PASSED" in run.stdout
    assert "--fault retry-executed-again" in run.stderr


def test_the_fault_that_it_suggests_fails_the_run():
    run = cli("demo", "--fault", "retry-executed-again", "--json")

    assert run.returncode == 1
    assert json.loads(run.stdout)["status"] == "failing"
    assert "A retry with the same key is carried out a second time." in run.stderr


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


def test_serve_prints_a_command_that_grades_it_and_cleans_up_when_stopped():
    command = [sys.executable, "-m", "adcp_grade", "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            line = next(line for line in server.stdout if "adcp-grade run" in line)
            _, *arguments = shlex.split(line)
            run = cli(*arguments, "--suite", "builtin")
        finally:
            server.send_signal(signal.SIGTERM)
        server.communicate(timeout=60)

    assert run.returncode == 0, run.stdout + run.stderr
    assert server.returncode == 0
    assert not Path(arguments[-1]).exists()
