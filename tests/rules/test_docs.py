"""docs/reference/extra-track.md lists exactly the storyboards that exist."""

import re
from pathlib import Path

from adcp_grade.suite import builtin_storyboards

PAGE = (Path(__file__).parents[2] / "docs/reference/extra-track.md").read_text(encoding="utf-8")


def test_every_storyboard_is_listed():
    boards = [each.storyboard for each in builtin_storyboards()]

    assert set(re.findall(r"^\| `(extra_\w+)` \|", PAGE, re.MULTILINE)) == {
        board.id for board in boards if board.track == "extra"
    }
