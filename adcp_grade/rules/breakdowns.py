"""Errors that are no considered answer to a request: crashes, and codes that cannot apply to it.

Such an error neither declines a request nor shows that the agent saw what was wrong with one.
"""

import re

from adcp_grade.core import a2a_task
from adcp_grade.core.exchange import AUTH_CODES, Exchange
from adcp_grade.core.jsonvalue import Json, as_object, walk

_CRASH = "That is a failure of the agent, not a refusal of the request."
_UNSERVED = "The agent advertises this task, and so must serve it."
_UNCODED = "With no AdCP error code, that cannot be told from a crash."

_RPC_ERRORS = {-32700: _CRASH, -32600: _CRASH, -32601: _UNSERVED, -32603: _CRASH}
_INVALID_PARAMS = -32602
# The MCP SDKs turn a JSON-RPC error, or their own check of the arguments, into a tool's text.
_RPC_CODE_IN_TEXT = re.compile(r"MCP error (-32[0-9]{3})\b")
_VALIDATION_IN_TEXT = re.compile(r"\bvalidation error", re.IGNORECASE)
# AdCP's SDKs answer an uncaught exception with SERVICE_UNAVAILABLE or INTERNAL_ERROR.
_CRASH_CODE = re.compile(
    r"(?:\b|_)(?:INTERNAL(?:$|.(?:SERVER.)?ERROR)|(?:SERVER|UNKNOWN|UNEXPECTED|CONFIGURATION).ERROR"
    r"|SERVICE.UNAVAILABLE|UNHANDLED|EXCEPTION$)",
    re.IGNORECASE,
)
_UNSERVED_CODES = ("METHOD_NOT_FOUND", "TOOL_NOT_FOUND", "UNKNOWN_TOOL", "NOT_IMPLEMENTED")

# Standard codes that are about one thing, and words of which the task or a field must have one.
_SUBJECTS = {
    "MEDIA_BUY_NOT_FOUND": ("media_buy",),
    "PACKAGE_NOT_FOUND": ("package",),
    "NOT_CANCELLABLE": ("cancel",),
    "PRODUCT_NOT_FOUND": ("product", "package", "proposal"),
    "PROPOSAL_NOT_FOUND": ("proposal",),
    "PROPOSAL_EXPIRED": ("proposal",),
    "BUDGET_TOO_LOW": ("budget", "package", "proposal", "brief", "end_time"),
    "CREATIVE_NOT_FOUND": ("creative",),
    "CREATIVE_REJECTED": ("creative",),
    "SIGNAL_NOT_FOUND": ("signal",),
    "SESSION_NOT_FOUND": ("session", "context_id"),
    "SESSION_TERMINATED": ("session",),
    "IDEMPOTENCY_CONFLICT": ("idempotency_key",),
    "IDEMPOTENCY_EXPIRED": ("idempotency_key",),
}


def breakdown(exchange: Exchange, *, needs_code: bool = True) -> str | None:
    """Why a refusal is no considered answer, if it is not.

    A malformed request may be turned away before AdCP's own layer, so then no code is needed.
    """
    if not exchange.refused:
        return None
    if code := exchange.error_code:
        return _misplaced(code, exchange)
    status, rpc_code = exchange.status or 0, _rpc_code(exchange)
    if status >= 500:
        return _CRASH
    if asks_for_credential(exchange):
        return None
    if rpc_code in _RPC_ERRORS:
        return _RPC_ERRORS[rpc_code]
    if status in (404, 405):
        return None  # of the task or of a resource: only the step knows which it can be
    is_checked = rpc_code == _INVALID_PARAMS or _VALIDATION_IN_TEXT.search(
        exchange.error_text or ""
    )
    is_deliberate = status >= 400 or is_checked or _a2a_state(exchange) == "rejected"
    return _UNCODED if needs_code and not is_deliberate else None


def asks_for_credential(exchange: Exchange) -> bool:
    if exchange.error_code:
        return exchange.error_code in AUTH_CODES
    return exchange.status == 401 or _a2a_state(exchange) == "auth-required"


def _misplaced(code: str, exchange: Exchange) -> str | None:
    if _CRASH_CODE.search(code):
        return _CRASH
    if code in _UNSERVED_CODES:
        return _UNSERVED
    if code not in _SUBJECTS:
        return None
    keys = [str(trail[-1]) for trail, _ in walk(exchange.request) if trail]
    names = " ".join([exchange.operation, *keys])
    if any(word in names for word in _SUBJECTS[code]):
        return None
    return f"The request names nothing that {code} could be about."


def _rpc_code(exchange: Exchange) -> Json:
    code = as_object(as_object(exchange.envelope).get("error")).get("code")
    if isinstance(code, int | float):
        return code
    in_text = _RPC_CODE_IN_TEXT.search(exchange.error_text or "")
    return int(in_text[1]) if in_text else None


def _a2a_state(exchange: Exchange) -> str:
    if exchange.transport != "a2a":
        return ""
    return a2a_task.state_of(a2a_task.task_in(exchange.rpc_result))
