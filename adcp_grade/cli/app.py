"""The commands, by name."""

from typing import Annotated

import typer

from adcp_grade.cli import browse, demo, explain, fuzz, grade, lint, results, run, step, suite
from adcp_grade.cli.commands import PanelledCommand
from adcp_grade.version import VERSION

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"adcp-grade {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Grade an AdCP agent against the protocol's compliance suite.

    \b
    Examples:
      adcp-grade demo
      adcp-grade run https://agent.example/mcp --auth "$TOKEN"
      adcp-grade run --help

    \b
    Exit codes:
      0    passed: the whole run was made, with steps graded and no failure
      1    failed: the agent missed a check or broke an invariant
      2    bad input: an option, a file or the suite
      3    no verdict: a claim was not shown, the agent was out of reach or refused
           the credentials, nothing was graded, or the run ended early
      130  interrupted
    """


app.command("run", cls=PanelledCommand)(run.run)
app.command("fuzz", cls=PanelledCommand)(fuzz.fuzz)
app.command("demo")(demo.demo)
app.command("report")(results.report)
app.command("annotate")(results.annotate)
app.command("diff")(results.diff)
app.command("step", cls=PanelledCommand)(step.step)
app.command("explain")(explain.explain)
app.command("list")(browse.list_storyboards)
app.command("show")(browse.show)
app.command("lint")(lint.lint)
app.add_typer(grade.app, name="grade")
app.add_typer(suite.app, name="suite")
