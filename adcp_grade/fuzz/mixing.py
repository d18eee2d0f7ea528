"""Random combinations of edits, for the faults that take two fields or more."""

from collections import defaultdict
from random import Random

from adcp_grade.fuzz.deck import Edits, goes_alone
from adcp_grade.fuzz.packing import case_of
from adcp_grade.fuzz.survey import Survey
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Site
from adcp_grade.spec.variations import is_reference

PICKS = 12  # how many of the agent's products, formats or signals are used
_SIZES = (3, 6, 12, 24, 48, 48)
_NEAR = 3


class Mixer:
    def __init__(self, task: str, edits: Edits, broken: Edits, survey: Survey, random: Random):
        self._task, self._survey, self._random = task, survey, random
        self._edits = {site: each for site, each in edits.items() if not goes_alone(each[0])}
        self._alone = [site for site in edits if site not in self._edits and site.path]
        self._all, self._broken = edits, broken
        self._weights = {site: 3.0 ** -remoteness(site) for site in self._edits}
        self._inside: dict[Site, list[Site]] = defaultdict(list)
        for site in self._edits:
            for outer in site.ancestors[-3:]:
                self._inside[outer].append(site)

    def any_mix(self) -> Case:
        random, survey = self._random, self._survey
        size, kind = random.choice(_SIZES), random.random()
        if kind < 0.3:  # a fault may come before the refusal
            edits = self._drawn(self._edits, size)
        elif kind < 0.5:  # a refusal may come after some of the request has been carried out
            spoilers = random.choice((survey.refused, self._broken))
            near = [site for site in spoilers if remoteness(site) <= _NEAR and spoilers[site]]
            edits = [random.choice(spoilers[random.choice(near)])] if near else []
            edits += self._drawn(survey.served, min(size, 12))
        else:
            edits = self._drawn(survey.served, size)
        if self._alone and random.random() < 0.15:
            [site] = random.choices(self._alone, [3.0 ** -remoteness(s) for s in self._alone])
            edits.insert(0, self.value_from(survey.served.get(site) or self._all[site]))
        pick = random.choice((0, random.randrange(PICKS)))
        return case_of(self._task, survey.with_needs(edits), pick)

    def served_mix(self, size: int, *first: Edit) -> Case:
        edits = [*first, *self._drawn(self._survey.served, size)]
        return case_of(self._task, self._survey.with_needs(edits))

    def value_from(self, edits: list[Edit]) -> Edit:
        """Half of the time, a plain or a listed one."""
        telling = [edit for edit in edits if edit.variation.rank == 0]
        is_plain = self._random.random() < (0.85 if is_reference(edits[0].site) else 0.5)
        return self._random.choice(telling if telling and is_plain else edits)

    def _drawn(self, pool: Edits, size: int) -> list[Edit]:
        """Near fields mostly, and often those of one object, since neighbours clash the most."""
        random = self._random
        sites = [site for site in pool if site in self._weights]
        if not sites or not size:
            return []
        chosen = []
        if random.random() < 0.5:
            [member] = random.choices(sites, [self._weights[site] ** 0.5 for site in sites])
            outer = random.choice(member.ancestors[-2:] or [member])
            chosen = self._some(
                [site for site in self._inside[outer] if site in pool], size // 2 + 1
            )
        chosen += self._some(sites, size - len(chosen))
        random.shuffle(chosen)
        edits = [self.value_from(pool[site]) for site in dict.fromkeys(chosen)]
        # A value that takes the place of a whole list would mostly shut out all that is inside.
        outer_sites = {outer for site in chosen for outer in site.ancestors}
        return [
            edit
            for edit in edits
            if edit.variation.keeps_inside or edit.site not in outer_sites or random.random() < 0.3
        ]

    def _some(self, sites: list[Site], size: int) -> list[Site]:
        """Drawn by weight, each at most once, and never so many that none is left out."""
        draw, weights = self._random.expovariate, self._weights
        most = min(size, max(2, len(sites) * 3 // 4))
        return sorted(sites, key=lambda site: draw(weights[site]))[:most]
