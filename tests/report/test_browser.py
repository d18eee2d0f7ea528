"""The HTML report of a real run against a hostile agent, in a real browser."""

import shutil

import pytest

from adcp_grade.report import render
from tests.report.browser import chromium_tab
from tests.support import ScriptedAgent, error, grade, results, step, storyboard

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
SHOWN = "[...document.querySelectorAll('.step:not([hidden])')].map((step) => step.id)"
BACKGROUND = "getComputedStyle(document.body).backgroundColor"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs `chromium` on PATH")


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium_tab(CHROMIUM, tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def show(tab, folder, result):
    path = folder / "report.html"
    path.write_text(render(result, "html"), encoding="utf-8")
    tab.open(path.as_uri())


@pytest.fixture
def page(tab, tmp_path):
    tools = {
        "get_products": {"products": [{"name": "fine"}, {"name": results.HOSTILE}]},
        "list_creatives": error("NO", message=results.HOSTILE),
    }
    board = storyboard(
        step("good"),
        step(
            "wrong",
            "get_products",
            {"check": "field_value", "path": "products[1].name", "value": "b"},
        ),
        step("lacking", "get_products", {"check": "field_present", "path": "pagination.cursor"}),
        step("refused", "list_creatives"),
        step("absent", "get_signals"),
    )
    with ScriptedAgent(tools) as agent:
        show(tab, tmp_path, grade(agent, board))
    return tab


def assert_inert(tab):
    assert tab.value("document.title").endswith(": AdCP compliance")
    assert tab.value("document.querySelectorAll('script, img, [onerror]').length") == 1
    assert "<script>document.title='pwned'</script>" in tab.value("document.body.textContent")
    assert tab.value("[...document.links].every((a) => /^(file|https):/.test(a.href))")
    assert len(tab.seen("Network.requestWillBeSent")) == 1  # the file itself
    assert tab.seen("Runtime.exceptionThrown") == tab.seen("Log.entryAdded") == []
    assert tab.value("document.documentElement.scrollWidth <= innerWidth")


def test_what_a_hostile_agent_sends_stays_text(page):
    assert page.value("document.querySelector('h1').textContent") == "FAILED"
    assert_inert(page)


def test_hostile_text_in_every_field_stays_text(tab, tmp_path):
    show(tab, tmp_path, results.hostile())
    assert_inert(tab)


def test_filters_narrow_the_steps(page):
    assert len(page.value(SHOWN)) == 5
    page.value("document.querySelector('[value=failed]').click()")
    assert page.value(SHOWN) == ["board/main/good", "board/main/absent"]
    page.value("document.querySelector('#search').focus()")
    page.send("Input.insertText", text="GET_signals")
    page.wait_for("document.querySelector('#shown').value == '1 shown'")
    assert page.value(SHOWN) == ["board/main/absent"]


def test_a_link_opens_its_step_with_the_faulty_field_marked(page):
    marks = "[...document.querySelectorAll('.step:target[open] mark')].map((m) => m.innerText)"
    for name, marked in (("wrong", '"name": "\\u001b[2J'), ("lacking", '"pagination" is missing')):
        page.value(f"document.querySelector('.cause a[href$={name}]').click()")
        page.wait_for(f"document.querySelector('.step[id$={name}]').open")
        [mark] = page.value(marks)
        assert mark.startswith(marked)


def test_the_theme_follows_the_system_and_the_button(page):
    colours = {}
    for scheme in ("dark", "light"):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        page.send("Emulation.setEmulatedMedia", features=[feature])
        colours[scheme] = page.value(BACKGROUND)
    page.value("document.querySelector('#theme').click()")
    assert page.value(BACKGROUND) == colours["dark"] != colours["light"]
