"""Finding the files to lint, and putting each through the rules for its kind."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from adcp_grade.core.document import Document, read_document
from adcp_grade.core.errors import FileError, UsageError
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.spec.schemas import Schemas
from adcp_grade.storyboard.lint import step_rules, structure
from adcp_grade.storyboard.lint.against_schemas import against_schemas
from adcp_grade.storyboard.lint.findings import Finding, Problem, Problems, warning
from adcp_grade.storyboard.lint.references import references
from adcp_grade.storyboard.lint.shape import kit_schema, shape_problems, storyboard_schema
from adcp_grade.storyboard.lint.validations import checks
from adcp_grade.suite.files import YAML_SUFFIXES, is_storyboard, kit_near, storyboard_of
from adcp_grade.suite.loading import OFFICIAL_FOLDERS, kit_for

MAX_ERRORS_PER_FILE = 50

_RULES = (
    structure.ids,
    structure.something_is_graded,
    structure.gates,
    structure.invariants,
    structure.substitutes,
    structure.branches,
    structure.fixtures,
    structure.fixture_resolution,
    step_rules.task_names,
    step_rules.probe_names,
    step_rules.captures,
    step_rules.credentials,
    checks,
)
_KIT_FOLDERS = ("test-kits", "test_kits")
_KIT_KEYS = ("auth", "applies_to", "brand", "account", "operations", "commercial_relationship")


def lint_paths(
    paths: Iterable[Path | str], context: Collection[str] = (), schemas: Schemas | None = None
) -> list[Finding]:
    """Lint files, and the YAML files under folders. `context` has the keys that a run will seed."""
    findings: list[Finding] = []
    loose = _Batch(context, schemas, named=True)
    for path in map(Path, paths):
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            batch = _Batch(context, schemas, named=False)
            findings.extend(finding for file in _yaml_under(path) for finding in batch.lint(file))
        else:
            findings.extend(loose.lint(path))
    return list(dict.fromkeys(findings))


def misspelt_kit_keys(path: Path) -> list[Finding]:
    """A kit may hold any key, so a near miss of a known one would be ignored in silence."""
    document = read_document(path)
    return [
        Finding(str(path), document.line_of(problem.at), problem.severity, problem.message)
        for problem in shape_problems(document.data, kit_schema())
    ]


def _yaml_under(top: Path) -> list[Path]:
    files: list[Path] = []
    for folder, inner, names in os.walk(top, onerror=_refuse_unreadable):
        # In a suite, domains/ is a copy of protocols/.
        skipped = ("node_modules", "domains" if "protocols" in inner else "")
        inner[:] = [name for name in inner if name[0] != "." and name not in skipped]
        files += (
            Path(folder, n) for n in names if n.lower().endswith(YAML_SUFFIXES) and n[0] != "."
        )
    if not files:
        raise UsageError(f"{top} holds no .yaml or .yml file.")
    return sorted(files)


def _is_in_suite(file: Path) -> bool:
    return any(
        folder.name in OFFICIAL_FOLDERS and os.path.isfile(folder.parent / "index.json")  # noqa: PTH113
        for folder in file.absolute().parents
    )


def _refuse_unreadable(error: OSError) -> None:
    raise UsageError(f"Cannot list {error.filename}: {error.strerror}.")


class _Batch:
    """Files whose storyboards could meet in one run: those of a folder, or those named singly."""

    def __init__(self, context: Collection[str], schemas: Schemas | None, *, named: bool) -> None:
        self._context, self._schemas = context, schemas
        self._named = named
        self._files: dict[str, Path] = {}  # by storyboard id

    def lint(self, path: Path) -> list[Finding]:
        findings: list[Finding] = []
        errors, in_suite = 0, _is_in_suite(path)
        try:
            document = read_document(path)
            for at, message, severity, known_in_suites in self._problems(document):
                line = document.line_of(at)
                # Each suggestion searches every name, so errors without end would be quadratic.
                errors += severity == "error"
                if errors > MAX_ERRORS_PER_FILE:
                    message = "Too many errors: the rest of the file is not checked."
                    return [*sorted(findings), Finding(str(path), line, "error", message)]
                severity = "warning" if known_in_suites and in_suite else severity
                findings.append(Finding(str(path), line, severity, message))
        except FileError as error:
            # After shape errors, the loader only repeats one of them.
            if error.file != path or all(each.severity == "warning" for each in findings):
                findings.append(Finding(str(error.file), error.line or 1, "error", error.problem))
        return sorted(findings)

    def _problems(self, document: Document) -> Problems:
        data, folder = document.data, document.path.absolute().parent.name
        keys = as_object(data).keys()
        if is_storyboard(data):
            yield from self._storyboard_problems(document)
        elif folder in _KIT_FOLDERS or not keys.isdisjoint(_KIT_KEYS):
            yield from _kit_problems(document)
        elif self._named or ("id" in keys and folder != "universal"):
            yield from self._storyboard_problems(document)
        elif folder != "universal":  # where a suite keeps its reference documents
            yield warning((), "Not checked: the file is neither a storyboard nor a test kit.")

    def _storyboard_problems(self, document: Document) -> Problems:
        yield from shape_problems(document.data, storyboard_schema())
        storyboard = storyboard_of(document)
        first = self._files.setdefault(storyboard.id, document.path)
        if not first.samefile(document.path):
            yield Problem(("id",), f"Another storyboard, {first}, has the same id.")
        for rule in _RULES:
            yield from rule(storyboard)
        yield from references(storyboard, self._context)
        if self._schemas:
            yield from against_schemas(storyboard, self._schemas)
        kit = storyboard.prerequisites.test_kit
        # One of the official suite's kits can be looked for only once a run has chosen the suite.
        may_be_official = kit and kit.startswith("test-kits/") and not _is_in_suite(document.path)
        if kit and (kit_near(document.path, kit) or not may_be_official):
            kit_for(document, kit, None)


def _kit_problems(document: Document) -> Problems:
    yield from shape_problems(document.data, kit_schema())
    kit = as_object(document.data)
    has_credential = as_object(kit.get("auth")).keys() & {"api_key", "basic"}
    if kit and not has_credential and "applies_to" not in kit:
        yield warning((), "The kit has no `auth.api_key`, `auth.basic` or `applies_to`.")
