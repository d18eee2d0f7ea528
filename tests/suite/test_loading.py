"""Suites, files and kits as the model; the cache; `list` and `show`."""

import json
import os
import shutil

import pytest

from adcp_grade.core.errors import UsageError
from adcp_grade.core.files import cache_home
from adcp_grade.core.options import SuiteOptions
from adcp_grade.suite import cache, load_kit, load_storyboard_file, loading
from adcp_grade.suite.obtain import suite_to_browse
from tests.suite.sources import BOARD, command
from tests.support import cli, step, storyboard, write_suite

KIT = "test-kits/acme.yaml"
WITH_KIT = BOARD | {"prerequisites": {"test_kit": KIT}}


def load(root, **options):
    return suite_to_browse(SuiteOptions(directory=root, **options), print)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def test_a_suite_loads_in_running_order_each_storyboard_with_its_own_kit(tmp_path):
    files = {
        KIT: {"id": "acme"},
        "specialisms/s/index.yaml": BOARD | {"id": "special", "key_of_a_later_suite": 1},
        "protocols/p/a/scenario.yaml": BOARD | {"id": "p/scenario"},
        "protocols/p/index.yaml": BOARD | {"id": "p"},
        "domains/p/index.yaml": BOARD | {"id": "copy"},
        "universal/reference.yaml": {"id": "prose"},
    }
    suite = load(write_suite(tmp_path, WITH_KIT, files=files))
    assert [(each.storyboard.id, each.kit) for each in suite.storyboards] == [
        ("board", {"id": "acme"}),
        ("p", {}),
        ("p/scenario", {}),
        ("special", {}),
    ]


def test_a_folder_must_hold_the_version_that_is_named(tmp_path):
    assert load(write_suite(tmp_path, BOARD), version="3.1").version == "3.1.0"
    with pytest.raises(UsageError, match=r"holds suite 3\.1\.0, not 3\.0"):
        load(tmp_path, version="3.0")


def test_a_warm_load_parses_nothing_and_equals_a_cold_one(tmp_path, monkeypatch):
    values = [{"value": value} for value in (None, False, 0, 1.0, 2**64 - 1, "", [])]
    checks = [{"check": "field_value", **each} for each in (*values, {})]
    write_suite(tmp_path, storyboard(step("a", "get_products", *checks, sample_request={})))
    cold = load(tmp_path)
    monkeypatch.delattr(loading, "read_document")
    assert repr(load(tmp_path)) == repr(cold)


def test_an_edit_is_seen_even_with_the_same_size_and_time(tmp_path):
    file = write_suite(tmp_path, BOARD | {"title": "old"}) / "compliance/universal/board.yaml"
    before, times = load(tmp_path), file.stat()
    file.write_text(file.read_text().replace("old", "new"))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    after = load(tmp_path)
    assert after.storyboards[0].storyboard.title == "new"
    assert after.record.digest != before.record.digest


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-20],
        lambda content: b"\xff" * 100,
        lambda content: content.replace(b'"adcp"', b'"else"'),
    ],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    clean = load(write_suite(tmp_path, BOARD))
    (entry,) = cache_home().iterdir()
    content = entry.read_bytes()
    entry.write_bytes(damage(content))
    assert load(tmp_path) == clean
    assert entry.read_bytes() == content


def test_the_cache_of_another_release_is_not_used(monkeypatch):
    assert cache.cached("source", "digest", str, lambda: "old") == "old"
    assert cache.cached("source", "digest", str, lambda: "new") == "old"
    monkeypatch.setattr(cache, "_loader_digest", lambda: b"other code")
    assert cache.cached("source", "digest", str, lambda: "new") == "new"


def test_a_cache_that_cannot_be_written_is_harmless(tmp_path):
    clean = load(write_suite(tmp_path, BOARD))
    shutil.rmtree(cache_home())
    cache_home().touch()  # unlike a permission, this stops root too
    assert load(tmp_path) == clean


def test_the_cache_does_not_grow_without_end():
    for number in range(cache.MAX_ENTRIES + 3):
        cache.cached(str(number), "digest", str, str)
    assert len(list(cache_home().iterdir())) == cache.MAX_ENTRIES


def test_a_users_file_takes_the_nearest_kit_and_else_the_suites(tmp_path):
    suite = load(write_suite(tmp_path / "suite", BOARD, files={KIT: {"id": "official"}}))
    file = write(tmp_path / "mine/boards/a.yaml", WITH_KIT)
    with pytest.raises(UsageError, match=f"a.yaml:1: The test kit '{KIT}' is not"):
        load_storyboard_file(file)
    assert load_storyboard_file(file, suite).kit == {"id": "official"}
    write(tmp_path / "mine" / KIT, {"id": "mine"})
    assert load_storyboard_file(file, suite).kit == {"id": "mine"}


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (load_storyboard_file, "", ":1: A storyboard is a mapping"),
        (load_storyboard_file, "id: a\nphases: []\nversion: 1.10", ":3: version: .* in quotes"),
        (load_storyboard_file, "id: a\nphases: []\ntitle:", ":3: title: .* It is empty"),
        (load_storyboard_file, "id: a\nphases:\n- id: p\n  optional: no", ":4: .* true or false"),
        (load_storyboard_file, "id: a\nphases:\n- id: p\n  steps:\n  - id: s", ":5: .*`task`"),
        (load_storyboard_file, "id: a\nphases: []\nfixtures: {products: 1}", ":3: fixtures"),
        (load_kit, "- a", ":1: A test kit is a mapping"),
        (load_kit, "auth:\n  api_key: 00123", ":2: auth.api_key: .* in quotes"),
        (load_kit, "sandbox: 'false'", ":1: sandbox: .* true or false"),
        (load_kit, "assets:\n  images:\n  - width: '300'", ":3: .* Write a number"),
    ],
)
def test_a_value_of_the_wrong_type_is_never_guessed_at(tmp_path, reader, text, message):
    with pytest.raises(UsageError, match=f"a.yaml{message}"):
        reader(write(tmp_path / "a.yaml", text))


@pytest.fixture
def browse(tmp_path):
    check = {"check": "field_value", "path": "status", "allowed_values": ["a", 1]}
    buy = storyboard(step("book", "create_media_buy", check), id="sell/buy", track="media_buy")
    files = {"protocols/p/index.yaml": buy}
    write_suite(tmp_path, BOARD | {"title": "Red \x1b[31m\nalert"}, files=files)
    return lambda *arguments: command(*arguments, "--compliance-dir", tmp_path)


@pytest.mark.parametrize(
    ("choice", "origins"),
    [("all", {"official", "builtin"}), ("official", {"official"}), ("builtin", {"builtin"})],
)
def test_list_shows_the_chosen_origins(browse, choice, origins):
    rows = json.loads(browse("list", "--suite", choice, "--json").out)
    assert {row["origin"] for row in rows} == origins


def test_list_selects_tracks(browse):
    _, row = browse("list", "--tracks", "media_buy").out.splitlines()
    assert row.split() == ["sell/buy", "official", "media_buy", "1"]
    ran = browse("list", "--tracks", "media-buy")
    assert ran.code == 2 and "Did you mean 'media_buy'?" in ran.err


def test_show_prints_steps_and_checks(browse):
    lines = browse("show", "sell/buy").out.splitlines()
    assert lines[-2:] == ["  book (create_media_buy)", '    - field_value status "a" or 1']
    ran = browse("show", "sell/bye")
    assert ran.code == 2 and "Did you mean 'sell/buy'?" in ran.err


def test_a_storyboards_text_cannot_command_the_terminal(browse):
    for ran in (browse("list"), browse("show", "board"), browse("show", "board", "--json")):
        assert r"Red \u001b[31m\nalert" in ran.out


def test_a_file_and_the_builtin_storyboards_are_shown_with_no_suite(tmp_path):
    assert (
        json.loads(command("show", write(tmp_path / "a.yml", WITH_KIT), "--json").out) == WITH_KIT
    )
    assert command("list", "--suite", "builtin").code == 0
    assert "Cannot read the file" in command("show", tmp_path / "absent.yaml").err


def test_list_fetches_a_suite_when_the_store_is_empty(site):
    site.publish("3.1.2")
    assert json.loads(command("list", "--json").out)[0]["id"] == "board"


def test_a_warm_list_imports_nothing_heavy(tmp_path):
    command("suite", "add", write_suite(tmp_path, BOARD))
    ran = cli("list", "--suite", "official", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "board" in ran.stdout and "msgspec" in imported
    assert imported.isdisjoint({"asyncio", "httpx", "pydantic", "rich", "ruamel.yaml"})
