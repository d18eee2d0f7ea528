"""The examples of docs/storyboards.md, run as the page gives them."""

import re
import shlex
from pathlib import Path

import pytest

from adcp_grade import list_assertions
from adcp_grade.storyboard.checks import CHECKS
from tests.support import ScriptedAgent, cli

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "storyboards.md").read_text(encoding="utf-8")
BANNER = {"product_id": "p", "name": "Banner"}


@pytest.fixture
def example(tmp_path):
    """Runs one of the page's commands in a folder that holds the page's files."""
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")

    def run(command, url=""):
        (line,) = re.findall(rf"^adcp-grade ({command} .*catalog.*)", PAGE, re.MULTILINE)
        return cli(*shlex.split(line.replace("$AGENT_URL", url)), cwd=tmp_path)

    return run


def test_the_example_lints_clean(example):
    done = example("lint")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Warnings: 0" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("catalogs", "complaint"),
    [
        ([[BANNER]], None),
        ([[BANNER, BANNER]], "A value is repeated"),
        ([[BANNER], [BANNER | {"name": "Poster"}]], "Banner became Poster"),
    ],
)
def test_the_example_tells_a_good_agent_from_a_bad_one(example, catalogs, complaint):
    with ScriptedAgent({"get_products": [{"products": each} for each in catalogs]}) as agent:
        done = example("run", agent.url)
    assert done.returncode == (1 if complaint else 0), done.stderr
    assert (complaint or "PASS") in done.stdout
    assert "hiking boots" in agent.requests_to("get_products")[0]["brief"]


def test_every_check_kind_and_default_invariant_is_listed():
    text = (DOCS / "reference/language.md").read_text(encoding="utf-8")
    assert [name for name in (*CHECKS, *list_assertions()) if f"`{name}`" not in text] == []
