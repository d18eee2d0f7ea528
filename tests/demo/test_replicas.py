"""Two copies of the demo seller, on a storyboard that writes at step 0 and reads at step 2."""

import io
import json
from contextlib import ExitStack

import pytest
from rich.console import Console

from adcp_grade import demo
from adcp_grade.api import runs
from adcp_grade.demo.state import State
from adcp_grade.report.table import print_report
from adcp_grade.results.verdict import exit_code
from tests.demo.grading import failures, options_for
from tests.support import step, steps_by_id, storyboard

ACCOUNT = {"brand": {"domain": "fernhill-cycles.example"}, "operator": "northgate-media.example"}
PACKAGE = {
    "product_id": "trailhead_display",
    "pricing_option_id": "trailhead_display_cpm",
    "budget": 5000,
}
WRITE_THEN_READ = storyboard(
    step(
        "write",
        "create_media_buy",
        sample_request={"account": ACCOUNT, "packages": [PACKAGE]},
        context_outputs=[{"name": "booked", "path": "media_buy_id"}],
    ),
    step("between", "get_adcp_capabilities"),
    step(
        "read",
        "get_media_buys",
        {"check": "field_value", "path": "media_buys[0].media_buy_id", "value": "$context.booked"},
        sample_request={"account": ACCOUNT, "media_buy_ids": ["$context.booked"]},
    ),
)
NOT_TESTED = "No write and its read crossed replicas"


@pytest.fixture
def board(tmp_path):
    path = tmp_path / "board.yaml"
    path.write_text(json.dumps(WRITE_THEN_READ), encoding="utf-8")
    return path


def grade_replicas(strategy, *, shared, **options):
    state = State() if shared else None
    with ExitStack() as stack:
        agents = [stack.enter_context(demo.in_background(demo.serve(state=state))) for _ in "12"]
        urls = tuple(agent.url for agent in agents)
        return runs.run(options_for(agents[0], urls=urls, strategy=strategy, **options))


def printed(result):
    screen = io.StringIO()
    print_report(result, Console(file=screen))
    return " ".join(screen.getvalue().split())


@pytest.mark.parametrize(("strategy", "pairs"), [("round-robin", 1), ("multi-pass", 2)])
def test_alternation_misses_unshared_state_and_says_so(board, strategy, pairs):
    result = grade_replicas(strategy, shared=False, files=(board,))

    assert exit_code(result) == 0
    coverage = result.run_summary.replica_coverage
    assert (coverage.dependent_pairs, coverage.crossed_pairs) == (pairs, 0)
    assert NOT_TESTED in printed(result)


@pytest.mark.slow
def test_dependency_aware_fails_unshared_state_and_names_writer_and_reader(board):
    result = grade_replicas("dependency-aware", shared=False, files=(board,))

    assert exit_code(result) == 1
    assert list(failures(result)) == ["board/main/read"]
    steps = steps_by_id(result)
    writer, reader = steps["write"].agent_url, steps["read"].agent_url
    assert {writer, reader} == set(result.run_summary.run.agent_urls)
    assert f"write wrote to replica 1 ({writer})" in printed(result)
    assert f"read from replica 2 ({reader})" in printed(result)


def test_dependency_aware_passes_shared_state(board):
    result = grade_replicas("dependency-aware", shared=True, files=(board,))

    assert exit_code(result) == 0
    coverage = result.run_summary.replica_coverage
    assert (coverage.dependent_pairs, coverage.crossed_pairs) == (1, 1)
    assert NOT_TESTED not in printed(result)


@pytest.mark.parametrize("strategy", ["round-robin", "multi-pass", "dependency-aware"])
@pytest.mark.slow
def test_replicas_that_share_state_pass_the_built_in_storyboards(strategy):
    result = grade_replicas(strategy, shared=True)

    assert failures(result) == {}
    assert result.run_summary.replica_coverage.crossed_pairs
