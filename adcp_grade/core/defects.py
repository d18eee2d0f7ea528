"""Naming what a check found: a code, a task and a field, and never words that may change.

Users keep these names in baselines. A code reads `kind`, or `kind:case` where one kind of check
can miss in several ways.
"""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.results.records import Defect, SchemaVerdict, StepResult, ValidationResult

MAX_NAMED = 1000  # for one check or rule
UNLISTED = "unlisted"  # the case that stands for defects past that limit; no baseline accepts it

_MAX_FIELD_CHARS = 200
_INDEX = re.compile(r"(?<=[/\[.])\d+(?=[/\].]|$)")
_WORD = re.compile(r"[\w.-]{1,64}", re.ASCII)
# For these, another error code, status or fault than the known one is another defect.
_NAMED_BY_WHAT_CAME = ("task_success", "transport", "error_code", "http_status", "http_status_in")


def name(kind: str, case: str = "", task: str = "", path: str = "") -> Defect:
    code = f"{kind}:{case}" if case else kind
    return Defect(tidy(code), tidy(task), tidy(generalised(path[:_MAX_FIELD_CHARS])))


def generalised(path: str) -> str:
    """A path or pointer with `*` for each index: which item is wrong varies between runs."""
    return _INDEX.sub("*", path)


def tidy(text: str) -> str:
    """One printable line, since a name may hold an agent's keys and must survive a text editor."""
    line = " ".join(text.split())
    return line if line.isprintable() else ascii(line)[1:-1]


def kind_of(code: str) -> str:
    return re.split(r"[:# ]", code, maxsplit=1)[0]


def in_schema_verdict(verdict: SchemaVerdict) -> list[Defect]:
    names: dict[Defect, None] = {}
    for issue in verdict.issues:
        for path in issue.paths if len(names) <= MAX_NAMED else ():
            names[name("response_schema", issue.keyword, path=path)] = None
    listed = list(names)[:MAX_NAMED]
    if verdict.has_more_issues or len(names) > MAX_NAMED:
        listed.append(name("response_schema", UNLISTED))
    return listed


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
    if check.passed:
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
    return name("", path=paths.path_of(paths.pointer_segments(check.json_pointer))).field
