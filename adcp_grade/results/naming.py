"""The defect that each check of a step stands for, as baselines and comparisons name it."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.defects import name, tidy
from adcp_grade.core.finding import Defect
from adcp_grade.results.records import StepResult, ValidationResult

_WORD = re.compile(r"[\w.-]{1,64}", re.ASCII)
# For these, another error code, status or fault than the known one is another defect.
_NAMED_BY_WHAT_CAME = ("task_success", "transport", "error_code", "http_status", "http_status_in")


def named_checks(step: StepResult) -> Iterator[tuple[ValidationResult, list[Defect]]]:
    """Each check with the defects that it found, or the one that it would name if it missed."""
    seen: Counter[Defect] = Counter()
    for check in step.validations:
        plain = name(check.check, check.id or "", step.task, check.path or "")
        seen[plain] += 1
        if check.defects:
            yield check, [replace(each, task=each.task or plain.task) for each in check.defects]
            continue
        code = plain.code + (f"#{seen[plain]}" if seen[plain] > 1 else "")
        if case := _case(check):
            code += f":{case}"
        yield check, [replace(plain, code=code, field=plain.field or _pointed_at(check))]


def _case(check: ValidationResult) -> str:
    if not check.missed:
        return ""
    if check.error_code:
        return tidy(check.error_code)
    if check.check in _NAMED_BY_WHAT_CAME and isinstance(check.actual, str | int):
        return str(check.actual) if _WORD.fullmatch(str(check.actual)) else ""
    is_absent = check.check == "field_value" and check.actual is None
    return "missing" if is_absent else ""


def _pointed_at(check: ValidationResult) -> str:
    if check.check in _NAMED_BY_WHAT_CAME or not isinstance(check.json_pointer, str):
        return ""
    return name("", path=paths.path_of_pointer(check.json_pointer)).field
