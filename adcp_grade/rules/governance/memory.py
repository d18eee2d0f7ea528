"""What the rules remember of a governance agent: its plans, and digests of what it issued."""

from collections import Counter
from typing import NamedTuple

from msgspec import Struct, field

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_text, is_number, objects_in, walk
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Group
from adcp_grade.rules.values import digest
from adcp_grade.signing import jws
from adcp_grade.spec.governance import verdict_of

keep = Group("campaign_governance", "governance/campaign/specification")


_POLICY_FIELDS = frozenset(("policy_id", "policy_ids", "shared_policy_ids", "policy_categories"))
# A policy is named in a plan, on a list's filter, or on a measurement.
_NAMING_POLICIES = (
    *("sync_plans", "create_property_list", "update_property_list"),
    *("get_creative_features", "validate_property_delivery", "validate_content_delivery"),
)


class Check(NamedTuple):
    verdict: str
    tool: str


class Plan(Struct):
    """A plan as it was last synced, and the checks that the run has made on it."""

    hashes: tuple[str | None, ...] = ()  # each that its tokens may rightly hold
    version: Json = None
    total: Json = None
    verdicts: Counter[str] = field(default_factory=Counter)
    checks: Recent[bytes, Check] = field(default_factory=lambda: Recent(100))  # by their ids
    intents: int = 0
    committed: float = 0


class Issued(Struct):
    plans: Recent[bytes, Plan] = field(default_factory=Recent)
    ids: Recent[bytes, None] = field(default_factory=Recent)  # of checks, tokens and lists' tokens
    policies: Recent[bytes, None] = field(default_factory=Recent)


def plan_of(call: Call, holder: JsonObject) -> Plan | None:
    return call.state(Issued).plans.get(digest(holder.get("plan_id")))


def is_new(call: Call, kind: str, name: Json) -> bool:
    return digest([kind, name]) not in call.state(Issued).ids


def note_id(call: Call, kind: str, name: Json) -> None:
    call.state(Issued).ids[digest([kind, name])] = None


def policies_in(value: Json) -> set[bytes]:
    named = (each for trail, each in walk(value) if not _POLICY_FIELDS.isdisjoint(trail[-2:]))
    return {digest(each) for each in named if isinstance(each, str)}


def is_repeat(call: Call) -> bool:
    """From 3.2, a statement of delivery that is sent again gets its first answer."""
    statement = paths.resolve(call.request, "delivery_metrics.statement_id")
    return call.reply.get("replayed") is True or bool(statement)


@keep.after("controller")
def forget_seeded_plan(call: Call) -> None:
    call.state(Issued).plans.pop(digest(paths.resolve(call.request, "params.plan_id")), None)


@keep.after("request", "sync_plans")
def note_plans(call: Call) -> None:
    if call.exchange.refused or call.reply.get("replayed") is True:
        return
    plans = call.state(Issued).plans
    results = {as_text(each.get("plan_id")): each for each in objects_in(call.reply.get("plans"))}
    for sent in objects_in(call.request.get("plans")):
        result = results.get(as_text(sent.get("plan_id")), {})
        plan = plans.pop(digest(sent.get("plan_id")), None) or Plan()
        if result.get("status") != "active":
            continue  # which revision stands is unknown
        # The agent itself turns human review on where a policy calls for it.
        revisions = (sent, {**sent, "human_review_required": True})
        plan.hashes = tuple(map(jws.canonical_hash, revisions))
        plan.version = result["version"] if is_number(result.get("version")) else None
        plan.total = paths.resolve(sent, "budget.total")
        plans[digest(sent.get("plan_id"))] = plan


@keep.after("success", "check_governance")
def note_check(call: Call) -> None:
    verdict = verdict_of(call.reply)
    if not verdict or is_repeat(call):
        return
    note_id(call, "check", call.reply.get("check_id"))
    if token := jws.from_compact(call.reply.get("governance_context")):
        note_id(call, "token", token.claims.get("jti"))
    if plan := plan_of(call, call.request):
        plan.verdicts[verdict] += 1
        plan.intents += "tool" in call.request
        plan.checks[digest(call.reply.get("check_id"))] = Check(
            verdict, as_text(call.request.get("tool"))
        )


@keep.after("request", *_NAMING_POLICIES)
def note_policies(call: Call) -> None:
    for name in policies_in([call.request, call.reply]):
        call.state(Issued).policies[name] = None


@keep.after("result", "report_plan_outcome")
def note_outcome(call: Call) -> None:
    plan, amount = plan_of(call, call.request), call.reply.get("committed_budget", 0)
    if plan and is_number(amount) and call.request.get("outcome") == "completed":
        # The largest, since a second report on one action may replace the first.
        plan.committed = max(plan.committed, amount)
