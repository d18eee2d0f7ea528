"""`expect_unknown_tool` calls a tool that the agent does not list."""

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, as_object
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.checks import failed, passed
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import unanswered
from adcp_grade.storyboard.steps.sending import build_request, send
from adcp_grade.storyboard.steps.state import Turn

_MADE_UP_TOOL = "get_no_such_thing"  # named as a read, so that the write gate lets it through
_CHECK = {"check": "unknown_tool", "description": "The tool is refused as one that does not exist"}


@STEPS.register("expect_unknown_tool")
async def expect_unknown_tool(turn: Turn) -> StepOutcome:
    """Servers refuse an unknown tool in many ways, so a hidden one is compared with this one's."""
    tool = turn.step.unlisted_tool or _MADE_UP_TOOL
    if tool in turn.agent.profile.tools:
        raise SkipStep("not_applicable", f"The agent lists {tool}.")
    request = await build_request(turn, tool, turn.step.sample_request)
    exchange = await send(turn, tool, request)
    if exchange.fault:
        return unanswered(exchange)
    if not exchange.refused:
        finding = failed(
            f"The agent does not list {tool}, yet a call to it succeeds.",
            remediation="Answer with a JSON-RPC error, which is -32602 in MCP.",
            **_CHECK,
        )
    elif tool == _MADE_UP_TOOL:
        finding = passed(**_CHECK)
    else:
        finding = _compared(exchange, await send(turn, _MADE_UP_TOOL, request))
    return StepOutcome(exchange, findings=[finding])


def _compared(hidden: Exchange, unknown: Exchange) -> ValidationResult:
    if not unknown.refused or _signature(hidden) == _signature(unknown):
        return passed(**_CHECK)
    return failed(
        f"The refusal of {hidden.operation} shows that the agent knows the tool.",
        expected=describe_refusal(unknown),
        actual=describe_refusal(hidden),
        **_CHECK,
    )


def _signature(refusal: Exchange) -> tuple[Json, ...]:
    rpc_error = as_object(as_object(refusal.envelope).get("error"))
    return refusal.status, rpc_error.get("code"), refusal.error_code
