"""Reading the baseline file: YAML or JSON, of format 1 or 2."""

from pathlib import Path
from typing import NamedTuple

from adcp_grade.core.document import Document, Trail, read_document
from adcp_grade.core.errors import did_you_mean
from adcp_grade.core.jsonvalue import Json, JsonObject, among, show
from adcp_grade.results.defect_ledger import Failure, Name
from adcp_grade.results.format1_names import read_old_name
from adcp_grade.results.records import RULES_STORYBOARD
from adcp_grade.spec.versions import is_version

FORMAT_VERSION = 2
VERSION, FAILURES, GAPS = "format_version", "known_failures", "accepted_gaps"
SUITE, GRADED = "suite", "graded_steps"

_READABLE_VERSIONS = [1, FORMAT_VERSION]
_BAD_ID = "An id reads storyboard/phase/step."


class Baseline(NamedTuple):
    path: Path
    reasons: dict[Name, str]  # why each known failure is accepted
    gaps: dict[str, str]  # likewise for each claim that may be not shown
    graded: list[str]  # the steps that must still be graded
    suite: str | None  # the version of the official suite on which they were


def read_baseline(path: Path | str) -> Baseline:
    return baseline_in(read_document(Path(path)))


def baseline_in(document: Document) -> Baseline:
    if document.data is None:
        return Baseline(document.path, {}, {}, [], None)
    _check_top_level(document)
    reasons: dict[Name, str] = {}
    for index, entry in enumerate(listed(document, FAILURES)):
        _check_failure(document, (FAILURES, index), entry)
        name = name_of(entry)
        reasons[name] = _reason(entry) or reasons.get(name, "")
    gaps = {}
    for index, entry in enumerate(listed(document, GAPS)):
        _check_entry(document, (GAPS, index), entry, ("claim",), ())
        gaps[_text(entry, "claim")] = _reason(entry)
    graded = listed(document, GRADED)
    for index, test_id in enumerate(graded):
        if not isinstance(test_id, str) or test_id.count("/") < 2:
            raise document.error((GRADED, index), _BAD_ID)
    return Baseline(
        document.path, reasons, gaps, [each.strip() for each in graded], _suite(document)
    )


def listed(document: Document, key: str) -> list[Json]:
    entries = document.data.get(key)
    if not isinstance(entries, list | None):
        raise document.error((key,), f"`{key}` must be a list.")
    return entries or []


def name_of(entry: JsonObject) -> Name:
    test_id = _text(entry, "id")
    if "check" in entry:
        return read_old_name(test_id, _text(entry, "check"))
    if test_id.startswith(f"{RULES_STORYBOARD}/"):  # a rule's code is enough to find it
        test_id = ""
    return Failure(test_id, _text(entry, "code"), _text(entry, "task"), _text(entry, "field"))


def _text(entry: JsonObject, key: str) -> str:
    return " ".join((entry.get(key) or "").split())


def _reason(entry: JsonObject) -> str:
    reason = entry.get("reason")
    if reason is None:
        return ""
    return reason.strip() if isinstance(reason, str) else show(reason)


def _suite(document: Document) -> str | None:
    version = document.data.get(SUITE)
    if version is None or (isinstance(version, str) and is_version(version.strip())):
        return version and version.strip()
    raise document.error((SUITE,), f"`{SUITE}` must be a whole version, such as 3.1.18.")


def _check_top_level(document: Document) -> None:
    data = document.data
    if not isinstance(data, dict) or FAILURES not in data:
        raise document.error((), f"This is not a baseline: it has no `{FAILURES}` list.")
    version = data.get(VERSION, FORMAT_VERSION)
    if not among(version, _READABLE_VERSIONS):
        problem = f"This release reads baselines of formats 1 and 2, not {show(version)}."
        advice = " Write it with no quotes." if isinstance(version, str) else ""
        raise document.error((VERSION,), problem + advice)
    _check_keys(document, (), data, (VERSION, FAILURES, GAPS, SUITE, GRADED))


def _check_failure(document: Document, trail: Trail, entry: Json) -> None:
    if isinstance(entry, dict) and "check" in entry:
        _check_entry(document, trail, entry, ("id", "check"), ())
    else:
        _check_entry(document, trail, entry, ("code",), ("id", "task", "field"))
    if entry.get("id") is not None and entry["id"].count("/") < 2:
        raise document.error((*trail, "id"), _BAD_ID)


def _check_entry(
    document: Document,
    trail: Trail,
    entry: Json,
    required: tuple[str, ...],
    optional: tuple[str, ...],
) -> None:
    if not isinstance(entry, dict):
        raise document.error(trail, f"An entry must have a `{required[0]}`.")
    _check_keys(document, trail, entry, (*required, *optional, "reason"))
    for key in (*required, *optional):
        value = entry.get(key)
        is_usable = isinstance(value, str | None) and (key in optional or _text(entry, key))
        if not is_usable:
            raise document.error((*trail, key), f"This entry needs text for its `{key}`.")


def _check_keys(document: Document, trail: Trail, data: JsonObject, known: tuple[str, ...]) -> None:
    for key in data:
        if key not in known:
            raise document.error((*trail, key), f"Unknown key '{key}'.{did_you_mean(key, known)}")
