"""Settings for options that the command line leaves out: the environment's, then the file's."""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import typer
from typer import Option

from adcp_grade.cli.printing import print_note
from adcp_grade.cli.values import QUOTING_ADVICE
from adcp_grade.core.errors import UsageError

DEFAULT_FILE = Path("adcp-grade.toml")

Command = Callable[..., None]

# These say what to do this once. Left in a file, they would change what green means.
_ONE_OFF = {"dry_run", "last_failed", "write_baseline", "json"}
# Options that answer one question. Where one is given, a weaker source gives none of them.
_RIVALS = (
    {"auth", "auth_file"},
    {"url", "urls", "agent", "default_agent"},
    {"storyboards", "tracks", "file"},
)
# What is said of the file's own agent, and must not be sent to or assumed of another.
_OF_THE_AGENT = re.compile(
    r"auth.*|oauth_.*|.*_auth|client_.*|.*header|test_kit|account|start|reset"
    r"|signing_key|allow_writes|allow_live_side_effects"
)


def _own_options(
    *,
    config: Annotated[
        Path | None,
        Option(metavar="FILE", envvar="ADCP_GRADE_CONFIG", help=f"Default: ./{DEFAULT_FILE}."),
    ] = None,
    no_config: Annotated[bool, Option("--no-config", help="Read no config file.")] = False,
    ctx: typer.Context,
) -> None:
    """Only its signature is used."""


def configured(command: Command, run: Command, leaving_out: Iterable[str] = ()) -> Command:
    """The command, taking settings too. Their names and types are those of the options of `run`."""

    def with_settings(
        ctx: typer.Context, config: Path | None, no_config: bool, **values: Any
    ) -> None:
        if ctx.args:  # typer would print them, and one may be half of an unquoted credential
            raise UsageError(f"There are too many arguments. {QUOTING_ADVICE}")
        types = {n: _type_of(a) for n, a in run.__annotations__.items() if n not in _ONE_OFF}
        usable = (values.keys() & types.keys()) - set(leaving_out)
        given = {name for name in values if _was_given(ctx, name)}
        for name in _open(usable, given):
            variable = f"ADCP_GRADE_{_key(name).replace('-', '_').upper()}"
            if os.environ.get(variable):
                values[name] = _from_environment(ctx, name, types[name], variable)
                given.add(name)
        if not no_config and (config or DEFAULT_FILE.exists()):
            values |= _from_file(ctx, config or DEFAULT_FILE, types, _open(usable, given), values)
        _check_encoding(values)
        command(**values)

    parameters = [
        each.replace(kind=each.KEYWORD_ONLY)
        for function in (command, _own_options)
        for each in inspect.signature(function).parameters.values()
    ]
    with_settings.__doc__ = command.__doc__
    with_settings.__annotations__ = {each.name: each.annotation for each in parameters}
    with_settings.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return with_settings


def _check_encoding(values: dict[str, Any]) -> None:
    """Bytes that the locale cannot read become surrogates, which no request or report can hold."""
    for name, value in values.items():
        for each in value if isinstance(value, list) else [value]:
            if re.search(r"[\ud800-\udfff]", str(each)):
                encoding = sys.getfilesystemencoding()
                raise UsageError(f"The value of {_key(name)} is not {encoding} text.")


def _key(name: str) -> str:
    return "url" if name == "urls" else name.replace("_", "-")


def _was_given(ctx: typer.Context, name: str) -> bool:
    source = ctx.get_parameter_source(name)
    return (
        source is not None and source.name != "DEFAULT" and ctx.params[name] not in ((), [], None)
    )


def _open(names: set[str], given: set[str]) -> set[str]:
    """The options that a weaker source may still set."""
    return names.difference(given, *(rivals for rivals in _RIVALS if rivals & given))


def _type_of(annotation: Any) -> Any:
    """The `T` of `Annotated[T | None, ...]`."""
    kind = get_args(annotation)[0]
    return get_args(kind)[0] if get_origin(kind) in (Union, UnionType) else kind


def _checked(ctx: typer.Context, name: str, kind: Any, value: Any) -> Any:
    """Through the same conversion and limits as a value on the command line."""
    parameter = next(each for each in ctx.command.params if each.name == name)
    checked = parameter.process_value(ctx, value)
    if get_origin(kind) is list:
        return list(map(get_args(kind)[0], checked))
    return Path(checked) if kind is Path else checked


def _from_environment(ctx: typer.Context, name: str, kind: Any, variable: str) -> Any:
    text = os.environ[variable]
    try:
        return _checked(ctx, name, kind, text.splitlines() if get_origin(kind) is list else text)
    except typer.BadParameter as error:
        raise UsageError(f"{variable}: {error.message}") from None


def _from_file(
    ctx: typer.Context, path: Path, types: dict[str, Any], wanted: set[str], values: dict[str, Any]
) -> dict[str, Any]:
    from adcp_grade.cli.config_file import ConfigFile

    file = ConfigFile(path, {_key(name): kind for name, kind in types.items()}, map(_key, _ONE_OFF))
    settings = {name: file.settings[_key(name)] for name in types if _key(name) in file.settings}
    names = wanted & settings.keys()
    if (own := _origins(settings)) and not _origins(values) <= own:
        withheld = set(filter(_OF_THE_AGENT.fullmatch, names))
        names -= withheld
        if withheld:
            keys = ", ".join(sorted(map(_key, withheld)))
            print_note(f"{path} is about another agent, so this run does not use its {keys}.")
    found = {}
    for name in names:
        try:
            found[name] = _checked(ctx, name, types[name], settings[name])
        except typer.BadParameter as error:
            raise file.error(_key(name), f"{_key(name)}: {error.message}") from None
    return found


def _origins(values: Mapping[str, Any]) -> set[str]:
    from adcp_grade.core.urls import origin

    named = (each.partition("=")[2].strip() for each in values.get("agent") or ())
    urls = [values.get("url"), *(values.get("urls") or ()), *named]
    return {origin(url) or url for url in urls if url}
