"""Fixtures for the tests that use the command line."""

import socket
import sys
from typing import NamedTuple

import pytest

from adcp_grade.cli import main
from tests.support import ScriptedAgent, step, storyboard, write_suite


class Ended(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ADCP_GRADE_DEBUG", "1")
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["adcp-grade", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ended(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def shop(tmp_path):
    """An agent, and a suite with one storyboard for each of its tools. `beta` fails."""
    tools = {f"get_{name}": {"ok": name != "beta"} for name in ("alpha", "beta", "gamma")}
    is_ok = {"check": "field_value", "path": "ok", "value": True}
    boards = [storyboard(step("ask", tool, is_ok), id=tool[4:]) for tool in tools]
    with ScriptedAgent(tools, capabilities={"supported_protocols": []}) as agent:
        agent.suite = write_suite(tmp_path / "suite", *boards)
        agent.options = ["--allow-http", "--suite", "official", "--compliance-dir", agent.suite]
        agent.run = ["run", agent.url, *agent.options]
        agent.asked = lambda: [c.tool[4:] for c in agent.calls if c.tool in tools]
        yield agent


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def path(tmp_path):
    """Where a test keeps its baseline."""
    return tmp_path / "known.yaml"
