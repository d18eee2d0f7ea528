"""What the rules found while fuzzing, told apart by what the agent said and by what set it off."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.finding import Finding
from adcp_grade.core.jsonvalue import as_text
from adcp_grade.probes.cases import Case
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Site
from adcp_grade.spec.variations import ABSENT, PRESENT

MAX_SEQUENCES = 8  # of one symptom: past that, they are most likely all one fault
ON_INVALID_REQUESTS = ("invalid_write_is_refused", "unread_field_is_validated", "read_is_validated")

_VARYING = re.compile(r"\S*\d\S*|'[^']*'|\"[^\"]*\"")  # ids, numbers and quoted values
_Mark = tuple[str, tuple[str | int, ...], str]
_Cause = list[frozenset[_Mark]]  # what must be true of each case in turn


class Symptom(NamedTuple):
    task: str
    code: str
    detail: str  # the field of the reply, or else the agent's own words


class Sighting(NamedTuple):
    """A finding, with all that led to it on resources that were made for the purpose."""

    finding: Finding
    cases: tuple[Case, ...]
    exchanges: tuple[Exchange, ...]  # the last is the one that was judged
    is_in_doubt: bool = False  # no answer came, but the wait was shorter than --timeout

    @property
    def is_about_request(self) -> bool:
        """It has no field of the reply to go by, so only its cause tells it from others."""
        return self.is_crash or self.finding.rule in ON_INVALID_REQUESTS

    @property
    def is_crash(self) -> bool:
        return self.finding.rule == "agent_does_not_crash"

    @property
    def is_hang(self) -> bool:
        return self.is_crash and self.finding.case == "timeout"

    @property
    def most_causes(self) -> int:
        """One symptom may come of several faults, but each further cause takes time to shrink."""
        if self.finding.severity == "advisory":
            return 25 if self.is_about_request else 1
        if self.is_about_request:
            return 200
        return 8 if self.finding.rule == "reply_fits_schema" else 2

    @property
    def symptom(self) -> Symptom:
        defect = self.finding.defect
        if not self.is_about_request or self.finding.severity == "advisory":
            return Symptom(defect.task, defect.code, defect.field)
        words = _VARYING.sub("", as_text(self.finding.actual))[:200]
        return Symptom(defect.task, defect.code, words)


class Findings:
    """The smallest sighting of each distinct fault."""

    def __init__(self) -> None:
        self.by_symptom: dict[Symptom, list[Sighting]] = {}
        self._first: dict[Symptom, Sighting] = {}
        self._causes: dict[Symptom, list[_Cause]] = {}
        self._crashing: dict[str, list[tuple[_Cause, Case]]] = {}

    def __len__(self) -> int:
        return len(self.by_symptom)

    def note(self, sighting: Sighting) -> None:
        if not sighting.is_in_doubt:
            self._first.setdefault(sighting.symptom, sighting)

    def add_unshrunk(self) -> None:
        """What was seen, and not yet shrunk as the run ended, is a finding all the same."""
        for symptom, sighting in self._first.items():
            if symptom not in self.by_symptom:
                self.add(sighting)

    def is_new(self, sighting: Sighting) -> bool:
        causes = self._causes.get(sighting.symptom)
        if causes is None:
            return True
        if len(causes) >= sighting.most_causes:
            return False
        played = [_marks(case) for case in sighting.cases]
        return not any(_is_within(cause, played) for cause in causes)

    def has_room_for_sequence(self, sighting: Sighting) -> bool:
        causes = self._causes.get(sighting.symptom, ())
        most = MAX_SEQUENCES if sighting.is_about_request else 1
        return sum(len(cause) > 1 for cause in causes) < most

    def suspects(self, symptom: Symptom) -> set[Site]:
        """The fields that have set this off before, with other values."""
        known = self.by_symptom.get(symptom, ())
        return {edit.site for each in known for edit in each.cases[-1].edits}

    def add(self, sighting: Sighting, *, repeats: bool = True) -> None:
        """One that is in doubt is only steered round, until it is confirmed."""
        cause = _cause_of(sighting)
        self._causes.setdefault(sighting.symptom, []).append(cause)
        last = sighting.cases[-1]
        # A crash on the plainest request may come of the agent's state, and would stop all cases.
        if repeats and sighting.is_crash and (last.edits or len(cause) > 1):
            self._crashing.setdefault(last.task, []).append((cause, last))
        if not sighting.is_in_doubt:
            self.confirm(sighting)

    def confirm(self, sighting: Sighting) -> None:
        self.by_symptom.setdefault(sighting.symptom, []).append(sighting)

    def dismiss(self, sighting: Sighting) -> None:
        """It was only slow, and must not stand in for a hang that comes later."""
        cause, task = _cause_of(sighting), sighting.cases[-1].task
        self._causes[sighting.symptom].remove(cause)
        self._crashing[task] = [each for each in self._crashing.get(task, ()) if each[0] != cause]

    def would_crash(self, cases: Sequence[Case]) -> bool:
        """The last is then not sent, since the crash would hide whatever else it could show."""
        known = self._crashing.get(cases[-1].task, ())
        played = [_marks(case) for case in cases] if known else []
        return any(_is_within(cause, played) for cause, _ in known)

    def steered(self, case: Case) -> Case:
        """Without an edit of each known crash, so that its other edits still get their turn."""
        for cause, culprit in self._crashing.get(case.task, ()):
            if len(cause) == 1 and len(case.edits) > 1 and cause[0] <= _marks(case):
                # Of two that crash only together, now one is left out and now the other.
                blamed = culprit.edits[len(case.edits) % len(culprit.edits)]
                marks = _edit_marks(case.task, blamed) & cause[0]
                kept = (edit for edit in case.edits if not marks <= _edit_marks(case.task, edit))
                case = case._replace(edits=tuple(kept))
        return case


def _cause_of(sighting: Sighting) -> _Cause:
    *earlier, last = map(_marks, sighting.cases)
    if not sighting.is_crash or sighting.is_hang:
        # Each further value of the same field would only cost time.
        awkward = (edit for edit in sighting.cases[-1].edits if edit.variation.rank)
        values = {(site.steps, variation.name) for site, variation in awkward}
        last = frozenset(mark for mark in last if mark[1:] not in values)
    return [*earlier, last]


@lru_cache(maxsize=64)
def _marks(case: Case) -> frozenset[_Mark]:
    """All that is true of a case: its task, each field that it fills, and each variation."""
    traits = {
        "": True,
        f"pick {case.pick}": case.pick,
        "again": case.reuses_name,
        "retry": case.is_retry,
        str(case.forces): case.forces,
    }
    marks: set[_Mark] = {(case.task, (), name) for name, holds in traits.items() if holds}
    return frozenset(marks.union(*(_edit_marks(case.task, edit) for edit in case.edits)))


def _edit_marks(task: str, edit: Edit) -> set[_Mark]:
    steps, variation = edit.site.steps, edit.variation
    filled = len(steps) - (variation.breaks or variation is ABSENT)
    marks = {(task, steps[:end], PRESENT.name) for end in range(1, filled + 1)}
    if variation.rank:
        marks.add((task, steps, "any broken value" if variation.breaks else "any awkward value"))
    return marks | {(task, steps, variation.name)}


def _is_within(cause: Sequence[frozenset[_Mark]], played: Sequence[frozenset[_Mark]]) -> bool:
    """Whether the played cases end as the cause does, and hold its earlier ones in order."""
    earlier = iter(played[:-1])
    return cause[-1] <= played[-1] and all(
        any(marks <= each for each in earlier) for marks in cause[:-1]
    )
