from typing import get_args

from adcp_grade.results.skips import REASONS, SkipReason, known_reason


def test_every_reason_has_a_row():
    assert set(get_args(SkipReason)) == set(REASONS)


def test_a_reason_of_a_later_release_is_not_taken_for_one_of_ours():
    assert (known_reason("no_sandbox"), known_reason("from_the_future")) == ("no_sandbox", None)
