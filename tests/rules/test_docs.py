"""docs/extra-track.md lists exactly the rules and storyboards that exist."""

import re
from pathlib import Path

from adcp_grade.rules import RULES
from adcp_grade.suite import builtin_storyboards

PAGE = (Path(__file__).parents[2] / "docs" / "extra-track.md").read_text(encoding="utf-8")


def test_every_rule_is_listed_with_its_level_release_and_page():
    row = r"^\| `(\w+)` \| (.+) \| (MUST|SHOULD) \| ([0-9.]+) \| \[(.+)\] \|$"
    link = r"^\[(.+)\]: https://docs.adcontextprotocol.org/docs/(.+)$"
    pages = dict(re.findall(link, PAGE, re.MULTILINE))
    rows = re.findall(row, PAGE, re.MULTILINE)

    assert {(*cells, pages[label]) for *cells, label in rows} == {
        (rule.id, rule.title, "SHOULD" if rule.advisory else "MUST", rule.since, rule.page)
        for rule in RULES.values()
    }


def test_every_storyboard_is_listed():
    boards = [each.storyboard for each in builtin_storyboards()]

    assert set(re.findall(r"^\| `(extra_\w+)` \|", PAGE, re.MULTILINE)) == {
        board.id for board in boards if board.track == "extra"
    }
