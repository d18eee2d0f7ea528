"""One request to an agent and what came back, unaltered and unredacted."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, is_number, objects_in

TransportName = Literal["mcp", "a2a", "http"]
ExtractionPath = Literal["structured_content", "text_fallback", "error", "none"]
FaultKind = Literal[
    "unreachable",  # no connection could be made, or it broke
    "certificate",  # TLS trust or client-certificate trouble: setup, not compliance
    "timeout",
    "too_large",  # past the limit on size or nesting
    "malformed",  # broken encoding, JSON, SSE or JSON-RPC, or a stream that ended unanswered
    "session_expired",
    "blocked",  # the grader refused to send: plain HTTP, a private address, another origin
]

Caller = Literal[
    "operator",  # with the credential that the run was given, which may be none
    "second_principal",
    "kit",  # a test kit's own principal
    "anonymous",  # with no credential, on purpose
    "bad_credential",
    "agent",  # the agent called us, as with a webhook
]
Expectation = Literal["success", "refusal", "either", "unknown"]

INTERIM_STATUSES = ("submitted", "working", "input-required")
RATE_LIMITED = "RATE_LIMITED"
AUTH_CODES = ("AUTH_REQUIRED", "AUTH_MISSING", "AUTH_INVALID")

_KEPT_BODY_BYTES = 2**18

# What may stand beside `errors[]` in a reply that has no result of its own.
_ENVELOPE_KEYS = frozenset(
    {"errors", "error_code", "status", "message", "context", "context_id", "ext", "timestamp"}
    | {"adcp_version", "adcp_major_version", "replayed", "sandbox", "task_id", "idempotency_key"}
    | {"governance_context", "push_notification_config", "operation_id"}
    | {"request_id", "correlation_id", "trace_id"}
)


class Fault(Struct, frozen=True):
    """Why there is no answer to grade."""

    kind: FaultKind
    message: str


class Purpose(Struct, kw_only=True, frozen=True):
    """What a call was meant to test. The defaults say nothing, as for a recorded call."""

    test_id: str = ""
    scope: str = ""  # shared by calls that belong together: a storyboard, or a fuzzed sequence
    expects: Expectation = "unknown"
    is_malformed: bool = False  # the request is invalid on purpose
    probe: str = ""  # how a generated request was changed
    field: str = ""  # and where
    is_aside: bool = False  # it tests nothing: discovery, set-up, a poll or clean-up
    has_fresh_key: bool = False  # this run made up its idempotency key, so no earlier run used it
    is_racing: bool = False  # one of several calls sent at once, so that none of them is the first
    tests_credential: bool = False  # it must be wrong in nothing but its credential
    tests_account: bool = False  # it needs its account to be unknown, or not open
    omits: frozenset[str] = frozenset()  # fields left out on purpose, which no default fills
    fixes: frozenset[str] = frozenset()  # fields whose values matter, which no default changes


ASIDE = Purpose(expects="either", is_aside=True)


class Round(Struct, kw_only=True):
    """One HTTP request and its reply, credentials included. Header names are in lower case."""

    method: str
    url: str
    request_headers: dict[str, str]
    request_body: bytes = b""
    started_at: float = 0.0  # Unix time
    duration_ms: float = 0.0
    status: int | None = None  # None if no reply came
    headers: dict[str, str] = {}
    # Decompressed; of an event stream, the event that holds the answer. None if it was not kept.
    body: bytes | None = None


def _no_curl() -> str | None:
    return None


class Exchange(Struct, kw_only=True):
    transport: TransportName
    operation: str  # the task, or the name of a probe
    url: str
    request: Json = None  # the task's arguments, or the body of a plain HTTP request
    started_at: float = 0.0  # Unix time
    duration_ms: float = 0.0
    status: int | None = None
    headers: dict[str, str] = {}  # of the reply, with names in lower case
    envelope: Json = None  # the whole JSON-RPC message, or a plain HTTP body
    data: Json = None  # the AdCP payload extracted from it; what checks read
    extraction: ExtractionPath = "none"
    extraction_note: str | None = None
    # The transport marked the reply as an error: `isError`, a JSON-RPC error, a failed A2A task
    # or an HTTP status of 400 and up.
    is_error: bool = False
    error_text: str | None = None  # what such a reply said in prose
    adcp_error: JsonObject | None = None
    fault: Fault | None = None
    sent_context_id: str | None = None  # the A2A conversation that the request continued
    agent: str = ""  # its key in the run
    caller: Caller = "operator"
    purpose: Purpose = Purpose()
    rounds: list[Round] = []  # handshakes, redirects, retries and polls as well as the call itself
    curl: Callable[[], str | None] = _no_curl  # gives the shell lines that repeat the call

    def drop_large_bodies(self) -> None:
        """An exchange may be kept long after its listeners have read the bytes."""
        for each in self.rounds:
            if len(each.body or b"") > _KEPT_BODY_BYTES:
                each.body = None

    @property
    def fields(self) -> JsonObject:
        return as_object(self.data)

    @property
    def rpc_result(self) -> JsonObject:
        """The JSON-RPC result that the payload was extracted from."""
        return as_object(as_object(self.envelope).get("result"))

    @property
    def fault_or_status(self) -> str:
        """In words, why a plain HTTP request gave nothing of use."""
        return self.fault.message if self.fault else f"HTTP {self.status}"

    @property
    def refused(self) -> bool:
        """The agent answered, and its answer is an error. Warnings beside a result are not."""
        if self.fault:
            return False
        fields = self.fields
        if self.is_error or self.adcp_error or fields.get("adcp_error"):
            return True
        if fields.get("success") is False or fields.get("error"):
            return True
        if fields.get("status") == "failed":
            return True
        has_errors = bool(fields.get("errors") or fields.get("error_code"))
        if fields.get("status") == "rejected":
            # With a reason and no errors it is a business answer, such as declining a brief.
            return has_errors or not self._has_result
        return has_errors and fields.get("status") not in INTERIM_STATUSES and not self._has_result

    @property
    def _has_result(self) -> bool:
        """Some serialisers write each field of the arm that was not taken as null."""
        return any(v is not None and key not in _ENVELOPE_KEYS for key, v in self.fields.items())

    @property
    def succeeded(self) -> bool:
        return not self.fault and not self.refused

    @property
    def served(self) -> bool:
        """The agent did the task or took it on. It neither turned it down nor asked for more."""
        unserved = ("rejected", "input-required", "auth-required")
        return is_served(self) and self.fields.get("status") not in unserved

    @property
    def error(self) -> JsonObject:
        """The error object of a refusal, found in the order that the spec gives clients."""
        if not self.refused:
            return {}
        fields = self.fields
        listed = objects_in(fields.get("errors") or as_object(fields.get("payload")).get("errors"))
        flat = fields.get("error_code") or fields.get("code") or fields.get("error")
        candidates = [self.adcp_error, fields.get("adcp_error"), *listed[:1], fields.get("error")]
        for candidate in (*candidates, {"code": flat, "message": fields.get("error_detail")}):
            if as_text(as_object(candidate).get("code")):
                return as_object(candidate)
        return {}

    @property
    def error_code(self) -> str | None:
        return as_text(self.error.get("code")) or None

    @property
    def retry_after(self) -> float | None:
        """The seconds that the error asks the caller to wait, if it names a usable number."""
        seconds: Json = self.error.get("retry_after")
        return float(seconds) if is_number(seconds) and seconds > 0 else None


def is_served(exchange: Exchange) -> bool:
    """A batch of which every item failed is a refusal in all but form."""
    items = (item for value in exchange.fields.values() for item in objects_in(value))
    actions = {as_text(item.get("action")) for item in items} - {""}
    return exchange.succeeded and actions != {"failed"}
