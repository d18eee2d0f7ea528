"""`adcp-grade grade request-signing`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from adcp_grade.cli import values
from adcp_grade.cli.flags import (
    AllowWrites,
    ConnectionFlags,
    GradingFlags,
    Many,
    SigningFlags,
    SuiteFlags,
    Text,
)
from adcp_grade.cli.groups import with_groups
from adcp_grade.cli.output import OutputFlags, grade_and_exit
from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import RunOptions, SigningOptions

app = typer.Typer(no_args_is_help=True, help="Grade one mechanism of an agent.")


@app.command("request-signing")
@with_groups
def request_signing(
    *,
    url: Annotated[str, Argument(metavar="URL", help="The agent, or a raw verifier's base URL.")],
    transport: Annotated[
        Literal["raw", "mcp"] | None,
        Option(help="raw: an endpoint for each operation. Default: detected, A2A included."),
    ] = None,
    only: Annotated[Many, Option(metavar="A,B", help="Only these vectors, such as 016.")] = None,
    skip: Annotated[Many, Option(metavar="A,B", help="Not these vectors.")] = None,
    allow_writes: AllowWrites = False,
    allow_live_side_effects: Annotated[
        bool,
        Option(
            "--allow-live-side-effects",
            help="As --allow-writes, and allow the replay and rate-abuse vectors.",
        ),
    ] = False,
    signing: SigningFlags,
    test_kit: Annotated[Path | None, Option(help="May say `endpoint_scope: sandbox`.")] = None,
    account: Annotated[Text, Option(metavar="ID|JSON", help="The sandbox account to use.")] = None,
    max_time: Annotated[float | None, Option(metavar="SECONDS", help="For the whole run.")] = None,
    connection: ConnectionFlags,
    suites: SuiteFlags,
    output: OutputFlags,
) -> None:
    """Grade an agent's RFC 9421 request verifier on the suite's vectors.

    \b
    Examples:
      adcp-grade grade request-signing https://sandbox.example/mcp --allow-live-side-effects
      adcp-grade grade request-signing https://sandbox.example --transport raw --only 016
    """
    from adcp_grade.suite.obtain import NoSuiteError

    if suites.suite == "builtin":
        raise UsageError(
            "The signing vectors are in the official suite. Leave out --suite builtin."
        )
    options = RunOptions(
        urls=(url,),
        storyboards=("signed_requests",),
        max_time=max_time,
        signing=SigningOptions(
            vectors_only=True,
            transport=transport,
            only=values.names(only, "--only"),
            skip=values.names(skip, "--skip"),
        ),
    )
    grading = GradingFlags(
        test_kit=test_kit,
        account=account,
        allow_writes=allow_writes,
        allow_live_side_effects=allow_live_side_effects,
    )
    for flags in (connection, suites, grading, signing):
        options = flags.apply(options)
    try:
        grade_and_exit(options, output)
    except NoSuiteError as error:
        advice = "It holds the vectors: install one with `adcp-grade suite add PATH`."
        raise UsageError(f"{error.problem} {advice}") from None
