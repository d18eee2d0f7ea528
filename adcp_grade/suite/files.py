"""One file as a storyboard or a test kit."""

import os
import re
from pathlib import Path
from typing import TypeVar

import msgspec

from adcp_grade.core import paths
from adcp_grade.core.document import Document, read_document
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object
from adcp_grade.suite.model import Storyboard

YAML_SUFFIXES = (".yaml", ".yml")
KIT_TRAIL = ("prerequisites", "test_kit")

# msgspec writes `[...]` for the key of a map, so the place ends there.
_PLACE = re.compile(r" - at `\$\.((?:[\w.$]|\[[0-9]+\])+)[^`]*`$")
_ADVICE = {
    r"Expected `[^`]*str[^`]*`, got `(?:int|float|bool)`": " Put it in quotes.",
    r"Expected `(?:int|float)[^`]*`, got `str`": " Write a number, with no quotes.",
    r"Expected `bool[^`]*`, got `str`": " Write true or false, with no quotes.",
    r"Expected .*, got `null`": " It is empty: give it a value, or remove it.",
}

T = TypeVar("T")


class BasicCredential(msgspec.Struct):
    username: str = ""
    password: str = ""
    credentials: str = ""


class KitAuth(msgspec.Struct):
    api_key: str | None = None
    basic: str | BasicCredential | None = None
    probe_task: str | None = None


class KitImage(msgspec.Struct):
    url: str = ""
    width: int = 0
    height: int = 0


class KitAssets(msgspec.Struct):
    images: list[KitImage] = []
    text: JsonObject = {}
    click_url: str = ""


class KitShape(msgspec.Struct):
    """The keys of a test kit that the grader itself reads. Storyboards may read any others."""

    id: str = ""
    sandbox: bool = True
    auth: KitAuth | None = None
    brand: JsonObject = {}
    assets: KitAssets | None = None
    operations: JsonObject = {}
    commercial_relationship: str = ""


def is_storyboard(data: Json) -> bool:
    """Suites also hold reference documents. A storyboard that lacks `phases` is not one of them."""
    return not as_object(data).keys().isdisjoint(("phases", "steps", "required_tools", "caller"))


def storyboard_of(document: Document) -> Storyboard:
    """Unknown keys are ignored here, as a newer suite may have some. `lint` reports them."""
    return _typed(document, Storyboard, "A storyboard is a mapping with `id` and `phases`.")


def load_kit(path: Path) -> JsonObject:
    document = read_document(Path(path))
    _typed(document, KitShape, "A test kit is a mapping, with keys such as `auth` and `brand`.")
    return as_object(document.data)


def _typed(document: Document, kind: type[T], what_it_is: str) -> T:
    if not isinstance(document.data, dict):
        raise document.error((), what_it_is)
    try:
        return msgspec.convert(document.data, kind)
    except msgspec.ValidationError as error:
        at = _PLACE.search(str(error))
        problem, place = (str(error)[: at.start()], at[1]) if at else (str(error), "")
        advice = next((text for sign, text in _ADVICE.items() if re.match(sign, problem)), "")
        trail = [segment for segment in paths.parse(place) if segment is not None]
        raise document.error(trail, f"{place + ': ' if place else ''}{problem}.{advice}") from None


def kit_near(storyboard_file: Path, name: str) -> Path | None:
    """The kit of that name beside the file, or in the nearest folder above it."""
    candidates = (folder / name for folder in storyboard_file.absolute().parents)
    return next(filter(os.path.isfile, candidates), None)
