"""Random combinations of edits, for the faults that take two fields or more."""

from random import Random

from adcp_grade.fuzz.deck import Edits, goes_alone, overrides_the_rest
from adcp_grade.fuzz.packing import case_of
from adcp_grade.fuzz.survey import Survey
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.sites import Site
from adcp_grade.spec.variations import ABSENT, PRESENT, is_reference

PICKS = 12  # how many of the agent's products, formats or signals are used
# Full requests hold the most pairs. Sparse ones find what needs a field to be absent.
_DENSITIES = (1.0, 1.0, 1.0, 0.7, 0.4, 0.15)
_CHANCE_BY_DEPTH = (0.0, 0.8, 0.75, 0.25, 0.03, 0.01, 0.004)
_CHANCE_IN_FOCUS, _CHANCE_OF_OVERRIDING, _CHANCE_OF_ENVELOPE = 0.7, 0.15, 0.1
_NEAR = 3


class Mixer:
    def __init__(self, task: str, edits: Edits, broken: Edits, survey: Survey, random: Random):
        self._task, self._survey, self._random = task, survey, random
        self._edits, self._broken = edits, broken
        self._chances = {site: _chance_of(each[0]) for site, each in edits.items()}
        self._envelope = [s for s in edits if s.path and not self._chances[s]]
        # An object is as likely to be looked at closely as its fields are many and near.
        self._objects = [site.parent for site in edits if site.ancestors and self._chances[site]]
        self._nearness = [2.0 ** -remoteness(site) if site else 0 for site in self._objects]

    def any_mix(self) -> Case:
        random, survey = self._random, self._survey
        density, kind = random.choice(_DENSITIES), random.random()
        focus = random.choices(self._objects, self._nearness, k=3) if self._objects else []
        if kind < 0.35:  # a fault may come before the refusal
            edits = self._drawn(self._edits, density, focus)
        elif kind < 0.5:  # a refusal may come after some of the request has been carried out
            spoilers = random.choice((survey.refused, self._broken))
            near = [site for site in spoilers if remoteness(site) <= _NEAR and spoilers[site]]
            edits = [random.choice(spoilers[random.choice(near)])] if near else []
            edits += self._drawn(survey.served, density / 2, [])
        else:
            edits = self._drawn(survey.served, density, focus[: random.randrange(4)])
        if self._envelope and random.random() < _CHANCE_OF_ENVELOPE:
            site = random.choice(self._envelope)
            edits.insert(0, self.value_from(survey.served.get(site) or self._edits[site]))
        pick = random.choice((0, random.randrange(PICKS)))
        return case_of(self._task, survey.with_needs(edits), pick)

    def served_mix(self, density: float, *first: Edit) -> Case:
        """It leaves the resource alive."""
        drawn = self._drawn(self._survey.served, density, []) if density else []
        edits = [*first, *(edit for edit in drawn if not overrides_the_rest(edit))]
        return case_of(self._task, self._survey.with_needs(edits))

    def value_from(self, edits: list[Edit]) -> Edit:
        site, random = edits[0].site, self._random
        if site.shape.members or "boolean" in site.shape.types:
            return random.choice([each for each in edits if each.variation is not PRESENT] or edits)
        telling = [edit for edit in edits if not edit.variation.rank]
        is_plain = random.random() < (0.85 if is_reference(site) else 0.3)
        return random.choice(telling if telling and is_plain else edits)

    def _drawn(self, pool: Edits, density: float, focus: list[Site | None]) -> list[Edit]:
        """Near fields, and those of the objects in focus, since neighbours clash the most."""
        draw, chosen = self._random.random, []
        for site in pool:
            chance = self._chances[site] * density
            if chance and focus and any(outer in focus for outer in site.ancestors[-2:]):
                chance = _CHANCE_IN_FOCUS
            if draw() < chance:
                chosen.append(site)
        self._random.shuffle(chosen)
        outer_sites = {outer for site in chosen for outer in site.ancestors}
        edits = []
        for edit in (self.value_from(pool[site]) for site in chosen):
            # A value that takes the place of a whole list shuts out all that is inside.
            shuts_out = edit.site in outer_sites and not edit.variation.keeps_inside
            if not (shuts_out or edit.variation is ABSENT) or draw() < 0.3:
                edits.append(edit)
        return edits


def _chance_of(edit: Edit) -> float:
    if overrides_the_rest(edit):
        return _CHANCE_OF_OVERRIDING
    depth = min(remoteness(edit.site), len(_CHANCE_BY_DEPTH) - 1)
    return 0 if goes_alone(edit) else _CHANCE_BY_DEPTH[depth]
