"""`response_schema`: the reply against the suite's JSON Schema for its task."""

from msgspec.structs import replace

from adcp_grade.core import defects
from adcp_grade.core.options import SchemaMode
from adcp_grade.results.records import SchemaVerdict, ValidationResult
from adcp_grade.spec.advice import add_advice
from adcp_grade.spec.schema_issues import MAX_ISSUES
from adcp_grade.spec.schemas import SchemaJudgement
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.suite.model import Validation


@CHECKS.register("response_schema")
def response_schema(_: Validation, evidence: Evidence) -> ValidationResult:
    schemas, ref = evidence.schemas, evidence.step.response_schema_ref
    judgement = schemas.judge_response(evidence.task, evidence.data, ref) if schemas else None
    if judgement is None:
        return not_graded(f"No schema for {evidence.task} is at hand.")
    if schemas and not judgement.strict.valid:
        add_advice(schemas, judgement, evidence.data)
    return schema_result(judgement, evidence.schema_mode)


def schema_result(judgement: SchemaJudgement, mode: SchemaMode) -> ValidationResult:
    """The mode's verdict decides. Both are recorded."""
    verdict = judgement.verdict(mode)
    shown = judgement._replace(strict=_shown(judgement.strict), lenient=_shown(judgement.lenient))
    details = shown._asdict()
    if judgement.strict.valid:
        return passed(**details)
    first = (verdict.issues or judgement.strict.issues)[0]
    if verdict.valid:
        warning = f"Strict mode would fail {first.instance_path or '/'}: {first.message}"
        return passed(warning=warning, **details)
    return failed(
        first.message,
        expected=judgement.schema_id,
        actual=shown.verdict(mode).issues,
        defects=defects.in_schema_verdict(verdict),
        json_pointer=first.pointer,
        **details,
    )


def _shown(verdict: SchemaVerdict) -> SchemaVerdict:
    return replace(verdict, issues=verdict.issues[:MAX_ISSUES])
