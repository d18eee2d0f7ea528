"""Free values and their shrinking, by Hypothesis. It is synchronous, so it runs in a thread."""

import asyncio
import math
import queue
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from random import Random
from typing import TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, find, settings, strategies
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky, NoSuchExample

from adcp_grade.core.files import cache_home
from adcp_grade.core.jsonvalue import Json, show
from adcp_grade.probes.drafts import Edit
from adcp_grade.spec.samples import range_of
from adcp_grade.spec.sites import Site
from adcp_grade.spec.variations import fixed, is_address, keeps_its_start

T = TypeVar("T")

MAX_SHRINK_TRIES = 120
_LARGEST = 2**53


class _Stop(BaseException):
    """Leaves Hypothesis at once. It would take an Exception for a failure to shrink."""


def any_value_at(site: Site) -> strategies.SearchStrategy[Edit]:
    """Free text and numbers that no list of awkward values holds."""
    _leave_the_working_folder_alone()
    shape = site.shape
    values: strategies.SearchStrategy[Json] = strategies.nothing()
    if shape.members is None and not keeps_its_start(site) and not is_address(site):
        low, high = (min(max(bound, -_LARGEST), _LARGEST) for bound in range_of(shape))
        if "integer" in shape.types:
            values = strategies.integers(math.ceil(low), math.floor(high))
        elif "number" in shape.types:
            values = strategies.floats(low, high)
        elif shape.types == ["string"] and not shape.get("format") and not shape.get("pattern"):
            values = strategies.text(
                min_size=shape.get("minLength", 0), max_size=shape.get("maxLength")
            )
    return values.map(lambda value: Edit(site, fixed(show(value), value)))


async def smallest_failing(
    slots: Sequence[strategies.SearchStrategy[T]],
    fails: Callable[[list[T]], Awaitable[bool]],
    *,
    tries: int,
    seed: int,
) -> None:
    """Fill some of the slots at random until `fails` holds, then empty as many as it allows."""
    loop = asyncio.get_running_loop()
    _leave_the_working_folder_alone()
    has_failed, shrink_tries = False, 0
    trials: asyncio.Queue[list[T] | None] = asyncio.Queue()
    verdicts: queue.SimpleQueue[bool | None] = queue.SimpleQueue()

    def ask(drawn: tuple[T | None, ...]) -> bool:
        loop.call_soon_threadsafe(trials.put_nowait, [each for each in drawn if each is not None])
        verdict = verdicts.get()
        if verdict is None:
            raise _Stop
        return verdict

    def search() -> None:
        strategy = strategies.tuples(*(strategies.none() | slot for slot in slots))
        try:
            with suppress(NoSuchExample, Flaky, _Stop):  # an agent need not fail every time
                find(strategy, ask, settings=_settings(tries), random=Random(seed))
        finally:
            loop.call_soon_threadsafe(trials.put_nowait, None)

    searching = loop.run_in_executor(None, search)
    try:
        while shrink_tries < MAX_SHRINK_TRIES and (trial := await trials.get()) is not None:
            shrink_tries += has_failed
            failed = await fails(trial)
            has_failed |= failed
            verdicts.put(failed)
    finally:
        verdicts.put(None)
        await searching


def _leave_the_working_folder_alone() -> None:
    set_hypothesis_home_dir(cache_home() / "hypothesis")


def _settings(tries: int) -> settings:
    return settings(
        max_examples=tries,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
