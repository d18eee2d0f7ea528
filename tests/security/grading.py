"""Running one built-in storyboard on a scripted agent, with its waits cut short."""

from functools import cache
from pathlib import Path

from adcp_grade.core.options import Credential
from adcp_grade.core.yaml_reader import read_yaml
from tests.support import grade, outcomes

FOLDER = Path(__file__).parents[2] / "storyboards" / "extra"
TOKEN = "operator-token"


@cache
def _board(name):
    path = FOLDER / f"{name.removeprefix('extra_').replace('_', '-')}.yaml"
    board, _ = read_yaml(path.read_bytes(), path)
    board.pop("prerequisites", None)
    for phase in board["phases"]:
        for step in phase["steps"]:
            if "triggered_by" in step:  # the agents here deliver before they answer
                step["timeout_seconds"] = 0.01
    return board | {"protocol_rules": True}


def run(agent, name, **options):
    with agent:
        return grade(agent, _board(name), **{"credential": Credential(secret=TOKEN)} | options)


def failed_steps(result):
    """The storyboard's own, and the rules that judge security."""
    groups = ("security", "webhooks", "idempotency")
    steps = [
        s for s in result.steps() if s.storyboard_id != "protocol_rules" or s.phase_id in groups
    ]
    return {step.step_id for step in steps if step.outcome == "failed"}


def not_passed(result):
    """Each of the storyboard's own steps that did not pass, with its outcome."""
    own = {step.step_id for step in result.steps() if step.storyboard_id != "protocol_rules"}
    return {
        name: each for name, each in outcomes(result).items() if name in own and each != "passed"
    }
