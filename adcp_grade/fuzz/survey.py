"""Finding out, in few requests, which edits of a task the agent serves.

A request carries as many as are likely to be served together. If it is refused, it is split.
"""

import re
from collections import Counter

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, as_text
from adcp_grade.fuzz.deck import Deck, Edits, goes_alone
from adcp_grade.fuzz.packing import Pack, case_of, nearest
from adcp_grade.fuzz.player import Outcome
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Site, value_at
from adcp_grade.spec.variations import ABSENT, PRESENT, is_reference

_REFUSALS_A_PACK = 0.7  # that are to be expected
_MOST_PASSED_OVER = 150
_MOST_KNOCKS, _MOST_REPAIRS = 8, 6
_NEAR, _WALL = 2, 3
_MOST_CULPRITS = 500


class Survey:
    def __init__(self, task: str, edits: Edits) -> None:
        self.served: Edits = {}
        self.refused: Edits = {}  # though sent alone
        self._task, self._deck = task, Deck(edits)
        self._edits = edits
        self._near = dict.fromkeys(s for s in edits if s.path and remoteness(s) <= _NEAR)
        self._known: set[Edit] = set()
        self._open: set[Site] = set()  # a request that had these was served
        self._needs: dict[Site | Edit, list[Edit]] = {}  # it is served only along with these
        self._tried = Counter[bool]()  # how many edits were served, and how many were not
        self._knocks = Counter[Site]()  # tries at a way in to an object that was refused
        self._culprits: dict[str, Site] = {}  # the last that each error was traced to
        self._inner = Counter[tuple[Site | None, bool]]()  # an object's fields, served and not
        self._parts: list[list[Edit]] = []  # of a refused pack, and still to be sent
        self._repairs: list[list[Edit]] = []  # a refused edit, then what its error asks for
        self._repairs_tried = Counter[Edit]()
        self._group: list[Edit] = []
        self._is_repair = False

    def next_case(self) -> Case | None:
        self._is_repair = bool(self._repairs)
        waiting = self._repairs or self._parts
        self._group = waiting.pop() if waiting else self._next_pack()
        return case_of(self._task, self.with_needs(self._group)) if self._group else None

    def with_needs(self, edits: list[Edit]) -> list[Edit]:
        """As many of them as go together, each with what it is served only along with."""
        pack = Pack()
        for edit in edits:
            if pack.take(edit) and self._needs:
                keys: list[Site | Edit] = [edit, edit.site, *edit.site.ancestors]
                for key in keys:
                    for needed in self._needs.get(key, ()):
                        pack.take(needed)
        return list(dict.fromkeys(pack.edits))

    def follow_up(self, outcome: Outcome) -> None:
        """After the case that `next_case` gave."""
        held = [edit for edit in self._group if edit in outcome.held]
        if self._is_repair:
            if held == self._group:
                self._after_repair(outcome)
            return
        if len(self._group) > 1:
            for edit in self._group:
                if edit not in held:
                    self._deck.put_back(edit)
        if outcome.is_served or len(held) < 2:
            self.learn(held, outcome)
            return
        blamed = nearest(held, paths.tokens_of(as_text(outcome.error.get("field"))))
        if culprit := self._culprits.get(_words_of(outcome)):
            blamed = nearest(blamed, culprit.names)
        if len(blamed) == len(held):
            blamed = held[: len(held) // 2]
        self._parts += [[edit for edit in held if edit not in blamed], blamed]

    def _after_repair(self, outcome: Outcome) -> None:
        edit, *others = self._group
        if not outcome.is_served:
            self._plan_repairs(self._group, outcome)
            return
        self._repairs = [each for each in self._repairs if each[0] != edit]
        self._needs[edit.site if edit.variation is PRESENT else edit] = others
        self.refused[edit.site].remove(edit)
        self.served.setdefault(edit.site, []).append(edit)
        self._open.update((edit.site, *edit.site.ancestors))

    def _plan_repairs(self, group: list[Edit], outcome: Outcome) -> None:
        """Try it with each other field that the error names: absent, plain, or as it says."""
        edit, error = group[0], outcome.error
        words = set(re.findall(r"\w+", f"{error.get('field')} {error.get('message')}"))
        changed = {site.path for each in group for site in (each.site, *each.site.ancestors)}
        named = [s for s in self._near if s.name in words and s.path not in changed]
        around = {each.parent for each in (edit.site, *edit.site.ancestors)}
        for site in (each for each in named if each.parent in around):
            for other in self._edits[site]:
                is_meant = other.variation.name.strip("'") in words
                is_worth = is_meant or other.variation in (PRESENT, ABSENT)
                is_there = value_at(outcome.request, site.path) is not MISSING
                if is_worth and not (is_there and other.variation is PRESENT):
                    self._repairs_tried[edit] += 1
                    if self._repairs_tried[edit] <= _MOST_REPAIRS:
                        self._repairs.append([*group, other])

    def learn(self, edits: list[Edit], outcome: Outcome) -> None:
        """They were served, or else are one that was refused."""
        for edit in edits:
            if edit not in self._known:
                self._known.add(edit)
                self._tried[outcome.is_served] += 1
                record = self.served if outcome.is_served else self.refused
                record.setdefault(edit.site, []).append(edit)
                self._inner[edit.site.parent, outcome.is_served] += edit.variation is PRESENT
                if not outcome.is_served and len(self._culprits) < _MOST_CULPRITS:
                    self._culprits[_words_of(outcome)] = edit.site
                if not outcome.is_served and not edit.variation.rank and edit.site in self._near:
                    self._plan_repairs([edit], outcome)
            if outcome.is_served and edit.site not in self._open:
                for site in edit.site.ancestors:
                    if site in self.refused and site not in self._open:
                        self._needs[site] = [edit]
                self._open.update((edit.site, *edit.site.ancestors))

    def _next_pack(self) -> list[Edit]:
        pack, risk, passed_over = Pack(), 0.0, 0
        for edit in self._deck.tops(self._delay):
            if edit in self._known:
                self._deck.remove(edit)
            elif (chance := self._chance_of_refusal(edit)) is None:
                continue
            elif (not pack.edits or risk + chance <= _REFUSALS_A_PACK) and pack.take(edit):
                self._deck.remove(edit)
                self._knocks.update(self._closed_around(edit.site)[:1])
                risk += chance
            else:
                passed_over += 1
            if pack.is_full or risk >= _REFUSALS_A_PACK or passed_over > _MOST_PASSED_OVER:
                break
        return pack.edits

    def _delay(self, site: Site) -> float:
        return 1 + len(self.refused.get(site, ())) + 3 * self._is_walled(site.parent)

    def _is_walled(self, site: Site | None) -> bool:
        """The agent takes the object only while it is empty."""
        return self._inner[site, False] >= _WALL and not self._inner[site, True]

    def _closed_around(self, site: Site) -> list[Site]:
        if site.parent in self._open:
            return []
        return [each for each in site.ancestors if each not in self._open]

    def _chance_of_refusal(self, edit: Edit) -> float | None:
        """None while there is no way in to the object that has it."""
        site = edit.site
        if closed := self._closed_around(site):
            if self._is_walled(closed[0].parent):
                return None
            # Another kind or listed value may be what the agent takes there.
            is_choice = not isinstance(site.route[-1], str | int) or site.shape.members
            is_near = len(closed) <= 2 and closed[0] in self.refused
            is_worth = is_near and is_choice and self._knocks[closed[0]] < _MOST_KNOCKS
            return 1.0 if is_worth and not edit.variation.rank else None
        if goes_alone(edit) or edit.variation is ABSENT or self._is_walled(site.parent):
            return None if edit.variation.rank else 1.0
        served, refused = len(self.served.get(site, ())), len(self.refused.get(site, ()))
        usual = min((self._tried[False] + 0.2) / (self._tried.total() + 10), 0.04)
        if not refused and served <= 1 and is_reference(site) and edit.variation is not PRESENT:
            return 0.3
        return (refused + usual) / (refused + served + 1) + 0.5 * (refused > served)


def _words_of(outcome: Outcome) -> str:
    return re.sub(r"\S*\d\S*", "", as_text(outcome.error.get("message"))[:200])
