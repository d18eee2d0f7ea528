"""`adcp-grade suite`: the local store of official suites."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from adcp_grade.cli.commands import AsJson
from adcp_grade.cli.printing import print_columns, print_json, print_note
from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Network

if TYPE_CHECKING:
    from adcp_grade.suite.store import StoredSuite

app = Typer(no_args_is_help=True, help="Manage the local store of official suites.")


@app.command("list")
def list_suites(json: AsJson = False) -> None:
    """List the suites in the store."""
    from adcp_grade.suite.store import installed

    suites = installed()
    if json:
        print_json([suite.record for suite in suites])
    elif suites:
        _print_suites(suites)
    else:
        print_note("The store is empty. `adcp-grade suite fetch` gets the newest suite.")


@app.command()
def fetch(
    version: Annotated[
        str | None, Argument(help="Such as 3.1 or 3.1.18. Default: the newest.")
    ] = None,
    ca_file: Annotated[Path | None, Option(help="Also trust this CA (PEM).")] = None,
    allow_http: Annotated[bool, Option("--allow-http", help="Allow a plain HTTP mirror.")] = False,
) -> None:
    """Download a suite, from the protocol's site or else through npm."""
    import asyncio

    from adcp_grade.spec import versions
    from adcp_grade.suite import fetching

    network = Network(allow_http=allow_http, ca_file=ca_file)
    _print_suites([asyncio.run(fetching.fetch(versions.asked_for(version), network, print_note))])


@app.command()
def add(
    path: Annotated[Path, Argument(help="The protocol's .tgz, the npm package's, or a folder.")],
) -> None:
    """Install a suite from this machine."""
    from adcp_grade.suite.adding import add_path

    _print_suites(add_path(path))


@app.command("path")
def print_path(
    version: Annotated[str | None, Argument(help="Default: the store itself.")] = None,
) -> None:
    """Print the folder of a suite, or of the store."""
    from adcp_grade.spec import versions
    from adcp_grade.suite import store

    folder = store.store_path()
    if version is not None:
        suite = store.best_of(store.installed(), versions.asked_for(version))
        if suite is None:
            raise UsageError(
                f"Suite {version} is not installed. Try `adcp-grade suite fetch {version}`."
            )
        folder = suite.root
    sys.stdout.buffer.write(os.fsencode(folder) + b"\n")


def _print_suites(suites: "list[StoredSuite]") -> None:
    rows = [(each.record.version, each.record.digest, each.record.source) for each in suites]
    print_columns([("VERSION", "DIGEST", "SOURCE"), *rows])
