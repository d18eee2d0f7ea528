"""What every task goes through: version, validation, idempotency and the reply's envelope."""

from functools import partial
from typing import Annotated

import orjson
from msgspec import Meta

from adcp_grade.core.jsonvalue import JsonObject, walk
from adcp_grade.demo import idempotency, simulations
from adcp_grade.demo.call import TOOLS, AccountRef, Call, Shape, parse
from adcp_grade.demo.errors import AdcpError, invalid
from adcp_grade.demo.tools.accounts import account_for
from adcp_grade.demo.tools.capabilities import MAJOR, MINOR, RELEASE
from adcp_grade.spec.tasks import CONTROLLER

_CREDENTIAL_KEYS = frozenset(
    ("api_key", "client_secret", "bearer", "authorization", "jwk", "jwks", "jwks_uri")
)


class _Envelope(Shape):
    adcp_version: Annotated[str, Meta(pattern=r"^\d{1,9}\.\d{1,9}(-[\w.-]+)?\Z")] | None = None
    adcp_major_version: int = MAJOR
    idempotency_key: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.:-]{16,255}\Z")] | None = None
    account: AccountRef | None = None
    context: JsonObject | None = None


def answer(call: Call) -> JsonObject:
    try:
        reply = {"status": "completed", **_execute(call)}
    except AdcpError as refusal:
        reply = {"status": "failed", "adcp_error": refusal.error, "errors": [refusal.error]}
    reply["adcp_version"] = RELEASE
    if isinstance(call.arguments.get("context"), dict):
        reply["context"] = call.arguments["context"]
    # A copy, so that nothing done to a reply reaches the state that it shows.
    copy: JsonObject = orjson.loads(orjson.dumps(reply))
    return copy


def has_failed(reply: JsonObject) -> bool:
    return "adcp_error" in reply


def _execute(call: Call) -> JsonObject:
    tool = TOOLS[call.tool]
    envelope = parse(call.arguments, _Envelope)
    _negotiate(envelope)
    _refuse_credentials(call.arguments)
    if call.tool != CONTROLLER:
        _validate(call)
    execute = partial(tool.handler, call, parse(call.arguments, tool.shape))
    if call.tool == CONTROLLER:
        return execute()
    simulations.make_trouble(call)
    if envelope.idempotency_key is not None:
        scope = account_for(call, envelope.account).account_id if envelope.account else ""
        return idempotency.once(call, scope, tool.writes, execute)
    if tool.writes:
        raise invalid("idempotency_key", "A request that changes state needs an idempotency_key.")
    return execute()


def _refuse_credentials(arguments: JsonObject) -> None:
    for path, _ in walk(arguments):
        if path and path[-1] in _CREDENTIAL_KEYS:
            raise AdcpError("CREDENTIAL_IN_ARGS", "Send credentials in the Authorization header.")


def _validate(call: Call) -> None:
    """Against the official schema, if it has one. It checks the fields that it reads itself."""
    schemas = call.state.schemas
    ref = schemas.task_entry(call.tool).get("request_schema") if schemas else None
    if schemas and ref and not schemas.is_valid(ref, call.arguments):
        judgement = schemas.judge(ref, call.arguments)
        if judgement and judgement.strict.issues:
            issue = judgement.strict.issues[0]
            raise invalid(issue.paths[0], f"The request breaks its schema: {issue.message}.")


def _negotiate(envelope: _Envelope) -> None:
    """A later release of the same major is served as ours. A pre-release must match exactly."""
    release, _, pre_release = (envelope.adcp_version or RELEASE).partition("-")
    major, minor = map(int, release.split("."))
    if pre_release or minor < MINOR or {major, envelope.adcp_major_version} != {MAJOR}:
        raise AdcpError(
            "VERSION_UNSUPPORTED",
            f"This seller speaks AdCP {RELEASE}.",
            details={"supported_versions": [RELEASE], "supported_majors": [MAJOR]},
        )
