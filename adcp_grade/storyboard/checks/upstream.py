"""`upstream_traffic`: the calls that the agent's test controller says it made for a step."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote_plus

import msgspec

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    among,
    as_text,
    objects_in,
    one_or_more,
    same,
    show,
    walk,
)
from adcp_grade.results.records import RequestRecord, ResponseRecord, ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.storyboard.checks.media_types import is_json_type
from adcp_grade.storyboard.checks.outcome import describe_refusal
from adcp_grade.suite.model import PayloadMatch, Validation

UPSTREAM_TRAFFIC = "upstream_traffic"
_ASSERTED = ("endpoint_pattern", "payload_must_contain", "identifier_paths", "purpose_filter")
_DISTINCTIVE = 8  # an identifier this long counts inside a longer string too


class Window(NamedTuple):
    """Where the count of a step's traffic starts."""

    since: str
    earlier: list[JsonObject]


class Traffic(NamedTuple):
    """The answer to one `query_upstream_traffic`."""

    query: Exchange
    earlier: list[JsonObject]  # calls in the same window that were there before the step


def identifiers(validation: Validation, request: Json) -> list[Json]:
    found = (v for path in validation.identifier_paths for v in paths.resolve_all(request, path))
    values = (item for v in found for item in (one_or_more(v)))
    return [value for value in values if value is not None]


def digest_of(identifier: Json) -> str:
    return hashlib.sha256((as_text(identifier) or show(identifier)).encode()).hexdigest()


@CHECKS.register(UPSTREAM_TRAFFIC)
def upstream_traffic(validation: Validation, evidence: Evidence) -> ValidationResult:
    windows: dict[str | None, Traffic] | None = evidence.gathered.get(UPSTREAM_TRAFFIC)
    if windows is None:
        return not_graded("query_upstream_traffic scenario not advertised")
    if validation.since not in windows:
        return not_graded(f"Step '{validation.since}' sent nothing, so its window is unknown.")
    traffic = windows[validation.since]
    result = _judge(validation, traffic, evidence.exchange.request if evidence.exchange else None)
    if result.missed:
        query = traffic.query
        declared = {name: getattr(validation, name) for name in (*_ASSERTED, "since")}
        asserted = {"min_count": validation.min_count} | {k: v for k, v in declared.items() if v}
        result.expected, result.json_pointer = msgspec.to_builtins(asserted), None
        result.request = RequestRecord(
            transport=query.transport, operation=query.operation, payload=query.request
        )
        result.response = ResponseRecord(transport=query.transport, payload=query.data)
    return result


def _judge(validation: Validation, traffic: Traffic, request: Json) -> ValidationResult:
    query = traffic.query
    if query.error_code == "JCS_NON_FINITE_NUMBER":
        return not_graded("A payload holds a non-finite number, which RFC 8785 cannot digest.")
    if not query.succeeded or not isinstance(query.fields.get("recorded_calls"), list):
        why = describe_refusal(query) if query.refused else "the reply has no recorded_calls"
        return failed(
            f"query_upstream_traffic failed: {query.fault.message if query.fault else why}"
        )
    calls = _new_calls(traffic)
    matched = [call for call in calls if _selected(call, validation)]
    payloads = [(m.path, _carried(m, matched)) for m in validation.payload_must_contain]
    echoes = [(value, _echoed(value, matched)) for value in identifiers(validation, request)]
    actual = {
        "matched_count": len(matched),
        "total_calls": len(calls),
        "missing_payload_paths": [path for path, found in payloads if found is False],
        "missing_identifier_values": [value for value, found in echoes if found is False],
    }
    if validation.purpose_filter and not matched:
        actual["unclassified_count"] = sum("purpose" not in call for call in calls)
    if validation.min_count == 0 and matched:
        return failed(f"The agent made {len(matched)} forbidden upstream call(s).", actual=actual)
    shortfall = _shortfall(validation, actual) if validation.min_count else None
    if query.fields.get("truncated") is True and (shortfall or not validation.min_count):
        return not_graded("The controller returned only some of the recorded calls.")
    if shortfall:
        return failed(shortfall, actual=actual)
    withheld = validation.attestation_mode_required and matched and all(map(is_digest, matched))
    if withheld or any(found is None for _, found in (*payloads, *echoes)):
        return not_graded("The calls were made, but their payloads are digests or not JSON.")
    return passed()


def _shortfall(validation: Validation, actual: JsonObject) -> str | None:
    if actual["matched_count"] < validation.min_count:
        count = actual["matched_count"]
        return f"The agent made {count} matching upstream call(s), not {validation.min_count}."
    if lacking := actual["missing_payload_paths"]:
        return f"No upstream payload has the expected {', '.join(lacking)}."
    if lacking := actual["missing_identifier_values"]:
        return f"No upstream call carries {show(lacking)}."
    return None


def _new_calls(traffic: Traffic) -> list[JsonObject]:
    def identity(call: JsonObject) -> str:
        return show([call.get("timestamp"), _endpoint(call)])

    earlier = Counter(map(identity, traffic.earlier))
    calls = []
    for call in objects_in(traffic.query.fields["recorded_calls"]):
        earlier[identity(call)] -= 1
        if earlier[identity(call)] < 0:
            calls.append(call)
    return calls


def _endpoint(call: JsonObject) -> str:
    composed = f"{as_text(call.get('method'))} {as_text(call.get('url'))}"
    return as_text(call.get("endpoint")) or composed


def _selected(call: JsonObject, validation: Validation) -> bool:
    glob = (validation.endpoint_pattern or "*").replace("[", "[[]").replace("?", "[?]")
    purposes = validation.purpose_filter
    is_wanted = not purposes or (call.get("purpose") or "other") in purposes
    return is_wanted and fnmatchcase(_endpoint(call), glob)


def is_digest(call: JsonObject) -> bool:
    return call.get("attestation_mode") == "digest"


def _in_any(findings: Iterable[bool | None]) -> bool | None:
    """None when it was not found, but some call could not be looked into."""
    found = set(findings)
    if True in found:
        return True
    return None if None in found else False


def _carried(match: PayloadMatch, calls: list[JsonObject]) -> bool | None:
    path = match.path.removeprefix("$").removeprefix(".")
    wanted = [match.value] if match.match == "equals" else match.allowed_values

    def carries(call: JsonObject) -> bool | None:
        if is_digest(call) or not is_json_type(call.get("content_type")):
            return None
        values = paths.resolve_all(_decoded(call.get("payload")), path)
        if match.match == "present":
            return any(value is not None for value in values)
        if match.match == "contains_any":
            values += [item for value in values if isinstance(value, list) for item in value]
        return any(among(value, wanted) for value in values)

    return _in_any(map(carries, calls))


def _decoded(payload: Json) -> Json:
    """A controller may hand a JSON body over as the text that was sent."""
    try:
        return msgspec.json.decode(payload) if isinstance(payload, str) else payload
    except (msgspec.DecodeError, RecursionError):
        return payload


def _echoed(identifier: Json, calls: list[JsonObject]) -> bool | None:
    text = as_text(identifier) or show(identifier)

    def holds(value: Json) -> bool:
        return same(value, identifier) or (len(text) >= _DISTINCTIVE and text in as_text(value))

    def echoes(call: JsonObject) -> bool | None:
        # A GET has no body: what it forwards is in its URL.
        if holds(unquote_plus(_endpoint(call))):
            return True
        if is_digest(call):
            proofs = objects_in(call.get("identifier_match_proofs"))
            found = {as_text(p.get("identifier_value_sha256")): p.get("found") for p in proofs}
            proof = found.get(digest_of(identifier))
            return proof if isinstance(proof, bool) else None
        payload = call.get("payload")
        if isinstance(payload, str):
            return text in payload or text in unquote_plus(payload)
        return any(holds(value) for _, value in walk(payload))

    return _in_any(map(echoes, calls))
