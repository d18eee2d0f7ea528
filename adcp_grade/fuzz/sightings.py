"""What the rules found while fuzzing, told apart by what the agent said and by what set it off."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.finding import Finding
from adcp_grade.core.jsonvalue import as_text
from adcp_grade.probes.cases import Case
from adcp_grade.spec.variations import PRESENT

MAX_SEQUENCES = 15  # of one symptom: past that, they are most likely all one fault

_VARYING = re.compile(r"\S*\d\S*|'[^']*'|\"[^\"]*\"")  # ids, numbers and quoted values
_Mark = tuple[str, tuple[str | int, ...], str]


class Symptom(NamedTuple):
    task: str
    code: str
    detail: str  # the field of the reply, or else the agent's own words


class Sighting(NamedTuple):
    """A finding, with all that led to it on resources that were made for the purpose."""

    finding: Finding
    cases: tuple[Case, ...]
    exchanges: tuple[Exchange, ...]  # the last is the one that was judged

    @property
    def is_about_request(self) -> bool:
        """It has no field of the reply to go by, so only its cause tells it from others."""
        return self.is_crash or self.finding.rule == "invalid_write_is_refused"

    @property
    def is_crash(self) -> bool:
        return self.finding.rule == "agent_does_not_crash"

    @property
    def symptom(self) -> Symptom:
        defect = self.finding.defect
        if not self.is_about_request:
            return Symptom(defect.task, defect.code, defect.field)
        words = _VARYING.sub("", as_text(self.finding.actual))[:200]
        return Symptom(defect.task, defect.code, words)

    @property
    def size(self) -> tuple[int, int]:
        return len(self.cases), sum(len(case.edits) for case in self.cases)


class Findings:
    """The smallest sighting of each distinct fault."""

    def __init__(self) -> None:
        self.by_symptom: dict[Symptom, list[Sighting]] = {}
        self._first: dict[Symptom, Sighting] = {}
        self._causes: dict[Symptom, list[list[frozenset[_Mark]]]] = {}
        self._crashing: dict[str, list[frozenset[_Mark]]] = {}

    def __len__(self) -> int:
        return len(self.by_symptom)

    def note(self, sighting: Sighting) -> None:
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
        if not sighting.is_about_request:
            return False
        played = [_marks(case) for case in sighting.cases]
        return not any(_is_within(cause, played) for cause in causes)

    def has_room_for(self, symptom: Symptom) -> bool:
        causes = self._causes.get(symptom, ())
        return sum(len(cause) > 1 for cause in causes) < MAX_SEQUENCES

    def add(self, sighting: Sighting, *, repeats: bool = True) -> None:
        cause = [_marks(case) for case in sighting.cases]
        self._causes.setdefault(sighting.symptom, []).append(cause)
        self.by_symptom.setdefault(sighting.symptom, []).append(sighting)
        # A crash on the plainest request may come of the agent's state, and would stop all cases.
        if repeats and sighting.is_crash and len(cause) == 1 and sighting.cases[0].edits:
            self._crashing.setdefault(sighting.cases[0].task, []).append(cause[0])

    def would_crash(self, case: Case) -> bool:
        """Such a case is not sent, since the known crash would hide whatever else it could show."""
        known = self._crashing.get(case.task)
        if not known:
            return False
        marks = _marks(case)
        return any(cause <= marks for cause in known)


def _marks(case: Case) -> frozenset[_Mark]:
    """All that is true of a case: its task, each field that it fills, and each variation."""
    marks: set[_Mark] = {(case.task, (), f"pick {case.pick}" if case.pick else "")}
    marks |= {(case.task, (), ""), (case.task, (), "again" if case.reuses_name else "")}
    for site, variation in case.edits:
        steps = tuple(step if isinstance(step, str | int) else id(step.node) for step in site.route)
        marks.add((case.task, steps, variation.name))
        filled = len(steps) - variation.breaks
        marks |= {(case.task, steps[:end], PRESENT.name) for end in range(1, filled + 1)}
    return frozenset(marks)


def _is_within(cause: Sequence[frozenset[_Mark]], played: Sequence[frozenset[_Mark]]) -> bool:
    """Whether the played cases end as the cause does, and hold its earlier ones in order."""
    earlier = iter(played[:-1])
    return cause[-1] <= played[-1] and all(
        any(marks <= each for each in earlier) for marks in cause[:-1]
    )
