"""Bringing a baseline file up to date with a run."""

from pathlib import Path

from adcp_grade.core.document import Document, parse_yaml, read_bytes
from adcp_grade.core.errors import UsageError
from adcp_grade.core.files import write_file
from adcp_grade.core.jsonvalue import Json, JsonObject, indented
from adcp_grade.results.baseline import coverage
from adcp_grade.results.baseline.editing import ListChange, with_list_changed, with_section
from adcp_grade.results.baseline.file import (
    FAILURES,
    FORMAT_VERSION,
    GAPS,
    GRADED,
    SUITE,
    VERSION,
    Baseline,
    baseline_in,
    listed,
    name_of,
)
from adcp_grade.results.defect_ledger import Failure, Ledger, Name, is_unlisted
from adcp_grade.results.records import RunResult

_NEW_FILE = f"""\
# For `adcp-grade run --baseline`. The failures and gaps listed here do not fail the run.
# Any other does, and so does a failure that is mended, or a step that is no longer graded.
{VERSION}: {FORMAT_VERSION}
{FAILURES}:
"""


def write_baseline(path: Path | str, result: RunResult) -> int | None:
    """Record the run's failures, gaps and graded steps, and return how many failures are known.

    Reasons, comments, and whatever this run left out all stay. A run with no verdict writes
    nothing and returns None.
    """
    if not result.has_verdict:
        return None
    path = Path(path)
    content = read_bytes(path) if path.exists() else b""
    document = parse_yaml(content, path)
    if document.data is None:
        content += (b"\n" if content.strip() else b"") + _NEW_FILE.encode()
        document = parse_yaml(content, path)
    old, ledger = baseline_in(document), Ledger(result)
    changes = {
        FAILURES: _failure_changes(listed(document, FAILURES), old, ledger),
        GAPS: _gap_changes(listed(document, GAPS), old, result),
    }
    suite = result.run_summary.run.suite
    kept_pins = filter(ledger.leaves_out, old.graded)
    data: JsonObject = {
        VERSION: FORMAT_VERSION,
        **{key: change.applied_to(listed(document, key)) for key, change in changes.items()},
        SUITE: suite.version if suite else old.suite,
        GRADED: sorted({*kept_pins, *coverage.steps_to_pin(result)}),
    }
    if path.suffix.lower() == ".json":
        text = indented(data) + "\n"
    else:
        text = _as_yaml(content.decode("utf-8-sig", errors="replace"), path, changes, data)
    write_file(path, text)
    return len(data[FAILURES])


def _failure_changes(entries: list[Json], old: Baseline, ledger: Ledger) -> ListChange:
    """An entry of format 1 gets its new name from the first run in which it fails."""
    fates, change = coverage.fates(old, ledger), ListChange(set(), {}, [])
    successors: dict[Name | None, list[Failure]] = {}
    for failure, old_name in ledger.missed.items():
        successors.setdefault(old_name, []).append(failure)
    known = set(old.reasons)
    for index, entry in enumerate(entries):
        name = name_of(entry)
        renamed = [each for each in successors.get(name, ()) if each not in known]
        if renamed:
            first, *others = renamed
            change.renamed[index] = _entry(first._replace(step=""))
            change.added.extend({**_entry(each), "reason": old.reasons[name]} for each in others)
            known.update(renamed)
        elif fates[name] == "fixed" or name in successors:
            change.dropped.add(index)
    for failure in ledger.counted:
        if failure not in known and not is_unlisted(failure):
            change.added.append({**_entry(failure), "reason": ""})
    return change


def _entry(failure: Failure) -> JsonObject:
    return {
        key: text
        for key, text in zip(("id", "code", "task", "field"), failure, strict=True)
        if text
    }


def _gap_changes(entries: list[Json], old: Baseline, result: RunResult) -> ListChange:
    unshown = [claim.claim for claim in result.run_summary.claims if not claim.shown]
    added = [{"claim": claim, "reason": ""} for claim in unshown if claim not in old.gaps]
    change = ListChange(set(), {}, added)
    if result.run_summary.run.is_whole and result.run_summary.claims:
        for index, entry in enumerate(entries):
            if entry["claim"].strip() not in unshown:
                change.dropped.add(index)
    return change


def _as_yaml(text: str, path: Path, changes: dict[str, ListChange], data: JsonObject) -> str:
    """The user's own text where it can be edited. A list in flow style is written afresh."""
    try:
        for key, value in data.items():
            document = parse_yaml(text.encode(), path)
            if key in changes and key in document.data:
                text = with_list_changed(text, document, key, changes[key])
            else:
                text = with_section(text, document, key, value)
        if _holds(parse_yaml(text.encode(), path), data):
            return text
    except UsageError:
        pass
    text = _NEW_FILE
    for key, value in data.items():
        text = with_section(text, parse_yaml(text.encode(), path), key, value)
    return text


def _holds(document: Document, data: JsonObject) -> bool:
    return all((document.data.get(key) or None) == (data[key] or None) for key in data)
