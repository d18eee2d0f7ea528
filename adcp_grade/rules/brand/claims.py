"""Rules on a brand agent's answers to claims, and on the envelope in which it signs them."""

from collections.abc import Iterator

from msgspec import Struct, field

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    same,
    strings_in,
    walk,
)
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.brand.hashes import anonymous_hashes
from adcp_grade.rules.breakdowns import asks_for_credential
from adcp_grade.rules.values import digest
from adcp_grade.signing import jws
from adcp_grade.spec.governance import CLOCK_SKEW, task_body

rule = Group("brand_claims", "building/by-layer/L1/security")
_PAGE = "brand-protocol/tasks/verify_brand_claim"

_SINGLE, _BATCH = _CLAIMS = "verify_brand_claim", "verify_brand_claims"
_SIGNED, _PAYLOAD = "signed_response", "signed_response.payload"
_TYP = "adcp-response-payload+jws"
_MEMBERS = ("typ", "task", "brand_domain", "agent_url", "request_hash", "iat", "exp", "response")
_DECLARED_TYPES = "brand.verify_brand_claim.supported_claim_types"


class Signed(Struct):
    """Digests: of the request behind each request_hash, and of the brand behind each key."""

    requests: Recent[bytes, bytes] = field(default_factory=Recent)
    brands: Recent[bytes, bytes] = field(default_factory=Recent)
    needs_credential: bool = False


@rule.after("success", *_CLAIMS)
def note_signed_answer(call: Call) -> None:
    payload, signed = _payload(call), call.state(Signed)
    signed.requests[digest(payload.get("request_hash"))] = _question(call)
    if domain := payload.get("brand_domain"):
        signed.brands[digest(_header(call).get("kid"))] = digest(domain)


@rule.after("reply", *_CLAIMS, callers=("anonymous",))
def note_demand_for_credential(call: Call) -> None:
    call.state(Signed).needs_credential = asks_for_credential(call.exchange)


def _question(call: Call) -> bytes:
    """An agent ignores a field that it does not know, and so may leave it out of the hash."""
    return digest([call.request.get(name) for name in ("claim_type", "claim", "claims")])


def _payload(call: Call) -> JsonObject:
    return as_object(paths.resolve(call.reply, _PAYLOAD))


def _header(call: Call) -> JsonObject:
    protected = as_text(paths.resolve(call.reply, "signed_response.protected"))
    return jws.decode_object(protected) or {}


def _answers(call: Call) -> Iterator[tuple[str, JsonObject, JsonObject]]:
    """The start of each answer's paths, its claim, and the answer. A refusal is an answer too."""
    if call.task == _SINGLE:
        error = call.exchange.error
        yield "", call.request, {"error": error} if error else call.reply
        return
    pairs = zip(
        as_list(call.request.get("claims")), as_list(call.reply.get("results")), strict=False
    )
    for index, (claim, answer) in enumerate(pairs):
        yield f"results[{index}].", as_object(claim), as_object(answer)


@rule.on("result", "An answer to a claim is signed", *_CLAIMS, since="3.1")
def answer_is_signed(call: Call) -> Findings:
    missing = [name for name in _MEMBERS if name not in _payload(call)]
    yield expect(not missing, _PAYLOAD, "The signed payload is incomplete.", missing)


@rule.on("result", "A signed answer's header fits AdCP's profile", *_CLAIMS, since="3.1")
def answer_header_fits_profile(call: Call) -> Findings:
    if _SIGNED not in call.reply:
        return
    header = _header(call)
    yield None
    for name, wanted in jws.header_problems(header, _TYP).items():
        message, path = f"The header's {name} is wrong.", "signed_response.protected"
        yield expect(False, path, message, wanted, header.get(name), case=name)


@rule.on("result", "What is signed is the answer that was given", *_CLAIMS, since="3.1")
def signed_answer_matches(call: Call) -> Findings:
    payload = _payload(call)
    if "response" not in payload:
        return
    for name, wanted in (("task", call.task), ("typ", _TYP)):
        value = payload.get(name, wanted)
        yield expect(value == wanted, f"{_PAYLOAD}.{name}", "It has another value.", wanted, value)
    signed = as_object(payload["response"])
    for name, value in task_body(call.reply).items():
        if value is not None:
            message = "The field differs from the one that was signed."
            yield expect(same(value, signed.get(name)), name, message, signed.get(name), value)


@rule.on("result", "A signed answer is valid when it is given", *_CLAIMS, since="3.1")
def signed_answer_is_in_date(call: Call) -> Findings:
    issued, expiry = (paths.resolve(_payload(call), name) for name in ("iat", "exp"))
    if is_number(issued) and is_number(expiry):
        sent = call.exchange.started_at
        is_issued = issued <= sent + call.exchange.duration_ms / 1000 + CLOCK_SKEW
        yield expect(is_issued, f"{_PAYLOAD}.iat", "It is in the future.", round(sent), issued)
        is_current = expiry > max(issued, sent - CLOCK_SKEW)
        yield expect(is_current, f"{_PAYLOAD}.exp", "It has passed.", "a time to come", expiry)


@rule.on("result", "Different requests have different hashes", *_CLAIMS, since="3.1")
def request_hash_differs(call: Call) -> Findings:
    if signed := _payload(call).get("request_hash"):
        request = _question(call)
        holds = call.state(Signed).requests.get(digest(signed), request) == request
        message = "Another request was answered with the same hash."
        yield expect(holds, f"{_PAYLOAD}.request_hash", message, actual=signed)


@rule.on(
    "result",
    "Where a claim needs a credential, request_hash binds the caller",
    *_CLAIMS,
    since="3.1",
    callers=("operator", "second_principal"),
)
def request_hash_binds_caller(call: Call) -> Findings:
    """An agent that answers anyone may pay no heed to a credential, and so know no caller."""
    signed, payload, path = call.state(Signed), _payload(call), f"{_PAYLOAD}.request_hash"
    given = payload.get("request_hash")
    if not given or not signed.needs_credential:
        return
    names_caller = given not in anonymous_hashes(payload, call.request)
    yield expect(names_caller, path, "It is that of a caller with no identity.", case="anonymous")
    if call.exchange.caller == "second_principal":
        is_own = digest(given) not in signed.requests
        yield expect(is_own, path, "Another caller got the same hash.", case="shared")


@rule.on("result", "The brand that signs is not copied from the request", *_CLAIMS, since="3.1")
def brand_domain_is_not_copied(call: Call) -> Findings:
    """Only a name that can be nobody's shows that it was copied."""
    texts = strings_in([value for _, value in walk(call.request)])
    impossible = [text for text in texts if text.endswith(".invalid")]
    if impossible and (domain := _payload(call).get("brand_domain")):
        message = "The agent signs for a domain that it took from the request."
        yield expect(domain not in impossible, f"{_PAYLOAD}.brand_domain", message, actual=domain)


@rule.on("result", "Each brand is signed for with a key of its own", *_CLAIMS, since="3.1")
def brands_have_own_keys(call: Call) -> Findings:
    kid, domain = _header(call).get("kid"), _payload(call).get("brand_domain")
    if kid and domain:
        brand = digest(domain)
        holds = call.state(Signed).brands.get(digest(kid), brand) == brand
        message = "This key has also signed for another brand."
        yield expect(holds, "signed_response.protected", message, actual={"kid": kid})


@rule.on("result", "Answers follow their claims one for one", *_CLAIMS, page=_PAGE, since="3.1")
def answers_follow_claims(call: Call) -> Findings:
    if call.task == _BATCH:
        sent, given = (
            len(as_list(call.request.get("claims"))),
            objects_in(call.reply.get("results")),
        )
        yield expect(len(given) == sent, "results", "Each claim needs one.", sent, len(given))
    for at, claim, answer in _answers(call):
        wanted, kind = claim.get("claim_type"), answer.get("claim_type")
        if kind:
            yield expect(kind == wanted, f"{at}claim_type", "It is another claim's.", wanted, kind)


@rule.on("reply", "An undeclared type of claim is refused", *_CLAIMS, page=_PAGE, since="3.1")
def undeclared_claim_type_is_refused(call: Call) -> Findings:
    declared = strings_in(call.subject.profile.capability(_DECLARED_TYPES))
    if not declared or call.is_interim:
        return
    codes = ["UNSUPPORTED_FEATURE" if call.subject.speaks("3.2") else "UNSUPPORTED_CLAIM_TYPE"]
    # The call may have been turned away before its claim was read.
    unread = (
        "RATE_LIMITED",
        "AUTH_REQUIRED",
        "AUTH_MISSING",
        "AUTH_INVALID",
        "VERSION_UNSUPPORTED",
    )
    for at, claim, answer in _answers(call):
        kind, code = claim.get("claim_type"), paths.resolve(answer, "error.code")
        is_valid = kind in ("subsidiary", "parent", "property", "trademark")
        if is_valid and kind not in declared and code not in unread:
            message = f"The agent does not declare {kind} claims."
            yield expect(code in codes, f"{at}claim_type", message, codes, code or "an answer")


@rule.on("result", "A pending claim says how long it may take", *_CLAIMS, page=_PAGE, since="3.1")
def pending_claim_has_window(call: Call) -> Findings:
    for at, _, answer in _answers(call):
        status = answer.get("verification_status") or answer.get("status")
        if status == "pending_review":
            path = "details.expected_resolution_window_days"
            yield expect(is_number(paths.resolve(answer, path)), at + path, "It is missing.")


@rule.on("success", "No task but those that verify claims signs its reply", since="3.1")
def other_tasks_are_unsigned(call: Call) -> Findings:
    if call.task not in _CLAIMS:
        yield expect(not call.reply.get(_SIGNED), _SIGNED, "This task may not sign its reply.")
    message = "AdCP forbids an HTTP signature on a reply."
    yield expect("signature-input" not in call.exchange.headers, "", message, case="transport")
