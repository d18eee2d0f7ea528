"""Rules on when a buyer sends a request again, and under which idempotency key.

Each rests only on two calls that were seen, so that no missing call can make it misjudge.
"""

import re
from typing import NamedTuple

import msgspec
from msgspec import Struct

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_object, as_text
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.common.errors import standard_codes
from adcp_grade.rules.keys import key_of, key_use
from adcp_grade.spec import tasks

_ERRORS = "building/by-layer/L3/error-handling"
_KEYS = "building/by-layer/L1/security#buyer-obligations"
rule = Group("buyer_retries", _ERRORS, side="buyer")

_CLOCK_SLACK = 0.1  # seconds
_LONGEST_WAIT = 3600.0  # that an error may ask for
_AUTOMATIC_SECONDS = 30.0  # after longer, a person may have decided to try again
_RETRY_SECONDS = 300.0  # after longer, the same request may be a new intent
_NO_PAUSE_SECONDS = 0.1
_MOST_HASTY_RETRIES = 4
_NEEDS_CORRECTION = (
    *("INVALID_REQUEST", "VALIDATION_ERROR", "FIELD_NOT_PERMITTED", "CREDENTIAL_IN_ARGS"),
    *("IDEMPOTENCY_CONFLICT", "UNSUPPORTED_FEATURE", "VERSION_UNSUPPORTED"),
)
_TRANSIENT = ("RATE_LIMITED", "SERVICE_UNAVAILABLE", "IDEMPOTENCY_IN_FLIGHT")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WORD_OR_COUNT = re.compile(r"[A-Z]?[a-z]{0,15}[0-9]{0,19}|[A-Z]{1,15}")
_LEAST_CHARS = 20


class _Failure(NamedTuple):
    """Of the latest attempt at one request."""

    key: str
    ended_at: float
    code: str
    recovery: str
    wait: float  # the seconds that it asked for
    hasty_retries: int  # in a row, that came with no pause


class _FirstUse(NamedTuple):
    task: str
    payload: bytes


class Attempts(Struct):
    failures: Recent[tuple[str, str, bytes], _Failure] = msgspec.field(default_factory=Recent)
    keys: Recent[tuple[str, str], _FirstUse] = msgspec.field(default_factory=Recent)
    sent_keys: Recent[str, None] = msgspec.field(default_factory=Recent)


def _name(call: Call) -> tuple[str, str, bytes]:
    return call.scope, call.task, key_use(call.exchange).payload


def _failure_before(call: Call, seconds: float) -> tuple[_Failure, float] | None:
    """The failure that this call repeats, and the pause since. Calls that overlap repeat none."""
    failures = call.state(Attempts).failures
    failure = failures.get(_name(call)) if failures else None
    if failure is None:
        return None
    pause = call.exchange.started_at - failure.ended_at
    return (failure, pause) if -0.002 <= pause < seconds else None


def _recovery(call: Call) -> str:
    """`transient` also where the buyer cannot know what became of the request."""
    exchange, code = call.exchange, call.exchange.error_code or ""
    if exchange.fault and exchange.status is None:
        return "transient"
    standard = as_object(standard_codes(call).get(code)).get("recovery")
    if stated := as_text(exchange.error.get("recovery") or standard):
        return stated
    is_busy = exchange.status == 429 or (exchange.status or 0) >= 500
    return "transient" if is_busy or code in _TRANSIENT else ""


def _asked_wait(exchange: Exchange) -> float:
    header = exchange.headers.get("retry-after", "")
    in_header = float(header) if re.fullmatch("[0-9]{1,9}", header) else 0.0
    return min(exchange.retry_after or in_header, _LONGEST_WAIT)


@rule.on("request", "A throttled request is not sent again before retry_after")
def buyer_waits_for_retry_after(call: Call) -> Findings:
    if repeated := _failure_before(call, 2 * _LONGEST_WAIT):
        failure, pause = repeated
        if failure.recovery == "transient" and failure.wait:
            has_waited = pause >= failure.wait - _CLOCK_SLACK
            message = "The request was sent again too soon."
            yield expect(has_waited, "", message, f"{failure.wait:g} s", f"{max(pause, 0):.2f} s")


@rule.on("request", "Retries of a transient error back off", page=f"{_ERRORS}#retry-logic")
def buyer_backs_off(call: Call) -> Findings:
    repeated = _failure_before(call, _RETRY_SECONDS)
    if repeated and repeated[0].recovery == "transient":
        failure, pause = repeated
        is_hammering = pause < _NO_PAUSE_SECONDS and failure.hasty_retries >= _MOST_HASTY_RETRIES
        message = f"It was sent again over {_MOST_HASTY_RETRIES} times in a row, with no pause."
        yield expect(not is_hammering, "", message)


def _refusal_is_not_repeated(call: Call, advice: str) -> Findings:
    """A repeat that meets another answer may have followed a remedy that is not on record."""
    code, repeated = call.exchange.error_code, _failure_before(call, _AUTOMATIC_SECONDS)
    is_repeat = repeated is not None and repeated[0].code == code
    if repeated and code == "IDEMPOTENCY_CONFLICT":  # a new key is the correction
        is_repeat = is_repeat and repeated[0].key == key_of(call.exchange)
    yield expect(not is_repeat, "", f"It was sent again unchanged after {code}. {advice}")


@rule.on("refusal", "A terminal error is not retried")
def buyer_stops_at_terminal_error(call: Call) -> Findings:
    if _recovery(call) == "terminal" and call.exchange.error_code not in _NEEDS_CORRECTION:
        yield from _refusal_is_not_repeated(call, "Only a person can resolve that.")


@rule.on("refusal", "A request that was refused as wrong is corrected before it is sent again")
def buyer_corrects_before_retry(call: Call) -> Findings:
    if call.exchange.error_code in _NEEDS_CORRECTION:
        yield from _refusal_is_not_repeated(call, "Waiting does not mend it.")


@rule.on("request", "A write has an idempotency key", page=_KEYS)
def buyer_sends_key(call: Call) -> Findings:
    if tasks.task_of(call.task, call.subject.schemas).effect == "write":
        yield expect(key_of(call.exchange), "idempotency_key", "The field is missing.")


@rule.on("request", "An idempotency key cannot be guessed", page=_KEYS)
def buyer_key_is_random(call: Call) -> Findings:
    if key := key_of(call.exchange)[:255]:
        parts = [each for each in re.split(r"[-_.:]", key) if not _WORD_OR_COUNT.fullmatch(each)]
        # By chance, a short part of a random key may read as a word.
        is_long = len(key) >= _LEAST_CHARS and any(len(each) > 5 for each in parts)
        is_random = _UUID.search(key) or (is_long and len(set(key)) > 4)
        message = "The key is made of words, counts or times, with too little chance in it."
        yield expect(is_random, "idempotency_key", message, "a UUID v4", key)


@rule.on("request", "A retry keeps its idempotency key", page=_KEYS)
def buyer_keeps_key_on_retry(call: Call) -> Findings:
    key, repeated = key_of(call.exchange), _failure_before(call, _RETRY_SECONDS)
    if not (key and repeated and tasks.needs_idempotency_key(call.task, call.request)):
        return
    failure = repeated[0]
    # After CONFLICT the buyer reads again and decides anew.
    if failure.key and failure.recovery == "transient" and failure.code != "CONFLICT":
        cause = failure.code or "no answer"
        message = f"The write is repeated after {cause} under a new key, so it may be done twice."
        is_kept = key in call.state(Attempts).sent_keys
        yield expect(is_kept, "idempotency_key", message, failure.key, key)


@rule.on("request", "Another request has another idempotency key", page=_KEYS)
def buyer_key_is_fresh(call: Call) -> Findings:
    if key := key_of(call.exchange):
        now = _FirstUse(call.task, key_use(call.exchange).payload)
        first = call.state(Attempts).keys.get((call.scope, key), now)
        message = f"The key was used before, for another {first.task} request."
        yield expect(first == now, "idempotency_key", message, "a new key", key)


@rule.after("request")
def note_attempt(call: Call) -> None:
    attempts, exchange, key = call.state(Attempts), call.exchange, key_of(call.exchange)
    name, recovery = _name(call), _recovery(call)
    if key and len(key) <= 255:
        attempts.sent_keys[key] = None
        # A refusal frees its key at the seller, so a corrected request does no harm with it.
        if not exchange.refused or recovery == "transient":
            attempts.keys.setdefault((call.scope, key), _FirstUse(*name[1:]))
    if not exchange.refused and not (exchange.fault and recovery):
        attempts.failures.pop(name, None)
        return
    hasty = _failure_before(call, _NO_PAUSE_SECONDS)
    attempts.failures[name] = _Failure(
        key=key[:255],
        ended_at=exchange.started_at + exchange.duration_ms / 1000,
        code=(exchange.error_code or "")[:100],
        recovery=recovery[:100],
        wait=_asked_wait(exchange),
        hasty_retries=hasty[0].hasty_retries + 1 if hasty else 0,
    )
