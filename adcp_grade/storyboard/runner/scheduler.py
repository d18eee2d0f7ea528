"""Storyboards side by side, with the same outcome as one after another.

Each has a lane, in the plan's order. A step waits until no earlier lane has a step left that
clashes with it (`plan/touches.py`), so whatever two storyboards share, they use in that order.
A lane waits only for earlier ones, so the first can always go on.
"""

import asyncio
import operator
from collections.abc import Callable
from itertools import accumulate

from adcp_grade.client.pace import Pace
from adcp_grade.storyboard.plan.touches import (
    ON_SHARED_ACCOUNT,
    Touch,
    Touches,
    clashing_with,
    lists_records,
    makes_records,
)

# Of the replies that later lanes have had, and may still hold. Past it, only the first goes on.
MAX_HELD_BYTES = 4 * 2**20


class Lane:
    """One storyboard's way through its stages. Without a scheduler, it never waits."""

    def __init__(self, scheduler: "Scheduler | None" = None, stages: list[Touches] | None = None):
        self._scheduler = scheduler
        self._set_stages(stages or [])
        self.at, self.task = 0, ""
        self.is_running = self.is_over = self.may_pause = False
        self.go_ahead: asyncio.Future[None] | None = None  # while it waits
        self.held: list[Callable[[], object]] = []
        self.held_bytes = 0

    def _set_stages(self, stages: list[Touches]) -> None:
        self.stages = stages
        # From each stage on.
        self.left: list[Touches] = [*accumulate(reversed(stages), operator.or_)][::-1]

    @property
    def needs(self) -> Touches:
        """What it makes may move on by itself, so it must not be held up once it has made any."""
        stage = self.stages[self.at]
        return self.left[self.at] if makes_records(stage) and not self.may_pause else stage

    def note_own_account(self) -> None:
        self._set_stages([stage - ON_SHARED_ACCOUNT for stage in self.stages])

    async def reach(self, stage: int, task: str = "", *, may_pause: bool = False) -> None:
        """Leave the stages before this one behind, and wait until it may begin."""
        if self._scheduler is None or stage >= len(self.stages) or not self.stages[stage]:
            return
        self._scheduler.tasks_done.add(self.task)
        self.at, self.task, self.may_pause = stage, task, may_pause
        self.go_ahead = go_ahead = asyncio.get_running_loop().create_future()
        self._scheduler.admit()
        await go_ahead

    def leave(self) -> None:
        self.is_running, self.is_over = False, True
        if not self.held:
            self.held_bytes = 0
        if self._scheduler:
            self._scheduler.tasks_done.add(self.task)
            self._scheduler.admit()

    def in_turn(self, action: Callable[[], object]) -> None:
        """Do it once the earlier lanes are over. The rules' state spans storyboards."""
        if self._scheduler is None or self._scheduler.has_reached(self):
            action()
        else:
            self.held.append(action)

    def catch_up(self) -> None:
        held, self.held, self.held_bytes = self.held, [], 0
        for action in held:
            action()


def _urgency(lane: Lane) -> tuple[bool, bool, int]:
    """One that was running goes on, so that a read follows its write as closely as it can.

    Next come those with a list to read, which hold up the rest, and then the longest.
    """
    steps_left = sum(map(bool, lane.stages[lane.at :]))
    return lane.is_running, lists_records(lane.left[lane.at]), steps_left


class Scheduler:
    def __init__(self, pace: Pace, writes_in_doubt: Callable[[], bool] = bool) -> None:
        """While writes may turn out to be live, only the first lane makes any record."""
        self._pace, self._writes_in_doubt = pace, writes_in_doubt
        self._lanes: list[Lane] = []  # from the first that is not over
        self.tasks_done = {""}

    def add(self, stages: list[Touches]) -> Lane:
        self._lanes.append(Lane(self, stages))
        return self._lanes[-1]

    def has_reached(self, lane: Lane) -> bool:
        return lane not in self._lanes[1:]

    def catch_up(self) -> None:
        """When the run ends early."""
        for lane in self._lanes:
            lane.catch_up()

    def admit(self) -> None:
        """Let as many waiting lanes go on as the pace allows."""
        while self._lanes and self._lanes[0].is_over:
            del self._lanes[0]
            if self._lanes:
                self._lanes[0].catch_up()
        ready = self._ready()
        ready.sort(key=_urgency, reverse=True)
        waiting = [lane for lane in self._lanes if lane.go_ahead]
        for lane in waiting:
            lane.is_running = False
        running = [lane.task for lane in self._lanes if lane.is_running]
        for lane in ready:
            if len(running) >= self._pace.limit:
                break
            if lane.task in running and lane.task not in self.tasks_done - self._pace.bulky:
                continue  # its reply is large, or the first may turn out to be
            running.append(lane.task)
            go_ahead, lane.go_ahead, lane.is_running = lane.go_ahead, None, True
            if go_ahead and not go_ahead.cancelled():
                go_ahead.set_result(None)

    def _ready(self) -> list[Lane]:
        is_full = sum(lane.held_bytes for lane in self._lanes[1:]) > MAX_HELD_BYTES
        in_doubt = self._writes_in_doubt()
        ready, ahead = [], set[Touch]()
        for place, lane in enumerate(self._lanes):
            if lane.is_over:
                continue
            is_risky = in_doubt and makes_records(lane.stages[lane.at])
            may_go = lane.go_ahead and not (place and (is_full or is_risky))
            if may_go and ahead.isdisjoint(clashing_with(lane.needs)):
                ready.append(lane)
            ahead |= lane.left[lane.at]
        return ready
