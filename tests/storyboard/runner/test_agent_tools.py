"""`agent_tools` decides which steps apply, in place of the agent's own list."""

from tests.support.agent import ScriptedAgent
from tests.support.grading import grade, outcomes, step, storyboard


def test_the_given_tools_replace_the_listed_ones():
    board = storyboard(step("listed", "get_products"), step("unlisted", "get_signals"))
    with ScriptedAgent({"get_products": {"products": []}}) as agent:
        as_listed = outcomes(grade(agent, board))
        as_given = outcomes(grade(agent, board, agent_tools=frozenset({"get_signals"})))

    assert as_listed == {"listed": "passed", "unlisted": "missing_tool"}
    assert as_given == {"listed": "missing_tool", "unlisted": "failed"}
