"""`adcp-grade lint`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from adcp_grade.cli.commands import AsJson, takes
from adcp_grade.cli.printing import plugins_printing_aside, print_json, print_note
from adcp_grade.core.option_table import OFFICIAL_SUITE
from adcp_grade.core.options import Job
from adcp_grade.core.text import plain


def _print_schema(asked: bool) -> None:
    if asked:
        from adcp_grade.storyboard.lint import storyboard_schema

        print_json(storyboard_schema())
        raise Exit


@takes(OFFICIAL_SUITE)
def lint(
    job: Job,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, or folders of them.")],
    invariants: Annotated[
        list[Path] | None,
        Option(metavar="FILE.py", help="Load your own invariants and check kinds. Repeatable."),
    ] = None,
    context_key: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="A key that `run --context` will seed. Repeatable."),
    ] = None,
    json: AsJson = False,
    print_schema: Annotated[
        bool,
        Option(
            "--print-schema",
            help="Print the JSON Schema of a storyboard, for an editor.",
            callback=_print_schema,
            is_eager=True,
        ),
    ] = False,
) -> None:
    """Check storyboards and test kits. Exits 2 on any error."""
    from adcp_grade.api.plugins import load_plugins
    from adcp_grade.storyboard.lint import lint_paths
    from adcp_grade.suite.obtain import schemas_at_hand

    suite = job.options.suite
    schemas = schemas_at_hand(suite, print_note, may_fetch=bool(suite.version or suite.digest))
    if schemas is None:
        print_note("With no suite, names are not checked against its schemas: see `suite fetch`.")
    with plugins_printing_aside():
        load_plugins(invariants or ())
        findings = lint_paths(paths, context_key or (), schemas)
    errors = sum(finding.severity == "error" for finding in findings)
    if json:
        print_json([finding._asdict() for finding in findings])
    else:
        for finding in findings:
            print(plain(str(finding), 1000))
        print(f"Errors: {errors}. Warnings: {len(findings) - errors}.")
    raise Exit(2 if errors else 0)
