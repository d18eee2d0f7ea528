"""Trouble that a buyer can ask for, to show how it copes. None of it breaks the spec."""

import time
from typing import Literal

from adcp_grade.core import paths
from adcp_grade.demo.call import TOOLS, Call, parse
from adcp_grade.demo.errors import AdcpError
from adcp_grade.demo.idempotency import digest_of

Simulation = Literal["throttled", "unavailable", "terminal", "submitted"]
_FIELD = "ext.demo.simulate"
_WAIT_SECONDS = 1


def asked_of(call: Call) -> list[Simulation]:
    """By the request itself, or else for every write when the seller was started."""
    named = paths.resolve(call.arguments, _FIELD)
    if isinstance(named, str | list):
        return parse([named] if isinstance(named, str) else named, list[Simulation])
    return parse(call.state.simulated, list[Simulation]) if TOOLS[call.tool].writes else []


def make_trouble(call: Call) -> None:
    """Each passing trouble meets a request once, so a buyer that retries as it should is served."""
    asked = asked_of(call)
    if not asked:
        return
    if "terminal" in asked:
        raise AdcpError("ACCOUNT_SUSPENDED", "The account is suspended, as was asked.")
    met, request, now = call.state.troubled_at, digest_of(call), time.monotonic()
    if "throttled" in asked:
        since = met.setdefault(("throttled", request), now)
        if now - since < 0.9 * _WAIT_SECONDS:
            raise AdcpError("RATE_LIMITED", "Throttled, as was asked.", retry_after=_WAIT_SECONDS)
    if "unavailable" in asked and ("unavailable", request) not in met:
        met["unavailable", request] = now
        raise AdcpError("SERVICE_UNAVAILABLE", "Unavailable for a moment, as was asked.")
