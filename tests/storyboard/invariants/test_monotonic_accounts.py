"""`status.monotonic` follows a resource within its own account."""

import pytest

from tests.storyboard.invariants.test_invariants import broken, buys, conversation

ONE, TWO = {"account_id": "one"}, {"account_id": "two"}
BRAND = {"brand": {"domain": "a.example"}, "operator": "o.example"}


def seen(status, account):
    return *buys(status), {"sample_request": {"account": account}}


@pytest.mark.parametrize(
    ("first", "second"), [(ONE, TWO), (BRAND, BRAND | {"operator": "p.example"})]
)
def test_two_accounts_may_each_have_a_resource_of_one_id(first, second):
    turns = seen("canceled", first), seen("active", second)

    assert broken(conversation(*turns)) == []
    assert broken(conversation(*turns, seen("active", first))) == [("status.monotonic", "s3")]


def test_an_account_may_be_named_in_two_ways():
    result = conversation(seen("canceled", BRAND), seen("active", ONE))

    assert broken(result) == [("status.monotonic", "s2")]
