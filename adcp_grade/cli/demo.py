"""`adcp-grade demo`."""

import shlex
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args
from urllib.parse import urlsplit

from msgspec.structs import replace
from typer import Option

from adcp_grade.cli.commands import takes
from adcp_grade.cli.output import grade_and_exit, grade_storyboards
from adcp_grade.cli.printing import print_columns, print_note
from adcp_grade.core import option_forms
from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.core.option_table import OUTPUT
from adcp_grade.core.options import Credential, Job, Network, RunOptions, SuiteOptions

if TYPE_CHECKING:
    from adcp_grade.demo import Agent
    from adcp_grade.spec.schemas import Schemas


@takes(OUTPUT, reads="none")
def demo(
    job: Job,
    fault: Annotated[
        list[str] | None, Option(metavar="NAME", help="Make the agent misbehave. Repeatable.")
    ] = None,
    list_faults: Annotated[bool, Option("--list-faults", help="List the faults.")] = False,
    official: Annotated[
        bool, Option("--official", help="Grade it on the official suite, which is fetched once.")
    ] = False,
    compliance_dir: Annotated[
        Path | None, Option(help="Grade it on the official suite in this folder.")
    ] = None,
    serve: Annotated[bool, Option("--serve", help="Only serve the agent, until Ctrl-C.")] = False,
    simulate: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="With --serve, meet each write with: throttled, unavailable, terminal, submitted.",
        ),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="Default: any free port.")] = 0,
) -> None:
    """Grade the bundled agent, offline.

    \b
    Examples:
      adcp-grade demo
      adcp-grade demo --fault retry-executed-again
      adcp-grade demo --serve --port 4000
    """
    from adcp_grade import demo as seller
    from adcp_grade.demo.state import State
    from adcp_grade.suite.obtain import NoSuiteError

    if list_faults:
        _print_faults()
        return
    faults = option_forms.names(fault, "--fault")
    official = official or compliance_dir is not None
    _check_faults(faults, can_see_all=official or serve)
    # A fault may lie in just what validation would put right.
    state = State(schemas=_schemas(compliance_dir, official) if serve and not faults else None)
    state.simulated = option_forms.names(simulate, "--simulate")
    _check_simulations(state.simulated, is_served=serve)
    server = seller.serve(faults, port=port, state=state, webhooks=True, signing=True)
    with seller.in_background(server) as agent:
        if serve:
            _serve_until_stopped(agent)
            return
        _introduce(agent, faults, official=official)
        # Only the official suite fetches brand.json. Elsewhere the certificate, which is gone
        # once the demo ends, would spoil the commands that the report gives for a rerun.
        ca_file = agent.ca_file if official else None
        options = RunOptions(
            urls=(agent.url,),
            started_urls=(agent.url,),
            credential=Credential(secret=agent.token),
            network=Network(allow_http=True, ca_file=ca_file),
            suite=SuiteOptions(choice="all" if official else "builtin", directory=compliance_dir),
        )
        try:
            grade_and_exit(replace(job, options=options), grade_storyboards)
        except NoSuiteError as error:
            raise UsageError(
                f"{error.problem} Install one with `adcp-grade suite add PATH`, name its folder "
                "with --compliance-dir, or leave out --official."
            ) from None


def _schemas(directory: Path | None, official: bool) -> "Schemas | None":
    from adcp_grade.demo.tools.capabilities import RELEASE
    from adcp_grade.suite.obtain import schemas_at_hand

    wanted = SuiteOptions(directory=directory, version=None if directory else RELEASE)
    return schemas_at_hand(wanted, print_note, may_fetch=official)


def _check_simulations(simulations: tuple[str, ...], *, is_served: bool) -> None:
    from adcp_grade.demo.simulations import Simulation

    if simulations and not is_served:
        raise UsageError("--simulate is for a buyer to meet. Add --serve.")
    known = get_args(Simulation)
    for name in simulations:
        if name not in known:
            raise UsageError(f"--simulate: '{name}' is none of {', '.join(known)}.")


def _print_faults() -> None:
    from adcp_grade.demo.faults import FAULTS

    rows = []
    for name, fault in FAULTS.items():
        seen_by = "official" if fault.needs_official_suite else "offline"
        rows.append((name, fault.area, seen_by, fault.description))
    print_columns(rows)


def _check_faults(names: tuple[str, ...], *, can_see_all: bool) -> None:
    from adcp_grade.demo.faults import FAULTS

    for name in names:
        if name not in FAULTS:
            hint = did_you_mean(name, FAULTS)
            raise UsageError(f"Unknown fault '{name}'.{hint} See `adcp-grade demo --list-faults`.")
        # Grading it anyway would show a faulty agent as passing.
        if FAULTS[name].needs_official_suite and not can_see_all:
            raise UsageError(f"Only the official suite can see the fault '{name}'. Add --official.")


def _introduce(agent: "Agent", faults: tuple[str, ...], *, official: bool) -> None:
    from adcp_grade.demo.faults import FAULTS

    print_note(f"Started the demo seller at {agent.url}.")
    for name in faults:
        print_note(f"Fault {name}: {FAULTS[name].description}")
    if faults:
        again = f"--serve --port {urlsplit(agent.url).port} --fault {','.join(faults)}"
        flags = f"--auth {agent.token}" + (" and the new --ca-file" if official else "")
        print_note(f"A rerun needs {flags}, and the seller running: adcp-grade demo {again}")
    else:
        print_note("To see a failure: adcp-grade demo --fault retry-executed-again")


def _serve_until_stopped(agent: "Agent") -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    flags = ["--auth", agent.token, "--allow-http", "--ca-file", str(agent.ca_file)]
    command = shlex.join(["adcp-grade", "run", agent.url, *flags])
    print(
        f"MCP    {agent.url}\nA2A    {agent.a2a_url}\ntoken  {agent.token}\n\n"
        f"Grade it from another terminal (add --suite builtin to stay offline):\n  {command}\n\n"
        "Ctrl-C stops it.",
        flush=True,
    )
    stop.wait()
