"""What tests share: a scriptable MCP agent on a real socket, and short ways to grade it."""

from tests.support.agent import Http, ScriptedAgent, error
from tests.support.grading import cli, grade, outcomes, step, steps_by_id, storyboard, write_suite

__all__ = [
    "Http", "ScriptedAgent", "cli", "error", "grade", "outcomes", "step", "steps_by_id",
    "storyboard", "write_suite",
]  # fmt: skip
