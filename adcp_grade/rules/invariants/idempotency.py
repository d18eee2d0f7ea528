"""`idempotency.conflict_no_payload_leak`: a stolen key must not read the first request back."""

import re
from collections.abc import Iterator

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_text, objects_in, show
from adcp_grade.rules.base import Breach, Call, Findings, invariant
from adcp_grade.rules.keys import key_of

_CONFLICT = "IDEMPOTENCY_CONFLICT"
# Members that say nothing of a payload. `field`, `issues` and `details` do.
_HARMLESS = frozenset(
    {"code", "message", "recovery", "suggestion", "retry_after", "source", "sdk_id", "status"}
    | {"correlation_id", "request_id", "operation_id"}
)
_SHORTEST_TELLING_ID = 6
# Longer than a trace id, or called a hash.
_FINGERPRINT = re.compile(
    r"(?:\b(?:hash|fingerprint|digest|sha-?256)\W{1,4}|\b(?=[0-9a-f]{40}))([0-9a-f]{8,128})\b",
    re.IGNORECASE,
)


def _judge(call: Call) -> Findings:
    exchange = call.exchange
    if exchange.error_code != _CONFLICT:
        return
    yield None
    ids = call.subject.memory.keys.ids_given(key_of(exchange))
    for problem in dict.fromkeys([*_error_problems(exchange), *_leaked_ids(exchange, ids)]):
        yield Breach("", f"The {_CONFLICT} reply {problem}.")


def _error_problems(exchange: Exchange) -> Iterator[str]:
    for error in (exchange.error, *objects_in(exchange.fields.get("errors"))):
        if error.get("code") != _CONFLICT:
            continue
        extra = [k for k, v in error.items() if k not in _HARMLESS and v not in (None, "", [], {})]
        if extra:
            yield f"carries {show(sorted(extra))}, which can reveal the first request"
        sent = show(exchange.request)
        said = show([error.get("message"), error.get("suggestion")])
        if any(each not in sent for each in _FINGERPRINT.findall(said)):
            yield "gives a fingerprint of a payload"
        if error.get("recovery") not in (None, "correctable"):
            yield f'has recovery {show(error["recovery"])}, not "correctable"'


def _leaked_ids(exchange: Exchange, first_reply: JsonObject) -> Iterator[str]:
    sent, received = show(exchange.request), show([exchange.data, exchange.error])
    for name, value in first_reply.items():
        is_telling = name != "context_id" and name not in _HARMLESS
        text = show(as_text(value))[1:-1]
        if (
            is_telling
            and len(text) >= _SHORTEST_TELLING_ID
            and text in received
            and text not in sent
        ):
            yield f"repeats the {show(name)} of the cached response"


RULE = invariant(
    "idempotency.conflict_no_payload_leak",
    "An idempotency conflict reveals nothing of the first request or its response",
    "building/by-layer/L1/security#idempotency",
    _judge,
)
