"""Getting a suite from the site or from npm, and choosing which."""

import asyncio
import json

import pytest

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Network, SuiteOptions
from adcp_grade.suite import obtain_suite, site_memory, store
from tests.suite.sources import BOARD, command, npm_tarball, site_files, stored, tarball
from tests.support import Http, ScriptedAgent


def obtained(declared=None, notes=None, **options):
    note = [].append if notes is None else notes.append
    return asyncio.run(obtain_suite(SuiteOptions(**options), declared, Network(), note))


def test_a_first_run_fetches_the_suite_and_the_next_is_offline(site):
    site.publish("3.0.9", "3.1.2")
    with ScriptedAgent(
        token="token-for-the-agent", capabilities={"supported_protocols": []}
    ) as agent:
        run = ("run", agent.url, "--allow-http", "--auth", agent.token, "--suite", "official")
        first = command(*run, "-H", "X-Tenant=for-the-agent", "--json")
        asked = list(site.asked)
        second = command(*run, "--json")
    assert (first.code, second.code) == (0, 0), first.err
    assert site.asked == asked
    assert "for-the-agent" not in str(asked)
    (suite,) = store.installed()
    assert suite.record.source == f"{site.origin}/protocol/3.1.2.tgz"
    assert suite.record.digest in first.out


@pytest.mark.parametrize(
    ("declared", "asked", "version"),
    [
        (["3.0", "3.1"], None, "3.1.10"),
        (["3.0"], None, "3.0.9"),
        ([], None, "3.0.9"),
        (["../../x", "latest"], None, "3.0.9"),
        (["3.1.2"], None, "3.1.10"),
        (["3.2-beta.5", "3.1"], None, "3.2.0-beta.5"),
        (["3.0", "3.2-beta.5"], None, "3.2.0-beta.5"),
        (["3.1", "3.2-beta.9"], None, "3.1.10"),
        (["2.5"], None, "3.0.9"),
        (["3.2-beta.5"], None, "3.2.0-beta.5"),
        (["4.0", "3.0"], None, "3.0.9"),
        (None, None, "3.1.10"),
        (["3.1"], "3.0", "3.0.9"),
        (["3.1"], "3.1.2", "3.1.2"),
        (["3.1"], "3.2.0-beta.5", "3.2.0-beta.5"),
    ],
)
def test_the_version_follows_the_agent_unless_one_is_named(site, declared, asked, version):
    site.publish("3.0.9", "3.1.10", "3.1.2", "3.2.0-beta.5")
    assert obtained(declared, version=asked).version == version


def test_a_newer_release_that_the_agent_declares_is_mentioned(site):
    site.publish("3.1.2", "3.2.0-beta.4")
    notes = []
    obtained(["3.1", "3.2-beta.5"], notes)
    assert "--compliance-version 3.2-beta.5" in notes[-1]


def test_an_older_suite_in_the_store_does_not_stand_in_for_the_declared_one(site):
    site.publish("3.0.9", "3.1.2")
    obtained(["3.0"])
    assert obtained(["3.0", "3.1"]).version == "3.1.2"


def test_a_release_that_cannot_be_had_is_sought_once_a_day(site, monkeypatch):
    site.publish("3.1.2")
    obtained(["3.1", "3.3"])
    site.publish("3.3.0")
    notes = []
    assert obtained(["3.1", "3.3"], notes).version == "3.1.2"
    assert "also declares AdCP 3.3" in notes[0]
    monkeypatch.setattr(site_memory, "RETRY_SECONDS", 0)
    assert obtained(["3.1", "3.3"]).version == "3.3.0"


def test_an_undeclared_release_is_never_used(site):
    site.publish("3.0.9")
    obtained(["3.0"])
    with pytest.raises(UsageError, match=r"no suite for 3\.1, only 3\.0\.9"):
        obtained(["3.1"])


def test_with_no_source_a_run_exits_2_and_names_the_ways_out():
    with ScriptedAgent() as agent:
        ran = command("run", agent.url, "--allow-http")
    assert ran.code == 2
    assert all(text in ran.err for text in ("npm is not on PATH", "suite add", "--suite builtin"))


def test_fetch_takes_a_newer_patch_and_keeps_the_old_one(site):
    site.publish("3.1.2")
    assert command("suite", "fetch").code == 0
    site.publish("3.1.3")
    assert obtained(["3.1"]).version == "3.1.2"
    assert command("suite", "fetch", "3.1").code == 0
    assert obtained(["3.1"]).version == "3.1.3"
    assert obtained(version="3.1.2").version == "3.1.2"


@pytest.mark.parametrize("checksum", [b"0" * 64, b"", b"<html>"])
def test_a_wrong_checksum_installs_nothing_and_does_not_fall_back(site, npm, checksum):
    calls = npm()
    site.publish("3.1.18")
    site.routes["/protocol/3.1.18.tgz.sha256"] = Http(body=checksum)
    ran = command("suite", "fetch")
    assert (ran.code, stored(), calls.exists()) == (2, {}, False)
    assert "does not match its checksum" in ran.err


def test_an_archive_of_another_version_is_refused(site):
    site.publish("3.1.2", archive=tarball(site_files("3.0.9")))
    assert "does not hold suite 3.1.2" in command("suite", "fetch").err
    assert stored() == {}


def test_the_site_may_redirect(site):
    site.publish("3.1.2")
    site.routes["/cdn"] = site.routes["/protocol/3.1.2.tgz"]
    site.routes["/protocol/3.1.2.tgz"] = Http(302, headers={"Location": "/cdn"})
    assert obtained().version == "3.1.2"


def test_a_password_in_the_mirrors_address_is_refused_unprinted(site, monkeypatch):
    monkeypatch.setenv("ADCP_GRADE_SUITE_URL", site.origin.replace("//", "//me:hunter2@"))
    ran = command("suite", "fetch")
    assert (ran.code, site.asked) == (2, [])
    assert "hunter2" not in ran.err


@pytest.mark.parametrize(
    ("declared", "version"),
    [(["3.1"], "3.1.18"), ([], "3.0.25"), (["3.2-beta.5"], "3.2.0-beta.5")],
)
def test_npm_stands_in_for_a_site_that_is_down(npm, declared, version):
    calls = npm()
    suite = obtained(declared)
    assert (suite.version, suite.record.source[:13]) == (version, "npm:@adcp/sdk")
    assert json.loads((suite.schemas_dir / "index.json").read_text())["adcp_version"] == version
    obtained(declared)
    (call,) = calls.read_text().splitlines()
    assert call.startswith("pack @adcp/sdk@") and "--ignore-scripts" in call
    assert len(store.installed()) == 1
    assert not [path for path in stored() if path.suffix in (".js", ".tgz")]


@pytest.mark.parametrize("answer", [Http(503), Http(body=b"<html>Log in</html>"), Http(body=[])])
def test_npm_stands_in_for_a_site_that_gives_no_list(site, npm, answer):
    npm()
    site.routes["/protocol/"] = answer
    assert obtained().version == "3.1.18"


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ({"script": "sys.exit('npm error code E403\\nhttps://me:hunter2@mirror')"}, "code E403"),
        ({"script": "pass"}, "it wrote no archive"),
        ({"package": b"not an archive"}, "is corrupt"),
        ({"package": npm_tarball({"3.1.18": "3.0"})}, "holds no suite"),
    ],
)
def test_trouble_with_npm_is_one_message(npm, behaviour, message):
    npm(**behaviour)
    ran = command("suite", "fetch")
    assert (ran.code, stored()) == (2, {})
    assert message in ran.err and "hunter2" not in ran.err


def test_a_pin_picks_its_suite_from_among_newer_ones(site):
    site.publish("3.1.2", "3.1.3")
    digest = obtained(version="3.1.2").record.digest
    obtained(version="3.1.3")
    for pin in (digest, digest.removeprefix("sha256:").upper()):
        assert obtained(["3.1"], digest=pin).version == "3.1.2"


@pytest.mark.parametrize("pin", ["sha256:" + "0" * 64, ""])
def test_a_pin_refuses_other_content(site, pin):
    site.publish("3.1.2")
    with pytest.raises(UsageError, match="not the pinned"):
        obtained(["3.1"], digest=pin)
    with pytest.raises(UsageError, match="not the pinned"):
        obtained(directory=store.installed()[0].root, digest=pin)


def test_a_pin_notices_an_edit_in_the_store(site):
    site.publish("3.1.2")
    suite = obtained()
    (suite.compliance_dir / "universal/board.yaml").write_text(json.dumps(BOARD | {"phases": []}))
    with pytest.raises(UsageError, match="has changed since it was installed"):
        obtained(digest=suite.record.digest)


@pytest.mark.parametrize("text", ["latest", "../3.1", "3", ""])
def test_text_that_is_no_version_is_refused_before_any_request(site, text):
    assert "is not a suite version" in command("suite", "fetch", text).err
    assert "is not a suite version" in command("list", "--compliance-version", text).err
    assert site.asked == []


@pytest.mark.parametrize("arguments", ["demo --official", "grade request-signing URL --allow-http"])
def test_with_no_suite_a_command_advises_only_what_it_can_do(arguments, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no npm
    with ScriptedAgent() as agent:
        ran = command(*arguments.replace("URL", agent.url).split())
    assert (ran.code, "suite add PATH" in ran.err, "--suite" in ran.err) == (2, True, False)


def test_a_mirror_with_a_password_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("ADCP_GRADE_SUITE_URL", "http://me:hunter2@127.0.0.1:9/")
    ran = command("suite", "fetch")
    assert (ran.code, "ADCP_GRADE_SUITE_URL" in ran.err, "hunter2" in ran.err) == (2, True, False)
