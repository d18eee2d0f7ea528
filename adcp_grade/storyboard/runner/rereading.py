"""A read that comes straight after a write may be stale, so it is repeated before it fails.

AdCP's architecture page allows eventual consistency within a window that the agent discloses.
No field of a reply carries that window, so the operator gives it: `--max-staleness`.
"""

import asyncio
import time

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.results.records import StepResult, ValidationResult
from adcp_grade.rules.staleness import writes_not_shown
from adcp_grade.spec import tasks
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER
from adcp_grade.spec.versions import minor_release
from adcp_grade.storyboard.checks import passed
from adcp_grade.storyboard.runner.freshness import is_fresh, unshown_maker
from adcp_grade.storyboard.steps import STEPS
from adcp_grade.storyboard.steps.state import Turn

_FIRST_PAUSE = 0.2
# No buyer's write changes these. A search, asked again, might pass by chance.
_CATALOGUES = frozenset(
    {CAPABILITIES, "get_products", "list_products", "list_creative_formats", "get_signals"}
    | {"get_rights", "get_brand_identity"}
)
_NOT_ABOUT_STATE = ("response_schema", "envelope_", "transport")
_PAGE_FRAME = ("pagination", "pagination.has_more")


class Rereader:
    """Watches one pass of one storyboard."""

    def __init__(self) -> None:
        self._writes: dict[str, list[Exchange]] = {}  # by agent key
        self._written_at: dict[str, float] = {}
        self._pause = _FIRST_PAUSE

    def note(self, turn: Turn, exchange: Exchange | None) -> None:
        """Take note of a step's final exchange."""
        self._pause = _FIRST_PAUSE
        if exchange is None or turn.task in STEPS or exchange.refused:
            return
        if tasks.is_write(turn.task, as_object(exchange.request)):
            self._writes.setdefault(turn.agent_key, []).append(exchange)
            self._written_at[turn.agent_key] = time.monotonic()

    async def waits_to_repeat(
        self, turn: Turn, result: StepResult, exchange: Exchange | None
    ) -> bool:
        """Whether to read again. If so, it has paused."""
        if exchange is None or not self._may_be_stale(turn, exchange):
            return False
        age = time.monotonic() - self._written_at[turn.agent_key]
        has_waited = self._pause > _FIRST_PAUSE
        misses = self._misses(turn, result, exchange)
        if not misses and has_waited:
            result.validations.append(passed(**_late(age)))
        # A fault that has once proved to be no staleness is not waited for again.
        lasting = turn.agent.lasting_faults
        if misses <= lasting:
            return False
        time_left = turn.env.options.max_staleness - age
        if is_fresh(exchange, self._writes[turn.agent_key]) or (has_waited and time_left <= 0):
            lasting |= misses
            return False
        if time_left <= 0:
            return False
        await asyncio.sleep(min(self._pause, time_left))
        self._pause *= 2
        return True

    def _may_be_stale(self, turn: Turn, exchange: Exchange) -> bool:
        task, writes = turn.task, self._writes.get(turn.agent_key)
        if not writes or turn.credential is not None or turn.step.parallel_dispatch:
            return False
        if task in STEPS or task in _CATALOGUES or not task.startswith(("get_", "list_", "tasks")):
            return False
        # What a test controller does, the very next read must show.
        if all(write.operation == CONTROLLER for write in writes):
            return False
        # Making a record takes none away, so a read that must be refused has nothing to wait for.
        if turn.step.expect_error and all(w.operation.startswith("create_") for w in writes):
            return False
        # From 3.1, creatives that were synced must be listed at once.
        if (writes[-1].operation, task) == ("sync_creatives", "list_creatives"):
            return minor_release(turn.env.facts.version) == "3.0"
        return exchange.succeeded or (exchange.error_code or "").endswith("NOT_FOUND")

    def _misses(self, turn: Turn, result: StepResult, exchange: Exchange) -> set[str]:
        """What is wrong with the read that a later one might put right."""
        misses = {
            f"{turn.task} {check.check} {check.path} {result.optional}"
            for check in result.validations
            if check.blocks and _is_about_state(check)
        }
        writes, version = self._writes[turn.agent_key], turn.env.facts.version
        misses.update(writes_not_shown(exchange, writes, turn.agent.profile, version))
        if misses and (maker := unshown_maker(exchange, writes)):  # the rest follows from that
            return {f"{turn.task} lacks what {maker} made {result.optional}"}
        return misses


def _is_about_state(check: ValidationResult) -> bool:
    """The frame of a reply is the same whichever records it holds."""
    if check.check == "field_present" and check.path in _PAGE_FRAME:
        return False
    is_echo = paths.parse(check.path or "")[:1] == paths.parse("context")
    return not is_echo and not check.check.startswith(_NOT_ABOUT_STATE)


def _late(age: float) -> dict[str, str]:
    return {
        "check": "read_your_writes",
        "description": "A read shows the write before it",
        "warning": f"The last write showed only {age:.1f} s after its reply. AdCP allows that only"
        " if the agent documents the delay.",
    }
