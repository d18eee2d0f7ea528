"""`refs_resolve`: every reference in one set names a member of another."""

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, objects_in, show, whole
from adcp_grade.core.urls import agent_identity
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import RefSet, Validation


@CHECKS.register("refs_resolve")
def refs_resolve(validation: Validation, evidence: Evidence) -> ValidationResult:
    source, target, keys = validation.source, validation.target, validation.match_keys
    if not source or not target or not keys:
        return failed("refs_resolve needs source, target and match_keys.")

    def identity(ref: JsonObject) -> str:
        return show([_comparable(key, ref.get(key)) for key in keys])

    def projected(refs: list[JsonObject]) -> list[JsonObject]:
        return list({identity(ref): {key: ref.get(key) for key in keys} for ref in refs}.values())

    known = {identity(ref) for ref in _refs(target, evidence) if all(key in ref for key in keys)}
    inside: list[JsonObject] = []
    outside: list[JsonObject] = []
    for ref in _refs(source, evidence):
        if _in_scope(ref, validation, evidence.agent_url):
            inside.append(ref)
        else:
            outside.append(ref)
    missing = [ref for ref in inside if identity(ref) not in known]
    more_pages = paths.resolve(evidence.data, "pagination.has_more") is True
    if missing and more_pages and target.root == "current_step":
        note = "The target list has more pages, which may hold the unresolved references."
        return not_graded(note, observations=projected(missing))
    if validation.on_out_of_scope == "fail":
        missing += outside
    if missing:
        return failed(
            "Some references resolve to nothing.",
            expected=f"every one of {source.path} in {target.path}",
            actual={"missing": projected(missing)},
        )
    skipped = projected(outside) if validation.on_out_of_scope == "warn" else []
    observations = [{"kind": "out_of_scope_ref", "ref": ref} for ref in skipped]
    if not inside:
        return not_graded(
            "No reference is in scope: nothing was checked.", observations=observations
        )
    return passed(observations=observations)


def _refs(refs: RefSet, evidence: Evidence) -> list[JsonObject]:
    root = dict(evidence.context) if refs.root == "context" else evidence.data
    return objects_in(paths.resolve_all(root, refs.path))


def _in_scope(ref: JsonObject, validation: Validation, agent_url: str) -> bool:
    scope = validation.scope
    if not scope or scope.key not in ref:
        return True
    wanted = agent_url if scope.equals == "$agent_url" else scope.equals
    return bool(_comparable(scope.key, ref[scope.key]) == _comparable(scope.key, wanted))


def _comparable(key: str, value: Json) -> Json:
    is_url = key.endswith("url") and isinstance(value, str)
    return agent_identity(value) if is_url else whole(value)
