"""The baseline file: YAML, or JSON if its name ends in `.json`."""

import json
from pathlib import Path
from typing import NamedTuple

from adcp_grade.baseline.editing import edited
from adcp_grade.errors import UsageError, did_you_mean
from adcp_grade.jsonvalue import Json, JsonObject, same, show
from adcp_grade.report.failures import Failure, Ledger
from adcp_grade.report.files import write_file
from adcp_grade.results import RunResult
from adcp_grade.suite.document import Document, Trail, read_bytes, read_document
from adcp_grade.suite.yaml_reader import parse_yaml

FORMAT_VERSION = 1

_LIST = "known_failures"
_NEW_FILE = f"""\
# Known failures for `adcp-grade run --baseline`. They are shown, and do not fail the run.
# Any other failure does, and so does an entry here that has begun to pass.
format_version: {FORMAT_VERSION}
{_LIST}:
"""


class Baseline(NamedTuple):
    path: Path
    reasons: dict[Failure, str]


def read_baseline(path: Path | str) -> Baseline:
    return Baseline(Path(path), _reasons(read_document(Path(path))))


def _reasons(document: Document) -> dict[Failure, str]:
    reasons: dict[Failure, str] = {}
    for index, entry in enumerate(_entries(document)):
        _check_entry(document, (_LIST, index), entry)
        reason = entry.get("reason")
        text = reason if isinstance(reason, str) else "" if reason is None else show(reason)
        reasons[_failure(entry)] = text.strip() or reasons.get(_failure(entry), "")
    return reasons


def _failure(entry: JsonObject) -> Failure:
    return Failure(*(" ".join(entry[key].split()) for key in ("id", "check")))


def _entries(document: Document) -> list[Json]:
    data = document.data
    if data is None:
        return []
    if not isinstance(data, dict) or _LIST not in data:
        raise document.error((), f"This is not a baseline: it has no `{_LIST}` list.")
    _check_keys(document, (), data, ("format_version", _LIST))
    if not same(version := data.get("format_version", FORMAT_VERSION), FORMAT_VERSION):
        problem = f"This release reads baselines of format {FORMAT_VERSION}, not {show(version)}."
        raise document.error(("format_version",), problem)
    if not isinstance(entries := data[_LIST], list | None):
        raise document.error((_LIST,), f"`{_LIST}` must be a list.")
    return entries or []


def _check_entry(document: Document, trail: Trail, entry: Json) -> None:
    if not isinstance(entry, dict):
        raise document.error(trail, "An entry must have an `id` and a `check`.")
    _check_keys(document, trail, entry, ("id", "check", "reason"))
    for key in ("id", "check"):
        if not isinstance(entry.get(key), str) or not entry[key].strip():
            raise document.error((*trail, key), f"This entry needs text for its `{key}`.")
    if entry["id"].count("/") < 2:
        raise document.error((*trail, "id"), "An id reads storyboard/phase/step.")


def _check_keys(document: Document, trail: Trail, data: JsonObject, known: tuple[str, ...]) -> None:
    for key in data:
        if key not in known:
            raise document.error((*trail, key), f"Unknown key '{key}'.{did_you_mean(key, known)}")


def write_baseline(path: Path | str, result: RunResult) -> int | None:
    """Add the run's failures and drop what it shows fixed. Returns how many entries remain.

    Reasons, comments, and entries that this run did not grade all stay. A run that did not
    finish, or graded nothing, writes nothing and returns None.
    """
    if not result.has_verdict:
        return None
    path = Path(path)
    content = read_bytes(path) if path.exists() else b""
    document, ledger = parse_yaml(content, path), Ledger(result)
    if document.data is None:
        content += (b"\n" if content.strip() else b"") + _NEW_FILE.encode()
        document = parse_yaml(content, path)
    known, old = _reasons(document), _entries(document)
    dropped = {i for i, entry in enumerate(old) if ledger.fate(_failure(entry)) == "fixed"}
    added = [
        {"id": failure.test_id, "check": failure.check, "reason": ""}
        for failure in ledger.counted
        if failure not in known
    ]
    entries = [entry for index, entry in enumerate(old) if index not in dropped] + added
    starts = [document.line_of((_LIST, index)) - 1 for index in range(len(old))]
    key_line = document.line_of((_LIST,)) - 1
    text = edited(content.decode(errors="replace"), key_line, starts, dropped, added)
    if path.suffix.lower() == ".json":
        data = {"format_version": FORMAT_VERSION, _LIST: entries}
        text = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    elif not _holds(text, entries, path):  # as with a list in flow style: it is written afresh
        text = edited(_NEW_FILE, _NEW_FILE.count("\n") - 1, [], (), entries)
    write_file(path, text)
    return len(entries)


def _holds(text: str, entries: list[Json], path: Path) -> bool:
    try:
        return _entries(parse_yaml(text.encode(), path)) == entries
    except UsageError:
        return False
