"""A living agent gets the same verdicts when a run is repeated, shuffled or sharded."""

import asyncio
from collections.abc import Iterator
from unittest.mock import patch

from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions, WebhookOptions
from tests.demo.repeating import differences
from tests.interop.agents import running
from tests.interop.installs import COMPARED_SUITE, SUITES
from tests.interop.processes import environment

REPEATED = ("signals", "python-seller", "seller-guaranteed")


def same_verdicts() -> Iterator[str]:
    for name in REPEATED:
        with running(name) as agent, patch.dict("os.environ", environment(), clear=True):
            options = RunOptions(
                urls=(agent.url,),
                credential=Credential(secret=agent.token),
                network=Network(allow_http=True),
                suite=SuiteOptions(directory=SUITES / COMPARED_SUITE),
                webhooks=WebhookOptions(receiver=False),  # these agents send none
                allow_writes=True,
            )
            found, graded = asyncio.run(differences(options))
        print(f"{name:26} {graded} steps graded; {len(found)} verdicts differ in four more runs")
        yield from (f"{name}, {each}" for each in found)
