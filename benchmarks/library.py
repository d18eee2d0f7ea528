"""The same jobs through the Python API, in a process that has its imports behind it."""

import os
import time
from collections.abc import Callable
from functools import partial
from statistics import median

from msgspec.structs import replace

import adcp_grade as api
from adcp_grade.storyboard.lint import lint_paths
from benchmarks.commands import FORMATS, STEP, STORYBOARD, STORYBOARD_FILE, saved_result
from benchmarks.figures import print_table
from tests.interop.agents import running
from tests.interop.graders import add_suite
from tests.interop.installs import COMPARED_SUITE
from tests.interop.processes import environment


def _milliseconds(call: Callable[[], object], rounds: int) -> list[str]:
    """Wall time and CPU time."""
    call()
    spent = []
    for _ in range(rounds):
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        spent.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [f"{1000 * median(column):.1f}" for column in zip(*spent, strict=True)]


def calls(rounds: int) -> None:
    add_suite(COMPARED_SUITE)
    os.environ.update({name: v for name, v in environment().items() if name.startswith("ADCP_")})
    with running("demo") as agent:
        path = saved_result(agent)
        result = api.load_result(path)
        options = api.RunOptions(
            urls=(agent.url,),
            credential=api.Credential(secret=agent.token),
            network=api.Network(allow_http=True),
            suite=api.SuiteOptions(version=COMPARED_SUITE),
            webhooks=api.WebhookOptions(receiver=False),
        )
        jobs = {
            "`run`, the demo seller": partial(api.run, options),
            "`run`, one storyboard": partial(api.run, replace(options, storyboards=(STORYBOARD,))),
            "`dry_run`": partial(api.dry_run, options),
            "`run_step`": partial(api.run_step, options, STORYBOARD, STEP),
            "`load_storyboard_file`": partial(api.load_storyboard_file, STORYBOARD_FILE),
            "`lint_paths`, one file": partial(lint_paths, [STORYBOARD_FILE]),
            "`load_result`": partial(api.load_result, path),
            **{f"`render`, {name}": partial(api.render, result, name) for name in FORMATS},
            "`compare`": partial(api.compare, result, result),
        }
        rows = [(name, *_milliseconds(call, rounds)) for name, call in jobs.items()]
    print_table(("Call", "Wall ms", "CPU ms"), rows)
