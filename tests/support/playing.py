"""Short ways to grade one step, shared by the tests of the storyboard language."""

from tests.support import ScriptedAgent, grade, storyboard

CONTROLLER = "comply_test_controller"
OK = {"status": "completed"}


def check(kind, path=None, **fields):
    return {"check": kind, **({} if path is None else {"path": path}), **fields}


def play(tools, *steps, board=None, capabilities=None, **options):
    """Grade a new agent on one storyboard of these steps."""
    with ScriptedAgent(tools, capabilities=capabilities) as agent:
        return agent, grade(agent, storyboard(*steps, **(board or {})), **options)


def last_step(result):
    return list(result.steps())[-1]


def misses(step_result):
    return [each for each in step_result.validations if each.missed]


def codes(step_result):
    return [each.error_code or each.check for each in misses(step_result)]


def treat_agents_as_remote(monkeypatch):
    """The address guard then counts our other loopback servers as the operator's own network."""
    monkeypatch.setattr("adcp_grade.wire.http.guard.is_loopback", lambda _: False)
