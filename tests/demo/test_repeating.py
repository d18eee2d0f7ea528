"""The demo seller gets the same verdicts however often, and in whatever order, it is graded."""

import asyncio

import pytest

from adcp_grade import demo
from tests.demo.grading import options_for
from tests.demo.repeating import differences


def compare(suite=None):
    async def grade():
        async with demo.serve(()) as agent:
            return await differences(options_for(agent, suite))

    return asyncio.run(grade())


@pytest.mark.slow
def test_on_the_built_in_storyboards():
    found, graded = compare()
    assert found == []
    assert graded > 150


@pytest.mark.official
def test_on_an_official_suite(official_suite):
    found, graded = compare(official_suite("3.1.18"))
    assert found == []
    assert graded > 400
