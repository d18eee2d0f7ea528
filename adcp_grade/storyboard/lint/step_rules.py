"""Rules on one step at a time: its task, its captures and its credential."""

from adcp_grade.core.errors import did_you_mean
from adcp_grade.spec import tasks
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.lint.findings import (
    Problem,
    Problems,
    Trail,
    bad_path,
    placed_steps,
    warning,
)
from adcp_grade.storyboard.steps import STEPS
from adcp_grade.suite.model import StepAuth, Storyboard

_GRADER_PREFIXES = ("expect_", "assert_")
_KIT_PREFIX = "$test_kit."


def task_names(storyboard: Storyboard) -> Problems:
    """A misspelt task would only ever skip, as a tool that the agent lacks."""
    known = frozenset({*tasks.TASKS, *STEPS})
    for index, name in enumerate(storyboard.required_tools):
        if name not in known and (hint := did_you_mean(name, tasks.TASKS, cutoff=0.8)):
            yield warning(("required_tools", index), f"'{name}' is not an AdCP task.{hint}")
    accepted = set(known).union(storyboard.required_tools)
    for at, _, step in placed_steps(storyboard):
        for key in ("task", "task_default", "requires_tool"):
            name = getattr(step, key)
            if key == "task" and name.startswith(_KIT_PREFIX):
                yield from bad_path((*at, key), name)
            elif name is not None and name not in accepted:
                accepted.add(name)
                yield _unknown_task((*at, key), name, known)


def _unknown_task(at: Trail, name: str, known: frozenset[str]) -> Problem:
    if name.startswith((*_GRADER_PREFIXES, "$")):
        return Problem(at, f"'{name}' is not a known kind of step.{did_you_mean(name, STEPS)}")
    hint = did_you_mean(name.lower(), known, cutoff=0.8)
    advice = "If it is the agent's own tool, list it in `required_tools`."
    return Problem(
        at, f"'{name}' is not an AdCP task.{hint} {advice}", "error" if hint else "warning"
    )


def probe_names(storyboard: Storyboard) -> Problems:
    for at, _, step in placed_steps(storyboard):
        for index, name in enumerate(step.probes):
            from adcp_grade.probes.battery import PROBES

            if name not in PROBES:
                message = f"'{name}' is not a known probe.{did_you_mean(name, PROBES)}"
                yield Problem((*at, "probes", index), message)


def captures(storyboard: Storyboard) -> Problems:
    for step_at, _, step in placed_steps(storyboard):
        names: set[str] = set()
        for index, output in enumerate(step.context_outputs):
            at = (*step_at, "context_outputs", index)
            if not output.target or output.key not in (None, output.target):
                yield Problem(at, "A capture needs one `name`.")
            elif output.target in names:
                yield Problem(at, f"The step captures '{output.target}' twice.")
            if (output.path is None) == (output.generate is None):
                yield Problem(at, "A capture takes exactly one of `path` and `generate`.")
            yield from bad_path((*at, "path"), output.path)
            names.add(output.target)


def credentials(storyboard: Storyboard) -> Problems:
    for at, _, step in placed_steps(storyboard):
        auth = step.auth
        if not isinstance(auth, StepAuth):
            continue
        if sum(map(bool, (auth.value, auth.from_test_kit, auth.value_strategy))) != 1:
            message = "`auth` takes exactly one of `from_test_kit`, `value_strategy` and `value`."
            yield Problem((*at, "auth"), message)
        elif auth.value and not any(templates.placeholders(auth.value)):
            message = "A credential is written in the storyboard. Prefer `from_test_kit`."
            yield warning((*at, "auth", "value"), message)
        elif isinstance(auth.from_test_kit, str):
            yield from bad_path((*at, "auth", "from_test_kit"), auth.from_test_kit)
