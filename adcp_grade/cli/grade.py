"""The group `adcp-grade grade`, and its command `request-signing`."""

import typer
from msgspec.structs import replace

from adcp_grade.cli import signer, traffic
from adcp_grade.cli.commands import PanelledCommand, takes
from adcp_grade.cli.output import grade_and_exit, grade_storyboards
from adcp_grade.core.errors import UsageError
from adcp_grade.core.option_table import CONNECTION, OUTPUT, SIGNING, SUITE, VECTORS, WRITES
from adcp_grade.core.options import Job

app = typer.Typer(no_args_is_help=True, help="Grade one mechanism of an agent, or its traffic.")
app.command("traffic", cls=PanelledCommand)(traffic.traffic)
app.command("signer", cls=PanelledCommand)(signer.signer)


@app.command("request-signing", cls=PanelledCommand)
@takes(CONNECTION, SUITE, OUTPUT, VECTORS, SIGNING, WRITES, "test-kit", "max-time")
def request_signing(job: Job) -> None:
    """Grade an agent's RFC 9421 request verifier on the suite's vectors.

    URL is the agent, or the base URL of a raw verifier.

    \b
    Examples:
      adcp-grade grade request-signing https://sandbox.example/mcp --allow-live-side-effects
      adcp-grade grade request-signing https://sandbox.example --transport raw --only 016
    """
    from adcp_grade.suite.obtain import NoSuiteError

    if job.options.suite.choice == "builtin":
        raise UsageError(
            "The signing vectors are in the official suite. Leave out --suite builtin."
        )
    signing = replace(job.options.signing, vectors_only=True)
    options = replace(job.options, storyboards=("signed_requests",), signing=signing)
    try:
        grade_and_exit(replace(job, options=options), grade_storyboards)
    except NoSuiteError as error:
        advice = "It holds the vectors: install one with `adcp-grade suite add PATH`."
        raise UsageError(f"{error.problem} {advice}") from None
