"""Where two sets of verdicts differ, and the committed list of why."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tests.interop.graders import GRADED, Verdict
from tests.interop.installs import CHECKOUT, HarnessError
from tests.interop.processes import HERE

LIST = HERE / "differences.txt"
CAUSES = CHECKOUT / "docs/differences.md"
ABSENT = Verdict("absent")


class Difference(NamedTuple):
    step: str
    outcomes: str  # such as `fail>skip`: the reference's, then the other's
    comparison: str

    def __str__(self) -> str:
        return " ".join(self)


def authored(verdicts: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """Without the rows that a grader makes up, such as those for seeding."""
    return {step: verdict for step, verdict in verdicts.items() if not re.search("(^|/)__", step)}


def graded(verdicts: Mapping[str, Verdict]) -> dict[str, Verdict]:
    return {step: v for step, v in authored(verdicts).items() if v.outcome in GRADED}


def between(
    comparison: str, reference: Mapping[str, Verdict], other: Mapping[str, Verdict]
) -> dict[Difference, str]:
    """Each step of the reference that has another outcome, with what both sides said."""
    pairs = ((step, verdict, other.get(step, ABSENT)) for step, verdict in reference.items())
    return {
        Difference(step, f"{a.outcome}>{b.outcome}", comparison): f"{a.why:.200} > {b.why:.200}"
        for step, a, b in pairs
        if a.outcome != b.outcome
    }


def listed() -> set[Difference]:
    documented = set(re.findall(r"^### `([a-z0-9-]+)`", CAUSES.read_text("utf-8"), re.MULTILINE))
    entries, cause = set(), None
    for line in LIST.read_text("utf-8").splitlines():
        words = line.partition("#")[0].split()
        if len(words) == 1:
            cause = words[0].strip("[]")
        elif words and cause not in documented:
            raise HarnessError(f"{CAUSES.name} has no heading for the cause `{cause}`")
        elif words:
            step, outcomes, *comparisons = words
            entries.update(Difference(step, outcomes, each) for each in comparisons)
    return entries


def problems(comparison: str, found: Mapping[Difference, str]) -> list[str]:
    expected = {entry for entry in listed() if entry.comparison == comparison}
    unlisted = [f"unlisted: {each}  # {why}" for each, why in found.items() if each not in expected]
    return unlisted + [f"stale: {entry}" for entry in sorted(expected - found.keys())]
