"""Making a command out of a function and rows of the option table."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from adcp_grade.cli import settings
from adcp_grade.core.option_rows import Row
from adcp_grade.core.option_table import COMMON, OPTIONS, PANELS

Command = Callable[..., None]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Taken = Row | str | Iterable[Row]  # a row, its name, or a group of rows

_COMMON_PANEL = "Common options"
_OWN_PANEL = "Options"
_LAST_PANEL = "Config file and help"
_PANEL_OF = {row.name: title for title, rows in PANELS.items() for row in rows}
_PANEL_OF |= dict.fromkeys(COMMON, _COMMON_PANEL)


def takes(
    *taken: Taken, reads: Literal["all", "shared", "none"] = "shared", but_not: Iterable[str] = ()
) -> Callable[[Command], Command]:
    """Give a function these options, as a Job in its first parameter.

    Its other parameters are typer's. `reads` says which settings the command takes from the
    environment and the config file: the selection and the output there are those of `run`.
    """
    rows = list(_rows_of(taken))
    kinds = {"all": ("all", "run"), "shared": ("all",), "none": ()}[reads]
    settable = [row for row in rows if row.setting_for in kinds and row.name not in but_not]

    def decorate(function: Command) -> Command:
        def command(ctx: typer.Context, **values: Any) -> None:
            given = {}
            for row in rows:
                value = values.pop(settings.parameter_name(row))
                if _was_given(ctx, row):
                    given[row.name] = value
            if settable:
                config = settings.config_path(values.pop("config"), values.pop("no_config"))
                given = settings.with_settings(ctx, given, settable, config)
            settings.check_encoding(given | values)
            function(settings.job_from(given), **values)

        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [_parameter("ctx", typer.Context), *map(_parameter_for, rows), *own]
        if settable:
            parameters += _CONFIG_PARAMETERS
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
        command.__doc__ = function.__doc__
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate


def _rows_of(taken: Iterable[Taken]) -> Iterator[Row]:
    for each in taken:
        if isinstance(each, str):
            yield OPTIONS[each]
        elif isinstance(each, Row):
            yield each
        else:
            yield from each


def _was_given(ctx: typer.Context, row: Row) -> bool:
    name = settings.parameter_name(row)
    source = ctx.get_parameter_source(name)
    if source is None or source.name == "DEFAULT":
        return False
    return ctx.params[name] not in ((), [], None)


def _parameter(name: str, kind: Any, default: Any = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


@cache
def _parameter_for(row: Row) -> inspect.Parameter:
    name, given = settings.parameter_name(row), row.spelling.given
    if row.is_argument:
        argument = typer.Argument(metavar=row.metavar, help=row.help)
        return _parameter(name, Annotated[given | None, argument])
    flags = [row.flag]
    if given is bool and row.default is None:
        flags = [f"{row.flag}/--no-{row.name}"]
    if row.short:
        flags.insert(0, row.short)
    option = typer.Option(
        *flags,
        metavar=row.metavar,
        help=row.help,
        envvar=row.variable,
        min=row.least,
        max=row.most,
        rich_help_panel=_PANEL_OF[row.name],
    )
    shown_default = None
    if given is not bool and isinstance(row.default, str | int | float):
        shown_default = row.default
    return _parameter(name, Annotated[given | None, option], shown_default)


_CONFIG = typer.Option(
    metavar="FILE",
    envvar="ADCP_GRADE_CONFIG",
    help=f"Default: ./{settings.DEFAULT_FILE}.",
    rich_help_panel=_LAST_PANEL,
)
_NO_CONFIG = typer.Option("--no-config", help="Read no config file.", rich_help_panel=_LAST_PANEL)
_CONFIG_PARAMETERS = [
    _parameter("config", Annotated[Path | None, _CONFIG]),
    _parameter("no_config", Annotated[bool, _NO_CONFIG], False),
]


class PanelledCommand(TyperCommand):
    """Help under headings. Typer's own panels need rich, which is slow to import."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        titles = ["Arguments", _OWN_PANEL, _COMMON_PANEL, *PANELS, _LAST_PANEL]
        panels: dict[str, list[tuple[str, str]]] = {title: [] for title in titles}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                panels[_panel_of(parameter)].append(record)
        for title, records in panels.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def _panel_of(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return "Arguments"
    if parameter.name == "help":
        return _LAST_PANEL
    return parameter.rich_help_panel or _OWN_PANEL
