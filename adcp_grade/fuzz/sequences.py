"""Calls one after another on one resource, chosen so that each order of them comes up."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from adcp_grade.fuzz.deck import ends_resource, goes_alone
from adcp_grade.fuzz.mixing import PICKS
from adcp_grade.fuzz.packing import LONG
from adcp_grade.fuzz.task_phases import TaskPhases
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec import tasks
from adcp_grade.spec.resources import ENDING_TASKS, Resource
from adcp_grade.spec.variations import ABSENT, PRESENT, is_reference

_LENGTH, _AFTER_THE_END = 14, 5
_FEW = 4  # moves, of which a sequence then has each several times and in each order
_CANDIDATES = 12
_NEAR = 2  # the greatest depth of a field that moves a resource through its life
_SAME_EVERYWHERE = ("account", "context", "ext", "push_notification_config")


class Move(NamedTuple):
    """A kind of call. Its values differ from one time to the next."""

    key: Hashable
    case: Callable[[], Case]
    weight: float = 1.0
    is_last: bool = False  # it ends the resource
    is_mix: bool = False  # many fields at once, so that a few calls hold many orders of them


def acts_on(phases: TaskPhases, resource: Resource) -> bool:
    task = phases.task
    if task in (*resource.made_by, *resource.changed_by):
        return True
    if task in (resource.read_by, resource.listed_by, resource.ended_by):
        return True
    return any(_names(site.name, resource) for site in phases.edits if remoteness(site) <= 3)


def _names(name: str, resource: Resource) -> bool:
    field = name.removesuffix("s")
    return field == resource.id_field or (field == "package_id" and resource.name == "media_buy")


class Sequences:
    """With no resource, of any tasks: one may leave something behind that trips another."""

    def __init__(
        self,
        resource: Resource | None,
        acting: list[TaskPhases],
        statuses: list[str],
        random: Random,
    ) -> None:
        """The test controller can give the resource each of `statuses`."""
        self._resource, self._acting, self._random = resource, acting, random
        self._statuses = statuses
        writes = (*resource.changed_by, *resource.made_by) if resource else ()
        self._changes = {(task, "mix") for task in writes}
        self._seen = Counter[tuple[Hashable, ...]]()

    def next_cases(self) -> list[Case]:
        random = self._random
        moves = [move for phases in self._acting for move in self._moves_of(phases)]
        if self._resource and random.random() < 0.35:
            for status in self._statuses:
                case = Case(tasks.CONTROLLER, forces=(self._resource, status))
                moves.append(Move(status, partial(Case, *case), 2))
        endings = [move for move in moves if move.is_last]
        living = [move for move in moves if not move.is_last] or moves
        if (style := random.random()) < 0.35 and self._resource:
            mixes = [move for move in living if move.is_mix]
            changes = [move for move in mixes if move.key in self._changes]
            living = mixes + changes * 4 or living
        elif style < 0.7:
            living = random.choices(living, [move.weight**2 for move in living], k=_FEW)
        chosen: list[Move] = []
        end = _LENGTH
        if endings and random.random() < 0.5:
            end = max(random.choices(range(_LENGTH), k=2))
        while len(chosen) < min(_LENGTH, end + 1 + _AFTER_THE_END):
            if len(chosen) < end:
                pool = living
            elif len(chosen) == end:
                pool = endings
            else:
                pool = moves
            chosen.append(self._least_tried(pool, chosen))
        cases = [move.case()._replace(reuses_name=True) for move in chosen]
        if not self._resource:
            pick = random.choice((0, random.randrange(PICKS)))
            return [case._replace(pick=pick) for case in cases]
        return [*self._beginning(self._resource), *cases]

    def _beginning(self, resource: Resource) -> Iterator[Case]:
        """With no maker among the tasks, the first call that needs the resource makes it."""
        for phases in [each for each in self._acting if each.task in resource.made_by][:1]:
            yield phases.mixer.served_mix(self._random.choice((0, 0, 0.1, 0.3, 0.7)))

    def _least_tried(self, pool: list[Move], earlier: list[Move]) -> Move:
        """Right after the last call, and at any time after each of the others."""
        keys = [move.key for move in earlier]

        def orders(move: Move) -> list[tuple[Hashable, ...]]:
            later = ((key, ..., move.key) for key in dict.fromkeys(keys))
            return [(*keys[-1:], move.key), *later]

        def novelty(move: Move) -> float:
            news = sum(1 / (1 + self._seen[order]) ** 2 for order in orders(move))
            return news * self._random.uniform(0.2, 1)

        candidates = self._random.choices(pool, [move.weight for move in pool], k=_CANDIDATES)
        move = max(candidates[: 1 + len(pool) // _FEW], key=novelty)
        self._seen.update(orders(move))
        return move

    def _moves_of(self, phases: TaskPhases) -> Iterator[Move]:
        task, resource = phases.task, self._resource
        is_write = tasks.is_write(task, {})
        is_last = task in ENDING_TASKS
        if is_write:
            yield Move((task, "again"), partial(Case, task, is_retry=True))
        if resource and task in resource.made_by and not resource.batch:
            return  # that would be another one
        yield Move(task, partial(Case, task), 2, is_last)
        yield Move((task, "mix"), partial(self._busy, phases), 2, is_last, is_mix=True)
        is_own = not resource or task in (*resource.changed_by, *resource.made_by)
        is_own |= bool(resource and task in (resource.read_by, resource.listed_by))
        for site, edits in phases.edits.items():
            is_link = bool(resource and _names(site.name, resource)) and remoteness(site) <= 3
            if not is_link and (not is_own or remoteness(site) > _NEAR):
                continue
            if not site.path or site.path[0] in _SAME_EVERYWHERE:
                continue
            served = phases.survey.served.get(site, [])
            if "boolean" in site.shape.types:  # whether it is served depends on the state
                for edit in (each for each in edits if each.variation is not PRESENT):
                    weight = (3 if is_write else 1) if resource else 0.3
                    yield Move(edit, partial(Case, task, (edit,)), weight, ends_resource(edit))
                continue
            if is_reference(site):  # another id would name another resource
                served = [each for each in served if each.variation in (PRESENT, ABSENT)]
            if served and not goes_alone(served[0]):
                weight = (1 if is_write else 0.4) * (1 if resource else 0.3) / remoteness(site)
                weight *= 2 if site.shape.members or "number" in site.shape.types else 1
                yield Move(site, partial(self._one_of, phases, served), weight, is_last)

    def _busy(self, phases: TaskPhases) -> Case:
        """Of the fields near the top, which are what moves a resource through its life."""
        case = phases.mixer.served_mix(self._random.choice((0.3, 0.5, 0.8)))
        return case._replace(edits=tuple(filter(self._is_about_life, case.edits)))

    def _is_about_life(self, edit: Edit) -> bool:
        site = edit.site
        is_another = is_reference(site) and edit.variation is not PRESENT
        # Packages that are added and added to make each later call slow.
        is_growing = site.path[0] == "new_packages" and remoteness(site) > 1
        return remoteness(site) <= _NEAR and not (
            is_another or is_growing or edit.variation.name in LONG
        )

    @staticmethod
    def _one_of(phases: TaskPhases, edits: list[Edit]) -> Case:
        return phases.mixer.served_mix(0, phases.mixer.value_from(edits))
