"""Releases that the site withholds, newer patches, and agents older than any suite."""

import shutil

import pytest

from adcp_grade.core.errors import UsageError
from adcp_grade.core.files import cache_home
from adcp_grade.rules.notices import notices_for
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.suite import site_memory
from tests.suite.sources import BOARD, command
from tests.suite.test_fetching import obtained
from tests.support import Http, write_suite

MARKS = [{"published": False}, {"withdrawn": True}, {"stability": "unpublished"}]


@pytest.mark.parametrize("marks", MARKS)
def test_a_withheld_release_is_taken_only_by_its_exact_name(site, marks):
    site.publish("3.1.2")
    site.publish("3.1.3", "3.2.0", **marks)
    assert "3.1.2" in command("suite", "fetch").out
    assert obtained(["3.1", "3.2"]).version == "3.1.2"
    with pytest.raises(UsageError, match=r"no suite for 3\.2, only 3\.1\.2\."):
        obtained(version="3.2")

    notes = []
    named = obtained(notes=notes, version="3.1.3")
    assert (named.version, "unpublished or withdrawn" in notes[-1]) == ("3.1.3", True)
    shutil.rmtree(cache_home())
    site.routes["/protocol/"] = Http(503)
    notes = []
    assert (obtained(["3.1"], notes).version, notes) == ("3.1.2", [])
    assert obtained(["3.1"], digest=named.record.digest).version == "3.1.3"


def test_a_release_withdrawn_after_it_was_installed_is_dropped(site, monkeypatch):
    site.publish("3.1.2", "3.1.3")
    assert obtained(["3.1"]).version == "3.1.3"
    site.publish("3.1.3", withdrawn=True)
    monkeypatch.setattr(site_memory, "RETRY_SECONDS", 0)
    assert obtained(["3.1"]).version == "3.1.2"


def test_a_newer_patch_is_mentioned_and_not_taken(site, monkeypatch):
    site.publish("3.1.2")
    obtained(["3.1"])
    site.publish("3.1.10", "3.2.0")
    notes = []
    obtained(["3.1"], notes)
    assert notes == []
    monkeypatch.setattr(site_memory, "RETRY_SECONDS", 0)
    assert obtained(["3.1"], notes).version == "3.1.2"
    assert "Suite 3.1.10 is a newer patch than 3.1.2" in notes[0]


def test_a_suite_that_is_pinned_or_added_by_hand_asks_the_site_nothing(site, monkeypatch, tmp_path):
    site.publish("3.1.2", "3.1.3")
    digest = obtained(version="3.1.2").record.digest
    command("suite", "add", write_suite(tmp_path, BOARD, version="3.0.9"))
    monkeypatch.setattr(site_memory, "RETRY_SECONDS", 0)
    site.asked.clear()
    notes = []
    obtained(notes=notes, version="3.1.2")
    obtained(["3.1"], digest=digest)
    obtained(["3.0"])
    assert (site.asked, "3.1.3 is a newer patch" in notes[0]) == ([], True)


@pytest.mark.parametrize(
    ("tools", "adcp", "is_old"),
    [
        (["get_products"], None, True),
        (["get_adcp_capabilities"], {"major_versions": [2]}, True),
        (["get_adcp_capabilities"], {"supported_versions": ["2.5"]}, True),
        (["get_adcp_capabilities"], {"major_versions": [2, 3]}, False),
        (["get_adcp_capabilities", "get_products"], None, False),
        (["get_weather"], None, False),
    ],
)
def test_an_agent_from_before_adcp_3_is_told_so(tools, adcp, is_old):
    capabilities = {"adcp": adcp} if adcp else {}
    profile = AgentProfile(url="", tools=frozenset(tools), capabilities=capabilities)
    codes = [notice.code for notice in notices_for(profile, None)]
    assert codes == ["agent_predates_adcp_3"] * is_old
