"""`adcp-grade demo`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from adcp_grade.cli import values
from adcp_grade.cli.flags import Many
from adcp_grade.cli.output import OutputFlags, grade_and_exit
from adcp_grade.cli.printing import print_columns
from adcp_grade.options import Credential, Network, RunOptions, SuiteOptions

if TYPE_CHECKING:
    from adcp_grade.demo import Agent


def demo(
    *,
    fault: Annotated[
        Many, Option(metavar="NAME", help="Make the agent misbehave. Repeatable.")
    ] = None,
    list_faults: Annotated[bool, Option("--list-faults", help="List the faults.")] = False,
    serve: Annotated[bool, Option("--serve", help="Only serve the agent, until Ctrl-C.")] = False,
    port: Annotated[int, Option(min=0, max=65535, help="Default: any free port.")] = 0,
    output: OutputFlags,
) -> None:
    """Grade the bundled agent, offline."""
    from adcp_grade.demo.faults import FAULTS

    if list_faults:
        print_columns([(name, each.area, each.description) for name, each in FAULTS.items()])
        return
    with _running(values.names(fault, "--fault"), port) as agent:
        if serve:
            print(f"MCP    {agent.url}\nA2A    {agent.a2a_url}\ntoken  {agent.token}", flush=True)
            threading.Event().wait()
        options = RunOptions(
            urls=(agent.url,),
            credential=Credential(secret=agent.token),
            network=Network(allow_http=True),
            suite=SuiteOptions(choice="builtin"),
        )
        grade_and_exit(options, output)


@contextmanager
def _running(faults: tuple[str, ...], port: int) -> Iterator["Agent"]:
    """The agent, on a loop and a thread of its own."""
    import asyncio

    from adcp_grade.demo import serve

    loop, server = asyncio.new_event_loop(), serve(faults, port=port)
    threading.Thread(target=loop.run_forever, daemon=True).start()
    agent = asyncio.run_coroutine_threadsafe(server.__aenter__(), loop).result()
    try:
        yield agent
    finally:
        asyncio.run_coroutine_threadsafe(server.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
