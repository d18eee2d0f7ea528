"""What one step's outcome means for later steps, phases and branches."""

from adcp_grade.results import verdict
from tests.support import ScriptedAgent, error, grade, outcomes, step, steps_by_id, storyboard

TOOLS = {"get_products": {"products": []}, "get_signals": error("INVALID_REQUEST")}


def good(name, **fields):
    return step(name, "get_products", **{"stateful": True, **fields})


def bad(name, **fields):
    return step(name, "get_signals", stateful=True, **fields)


def absent(name, **fields):
    return step(name, "sync_accounts", stateful=True, **fields)


def phase(name, *steps, **fields):
    return {"id": name, "steps": list(steps), **fields}


def branch(name, *steps):
    return phase(name, *steps, optional=True, branch_set={"id": "way", "semantics": "any_of"})


def graded(*phases):
    with ScriptedAgent(TOOLS) as agent:
        return grade(agent, storyboard(phases=list(phases)))


ASSERT_A_WAY = phase(
    "end", step("any", "assert_contribution", {"check": "any_of", "allowed_values": ["way"]})
)


def test_a_stateful_failure_skips_only_the_stateful_steps_that_depend_on_it():
    result = graded(
        phase("setup", bad("broken"), good("same_phase"), good("stateless", stateful=False)),
        phase("next", good("by_default")),
        phase("named", good("by_name"), depends_on=["setup"]),
        phase("free", good("independent"), depends_on=[]),
        phase("far", good("not_transitive"), depends_on=["next"]),
    )
    assert outcomes(result) == {
        "broken": "failed",
        "same_phase": "prerequisite_failed",
        "stateless": "passed",
        "by_default": "prerequisite_failed",
        "by_name": "prerequisite_failed",
        "independent": "passed",
        "not_transitive": "passed",
    }
    assert steps_by_id(result)["by_name"].skip.detail == "setup/broken failed."


def test_a_lone_setup_step_with_no_tool_blocks_nothing():
    result = graded(phase("setup", absent("sync")), phase("buy", good("later")))
    assert outcomes(result) == {"sync": "missing_tool", "later": "passed"}


def test_a_missing_tool_blocks_the_stateful_steps_beside_it():
    result = graded(phase("setup", absent("sync"), good("beside")), phase("buy", good("later")))
    assert list(outcomes(result).values()) == ["missing_tool"] + ["prerequisite_failed"] * 2


def test_a_peer_can_provide_the_state_of_a_missing_step():
    later = phase("buy", good("later"))
    result = graded(phase("setup", absent("sync"), good("peer", provides_state_for="sync")), later)
    assert list(outcomes(result).values()) == ["peer_substituted", "passed", "passed"]
    result = graded(phase("setup", absent("sync"), bad("peer", provides_state_for="sync")), later)
    assert list(outcomes(result).values()) == ["missing_tool", "failed", "prerequisite_failed"]


def test_a_failure_in_an_optional_phase_is_shown_but_not_counted():
    result = graded(phase("main", good("fine")), phase("extra", bad("broken"), optional=True))
    assert outcomes(result) == {"fine": "passed", "broken": "tolerated"}
    assert (result.run_summary.steps_tolerated, verdict.exit_code(result)) == (1, 0)


def test_branches_are_alternatives_not_prerequisites():
    result = graded(
        branch("first", bad("refused", contributes=True)),
        branch("second", good("taken", contributes=True)),
        ASSERT_A_WAY,
    )
    assert outcomes(result) == {"refused": "peer_branch_taken", "taken": "passed", "any": "passed"}
    assert verdict.exit_code(result) == 0


def test_an_agent_that_takes_no_branch_fails():
    result = graded(
        branch("first", bad("a", contributes=True)),
        branch("second", bad("b", contributes=True)),
        ASSERT_A_WAY,
    )
    assert set(outcomes(result).values()) == {"failed"}


def test_optional_phases_that_contribute_one_flag_are_alternatives_too():
    def ways(second):
        first = phase("first", bad("a", contributes_to="way"), optional=True)
        last = phase("second", second("b", contributes_to="way"), optional=True)
        return list(outcomes(graded(first, last, ASSERT_A_WAY)).values())

    assert ways(good) == ["peer_branch_taken", "passed", "passed"]
    assert ways(bad) == ["failed"] * 3


def test_a_branch_that_could_not_be_tried_is_not_held_against_the_agent():
    result = graded(branch("only", absent("a", contributes=True)), ASSERT_A_WAY)
    assert outcomes(result) == {"a": "missing_tool", "any": "not_applicable"}


def test_contributes_if_needs_the_earlier_step_to_have_passed():
    def second_way(first):
        last = good("b", stateful=False, contributes_to="way", contributes_if="prior_step.a.passed")
        return outcomes(graded(phase("way", first, last, optional=True), ASSERT_A_WAY))["any"]

    assert second_way(good("a")) == "passed"
    assert second_way(bad("a")) == "failed"
