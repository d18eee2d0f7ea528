"""Grading one living agent several ways, to see that every step gets the same verdict."""

import random
from contextlib import contextmanager
from unittest.mock import patch

from msgspec.structs import replace

from adcp_grade.api import runs
from adcp_grade.results.records import RULES_STORYBOARD
from adcp_grade.storyboard.runner import planning

SHARDS = 3


async def differences(options, seed=0):
    """Each step whose outcome in a later run is not that of the first, and how many were graded."""
    first = await _outcomes(options)
    later = {"second run": await _outcomes(options)}
    later["third run, with --jobs 1"] = await _outcomes(replace(options, jobs=1))
    with _shuffled(seed):
        later["shuffled"] = await _outcomes(options)
    later["sharded"] = {}
    for index in range(SHARDS, 0, -1):
        for name, outcome in (await _outcomes(replace(options, shard=(index, SHARDS)))).items():
            later["sharded"][name] = _merged(name, outcome, later["sharded"].get(name))
    found = [
        f"{how}: {name} was {first.get(name)}, and is now {outcomes.get(name)}"
        for how, outcomes in later.items()
        for name in sorted(first.keys() | outcomes.keys())
        if first.get(name) != outcomes.get(name)
        and not _had_more_to_judge(name, first.get(name), outcomes.get(name))
        and not (how == "sharded" and _had_less_to_judge(name, first.get(name), outcomes.get(name)))
    ]
    return found, sum(outcome != "skipped" for outcome in first.values())


def _had_more_to_judge(name, before, now):
    """Probes and rules work on what the agent lists, and that includes what earlier runs left."""
    judges_lists = name.startswith((RULES_STORYBOARD, "extra_every_task/"))
    return judges_lists and (before, now) == ("skipped", "passed")


def _had_less_to_judge(name, before, now):
    """A rule may compare the replies of two storyboards, which no one shard has both of."""
    return name.startswith(RULES_STORYBOARD) and (before, now) == ("passed", "skipped")


async def _outcomes(options):
    result = await runs.run_async(options)
    assert not result.run_summary.run.stopped, result.run_summary.run.stop_detail
    return {step.test_id: step.outcome for step in result.steps()}


def _merged(name, outcome, earlier):
    """Every shard reports the rules, on its own exchanges."""
    assert earlier is None or name.startswith(RULES_STORYBOARD)
    weights = {None: 0, "skipped": 1, "passed": 2}  # any kind of miss outweighs these
    return max(outcome, earlier, key=lambda each: weights.get(each, 3))


@contextmanager
def _shuffled(seed):
    """Wholly at random, in place of the order that the grader would choose."""

    def at_random(storyboards):
        return random.Random(seed).sample(storyboards, len(storyboards))

    with patch.object(planning, "in_order", at_random):
        yield
