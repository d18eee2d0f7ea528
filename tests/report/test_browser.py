"""The HTML report of a real run against a hostile agent, in a real browser."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from adcp_grade.report import render
from tests.report import pages
from tests.report.browser import PLAIN_HOST, chromium_tab
from tests.support import ScriptedAgent, error, grade, results, step, storyboard

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
SHOWN = "[...document.querySelectorAll('.step:not([hidden])')].map((step) => step.id)"
CONTROLS = """[
    document.querySelector('#search').value,
    document.querySelector('#track').value,
    [...document.querySelectorAll('#filters input:checked')].map((box) => box.value).join(),
    document.querySelector('#shown').value,
]"""
# Each run of letters, in a title or an id, that is drawn on more than one line.
BROKEN_WORDS = """[...document.querySelectorAll('h1, strong, td, a')].flatMap((title) => {
    const texts = document.createTreeWalker(title, NodeFilter.SHOW_TEXT), broken = [];
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
})"""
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
    page.wait_for("document.querySelector('#shown').value == '1 of 5 shown'")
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


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("pages")
    (made / "report.html").write_text(render(pages.mixed(), "html"), encoding="utf-8")
    (made / "other.html").write_text("<p>Another page</p>")
    return made


@pytest.fixture
def mixed(tab, folder):
    tab.open("about:blank")
    tab.open((folder / "report.html").as_uri())
    return tab


def texts(tab, selector):
    return tab.value(f"[...document.querySelectorAll(`{selector}`)].map((n) => n.textContent)")


def short_ids(tab):
    shown = tab.value(SHOWN)
    assert tab.value(CONTROLS)[-1].startswith(f"{len(shown)} of ")
    return [each.rpartition("/")[2] for each in shown]


@pytest.mark.parametrize(
    ("origin", "headline", "tone"),
    [
        ("official", "PASSED", "passed"),
        ("builtin", "PASSED without the official suite", "undecided"),
    ],
)
def test_a_pass_says_what_it_has_not_shown(tab, tmp_path, origin, headline, tone):
    steps = results.step("a/one"), results.step("a/two", skip="missing_tool")
    show(tab, tmp_path, results.run(results.storyboard(*steps, origin=origin)))
    assert texts(tab, f".verdict.{tone} h1") == [headline]
    assert tab.value("document.title") == f"{headline}: AdCP compliance"
    shown, unshown = texts(tab, ".verdict dd")
    assert shown.endswith("step passed.")
    assert "1 step that applies was skipped." in unshown
    assert ("No step of the official suite" in unshown) == (origin != "official")


def test_an_untested_rule_is_not_said_not_to_apply(mixed):
    assert texts(mixed, "[id$=idle_rule] .badge") == ["untested"]
    assert "appl" not in texts(mixed, "[id$=idle_rule]")[0]
    assert texts(mixed, "[id$=for_others] .badge") == ["does not apply"]
    assert "Nothing put 1 rule to the test." in texts(mixed, ".verdict")[0]
    assert texts(mixed, "dd.Left-out")[0].startswith("1 step of features that do not apply")


def test_a_track_is_chosen_from_the_list_or_by_its_row(mixed):
    mixed.type("#search", "find")
    mixed.click(".tracks a[href$=signals]")
    assert short_ids(mixed) == ["find", "activate", "for_others"]
    mixed.value("""{
        const list = document.querySelector('#track');
        list.value = 'Built-in: extra';
        list.dispatchEvent(new Event('input', {bubbles: true}));
    }""")
    assert short_ids(mixed) == ["paging", "idle_rule"]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("signals", ["find", "activate", "for_others"]),  # the track, and not a failure's payload
        ("audience tour", ["find", "activate", "for_others"]),  # a storyboard's title
        ("switch it on", ["activate"]),  # the title of a skipped step
        ("wrong status", ["create"]),
    ],
)
def test_a_search_finds_tracks_titles_and_findings(mixed, words, found):
    mixed.type("#search", words)
    assert short_ids(mixed) == found


def test_failures_only_and_clear(mixed):
    everything, at_first = short_ids(mixed), mixed.value(CONTROLS)
    mixed.click("#failures")
    assert short_ids(mixed) == ["create", "paging"]
    mixed.type("#search", "paging")
    mixed.click("#clear")
    assert (short_ids(mixed), mixed.value(CONTROLS)) == (everything, at_first)


def test_filters_and_counts_agree_after_a_link_and_after_back(mixed, folder):
    everything, at_first = short_ids(mixed), mixed.value(CONTROLS)
    mixed.type("#search", "activate")
    mixed.click("[value=passed]")
    narrowed = mixed.value(CONTROLS)
    mixed.click(".cause a[href$=create]")
    assert (short_ids(mixed), mixed.value(CONTROLS)) == (everything, at_first)
    mixed.value("history.back()")
    mixed.wait_for("document.querySelector('#search').value == 'activate'")
    assert (short_ids(mixed), mixed.value(CONTROLS)) == (["activate"], narrowed)
    mixed.open((folder / "other.html").as_uri())
    history = mixed.send("Page.getNavigationHistory")
    mixed.send("Page.navigateToHistoryEntry", entryId=history["entries"][-2]["id"])
    mixed.wait_for("document.readyState == 'complete' && !!document.querySelector('#search')")
    assert (short_ids(mixed), mixed.value(CONTROLS)) == (["activate"], narrowed)


def test_a_link_that_was_just_followed_still_shows_its_step(mixed):
    mixed.click(".cause a[href$=create]")
    mixed.type("#search", "activate")
    mixed.click(".cause a[href$=create]")
    assert "create" in short_ids(mixed)


def test_each_finding_of_a_rule_is_marked_on_its_own_exchange(mixed):
    pairs = mixed.value("""[...document.querySelectorAll('[id$=paging] .pair')].map((pair) =>
        [...pair.querySelectorAll('h4, mark')].map((node) => node.textContent))""")
    assert pairs == [
        ["Request: get_products", "Reply: HTTP 200", '"products": "none"'],
        ["Request: list_accounts", "Reply: HTTP 200", '"accounts" is missing'],
    ]


def test_a_buyers_fault_is_marked_on_its_request(tab, tmp_path):
    show(tab, tmp_path, pages.of_a_buyer())
    assert texts(tab, ".step .pair :is(h4, mark)") == [
        "Request: create_media_buy",
        '"idempotency_key" is missing',
        "Reply: HTTP 200",
    ]


def test_seen_in_and_skip_rows_lead_to_their_steps(mixed):
    assert texts(mixed, "[id$=paging] .seen-in div") == [pages.BROWSE, "discovery"]
    assert texts(mixed, "[id$=paging] .seen-in a") == [pages.BROWSE]
    mixed.click("[id$=paging] .seen-in a")
    assert mixed.value("document.querySelector(':target').checkVisibility()")
    assert mixed.value("document.querySelector(':target').id") == pages.BROWSE
    mixed.click(".skips a[href$=missing_tool]")
    assert short_ids(mixed) == ["activate"]
    assert texts(mixed, ".skips tr:has([href$=missing_tool]) td:first-child") == ["1"]


@pytest.mark.parametrize("width", [390, 1280])
def test_no_word_is_broken_and_no_count_is_out_of_sight(mixed, width):
    mixed.resize(width)
    mixed.value("document.querySelectorAll('details').forEach((each) => { each.open = true })")
    assert mixed.value(BROKEN_WORDS) == []
    assert mixed.value("""[...document.querySelectorAll('td:not(:empty)')].every((cell) =>
        cell.checkVisibility() && cell.getBoundingClientRect().right <= innerWidth)""")
    assert mixed.value("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [390, 1280])
def test_the_bar_covers_neither_a_linked_row_nor_a_focused_one(mixed, width):
    gap = """document.querySelector('%s').getBoundingClientRect().top
        - document.querySelector('#filters').getBoundingClientRect().bottom"""
    mixed.resize(width, 400)
    mixed.click(".cause a[href$=create]")
    assert mixed.value(gap % ":target") >= 0
    mixed.value("scrollBy(0, document.querySelector(':target').getBoundingClientRect().top)")
    assert mixed.value(gap % ":target a") < 0
    mixed.value("document.querySelector(':target a').focus()")
    assert mixed.value(gap % ":target a") >= 0


@pytest.fixture
def plain_http(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://{PLAIN_HOST}:{server.server_port}/report.html"
        server.shutdown()


@pytest.mark.parametrize("is_secure", [True, False])
def test_copy_copies_and_says_so(mixed, plain_http, is_secure):
    if not is_secure:
        mixed.open(plain_http)
    assert mixed.value("isSecureContext") == is_secure
    mixed.click(".cause a[href$=create]")
    mixed.click(":target .copy")
    mixed.wait_for("document.querySelector(':target .copy').textContent == 'Copied'")
    mixed.value("document.querySelector('#search').focus()")
    mixed.send("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
    assert mixed.value(CONTROLS)[0] == pages.RERUN


def test_a_refused_copy_says_what_to_do(mixed):
    mixed.value("navigator.clipboard.writeText = () => Promise.reject()")
    mixed.value("document.execCommand = () => false")
    mixed.click(".cause a[href$=create]")
    mixed.click(":target .copy")
    mixed.wait_for("document.querySelector(':target .copy').textContent.includes('Ctrl+C')")
    assert mixed.value("getSelection().toString()").strip() == pages.RERUN
