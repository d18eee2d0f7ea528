"""`adcp-grade run --dry-run`."""

from collections import Counter

from adcp_grade.api import runs
from adcp_grade.cli.printing import plugins_printing_aside, print_columns, print_json
from adcp_grade.core.options import RunOptions
from adcp_grade.core.text import count, plain
from adcp_grade.report.progress import Progress
from adcp_grade.storyboard.runner.dry_run import PlannedStoryboard


def print_plan(options: RunOptions, *, as_json: bool) -> None:
    with plugins_printing_aside(), Progress() as progress:
        plan = runs.dry_run(options, progress)
    if as_json:
        print_json(plan)
        return
    print_columns([("STORYBOARD", "RUNS", "WHY NOT THE REST"), *map(_row, plan.storyboards)])
    steps = [step for each in plan.storyboards for step in each.steps]
    runnable = sum(step.skip is None for step in steps)
    suite = f"suite {plain(plan.suite.version)}" if plan.suite else "no official suite"
    print(f"\nWith {suite}, up to {runnable} of {count(len(steps), 'step')} would run.")
    for detail, number in Counter(each.detail for each in plan.not_selected).items():
        print(f"Not selected, {count(number, 'storyboard')}: {plain(detail)}")
    print("This was a dry run: nothing was graded.")


def _row(storyboard: PlannedStoryboard) -> tuple[str, str, str]:
    skips = [f"{step.skip_reason}: {step.skip.detail}" for step in storyboard.steps if step.skip]
    total = len(storyboard.steps)
    return storyboard.storyboard_id, f"{total - len(skips)}/{total}", " ".join(dict.fromkeys(skips))
