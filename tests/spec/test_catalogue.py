"""The catalogue and its enforcers name each other.

That each enforcer has a conforming and a breaking case is checked by `tests/rules/test_cases.py`
for the rules, and by `tests/step_cases.py` for the steps.
"""

from collections import Counter

import pytest

from adcp_grade.rules import all_rules
from adcp_grade.spec import catalogue
from adcp_grade.spec.tasks import TASKS
from adcp_grade.suite import builtin_storyboards

ENTRIES = catalogue.requirements()
CITED = {enforcer for entry in ENTRIES for enforcer in entry.enforced_by}


@pytest.fixture(scope="module")
def ours():
    """A step with probes only sends, so it is the rules that are cited."""
    boards = [each.storyboard for each in builtin_storyboards()]
    steps = {f"step:{b.id}/{step.id}" for b in boards for _, step in b.steps() if not step.probes}
    return steps | {f"rule:{name}" for name in all_rules()}


def test_each_entry_has_an_enforcer_or_one_stated_reason():
    answers = {e.id: sum(map(bool, (e.enforced_by, e.gap, e.untestable))) for e in ENTRIES}

    assert [name for name, count in answers.items() if count != 1] == []


def test_ids_are_unique():
    assert [name for name, count in Counter(e.id for e in ENTRIES).items() if count > 1] == []


def test_each_cited_enforcer_exists(ours):
    others = {each for each in CITED if each.startswith("official:")} | {catalogue.SCHEMA}

    assert CITED - others - ours == set()


def test_each_rule_and_step_is_cited(ours):
    assert ours - CITED == set()


def test_a_rule_that_can_fail_a_run_enforces_a_must():
    musts = {name for entry in ENTRIES if entry.level == "must" for name in entry.enforced_by}
    failing = {f"rule:{name}" for name, rule in all_rules().items() if not rule.advisory}

    assert failing - musts == set()


def test_entries_name_real_tasks():
    assert {task for entry in ENTRIES for task in entry.tasks} - TASKS.keys() == set()
