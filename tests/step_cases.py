"""A pytest plugin: over the whole suite, each built-in step must be seen to hold and to miss.

A step that only has to succeed, and leaves the judging to the rules, need not miss.
"""

import pytest

from adcp_grade.results import assembly
from adcp_grade.spec.tasks import TASKS
from adcp_grade.storyboard.plan.each_task import EACH_TASK
from adcp_grade.suite import builtin_storyboards

SEEN = {"conforming": set(), "breaking": set()}


@pytest.fixture(scope="session", autouse=True)
def _watch_steps():
    conclude = assembly.storyboard_result

    def watched(*given, **named):
        result = conclude(*given, **named)
        for step in result.steps():
            if not step.skipped:
                holds = step.passed and not any(check.missed for check in step.validations)
                case = "conforming" if holds else "breaking"
                SEEN[case].add(f"{step.storyboard_id}/{step.step_id}")
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assembly, "storyboard_result", watched)
        yield


def only_sends(step):
    has_checks = any(check.check != "status_code" for check in step.validations)
    return step.task in TASKS and not (has_checks or step.expect_error or step.parallel_dispatch)


def lacking():
    steps = {
        f"{each.storyboard.id}/{step.id}": step
        for each in builtin_storyboards()
        for _, step in each.storyboard.steps()
        if step.task != EACH_TASK  # it runs under other ids, and the rules judge for it
    }
    judging = {name for name, step in steps.items() if not only_sends(step)}
    return {
        "conforming": sorted(steps.keys() - SEEN["conforming"]),
        "breaking": sorted(judging - SEEN["breaking"]),
    }


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    for case, names in getattr(node, "workeroutput", {}).get("step_cases", {}).items():
        SEEN[case].update(names)


def is_whole_suite(config):
    chosen = config.option
    is_all_quick = chosen.markexpr in ("", "not official", "not official and not slow")
    is_narrowed = chosen.keyword or not is_all_quick or chosen.lf
    return not (is_narrowed or chosen.file_or_dir or chosen.collectonly or chosen.deselect)


def pytest_sessionfinish(session, exitstatus):
    config = session.config
    if hasattr(config, "workeroutput"):
        config.workeroutput["step_cases"] = {case: list(names) for case, names in SEEN.items()}
    elif exitstatus == pytest.ExitCode.OK and is_whole_suite(config):
        for case, names in lacking().items():
            for name in names:
                config.get_terminal_writer().line(f"\n{name} has no {case} case.", red=True)
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
