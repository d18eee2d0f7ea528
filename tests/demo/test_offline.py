"""The demo seller on the built-in storyboards."""

from collections import Counter
from typing import get_args

import pytest

from adcp_grade.demo.faults import FAULTS
from adcp_grade.demo.seams import Area
from adcp_grade.results.verdict import exit_code
from tests.demo.grading import failures, grade_demo


@pytest.mark.parametrize("protocol", ["mcp", "a2a"])
def test_it_passes_every_smoke_step(protocol):
    result = grade_demo(protocol=protocol)

    assert failures(result) == {}
    assert result.run_summary.validations_advisory_failed == 0
    assert result.run_summary.run.protocol == protocol
    smoke = [
        each for board in result.storyboards if board.track == "smoke" for each in board.steps()
    ]
    assert {each.outcome for each in smoke} == {"passed"}


@pytest.mark.parametrize(
    ("fault", "test_id"),
    [
        ("anonymous-caller-accepted", "smoke_auth/refusals/no_credential"),
        ("any-version-accepted", "smoke_discovery/errors/refuse_unknown_version"),
        ("context-retyped", "smoke_discovery/capabilities/declare"),
        ("product-without-name", "smoke_products/products/describe_product"),
        ("page-size-ignored", "smoke_products/formats/describe_format"),
        ("retry-executed-again", "smoke_media_buy/retry/book_again"),
        ("cancel-not-stored", "smoke_media_buy/after_cancellation/read_canceled"),
    ],
)
def test_a_fault_fails_the_step_that_tests_it(fault, test_id):
    result = grade_demo(fault, tracks=("smoke",))

    assert exit_code(result) == 1
    assert test_id in failures(result)


def test_the_faults_are_distinct_and_cover_every_area():
    areas = Counter(fault.area for fault in FAULTS.values())

    assert len({fault.description for fault in FAULTS.values()}) == len(FAULTS) >= 55
    assert min(areas[area] for area in get_args(Area)) >= 5
