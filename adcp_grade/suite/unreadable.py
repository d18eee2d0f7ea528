"""What stands in for an official storyboard that cannot be read, so that its loss is counted."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from adcp_grade.core.document import read_document, read_text
from adcp_grade.core.errors import FileError
from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.suite.model import Storyboard

# What says whom a storyboard is for. Each is kept if it can be read by itself.
_HEADER = (
    "id",
    "title",
    "track",
    "introduced_in",
    "required_tools",
    "requires_capability",
    "requires_all_capabilities",
    "requires_scenarios",
)
_ID_LINE = re.compile(r"""(?m)^id: +["']?([\w/.-]+)""")
_STEP = {"id": "unreadable", "title": "The storyboard cannot be read", "task": CAPABILITIES}


def stand_in(root: Path, name: str) -> Storyboard:
    """A storyboard of one step, which is never sent. With no id to be had, it has the file's."""
    fields: JsonObject = {"id": name, "phases": [{"id": "unreadable", "steps": [_STEP]}]}
    header = _header(root / name)
    for key in header.keys() & _HEADER:
        with suppress(msgspec.ValidationError):
            msgspec.convert(fields | {key: header[key]}, Storyboard)
            fields[key] = header[key]
    return msgspec.convert(fields, Storyboard)


def _header(path: Path) -> JsonObject:
    with suppress(FileError):
        return as_object(read_document(path).data)
    # Other storyboards require this one by its id, and would be lost with it.
    with suppress(FileError):
        if line := _ID_LINE.search(read_text(path)):
            return {"id": line[1]}
    return {}
