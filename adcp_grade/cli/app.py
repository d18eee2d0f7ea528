"""The commands, by name."""

from typing import Annotated

import typer

from adcp_grade.cli import browse, demo, grade, lint, results, run, step, suite
from adcp_grade.cli.config import Command, configured
from adcp_grade.cli.groups import with_groups
from adcp_grade.cli.output import OutputFlags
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
      3    no verdict: the agent was out of reach, refused the credentials, or had
           nothing graded, or the run ended early
      130  interrupted
    """


_run = run.run_command(run.execute)
# The file's selection and outputs are those of `run`. Other commands take the rest from it.
_OF_RUN_ALONE = {*OutputFlags.__dataclass_fields__, *run.ScopeFlags.__dataclass_fields__}


def _configured(command: Command) -> Command:
    return configured(command, _run, leaving_out=_OF_RUN_ALONE)


# `configured` refuses extra arguments itself, without showing them.
_EXTRA = {"allow_extra_args": True}

for _each in grade.app.registered_commands:
    _each.callback = _each.callback and _configured(_each.callback)
    _each.context_settings = _EXTRA

app.command("run")(configured(_run, _run))
app.command("demo")(with_groups(demo.demo))
app.command("report")(with_groups(results.report))
app.command("diff")(results.diff)
app.command("step", context_settings=_EXTRA)(_configured(with_groups(step.step)))
app.command("list")(_configured(with_groups(browse.list_storyboards)))
app.command("show")(_configured(with_groups(browse.show)))
app.command("lint")(lint.lint)
app.add_typer(grade.app, name="grade")
app.add_typer(suite.app, name="suite")
