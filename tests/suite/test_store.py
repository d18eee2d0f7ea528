"""`suite add`, `list` and `path`, and what an archive cannot do."""

import gzip
import json
import os
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.core.files import cache_home, data_home
from adcp_grade.spec import versions
from adcp_grade.suite import archives, store
from adcp_grade.suite.adding import add_path
from tests.suite.sources import (
    BOARD,
    command,
    npm_tarball,
    site_files,
    stored,
    suite_files,
    tarball,
)
from tests.support import write_suite

FILES = site_files("3.1.2")
GOOD = tarball(FILES)
INSIDE = "adcp-3.1.2/compliance/universal"


@pytest.fixture
def add(tmp_path):
    def add_archive(content):
        (tmp_path / "suite.tgz").write_bytes(content)
        return command("suite", "add", tmp_path / "suite.tgz")

    return add_archive


def listed():
    return json.loads(command("suite", "list", "--json").out)


def entry(name, kind=tarfile.REGTYPE, **fields):
    info = tarfile.TarInfo(name)
    for key, value in {"type": kind, **fields}.items():
        setattr(info, key, value)
    return info


def claiming(info):
    """An archive that is only this header, whatever size it claims."""
    return gzip.compress(info.tobuf(tarfile.GNU_FORMAT))


def test_an_install_clears_what_a_killed_one_left(add):
    killed, running = data_home() / ".staging-killed", data_home() / ".staging-running"
    for folder in (killed, running):
        (folder / "suite").mkdir(parents=True)
    os.utime(killed, (0, 0))
    assert add(GOOD).code == 0
    assert list(data_home().glob(".staging-*")) == [running]


def test_add_list_and_path(add):
    assert listed() == []
    assert "The store is empty" in command("suite", "list").err
    assert "not installed" in command("suite", "path", "3.1").err
    assert add(GOOD).code == 0
    assert command("suite", "list").out.splitlines()[1].startswith("3.1.2 ")
    root = Path(command("suite", "path", "3.1").out.strip())
    assert root.parent == Path(command("suite", "path").out.strip())
    assert "board" in command("list", "--compliance-dir", root, "--suite", "official").out


def test_every_form_of_a_suite_has_one_digest(add, tmp_path):
    for name, text in {**suite_files("3.1.2"), "compliance/README.md": "Not read."}.items():
        (tmp_path / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "folder" / name).write_text(text)
    made_on_a_mac = {f"./{name}": text for name, text in suite_files("3.1.2").items()}
    made_on_a_mac["./compliance/universal/._board.yaml"] = "\0\5\26\7"
    for content in (GOOD, tarball(made_on_a_mac), npm_tarball({"3.1.2": "3.1"})):
        assert add(content).code == 0
    assert command("suite", "add", tmp_path / "folder").code == 0
    shutil.rmtree(tmp_path / "folder")
    assert len(listed()) == 1
    assert command("show", "board").code == 0


def test_the_npm_package_adds_each_suite_that_has_its_own_schemas(add):
    add(npm_tarball({"3.0.25": "3.0", "3.1.0-beta.7": "other", "3.1.18": "3.1"}))
    assert [suite["version"] for suite in listed()] == ["3.1.18", "3.0.25"]


def test_of_one_version_the_suite_added_last_is_used(add):
    for title in ("one", "two", "one"):
        add(tarball(site_files("3.1.2", BOARD | {"title": title})))
        assert command("show", "board").out.startswith(f"board: {title}\n")


def test_installs_at_the_same_moment_all_succeed(tmp_path, monkeypatch):
    (tmp_path / "suite.tgz").write_bytes(GOOD)
    together, install = Barrier(6, timeout=60), store.install
    monkeypatch.setattr(store, "install", lambda *args: (together.wait(), install(*args)))
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(add_path, [tmp_path / "suite.tgz"] * 6))
    (suite,) = store.installed()
    suite.verify()
    assert {each.root for (each,) in results} == set(store.store_path().iterdir())
    assert sorted(path.name for path in data_home().iterdir()) == ["cache", "suites-v1"]


def test_an_interrupted_install_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(store, "install", interrupt)
    with pytest.raises(KeyboardInterrupt):
        add_path(write_suite(tmp_path, BOARD))
    assert stored() == {}


REFUSED = {
    "empty": (b"", "corrupt"),
    "a web page": (b"<html>", "corrupt"),
    "cut short": (GOOD[: len(GOOD) // 2], "corrupt"),
    "no trailer": (GOOD[:-8], "corrupt"),
    "wrong CRC": (GOOD[:-8] + bytes(4) + GOOD[-4:], "corrupt"),
    "damaged header": (
        gzip.compress(gzip.decompress(GOOD).replace(b"schemas/index", b"schemas/INDEX")),
        "corrupt",
    ),
    "something else": (tarball({"notes.json": "{}"}), "holds no suite"),
    "no version": (tarball(FILES | {"adcp-3.1.2/compliance/index.json": "{}"}), "adcp_version"),
    "a path as version": (
        tarball({**site_files("3.1.2"), **suite_files("../3.1")}),
        "adcp_version",
    ),
    "broken YAML": (
        tarball(FILES | {f"{INSIDE}/board.yaml": "a: 1\nb: [\n"}),
        "universal/board.yaml:3",
    ),
    "no storyboard": (tarball(site_files("3.1.2", {})), "holds no storyboard"),
    "file as folder": (tarball(FILES | {f"{INSIDE}/board.yaml/a.json": ""}), "Cannot add"),
    "parent": (tarball(FILES | {f"{INSIDE}/../../../../x.json": "{}"}), "outside the store"),
    "backslashes": (tarball(FILES | {INSIDE + r"/..\..\x.json": "{}"}), "outside the store"),
    "symlink": (tarball(FILES, entry(f"{INSIDE}/a.json", tarfile.SYMTYPE, linkname="..")), "link"),
    "hard link": (tarball(FILES, entry(f"{INSIDE}/a.json", tarfile.LNKTYPE, linkname="a")), "link"),
    "pipe": (tarball(FILES, entry(f"{INSIDE}/a.json", tarfile.FIFOTYPE)), "not a plain file"),
    "huge file": (claiming(entry(f"{INSIDE}/a.json", size=100 * 2**20)), "limit of 32 MB"),
    "huge unread file": (claiming(entry("padding", size=2**40)), "limit of 1024 MB"),
    "huge header": (claiming(entry("pax", tarfile.XHDTYPE, size=2**24)), "header is over"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_archive_is_named_and_leaves_the_store_as_it_was(add, content, message):
    add(tarball(site_files("3.0.9")))
    before = stored()
    ran = add(content)
    assert (ran.code, stored()) == (2, before)
    assert message in ran.err and "suite.tgz" in ran.err and ".staging" not in ran.err


def test_an_archive_cannot_write_outside_the_store(add, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    assert add(tarball(FILES | {f"{outside}/compliance/a.json": "{}"})).code == 2
    link = entry("adcp-3.1.2/schemas/link", tarfile.SYMTYPE, linkname=str(outside))
    assert add(tarball(FILES, link, entry("adcp-3.1.2/schemas/link/a.json"))).code == 0
    assert list(outside.iterdir()) == []
    assert not any(path.is_symlink() for path in stored())


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ENTRIES", 2), ("MAX_KEPT_BYTES", 100), ("MAX_EXPANDED_BYTES", 5000)]
)
def test_the_limits_hold_for_the_archive_as_a_whole(add, monkeypatch, limit, value):
    monkeypatch.setattr(archives, limit, value)
    assert "is refused" in add(GOOD).err
    assert stored() == {}


def test_add_explains_a_path_that_is_no_suite(tmp_path):
    assert "does not exist" in command("suite", "add", tmp_path / "absent").err
    assert "holds compliance/ and schemas/" in command("suite", "add", tmp_path).err


def test_a_home_that_cannot_be_written_is_explained(add, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ADCP_GRADE_HOME", str(tmp_path / "file/home"))
    ran = add(GOOD)
    assert ran.code == 2 and "ADCP_GRADE_HOME" in ran.err


def test_a_damaged_suite_is_not_graded_on(add):
    add(tarball(FILES | {f"{INSIDE}/more.yaml": json.dumps(BOARD | {"id": "more"})}))
    (store.installed()[0].root / "compliance/universal/more.yaml").unlink()
    shutil.rmtree(cache_home())
    assert "has changed since it was installed" in command("list").err


def test_a_store_in_the_first_layout_opens():
    """Users' stores look like this. If the test fails, change the code, not the test."""
    digest = "sha256:85bb71c361a0d6df8ed6eabffc147feaf4b97b94ef9f9942605c7ab19ce6a332"
    record = {"version": "3.1.2", "source": "a.tgz", "digest": digest}
    root = data_home() / "suites-v1/3.1.2_85bb71c361a0d6df"
    for name, text in {
        "receipt.json": json.dumps({"record": record, "added": 1799000000.5}),
        "compliance/index.json": '{"adcp_version": "3.1.2"}',
        "compliance/universal/old.yaml": "{id: old, title: Kept, phases: []}",
        "schemas/index.json": "{}",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    assert listed() == [record]
    assert command("show", "old", "--compliance-digest", digest).out.startswith("old: Kept")


def test_versions_sort_as_semver_says():
    ordered = ["3.0.9", "3.0.10", "3.1.0-beta.2", "3.1.0-beta.10", "3.1.0-rc.1", "3.1.0", "3.10.0"]
    assert sorted(ordered[3:] + ordered[:3], key=versions.sort_key) == ordered


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(["", "3.1", "3.1.0-"]), st.text("019.-ab/\\\n٣", max_size=6))
def test_a_version_is_safe_in_a_path_and_matches_its_release(start, rest):
    text = start + rest
    assert versions.matches(text, versions.release_of(text))
    assert (versions.sort_key(text)[0] >= 0) == versions.is_version(text)
    if versions.is_version(text):
        assert text.isascii() and ".." not in text and set(text).isdisjoint("/\\\n")
