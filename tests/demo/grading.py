"""Grading the demo seller in process."""

import asyncio

from adcp_grade import demo
from adcp_grade.api import runs
from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions


def options_for(agent, suite=None, **options):
    """What `adcp-grade run URL --auth TOKEN` gives: on a suite's folder, or else offline."""
    defaults = {
        "urls": (agent.url,),
        "credential": Credential(secret=agent.token),
        "network": Network(allow_http=True, ca_file=agent.ca_file),
        "suite": SuiteOptions(directory=suite) if suite else SuiteOptions(choice="builtin"),
    }
    return RunOptions(**defaults | options)


def grade_demo(*faults, suite=None, protocol="mcp", everything=False, **options):
    """`everything` switches on webhooks and request signing."""

    async def grade():
        async with demo.serve(faults, webhooks=everything, signing=everything) as agent:
            url = agent.url if protocol == "mcp" else agent.a2a_url
            return await runs.run_async(options_for(agent, suite, urls=(url,), **options))

    return asyncio.run(grade())


def failures(result):
    """What went wrong, by test id."""
    steps = {each.test_id: each.error for each in result.steps() if each.outcome == "failed"}
    return steps | {
        f"{board.storyboard_id}/{each.assertion_id}": each.error
        for board in result.storyboards
        for each in board.assertions
        if each.missed
    }
