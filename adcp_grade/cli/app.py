"""The commands, by name."""

from typing import Annotated

import typer

from adcp_grade.cli import browse, demo, grade, lint, run, step, suite
from adcp_grade.cli.groups import with_groups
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

    \b
    Exit codes:
      0    something was graded, the run finished, and nothing failed
      1    the agent failed a check
      2    the command, a storyboard, a test kit or the suite is wrong or missing
      3    no verdict: agent unreachable, credentials refused, nothing graded, or cut short
      130  interrupted
    """


app.command("run")(with_groups(run.run))
app.add_typer(grade.app, name="grade")
app.command("step")(with_groups(step.step))
app.command("list")(with_groups(browse.list_storyboards))
app.command("show")(with_groups(browse.show))
app.command("lint")(lint.lint)
app.add_typer(suite.app, name="suite")
app.command("demo")(with_groups(demo.demo))
