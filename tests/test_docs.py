"""The manual says what the product does."""

import re
from pathlib import Path

import pytest

import adcp_grade
from adcp_grade import demo
from adcp_grade.api import public
from adcp_grade.client.defaults import DEFAULTS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_api_examples_run(capsys):
    examples = re.findall(r"```python\n(.*?)```", page("python-api.md"), re.DOTALL)
    with demo.in_background(demo.serve()) as agent:
        exec("\n".join(examples), {"url": agent.url, "token": agent.token})
    assert " passed " in capsys.readouterr().out


def test_the_api_page_names_every_exported_function():
    functions = [name for name in public.__all__ if name.islower() and name != "paths"]
    assert all(callable(getattr(adcp_grade, name)) for name in functions)
    text = page("python-api.md") + page("storyboards.md")
    assert [name for name in functions if name not in text] == []


def test_every_request_rule_is_described():
    text = page("reference/requests.md")
    assert [name for name in DEFAULTS if f"| `{name}` |" not in text] == []


def anchors(file):
    headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("file", PAGES, ids=lambda file: str(file.relative_to(ROOT)))
def test_links_between_pages_resolve(file):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", file.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = file.parent / (path or file.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    names = [each.relative_to(ROOT).as_posix() for each in (ROOT / "docs").rglob("*.md")]
    assert [name for name in names if f"({name})" not in readme] == []
