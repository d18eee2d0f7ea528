"""How the seller says no."""

from adcp_grade.core.jsonvalue import Json, JsonObject

_RECOVERY = {
    "ACCOUNT_NOT_FOUND": "terminal",
    "ACCOUNT_PAYMENT_REQUIRED": "terminal",
    "ACCOUNT_SUSPENDED": "terminal",
    "AUTH_INVALID": "terminal",
    "CONFLICT": "transient",
    "CREDENTIAL_IN_ARGS": "terminal",
    "RATE_LIMITED": "transient",
    "SERVICE_UNAVAILABLE": "transient",
    "STALE_RESPONSE": "transient",
}


def error(code: str, message: str, **extra: Json) -> JsonObject:
    """An AdCP error object."""
    recovery = _RECOVERY.get(code, "correctable")
    return {"code": code, "message": message, "recovery": recovery, **extra}


class AdcpError(Exception):
    """Ends a task, or one item of a batch, with an AdCP error."""

    def __init__(self, code: str, message: str, **extra: Json) -> None:
        super().__init__(message)
        self.error = error(code, message, **extra)


def invalid(field: str, message: str) -> AdcpError:
    return AdcpError("INVALID_REQUEST", message, field=field)
