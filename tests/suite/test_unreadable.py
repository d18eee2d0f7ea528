"""A storyboard that cannot be read costs only itself, and is never a pass."""

import json

import pytest

from adcp_grade.core.errors import UsageError
from tests.suite.sources import BOARD, command
from tests.suite.test_loading import KIT, load, write
from tests.support import ScriptedAgent, grade, outcomes, step, write_suite

OTHER = BOARD | {"id": "other"}
FILE = "universal/other.yaml"
DAMAGE = {
    "syntax": ("id: other\nphases: [", "other", "Broken YAML"),
    "nothing to go by": ("[", FILE, "Broken YAML"),
    "no id": ({"phases": []}, FILE, "missing required field `id`"),
    "type": (OTHER | {"phases": [{"id": "p", "skip_if": {}}]}, "other", "skip_if: Expected"),
    "gate": (OTHER | {"required_tools": "absent_tool"}, "other", "required_tools: Expected"),
    "id in use": (BOARD | {"title": "Other"}, FILE, "universal/board.yaml, has the same id"),
    "no kit": (OTHER | {"prerequisites": {"test_kit": "test-kits/acne.yaml"}}, "other", KIT),
    "broken kit": (OTHER | {"prerequisites": {"test_kit": KIT}}, "other", f"{KIT}:1: sandbox"),
}


def run(tmp_path, content, *arguments):
    write_suite(tmp_path, BOARD, files={KIT: {"sandbox": "no"}})
    write(tmp_path / "compliance" / FILE, content)
    with ScriptedAgent() as agent:
        options = ("--allow-http", "--suite", "official", "--compliance-dir", tmp_path, "--json")
        return command("run", agent.url, *options, *arguments)


@pytest.mark.parametrize(("content", "name", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_storyboard_has_a_stand_in_that_says_why(tmp_path, content, name, cause):
    write_suite(tmp_path, BOARD, files={KIT: {"sandbox": "no"}})
    write(tmp_path / "compliance" / FILE, content)
    for _ in ("cold", "warm"):
        whole, damaged = load(tmp_path).storyboards
        assert (whole.unreadable, damaged.storyboard.id) == ("", name)
        assert cause in damaged.unreadable and str(tmp_path) not in damaged.unreadable


def test_the_rest_is_graded_and_the_loss_is_reported(tmp_path):
    ran = run(tmp_path, "id: other\nphases: [")
    summary = json.loads(ran.out)["run_summary"]
    assert (summary["steps_passed"], summary["steps_skipped"]) == (1, 1)
    assert "storyboard_unreadable" in ran.out and f"{FILE}:" in ran.err


def test_asking_for_it_alone_gives_no_verdict(tmp_path):
    assert run(tmp_path, "id: other\nphases: [", "--storyboards", "other").code == 3


def test_one_that_is_not_for_this_agent_is_no_loss(tmp_path):
    gate = {"path": "media_buy.other", "equals": True}
    ran = run(tmp_path, OTHER | {"phases": 1, "requires_capability": gate})
    assert "capability_unsupported" in ran.out and "storyboard_unreadable" not in ran.out


@pytest.mark.parametrize(
    ("errata", "outcome"), [(True, "passed"), (False, "storyboard_unreadable")]
)
def test_a_condition_that_cannot_be_read_costs_only_its_phase(errata, outcome):
    unclear = {"id": "p", "skip_if": "agent.webhook_auth_mode == 'hmac_legacy'"}
    phases = [
        unclear | {"steps": [step("unclear", "get_adcp_capabilities")]},
        *BOARD["phases"],
    ]
    board = BOARD | {"id": "webhook_emission", "phases": phases}
    with ScriptedAgent() as agent:
        result = grade(agent, board, version="3.0.6", errata=errata)
    assert outcomes(result) == {"unclear": outcome, "ask": "passed"}


def test_a_suite_with_nothing_to_read_is_refused(tmp_path):
    write_suite(tmp_path, BOARD | {"phases": 1})
    with pytest.raises(UsageError, match=r"No storyboard .* universal/board.yaml:1: phases"):
        load(tmp_path)
