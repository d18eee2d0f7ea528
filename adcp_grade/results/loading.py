"""Reading a saved JSON result."""

from pathlib import Path
from typing import Any

import msgspec

from adcp_grade.core.document import broken_json, read_text
from adcp_grade.core.errors import FileError
from adcp_grade.core.jsonvalue import MISSING, same, show
from adcp_grade.results.misses import schema_issues
from adcp_grade.results.records import FORMAT_VERSION, RunResult
from adcp_grade.results.verdict import conclude

MAX_RESULT_BYTES = 512 * 2**20


class _Header(msgspec.Struct):
    format_version: Any


def load_result(path: Path | str) -> RunResult:
    """The saved result, with its status and totals derived again from its steps."""
    path = Path(path)
    content = read_text(path, MAX_RESULT_BYTES)
    try:
        version = msgspec.json.decode(content, type=_Header).format_version
        if not same(version, FORMAT_VERSION):
            problem = f"This release reads results of format {FORMAT_VERSION}, not {show(version)}."
            raise FileError(path, None, problem)
        saved = msgspec.json.decode(content, type=RunResult)
        _check_loosely_typed_fields(saved)
    except msgspec.ValidationError as error:
        raise FileError(path, None, f"This is not a result of adcp-grade: {error}.") from None
    except msgspec.DecodeError as error:
        raise broken_json(path, content, error) from None
    except RecursionError:
        raise FileError(path, None, "The JSON is nested too deeply to be a result.") from None
    summary = saved.run_summary
    return conclude(summary.run, saved.storyboards, summary.not_selected, summary.notices)


def _check_loosely_typed_fields(saved: RunResult) -> None:
    """These decode as anything, and the reports rely on their shape. Raises ValidationError."""
    for check in (check for step in saved.steps() for check in step.validations):
        schema_issues(check)
        for value in (check.json_pointer, check.schema_id, check.schema_url):
            if value is not MISSING:
                msgspec.convert(value, str | None)
