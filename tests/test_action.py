"""The GitHub Action's own script, run as a runner would run it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from adcp_grade.core.document import read_document
from tests.support.agent import ScriptedAgent, error
from tests.support.grading import step, storyboard, write_suite

ACTION = read_document(Path(__file__).parents[1] / "action.yml").data
HOSTILE = "100%\n::error::forged, by the agent"


@pytest.mark.parametrize(
    ("reply", "code", "levels"),
    [
        ({"products": []}, 0, ["::notice"]),
        (error("INVALID_REQUEST", message=HOSTILE), 1, ["::error", "::error"]),
    ],
)
def test_the_action_grades_annotates_and_keeps_the_exit_code(tmp_path, reply, code, levels):
    (tmp_path / "adcp-grade").symlink_to(Path(sys.executable).parents[1])
    suite = write_suite(tmp_path / "a suite", storyboard(step("one", "get_products")))
    [grading] = [each for each in ACTION["runs"]["steps"] if each.get("id") == "grade"]
    inputs = {name: each.get("default", "") for name, each in ACTION["inputs"].items()}
    inputs["args"] = f"--allow-http\n--suite\nofficial\n--compliance-dir\n{suite}\n"
    tools, claims = {"get_products": reply}, {"supported_protocols": []}
    with ScriptedAgent(tools, capabilities=claims, token="secret-token-123") as agent:
        inputs |= {"url": agent.url, "auth": "secret-token-123"}
        env = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
        assert env.keys() <= grading["env"].keys()
        env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(tmp_path / "output")}
        shell = ["bash", "-eo", "pipefail", "-c", grading["run"]]
        done = subprocess.run(shell, cwd=tmp_path, env=os.environ | env, capture_output=True)
    lines = done.stdout.decode().splitlines()
    assert done.returncode == code
    assert [line.split()[0] for line in lines if line.lstrip().startswith("::")] == levels
    assert (tmp_path / "output").read_text() == f"exit-code={code}\n"
    assert len(list((tmp_path / "adcp-reports").iterdir())) == 3
