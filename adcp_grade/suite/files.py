"""One file as a storyboard or a test kit."""

import os
import re
from pathlib import Path

import msgspec

from adcp_grade import paths
from adcp_grade.jsonvalue import Json, JsonObject, as_object
from adcp_grade.model import Storyboard
from adcp_grade.suite.document import Document, FileError, read_document

YAML_SUFFIXES = (".yaml", ".yml")
KIT_TRAIL = ("prerequisites", "test_kit")

_PLACE = re.compile(r"(.*?)(?: - at `\$\.?([\w.\[\]$]*)`)?", re.DOTALL)


def is_storyboard(data: Json) -> bool:
    """Suites also hold reference documents. A storyboard that lacks `phases` is not one of them."""
    return not as_object(data).keys().isdisjoint(("phases", "steps", "required_tools", "caller"))


def storyboard_of(document: Document) -> Storyboard:
    """Unknown keys are ignored here, as a newer suite may have some. `lint` reports them."""
    if not isinstance(document.data, dict):
        raise document.error((), "A storyboard is a mapping with `id` and `phases`.")
    try:
        return msgspec.convert(document.data, Storyboard)
    except msgspec.ValidationError as error:
        match = _PLACE.fullmatch(str(error))
        problem, place = match.groups("") if match else (str(error), "")
        trail = [s for s in paths.parse(place.partition("[...]")[0]) if s is not None]
        raise document.error(trail, f"{place or 'The storyboard'}: {problem}.") from None


def load_kit(path: Path) -> JsonObject:
    kit = read_document(Path(path)).data
    if not isinstance(kit, dict):
        raise FileError(path, 1, "A test kit is a mapping, with keys such as `auth` and `brand`.")
    return kit


def kit_near(storyboard_file: Path, name: str) -> Path | None:
    """The kit of that name beside the file, or in the nearest folder above it."""
    candidates = (folder / name for folder in storyboard_file.absolute().parents)
    return next(filter(os.path.isfile, candidates), None)
