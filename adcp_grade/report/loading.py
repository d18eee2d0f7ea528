"""Reading a saved JSON result, and the JSON Schema that describes one."""

import json
import re
from pathlib import Path
from typing import Any

import msgspec

from adcp_grade.jsonvalue import JsonObject, same, show
from adcp_grade.results import FORMAT_VERSION, RunResult
from adcp_grade.suite.document import FileError, read_bytes
from adcp_grade.verdict import conclude

MAX_RESULT_BYTES = 512 * 2**20


class _Header(msgspec.Struct):
    format_version: Any


def load_result(path: Path | str) -> RunResult:
    """The saved result, with its status and totals derived again from its steps."""
    path = Path(path)
    try:
        content = read_bytes(path, MAX_RESULT_BYTES).decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        raise FileError(path, None, "The file is not UTF-8 text. Save it as UTF-8.") from None
    try:
        version = msgspec.json.decode(content, type=_Header).format_version
        if not same(version, FORMAT_VERSION):
            problem = f"This release reads results of format {FORMAT_VERSION}, not {show(version)}."
            raise FileError(path, None, problem)
        saved = msgspec.json.decode(content, type=RunResult)
    except msgspec.ValidationError as error:
        raise FileError(path, None, f"This is not a result of adcp-grade: {error}.") from None
    except msgspec.DecodeError as error:
        at = re.search(r" \(byte (\d+)\)$", str(error))
        line = content.count(b"\n", 0, int(at[1]) if at else None) + 1
        problem = str(error).removeprefix("JSON is malformed: ").removesuffix(at[0] if at else "")
        raise FileError(path, line, f"Broken JSON: {problem}.") from None
    except RecursionError:
        raise FileError(path, None, "The JSON is nested too deeply to be a result.") from None
    summary = saved.run_summary
    return conclude(summary.run, saved.storyboards, summary.not_selected, summary.notices)


def result_schema() -> str:
    schema: JsonObject = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A result of adcp-grade, format {FORMAT_VERSION}",
        **msgspec.json.schema(RunResult),
    }
    return json.dumps(schema, indent=1) + "\n"


if __name__ == "__main__":
    print(result_schema(), end="")
