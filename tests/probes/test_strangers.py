"""A second principal with no account of its own, at an agent where buyers choose the ids."""

import pytest

from adcp_grade.api import runs
from adcp_grade.core.options import Credential, Network, RunOptions, SuiteOptions
from tests.fuzz.shop import TEXT, listed, shape
from tests.probes.keeper import FIRST, OBJECT, SECOND, refusal
from tests.support.agent import ScriptedAgent
from tests.support.grading import outcomes, step, storyboard, write_suite

PLANS = listed(shape(["plan_id"], plan_id=TEXT), minItems=1)
REQUESTS = {
    "sync_plans": shape(["idempotency_key", "plans"], idempotency_key=TEXT, plans=PLANS),
    "get_plan_audit_logs": shape(["plan_ids"], plan_ids=listed(TEXT, minItems=1), account=OBJECT),
}


class Planner(ScriptedAgent):
    """Each principal has its own plans. Only the first has an account."""

    def __init__(self, lapse):
        tools = {task: getattr(self, task) for task in REQUESTS}
        super().__init__(tools, capabilities={"supported_protocols": ["governance"]})
        self.lapse, self.plans = lapse, {FIRST: set(), SECOND: set()}

    def answer(self, method, path, headers, body):
        self.caller = headers.get("authorization", "").removeprefix("Bearer ")
        return super().answer(method, path, headers, body)

    def sync_plans(self, request):
        self.plans[self.caller] |= {plan["plan_id"] for plan in request["plans"]}
        return {"plans": [plan | {"status": "active"} for plan in request["plans"]]}

    def get_plan_audit_logs(self, request):
        name = request["plan_ids"][0]
        if "account" in request and self.caller != FIRST:
            return refusal("ACCOUNT_NOT_FOUND")
        is_anothers = name in self.plans[FIRST]
        if name in self.plans[self.caller] or (is_anothers and self.lapse == "shares"):
            return {"plans": [{"plan_id": name}]}
        return refusal("PERMISSION_DENIED" if is_anothers and self.lapse else "PLAN_NOT_FOUND")


@pytest.mark.parametrize(
    ("lapse", "kept_out", "told_nothing"),
    [("", "passed", "passed"), ("shares", "failed", "passed"), ("tells", "passed", "failed")],
)
def test_a_stranger_asks_only_for_what_is_not_its_own(tmp_path, lapse, kept_out, told_nothing):
    tools = {t: {"request_schema": f"{t}.json", "response_schema": "reply.json"} for t in REQUESTS}
    schemas = {f"{task}.json": schema for task, schema in REQUESTS.items()}
    schemas |= {"manifest.json": {"tools": tools}, "reply.json": OBJECT}
    suite = write_suite(tmp_path, storyboard(step("browse")), schemas=schemas)
    with Planner(lapse) as agent:
        options = RunOptions(
            urls=(agent.url,),
            credential=Credential(secret=FIRST),
            second_credential=Credential(secret=SECOND),
            network=Network(allow_http=True),
            suite=SuiteOptions(directory=suite),
            storyboards=("extra_every_task",),
            allow_writes=True,
        )
        shown = outcomes(runs.run(options))

    assert shown["other_principal_is_kept_out"] == kept_out
    assert shown["not_yours_looks_like_not_found"] == told_nothing
