import pytest

from tests.interop import differences
from tests.interop.graders import Verdict
from tests.interop.installs import HarnessError

PASS, FAIL, SKIP = Verdict("pass"), Verdict("fail", "wrong code"), Verdict("skip", "missing_tool")


@pytest.fixture
def committed(tmp_path, monkeypatch):
    path = tmp_path / "differences.txt"
    monkeypatch.setattr(differences, "LIST", path)
    return path


def test_each_committed_cause_is_documented():
    assert differences.listed()


def test_only_authored_steps_that_the_reference_graded_are_compared():
    theirs = {"a/p/same": PASS, "a/p/gone": FAIL, "a/p/skipped": SKIP, "a/__seeding__/x": FAIL}
    found = differences.between("agent", differences.graded(theirs), {"a/p/same": PASS})
    assert list(map(str, found)) == ["a/p/gone fail>absent agent"]


def test_unlisted_and_stale_differences_are_both_problems(committed):
    committed.write_text("[suite-defect]\na/p/known fail>skip one two\na/p/old fail>pass one\n")
    theirs = {"a/p/known": FAIL, "a/p/old": PASS, "a/p/new": PASS}
    ours = {"a/p/known": SKIP, "a/p/old": PASS, "a/p/new": FAIL}

    assert differences.problems("one", differences.between("one", theirs, ours)) == [
        "unlisted: a/p/new pass>fail one  #  > wrong code",
        "stale: a/p/old fail>pass one",
    ]


def test_a_cause_must_have_a_heading_in_the_docs(committed):
    committed.write_text("[just-because]\na/p/s fail>pass one\n")
    with pytest.raises(HarnessError, match="just-because"):
        differences.listed()
