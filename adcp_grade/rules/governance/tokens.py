"""Rules on the signed token that a governance agent gives with an approval."""

from collections.abc import Callable, Iterator
from functools import wraps

from adcp_grade.core import paths, urls
from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_object, as_text, is_number, same
from adcp_grade.rules.base import Breach, Call, Findings, Group, expect
from adcp_grade.rules.governance.memory import is_new, is_repeat, plan_of
from adcp_grade.rules.governance.plans import CHECK, SHORTEST_ID
from adcp_grade.signing import jws
from adcp_grade.signing.jws import Jws
from adcp_grade.spec.governance import CLOCK_SKEW, verdict_of

rule = Group("governance_tokens", "building/by-layer/L1/security")
_FIELD = "governance_context"

_TEXT_CLAIMS = ("iss", "sub", "plan_hash", "aud", "jti", "phase", "caller", "check_id")
_LIMITS = ("authorized_commitment", "authorized_task", "authorized_payload_hash")
_BUDGET_CAP = "budget_cap"  # the one claim that 3.1 names as limiting what is authorized
_LATER_PHASES = ("purchase", "modification", "delivery")
_INTENT_SECONDS, _EXECUTION_SECONDS = 15 * 60, 30 * 24 * 3600


def _on_token(judge: Callable[[Call, Jws], Findings]) -> Callable[[Call], Findings]:
    @wraps(judge)
    def if_readable(call: Call) -> Findings:
        if token := jws.from_compact(call.reply.get(_FIELD)):
            yield from judge(call, token)

    return if_readable


def _expect(holds: object, part: str, wanted: Json, actual: Json) -> Breach | None:
    return expect(holds, _FIELD, f"The token's {part} is wrong.", wanted, actual, case=part)


def _claims_equal(token: Jws, wanted: JsonObject) -> Iterator[Breach | None]:
    """A claim that is missing is left to `token_has_claims`."""
    for name, value in wanted.items():
        if value and name in token.claims:
            yield _expect(same(token.claims[name], value), name, value, token.claims[name])


def _is_intent(request: JsonObject) -> bool:
    return "tool" in request and request.keys().isdisjoint(("planned_delivery", "delivery_metrics"))


@rule.on("result", "An approval carries a token", CHECK)
def approval_has_token(call: Call) -> Findings:
    if verdict_of(call.reply) != "approved":
        return
    token, message = as_text(call.reply.get(_FIELD)), "The approval has no token."
    if _is_intent(call.request):
        yield expect(token, _FIELD, message)
    elif "planned_delivery" in call.request and not call.subject.speaks("3.2"):
        yield expect(token, _FIELD, message, case="execution")


@rule.on("result", "A token is a compact JWS", CHECK, since="3.1")
def token_is_jws(call: Call) -> Findings:
    if token := call.reply.get(_FIELD):
        yield expect(jws.from_compact(token), _FIELD, "The token is not a JWS.", actual=token)


@rule.on("result", "A token's header fits AdCP's profile", CHECK)
@_on_token
def token_header_fits_profile(_: Call, token: Jws) -> Findings:
    for name, wanted in jws.header_problems(token.header, "adcp-gov+jws").items():
        yield _expect(False, name, wanted, token.header.get(name))
    critical = as_list(token.header.get("crit"))
    yield _expect("plan_hash" not in critical, "crit", "a list without plan_hash", critical)
    if _BUDGET_CAP in token.claims:
        yield _expect(_BUDGET_CAP in critical, _BUDGET_CAP, "one that is listed in crit", critical)


@rule.on("result", "A token has each required claim", CHECK)
@_on_token
def token_has_claims(call: Call, token: Jws) -> Findings:
    claims = token.claims
    for name in _TEXT_CLAIMS:
        yield _expect(as_text(claims.get(name)), name, "a string", claims.get(name))
    for name in ("iat", "exp"):
        yield _expect(is_number(claims.get(name)), name, "a number", claims.get(name))
    if audience := as_text(claims.get("aud")):
        yield _expect(urls.origin(audience), "audience", "the seller's URL", audience)
    if claims.get("status") is not None:
        yield _expect(isinstance(claims["status"], dict), "status", "an object", claims["status"])
    if issuer := as_text(claims.get("iss")):
        # An agent that is itself served over plain HTTP, as in development, can have no other.
        is_own_origin = urls.origin(issuer) == urls.origin(call.exchange.url)
        is_local = call.exchange.url.startswith("http:") and urls.is_loopback(issuer)
        holds = urls.origin(issuer).startswith("https:") or is_own_origin or is_local
        yield _expect(holds, "iss", "an HTTPS URL", issuer)


@rule.on("result", "A token records the policy decisions, or their hash", CHECK)
@_on_token
def token_records_decisions(_: Call, token: Jws) -> Findings:
    claims = token.claims
    holds = isinstance(claims.get("policy_decisions"), list) or claims.get("policy_decision_hash")
    yield expect(holds, _FIELD, "The token has neither policy_decisions nor policy_decision_hash.")


@rule.on("result", "A token is that of its check", CHECK)
@_on_token
def token_matches_check(call: Call, token: Jws) -> Findings:
    request = call.request
    wanted = {"caller": request.get("caller"), "check_id": call.reply.get("check_id")}
    if not call.subject.speaks("3.2"):
        wanted["sub"] = request.get("plan_id")
    if _is_intent(request) and "phase" not in request:
        wanted["phase"] = "intent"
    elif "planned_delivery" in request and "tool" not in request:
        wanted["phase"] = request.get("phase", "purchase")
    if verdict_of(call.reply) != "denied":  # a denial may return the token that it was sent
        yield from _claims_equal(token, wanted)


@rule.on("result", "A token names its media buy once there is one", CHECK)
@_on_token
def token_names_media_buy(call: Call, token: Jws) -> Findings:
    phase, named = token.claims.get("phase"), token.claims.get("media_buy_id")
    given = paths.resolve(call.request, "planned_delivery.media_buy_id")
    may_omit = phase == "purchase" and call.subject.speaks("3.2")
    if phase == "intent":
        yield _expect(named is None, "media_buy_id", "absent", named)
    elif phase in _LATER_PHASES and given and (named or not may_omit):
        yield _expect(named == given, "media_buy_id", given, named)


@rule.on("result", "A token is valid when issued, and for at most 30 days", CHECK)
@_on_token
def token_is_in_date(call: Call, token: Jws) -> Findings:
    issued, expiry = (paths.resolve(token.claims, name) for name in ("iat", "exp"))
    if is_repeat(call) or not (is_number(issued) and is_number(expiry)):
        return
    sent = call.exchange.started_at
    answered = sent + call.exchange.duration_ms / 1000
    is_now = sent - CLOCK_SKEW <= issued <= answered + CLOCK_SKEW
    yield _expect(is_now, "iat", f"about {answered:.0f}", issued)
    yield _expect(expiry > max(issued, sent - CLOCK_SKEW), "exp", "a time to come", expiry)
    if token.claims.get("phase") in _LATER_PHASES:
        seconds = expiry - issued
        yield _expect(seconds <= _EXECUTION_SECONDS + 1, "lifetime", _EXECUTION_SECONDS, seconds)


@rule.on("result", "An intent token lasts at most 15 minutes", CHECK, advisory=True)
@_on_token
def intent_token_is_brief(_: Call, token: Jws) -> Findings:
    issued, expiry = (paths.resolve(token.claims, name) for name in ("iat", "exp"))
    if token.claims.get("phase") == "intent" and is_number(issued) and is_number(expiry):
        seconds = expiry - issued
        yield _expect(seconds <= _INTENT_SECONDS + 1, "lifetime", _INTENT_SECONDS, seconds)


@rule.on("result", "Each check is signed anew", CHECK)
@_on_token
def token_is_fresh(call: Call, token: Jws) -> Findings:
    name = token.claims.get("jti")
    if name and verdict_of(call.reply) != "denied" and not is_repeat(call):
        yield _expect(is_new(call, "token", name), "jti", "one that no earlier token had", name)


@rule.on(
    "result",
    "A token holds the hash of the plan as it was last synced",
    CHECK,
    page="governance/campaign/specification",
)
@_on_token
def token_hashes_plan(call: Call, token: Jws) -> Findings:
    held = as_text(token.claims.get("plan_hash"))
    plan = plan_of(call, call.request)
    if held and plan and plan.hashes[0] and verdict_of(call.reply) != "denied":
        yield _expect(held in plan.hashes or is_repeat(call), "plan_hash", plan.hashes[0], held)


@rule.on("result", "An intent token binds its target, task, payload and amount", CHECK, since="3.2")
@_on_token
def token_binds_action(call: Call, token: Jws) -> Findings:
    request = call.request
    if not _is_intent(request):
        return
    payload = as_object(request.get("payload"))
    bound = {name: value for name, value in payload.items() if name not in (_FIELD, "context")}
    wanted = {
        "aud": request.get("target_agent"),
        "authorized_task": request["tool"],
        "authorized_payload_hash": jws.canonical_hash(bound),
    }
    for name, value in wanted.items():
        if value:
            yield _expect(token.claims.get(name) == value, name, value, token.claims.get(name))
    ceiling = token.claims.get("authorized_commitment")
    if proposed := request.get("proposed_commitment"):
        yield _expect(same(ceiling, proposed), "authorized_commitment", proposed, ceiling)
    elif paths.resolve_all(payload, "packages[*].budget"):
        has_amount = is_number(as_object(ceiling).get("amount"))
        yield _expect(has_amount, "authorized_commitment", "an amount", ceiling)


@rule.on("result", "Each claim that limits a token is marked as critical", CHECK, since="3.2")
@_on_token
def token_marks_extensions(_: Call, token: Jws) -> Findings:
    critical = as_list(token.header.get("crit"))
    for name in _LIMITS:
        marks = {
            "claim": name in token.claims,
            "header": token.header.get(name) is True,
            "crit": name in critical,
        }
        yield _expect(len(set(marks.values())) == 1, name, "all three or none", marks)


@rule.on("result", "A token's subject hides the plan and lasts the action", CHECK, since="3.2")
@_on_token
def token_subject_is_opaque(call: Call, token: Jws) -> Findings:
    subject, plan = as_text(token.claims.get("sub")), as_text(call.request.get("plan_id"))
    if len(plan) >= SHORTEST_ID:
        spellings = (plan, jws.encode(plan.encode()), plan.encode().hex())
        is_hidden = not any(each in subject for each in spellings)
        yield _expect(is_hidden, "sub", "one that does not hold the plan's id", subject)
    if earlier := jws.from_compact(call.request.get(_FIELD)):
        yield from _claims_equal(token, {"sub": earlier.claims.get("sub")})
