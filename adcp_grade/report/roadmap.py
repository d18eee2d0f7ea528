"""What would get skipped steps graded: each missing tool, scenario, capability or option."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from adcp_grade.core.text import plain, some
from adcp_grade.report.blockers import skips_and_roots
from adcp_grade.results.misses import Miss, is_rule
from adcp_grade.results.records import RunResult, StepResult
from adcp_grade.results.skips import REASONS, UNSENT_WRITES

Need = Literal["tool", "scenario", "setting", "capability", "other"]

HEADINGS: dict[Need, str] = {
    "tool": "Offer these tools",
    "scenario": "Add these scenarios to comply_test_controller",
    "setting": "Change how the run is set up",
    "capability": "If the agent has these features, declare them",
    "other": "Skipped for other reasons",
}
_TOOLS = re.compile(r"(?:does not advertise|tool_family: needs) (\w+(?: or \w+)*)")
_SCENARIOS = re.compile(r"The controller has no (\w+(?:, \w+)*)")
_CAPABILITY = re.compile(r"The capability (\S+) must be (.+?); the agent")
_LACKING = ("absent", "false", "a list without")
_OPTION = re.compile(r"Needs (--.+)\.$")
_MAX_ALTERNATIVES = 2
_MAX_NAME_CHARS = 160


class Gap(NamedTuple):
    need: Need
    name: str
    steps: int  # that wait for it; some of them may wait for something else as well


def roadmap(result: RunResult) -> list[Gap]:
    """Widest first. A step that waits for a failure is counted with that failure instead."""
    summary = result.run_summary
    is_all_there_is = summary.total_steps == summary.steps_not_applicable
    waiting: Counter[tuple[Need, str]] = Counter()
    for step, root in skips_and_roots(result):
        for need, name in _needs(root):
            if step.applies or need == "capability" or is_all_there_is:
                waiting[need, plain(name, _MAX_NAME_CHARS)] += 1
    return [Gap(need, name, steps) for (need, name), steps in waiting.most_common()]


def steps_waiting(result: RunResult, misses: list[Miss], gaps: list[Gap]) -> Counter[str]:
    """By the id of a failed step. A rule that demands a tool holds up that tool's steps."""
    waiting = Counter(root.test_id for step, root in skips_and_roots(result) if step.applies)
    by_tool = {gap.name: gap.steps for gap in gaps if gap.need == "tool"}
    for miss in misses:
        if is_rule(miss) and not miss.check.request:
            named = set(re.findall(r"\w+", miss.check.error or ""))
            waiting[miss.test_id] += sum(by_tool.get(word, 0) for word in named)
    return waiting


def _needs(step: StepResult) -> list[tuple[Need, str]]:
    if step.skip is None:
        return []
    reason, detail = step.why_skipped, step.skip.detail
    if reason in ("missing_test_controller", "controller_required"):
        return [("tool", "the optional comply_test_controller")]
    if tools := _TOOLS.search(detail):
        names = tools[1].split(" or ")
        if len(names) > _MAX_ALTERNATIVES + 1:
            return [("tool", f"one of {', '.join(some(names, _MAX_ALTERNATIVES))}")]
        return [("tool", tools[1])]
    if scenarios := _SCENARIOS.match(detail):
        return [("scenario", name) for name in scenarios[1].split(", ")]
    if capability := _CAPABILITY.match(detail):
        if capability[2].startswith(_LACKING):
            return []  # to give up a feature is no way forward
        return [("capability", f"{capability[1]} ({capability[2]})")]
    if option := _OPTION.match(detail):
        return [("setting", f"pass {option[1]}")]
    if reason is None or reason == "requirement_unmet":
        return [("other", f"{step.skip_reason}: {detail}")]
    if reason == "skip_if":
        return [("other", "skip_if: the condition of its phase was not met")]
    row = REASONS[reason]
    if reason in UNSENT_WRITES or row.canonical in ("unsatisfied_contract", "requirement_unmet"):
        return [("setting", row.unlock)]
    if reason == "capability_unsupported" and not step.applies:
        return []
    return [("other", f"{reason}: {row.unlock}")]
