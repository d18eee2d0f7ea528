"""Rules on how a storyboard's parts refer to each other: ids, gates, dependencies, branches."""

from graphlib import CycleError, TopologicalSorter

from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.spec.versions import is_version
from adcp_grade.storyboard.invariants import resolve_assertions
from adcp_grade.storyboard.invariants.watch import check_opt_outs
from adcp_grade.storyboard.lint.findings import (
    Problem,
    Problems,
    Trail,
    bad_path,
    placed_steps,
    unknown,
    warning,
)
from adcp_grade.storyboard.plan.gates import REQUIREMENTS
from adcp_grade.storyboard.steps.seeding import SEEDS
from adcp_grade.suite.model import CapabilityGate, MatchClause, Phase, Step, Storyboard


def ids(storyboard: Storyboard) -> Problems:
    phases: set[str] = set()
    for index, phase in enumerate(storyboard.phases):
        for position, name in enumerate(phase.depends_on or ()):
            at = ("phases", index, "depends_on", position)
            yield from unknown(at, name, phases, "an earlier phase")
        if phase.id in phases:
            yield Problem(("phases", index, "id"), f"Another phase has the id '{phase.id}'.")
        phases.add(phase.id)
    phase_of: dict[str, Phase] = {}
    for place, phase, step in placed_steps(storyboard):
        if step.id in phase_of:
            message = f"A step of phase '{phase_of[step.id].id}' already has the id '{step.id}'."
            yield Problem((*place, "id"), message)
        phase_of[step.id] = phase


def something_is_graded(storyboard: Storyboard) -> Problems:
    if not any(storyboard.steps()):
        yield warning(("phases",), "The storyboard has no steps, so it grades nothing.")
    elif all(phase.optional for phase, _ in storyboard.steps()):
        yield warning(("phases",), "Every phase is optional, so no failed step counts.")


def gates(storyboard: Storyboard) -> Problems:
    yield from _gate(("requires_capability",), storyboard.requires_capability)
    for index, gate in enumerate(storyboard.requires_all_capabilities or ()):
        yield from _gate(("requires_all_capabilities", index), gate)
    for index, phase in enumerate(storyboard.phases):
        yield from _gate(("phases", index, "requires_capability"), phase.requires_capability)
    for index, name in enumerate(storyboard.requires or ()):
        yield from unknown(("requires", index), name, REQUIREMENTS, "a known requirement")
    if storyboard.introduced_in is not None and not is_version(storyboard.introduced_in):
        yield Problem(("introduced_in",), '`introduced_in` must be a version, such as "3.1".')


def _gate(at: Trail, gate: CapabilityGate | None) -> Problems:
    if gate is None:
        return
    yield from bad_path((*at, "path"), gate.path)
    tests = sum(test is not MISSING for test in (gate.equals, gate.contains, gate.not_contains))
    if tests + (gate.present is not None) != 1:
        yield Problem(at, "A gate takes exactly one of equals, contains, not_contains and present.")


def invariants(storyboard: Storyboard) -> Problems:
    try:
        running = [assertion.id for assertion in resolve_assertions(storyboard.invariants)]
    except UsageError as error:
        yield Problem(("invariants",), str(error))
        return
    for at, _, step in placed_steps(storyboard):
        try:
            check_opt_outs(step, running)
        except UsageError as error:
            yield Problem((*at, "invariants"), str(error))


def substitutes(storyboard: Storyboard) -> Problems:
    for p, phase in enumerate(storyboard.phases):
        peers = {step.id: step for step in phase.steps}
        for s, step in enumerate(phase.steps):
            at = ("phases", p, "steps", s, "provides_state_for")
            for name in step.stands_in_for:
                yield from unknown(at, name, peers, "a step of the same phase")
                if name in peers and not (step.stateful and peers[name].stateful):
                    yield Problem(at, f"This step and '{name}' must both be `stateful: true`.")
        try:
            TopologicalSorter({step.id: step.stands_in_for for step in phase.steps}).prepare()
        except CycleError as error:
            cycle = error.args[1]
            at = ("phases", p, "steps", phase.steps.index(peers[cycle[0]]), "provides_state_for")
            yield Problem(at, f"`provides_state_for` goes in a circle: {', '.join(cycle)}.")


def branches(storyboard: Storyboard) -> Problems:
    declared = {phase.branch_set.id for phase in storyboard.phases if phase.branch_set}
    contributed: dict[str, Trail] = {}
    asserted: set[str] = set()
    for at, phase, step in placed_steps(storyboard):
        for index, validation in enumerate(step.validations):
            flags = list(map(str, validation.candidates)) if validation.check == "any_of" else []
            asserted.update(flags)
            if flags and contributed.keys().isdisjoint(flags):
                hint = did_you_mean(flags[0], contributed)
                message = f"No earlier step contributes {' or '.join(flags)}.{hint}"
                yield Problem((*at, "validations", index), message)
        yield from _contribution(at, phase, step, declared)
        if flag := phase.flag_of(step):
            contributed.setdefault(flag, at)
    for index, phase in enumerate(storyboard.phases):
        at = ("phases", index, "branch_set")
        if phase.branch_set and not phase.optional:
            yield Problem(at, "A phase of a branch set must be `optional: true`.")
        if phase.branch_set and not any(map(phase.flag_of, phase.steps)):
            yield Problem(at, "No step of this branch has `contributes: true`.")
    for flag, at in contributed.items():
        if flag not in asserted:
            message = f"No `any_of` check asserts the flag '{flag}', so nothing grades it."
            yield Problem(at, message, "error" if flag in declared else "warning")


def _contribution(at: Trail, phase: Phase, step: Step, declared: set[str]) -> Problems:
    flag, branch_set = step.contributes_to, phase.branch_set
    if flag and step.contributes is not None:
        yield Problem((*at, "contributes"), "Give `contributes` or `contributes_to`, not both.")
    elif step.contributes and not branch_set:
        yield Problem((*at, "contributes"), "`contributes: true` needs a phase with `branch_set`.")
    elif flag and branch_set and flag != branch_set.id:
        yield Problem((*at, "contributes_to"), f"This phase's branch set is '{branch_set.id}'.")
    elif flag in declared and phase.optional and not branch_set:
        message = f"Other phases declare the branch set '{flag}', so this one must too."
        yield Problem((*at, "contributes_to"), message)
    elif step.contributes_if and not phase.flag_of(step):
        yield Problem((*at, "contributes_if"), "The step contributes no flag for this to govern.")


def fixtures(storyboard: Storyboard) -> Problems:
    for kind, entries in storyboard.fixtures.items():
        if kind not in SEEDS:
            yield warning(("fixtures", kind), f"'{kind}' is not seeded.{did_you_mean(kind, SEEDS)}")
            continue
        for index, entry in enumerate(entries):
            if lacking := [key for key in SEEDS[kind][1] if key not in entry]:
                yield Problem(("fixtures", kind, index), f"This fixture needs `{lacking[0]}`.")


def fixture_resolution(storyboard: Storyboard) -> Problems:
    if storyboard.fixture_resolution is None:
        return
    for kind in ("products", "pricing_options"):
        for index, rule in enumerate(getattr(storyboard.fixture_resolution, kind)):
            at = ("fixture_resolution", kind, index)
            if "discover" in rule.strategies and not rule.match:
                yield Problem(at, "The strategy `discover` needs `match`.")
            yield from _clauses((*at, "match"), rule.match)


def _clauses(at: Trail, clauses: list[MatchClause]) -> Problems:
    for index, clause in enumerate(clauses):
        takes = {"present": [], "any_match": ["where"]}.get(clause.operator, ["value"])
        given = ["value"] * (clause.value is not MISSING) + ["where"] * bool(clause.where)
        if given != takes:
            wanted = f"`{takes[0]}` alone" if takes else "neither `value` nor `where`"
            yield Problem((*at, index), f"The operator {clause.operator} takes {wanted}.")
        if clause.path[:1] not in ("", "/"):
            yield Problem((*at, index, "path"), "This path is a JSON pointer, such as /channels.")
        yield from _clauses((*at, index, "where"), clause.where)
