"""The test controller. It reaches sandbox accounts only, and reports refusals in its own way."""

import msgspec

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.demo.call import AccountRef, Call, Shape, parse, tool
from adcp_grade.demo.errors import AdcpError
from adcp_grade.demo.tools import forcing, seeding  # noqa: F401  (they register the scenarios)
from adcp_grade.demo.tools.scenario import SCENARIOS, Sandbox


class Control(Shape):
    scenario: str
    params: JsonObject = {}
    account: AccountRef = msgspec.field(default_factory=AccountRef)


@tool(Control)
def comply_test_controller(call: Call, request: Control) -> JsonObject:
    """Seeds fixtures and forces changes of state, in the sandbox."""
    try:
        return {"success": True, **_run(call, request)}
    except AdcpError as refusal:
        code = refusal.error["code"].replace("INVALID_REQUEST", "INVALID_PARAMS")
        state = {name: refusal.error[name] for name in refusal.error if name == "current_state"}
        return {"success": False, "error": code, "error_detail": str(refusal), **state}


def _run(call: Call, request: Control) -> JsonObject:
    if call.live:
        raise AdcpError("FORBIDDEN", "The controller is for sandbox callers.")
    if request.scenario == "list_scenarios":
        return {"scenarios": list(SCENARIOS)}
    if request.scenario not in SCENARIOS:
        raise AdcpError("UNKNOWN_SCENARIO", "This seller has no such scenario.")
    shape, run = SCENARIOS[request.scenario]
    return run(Sandbox(call, request.account), parse(request.params, shape))
