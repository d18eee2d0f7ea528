"""Further ways to break a rule, which need other turns than its case has."""

import pytest

from tests.rules.cases import ACCOUNT, PACKAGES, book, read, refusal, update
from tests.rules.judging import judge, missed
from tests.rules.media_buy_cases import SIGNALLED, day

RETARGET = {"packages": [{"package_id": "k0", **SIGNALLED}]}
PAUSING = {"account": ACCOUNT, "media_buy_id": "b1", "paused": True}


def dated(*days):
    return read({"include_history": 9}, history=[{"timestamp": day(each)} for each in days])


def revised(change):
    return "revision_increases", [book()], update(change), update(change, revision=3)


# A rule, the turns before, a last turn that holds and one that misses.
WAYS = [
    (
        "signal_groups_are_echoed",
        [book()],
        update(RETARGET, affected_packages=[PACKAGES[0] | SIGNALLED]),
        update(RETARGET, affected_packages=[PACKAGES[0]]),
    ),
    revised({"packages": [{"package_id": "k1", "pacing": "asap"}]}),
    revised({"packages": [{"package_id": "k1", "canceled": True}]}),
    revised({"new_packages": [{"product_id": "p1"}]}),
    ("stale_revision_is_refused", [book()], update({"revision": 3}), update({"revision": 99})),
    ("history_is_ordered", [], dated(2, 1), dated(1, 2)),
    ("history_only_grows", [book(), dated(1)], dated(2, 1), dated(2)),
    (
        "offered_action_is_taken",
        [book(), read(valid_actions=["pause"])],
        refusal("CONFLICT", PAUSING, "update_media_buy"),
        refusal("INVALID_STATE", PAUSING, "update_media_buy"),
    ),
]


@pytest.mark.parametrize(("name", "before", "good", "bad"), WAYS)
def test_a_rule_holds_and_misses(name, before, good, bad):
    assert missed(judge(*before, good, only=[name])[name]) == []
    assert missed(judge(*before, bad, only=[name])[name])
