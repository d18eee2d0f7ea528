"""From what was given to a Job: the command line first, then the environment, then the file."""

import os
import re
import sys
from pathlib import Path
from typing import Any, get_args, get_origin

import msgspec
import typer

from adcp_grade.cli.printing import print_note
from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import one_or_more
from adcp_grade.core.option_forms import credential_from
from adcp_grade.core.option_rows import EACH, Row
from adcp_grade.core.option_table import OPTIONS
from adcp_grade.core.options import Job, variable_for

DEFAULT_FILE = Path("adcp-grade.toml")

Given = dict[str, Any]  # by the name of the row


def parameter_name(row: Row) -> str:
    return row.name.replace("-", "_")


def config_path(named: Path | None, is_refused: bool) -> Path | None:
    if is_refused or not (named or DEFAULT_FILE.exists()):
        return None
    return named or DEFAULT_FILE


def with_settings(ctx: typer.Context, given: Given, rows: list[Row], config: Path | None) -> Given:
    given = given | _from_environment(ctx, _still_open(rows, given))
    if config:
        given |= _from_file(ctx, config, _still_open(rows, given), given)
    return given


def _still_open(rows: list[Row], given: Given) -> list[Row]:
    """The options that a weaker source may still set."""
    answered = {OPTIONS[name].rivals for name in given} - {None}
    return [row for row in rows if row.name not in given and row.rivals not in answered]


def _from_environment(ctx: typer.Context, rows: list[Row]) -> Given:
    found = {}
    for row in rows:
        variable = variable_for(row.name, "ADCP_GRADE")
        value: str | list[str] = os.environ.get(variable, "")
        if not value:
            continue
        if get_origin(row.spelling.given) is list:
            value = os.environ[variable].splitlines()
        try:
            found[row.name] = _checked(ctx, row, value)
        except typer.BadParameter as error:
            raise UsageError(f"{variable}: {error.message}") from None
    return found


def _from_file(ctx: typer.Context, path: Path, rows: list[Row], given: Given) -> Given:
    from adcp_grade.cli.config_file import ConfigFile

    file = ConfigFile(path)
    rows = [row for row in rows if row.name in file.settings]
    own_origins = _origins(file.settings)
    if own_origins and not _origins(given) <= own_origins:
        withheld = ", ".join(sorted(row.name for row in rows if row.of_the_agent))
        rows = [row for row in rows if not row.of_the_agent]
        if withheld:
            print_note(f"{path} is about another agent, so this run does not use its {withheld}.")
    found = {}
    for row in rows:
        try:
            found[row.name] = _checked(ctx, row, file.settings[row.name])
        except typer.BadParameter as error:
            raise file.error(row.name, f"{row.name}: {error.message}") from None
    return found


def _origins(given: Given) -> set[str]:
    from adcp_grade.core.urls import origin

    named = [each.partition("=")[2].strip() for each in given.get("agent", ())]
    return {origin(url) or url for url in (*given.get("url", ()), *named) if url}


def _checked(ctx: typer.Context, row: Row, value: Any) -> Any:
    """Through the same conversion and limits as a value on the command line."""
    parameter = next(each for each in ctx.command.params if each.name == parameter_name(row))
    checked = parameter.process_value(ctx, value)
    kind = row.spelling.given
    if get_origin(kind) is list:
        return list(map(get_args(kind)[0], checked))
    return Path(checked) if kind is Path else checked


def check_encoding(values: dict[str, Any]) -> None:
    """Bytes that the locale cannot read become surrogates, which no request or report can hold."""
    for name, value in values.items():
        items = one_or_more(value)
        if any(re.search(r"[\ud800-\udfff]", str(item)) for item in items):
            encoding = sys.getfilesystemencoding()
            raise UsageError(f"The value of {name.replace('_', '-')} is not {encoding} text.")


def job_from(given: Given) -> Job:
    fields: dict[str, Any] = {"options": {}}
    for row in OPTIONS.values():  # in the table's order, so that --auth-file wins over --auth
        if row.name in given:
            _put(fields, row.path, row.spelling.read(given[row.name], row.short or row.flag))
    options = fields["options"]
    _complete_agents(options.get("agents", {}))
    _complete_trusted_match(options)
    if fields.get("start"):
        # Beside a URL of its own, named agents are others' and may well be up already.
        named = [agent["url"] for agent in options.get("agents", {}).values()]
        options["started_urls"] = options.get("urls") or named
    return msgspec.convert(fields, Job)


def _put(fields: dict[str, Any], path: list[str], value: Any) -> None:
    if value is None:
        return
    name, *rest = path
    if name == EACH:
        for key, item in value.items():
            _put(fields.setdefault(key, {}), rest, item)
    elif rest:
        _put(fields.setdefault(name, {}), rest, value)
    else:
        fields[name] = value


def _complete_agents(agents: dict[str, dict[str, Any]]) -> None:
    for key, agent in agents.items():
        if "url" not in agent:
            raise UsageError(f"--agent-auth names '{key}', and no --agent has that key.")
        if "credential" not in agent:
            agent["credential"] = credential_from(os.environ.get(variable_for(key), ""))


def _complete_trusted_match(options: dict[str, Any]) -> None:
    router = options.pop("trusted_match", {})
    urls = [router.get("context_url"), router.get("identity_url")]
    if all(urls):
        options["trusted_match"] = router
    elif any(urls):
        raise UsageError("Give both --trusted-match-context-url and --trusted-match-identity-url.")
