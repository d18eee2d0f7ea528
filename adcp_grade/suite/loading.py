"""Storyboards with their kits: a whole suite, the built-in ones, or a user's file."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core.document import Document, path_as_text, read_document
from adcp_grade.core.errors import FileError, did_you_mean
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.results.records import Origin, SuiteRecord
from adcp_grade.suite.cache import cached
from adcp_grade.suite.contents import digest_of, files_under
from adcp_grade.suite.files import (
    KIT_TRAIL,
    YAML_SUFFIXES,
    is_storyboard,
    kit_near,
    load_kit,
    storyboard_of,
)
from adcp_grade.suite.model import LoadedStoryboard, Storyboard
from adcp_grade.suite.unreadable import stand_in

OFFICIAL_FOLDERS = ("universal", "protocols", "specialisms")
_BUILTIN_PARTS = ("storyboards", "test_kits")


class Suite(Struct, kw_only=True):
    record: SuiteRecord
    compliance_dir: Path
    schemas_dir: Path
    storyboards: list[LoadedStoryboard]
    kits: dict[str, JsonObject]  # by the name that storyboards use: `test-kits/x.yaml`

    @property
    def version(self) -> str:
        return self.record.version

    def complaints(self) -> list[str]:
        return [
            f"Suite {self.version} has a storyboard that cannot be read, and is never graded: "
            + each.unreadable
            for each in self.storyboards
            if each.unreadable
        ]


class _Library(Struct):
    """What the cache holds of a folder."""

    storyboards: dict[str, Storyboard]  # by file
    kits: dict[str, JsonObject]
    unreadable: dict[str, str] = {}  # why, by file; such a storyboard has a stand-in

    def loaded(self, origin: Origin, under: str = "") -> list[LoadedStoryboard]:
        return [
            LoadedStoryboard(
                storyboard=storyboard,
                origin=origin,
                file=file.removeprefix(under),
                kit=self.kits.get(storyboard.prerequisites.test_kit or "", {}),
                unreadable=self.unreadable.get(file, ""),
            )
            for file, storyboard in self.storyboards.items()
        ]


def load_suite(
    root: Path, record: SuiteRecord, before_parsing: Callable[[], None] = lambda: None
) -> Suite:
    """The suite in a folder. The record's digest keys the cache, so a warm load hashes nothing."""
    compliance = root / "compliance"

    def parse() -> _Library:
        before_parsing()
        library = _read_library(compliance, OFFICIAL_FOLDERS, "test-kits")
        if not library.storyboards:
            raise FileError(compliance, None, "The suite holds no storyboard.")
        if len(library.unreadable) == len(library.storyboards):
            first = next(iter(library.unreadable.values()))
            raise FileError(compliance, None, f"No storyboard of the suite can be read. {first}")
        return library

    library = cached(f"{record.source} {record.version}", record.digest, _Library, parse)
    return Suite(
        record=record,
        compliance_dir=compliance,
        schemas_dir=root / "schemas",
        storyboards=library.loaded("official"),
        kits=library.kits,
    )


def builtin_storyboards() -> list[LoadedStoryboard]:
    return _builtin().loaded("builtin", under="storyboards/")


def _builtin() -> _Library:
    package = Path(__file__).parent.parent
    root = package if (package / "storyboards").is_dir() else package.parent  # wheel, or checkout
    digest = digest_of(root, files_under(root, _BUILTIN_PARTS))
    library = cached(
        str(root), digest, _Library, lambda: _read_library(root, ["storyboards"], "test_kits")
    )
    if library.unreadable:
        raise FileError(root, None, " ".join(library.unreadable.values()))
    return library


def _read_library(root: Path, folders: Iterable[str], kit_folder: str) -> _Library:
    """A file that cannot be read costs only the storyboards that it holds or serves."""
    library = _Library({}, {})
    kit_names = _yaml_files(root, kit_folder)
    for name in kit_names:
        with suppress(FileError):  # it is raised again for each storyboard that names the kit
            library.kits[name] = load_kit(root / name)
    file_of: dict[str, str] = {}
    for name in (name for folder in folders for name in _yaml_files(root, folder)):
        try:
            document = read_document(root / name)
            # Only universal/ holds reference documents. Elsewhere, one is a damaged storyboard.
            if name.startswith("universal/") and not is_storyboard(document.data):
                continue
            storyboard = storyboard_of(document)
            if (kit := storyboard.prerequisites.test_kit) and kit not in library.kits:
                if kit not in kit_names:
                    raise _missing_kit(document, kit, kit_names)
                library.kits[kit] = load_kit(root / kit)
            first = file_of.setdefault(storyboard.id, name)
            if library.storyboards.setdefault(first, storyboard) != storyboard:
                raise document.error(["id"], f"Another storyboard, {first}, has the same id.")
        except FileError as error:
            inside = Path(path_as_text(error.file.relative_to(root)))
            library.unreadable[name] = str(FileError(inside, error.line, error.problem))
            storyboard = stand_in(root, name)
            if file_of.setdefault(storyboard.id, name) != name:
                storyboard = replace(storyboard, id=name)
            library.storyboards[name] = storyboard
    return library


def _yaml_files(root: Path, folder: str) -> list[str]:
    """In the order of running: bundle by bundle, each with its index first."""
    names = [name for name in files_under(root, [folder]) if name.endswith(YAML_SUFFIXES)]
    return sorted(names, key=lambda name: name.removesuffix("/index.yaml").split("/"))


def load_storyboard_file(path: Path, suite: Suite | None = None) -> LoadedStoryboard:
    document = read_document(Path(path))
    storyboard = storyboard_of(document)
    kit = kit_for(document, storyboard.prerequisites.test_kit, suite)
    return LoadedStoryboard(storyboard=storyboard, origin="file", file=str(path), kit=kit)


def kit_for(document: Document, name: str | None, suite: Suite | None) -> JsonObject:
    """The kit that a user's file names: one near the file, else the suite's, else a built-in."""
    if not name:
        return {}
    if near := kit_near(document.path, name):
        return load_kit(near)
    kits = _builtin().kits | (suite.kits if suite else {})
    if name not in kits:
        raise _missing_kit(document, name, kits)
    return kits[name]


def _missing_kit(document: Document, name: str, known: Iterable[str]) -> FileError:
    problem = f"The test kit '{name}' is not in this folder, one above it, or the suite."
    return document.error(KIT_TRAIL, problem + did_you_mean(name, known))
