"""The storyboards that apply to an agent, as pytest's nodes."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pytest
from msgspec.structs import replace

from adcp_grade.api import runs
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import RunOptions
from adcp_grade.core.text import plain, plain_lines
from adcp_grade.pytest_plugin.baselines import is_pinned, only_for
from adcp_grade.pytest_plugin.claims import Share
from adcp_grade.pytest_plugin.rules import failure_text, split_off_rules
from adcp_grade.report.overview import overview
from adcp_grade.results import verdict
from adcp_grade.results.baseline import Baseline, apply_baseline
from adcp_grade.results.records import RunResult
from adcp_grade.storyboard.runner.dry_run import PlannedStoryboard

ROOT = "adcp"


class Storyboards(pytest.Collector):
    def __init__(self, *, options: RunOptions, known: Baseline | None, **node: Any) -> None:
        super().__init__(**node)
        self.options, self.known = options, known
        self.size = 0

    def collect(self) -> Iterator[pytest.Item]:
        try:
            plan = runs.dry_run(self.options)
        except (UsageError, NoVerdictError) as error:
            raise self.CollectError(safe_message(error)) from None
        if not plan.storyboards:
            raise self.CollectError("No storyboard applies to this agent, so there is no verdict.")
        self.size = len(plan.storyboards)
        for planned in plan.storyboards:
            name = plain(planned.storyboard_id)
            yield StoryboardTest.from_parent(self, name=name, planned=planned, owner=self)


class StoryboardTest(pytest.Item):
    def __init__(self, *, planned: PlannedStoryboard, owner: Storyboards, **node: Any) -> None:
        super().__init__(**node)
        self._planned, self._owner = planned, owner
        self.rules: str | None = None
        self.share: Share | None = None
        self.add_marker("adcp")
        self.extra_keyword_matches.update((planned.track, planned.origin))

    def runtest(self) -> None:
        skips = [step.skip for step in self._planned.steps]
        name, size = self._planned.storyboard_id, self._owner.size
        if skips and skips[0] and all(skips) and not is_pinned(self._owner.known, name):
            self.share = name, size, None
            pytest.skip(plain(f"{self._planned.steps[0].skip_reason}: {skips[0].detail}"))
        graded = self._grade()
        self.share = name, size, msgspec.json.encode(graded).decode()
        result, self.rules = split_off_rules(only_for(name, graded))
        run, view = result.run_summary.run, overview(result)
        if run.stopped == "interrupted":
            raise KeyboardInterrupt
        if run.stopped in ("unreachable", "auth_required"):  # the rest would only repeat it
            self.session.shouldfail = view.headline
        ungraded = run.baseline.not_graded if run.baseline else []
        for entry in ungraded:
            if entry.startswith(f"{self._planned.storyboard_id}/"):
                warnings.warn(plain(f"Baseline entry no longer graded: {entry}"), stacklevel=1)
        if result.status == "nothing_graded":
            pytest.skip("; ".join(f"{each.reason}: {each.example}" for each in view.skips[:1]))
        if verdict.exit_code(result):
            pytest.fail(failure_text(result), pytrace=False)
        if "known" in view.sections:
            pytest.xfail(view.explanation)

    def _grade(self) -> RunResult:
        only = frozenset([self._planned.storyboard_id])
        try:
            result = runs.run(replace(self._owner.options, only=only, shard=None))
        except UsageError as error:
            raise pytest.fail.Exception(safe_message(error), pytrace=False) from None
        return apply_baseline(result, self._owner.known) if self._owner.known else result

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"storyboard {self.name}"


def safe_message(error: Exception) -> str:
    return "\n".join(plain_lines(str(error)))
