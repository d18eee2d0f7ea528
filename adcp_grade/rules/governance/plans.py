"""Rules on campaign plans, the checks made on them, their outcomes and their audit logs."""

from collections import Counter
from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_list,
    as_object,
    as_text,
    is_number,
    objects_in,
    show,
    strings_in,
    walk,
)
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.governance.memory import Issued, Plan, is_new, is_repeat, plan_of, policies_in
from adcp_grade.rules.rows import equals, field
from adcp_grade.rules.values import agree, digest, entries, instant
from adcp_grade.signing import jws
from adcp_grade.spec.governance import CLOCK_SKEW, verdict_of

rule = Group("campaign_governance", "governance/campaign/specification")
SYNC, CHECK = "sync_plans", "check_governance"
OUTCOME, AUDIT = "report_plan_outcome", "get_plan_audit_logs"

_STRICTNESS = ("may", "should", "must")
SHORTEST_ID = 8  # a shorter one may be in any text by chance
# What `error.field` must mention when a reference of each task does not resolve.
_REFERENCES = {SYNC: ("brand",), OUTCOME: ("check_id", "governance_context", "plan_id")}


def _known_plans(call: Call) -> Iterator[tuple[str, JsonObject, Plan]]:
    for at, shown in entries(call.reply, "plans"):
        if plan := plan_of(call, shown):
            yield at, shown, plan


@rule.on("result", "Each sync of a plan raises its version", SYNC)
def plan_version_rises(call: Call) -> Findings:
    sent = {as_text(each.get("plan_id")): each for each in objects_in(call.request.get("plans"))}
    for at, shown, plan in _known_plans(call):
        version = shown.get("version")
        # An agent may see that nothing has changed.
        is_amended = jws.canonical_hash(sent.get(shown["plan_id"])) not in plan.hashes
        if is_amended and shown.get("status") == "active" and is_number(version) and plan.version:
            message = "The plan was amended, and its version did not rise."
            wanted = f"above {plan.version}"
            yield expect(version > plan.version, f"{at}.version", message, wanted, version)


@rule.on("result", "A plan's own policies do not relax a registry policy", SYNC)
def registry_policy_is_not_relaxed(call: Call) -> Findings:
    """Plans of one batch that differ only in their own words get the same registry policies."""
    results = {as_text(p.get("plan_id")): (at, p) for at, p in entries(call.reply, "plans")}
    baselines: dict[bytes, dict[str, int]] = {}
    for sent in objects_in(call.request.get("plans")):
        at, result = results.get(as_text(sent.get("plan_id")), ("", {}))
        if result.get("status") != "active":
            continue
        own_words = ("plan_id", "objectives", "custom_policies")
        rest = digest({name: value for name, value in sent.items() if name not in own_words})
        levels = _strictest_levels(result)
        if "custom_policies" not in sent:
            baselines[rest] = levels
            continue
        for name in strings_in(sent.get("policy_ids")):
            if (level := baselines.get(rest, {}).get(name)) is not None:
                message = "A custom policy weakened or removed a registry policy."
                holds = levels.get(name, -1) >= level
                wanted = {name: _STRICTNESS[level]}
                yield expect(holds, f"{at}.resolved_policies", message, wanted)


def _strictest_levels(result: JsonObject) -> dict[str, int]:
    levels: dict[str, int] = {}
    for policy in objects_in(result.get("resolved_policies")):
        if policy.get("enforcement") in _STRICTNESS:
            name, level = as_text(policy.get("policy_id")), _STRICTNESS.index(policy["enforcement"])
            levels[name] = max(level, levels.get(name, 0))
    return levels


# These tasks' pages demand the field, and the error-handling page forbids one that reveals a type.
@rule.on(
    "refusal", "An error about a missing reference names its field", *_REFERENCES, advisory=True
)
def missing_reference_is_named(call: Call) -> Findings:
    is_lifted = call.task == OUTCOME and call.subject.speaks("3.2")
    if call.exchange.error_code == "REFERENCE_NOT_FOUND" and not is_lifted:
        field, wanted = call.exchange.error.get("field"), _REFERENCES[call.task]
        holds = any(name in as_text(field) for name in wanted)
        message = "The error does not say which reference failed."
        yield expect(holds, "adcp_error.field", message, list(wanted), field)


rule.row(
    "check_names_plan",
    "A check's reply names the plan that was asked about",
    CHECK,
    then=equals("plan_id", field("request:plan_id")),
)


@rule.on("result", "Each check has an id of its own", CHECK)
def check_id_is_new(call: Call) -> Findings:
    name = call.reply.get("check_id")
    if name and not is_repeat(call):
        yield expect(
            is_new(call, "check", name),
            "check_id",
            "An earlier check had this id.",
            "a new id",
            name,
        )


@rule.on("result", "An approval has not lapsed when it is given", CHECK)
def approval_is_current(call: Call) -> Findings:
    expiry = instant(call.reply.get("expires_at"))
    if expiry and verdict_of(call.reply) == "approved" and not is_repeat(call):
        holds = expiry.timestamp() > call.exchange.started_at - CLOCK_SKEW
        message = "The approval has already lapsed."
        yield expect(holds, "expires_at", message, "a time to come", call.reply["expires_at"])


@rule.on(
    "result",
    "A finding names no policy that was neither given nor evaluated",
    CHECK,
    page="governance/policy-attribution#contract-for-producers",
    since="3.1",
)
def finding_policy_is_known(call: Call) -> Findings:
    """Without `policies_evaluated`, it may be one of the brand's own that the grader cannot see."""
    evaluated = call.reply.get("policies_evaluated")
    if not isinstance(evaluated, list) or not plan_of(call, call.request):
        return
    named_here = policies_in(call.request).union(map(digest, evaluated))
    for at, finding in entries(call.reply, "findings"):
        if (policy := finding.get("policy_id")) and "source_plan_id" not in finding:
            holds = digest(policy) in named_here or digest(policy) in call.state(Issued).policies
            message = "No plan, filter or measurement named it, and it was not evaluated."
            yield expect(holds, f"{at}.policy_id", message, evaluated, policy)


@rule.on("result", "An outcome has findings exactly when its state says so", OUTCOME)
def outcome_state_fits_findings(call: Call) -> Findings:
    state = call.reply.get("outcome_state") or call.reply.get("status")
    if state in ("accepted", "findings"):
        found = len(as_list(call.reply.get("findings")))
        message = f"The state is {state}, and there are {found} findings."
        yield expect(bool(found) == (state == "findings"), "findings", message)


rule.row(
    "confirmed_amount_is_committed",
    "An outcome commits the amount that the seller confirmed",
    OUTCOME,
    when=equals("request:outcome", "completed"),
    then=equals("committed_budget", field("request:seller_response.committed_budget")),
    until="3.1",
)
rule.row(
    "failure_commits_nothing",
    "A failed action commits no budget",
    OUTCOME,
    when=equals("request:outcome", "failed"),
    then=equals("committed_budget", 0),
    advisory=True,
)


def _check_entries(log: JsonObject, at: str) -> list[tuple[str, JsonObject]]:
    return [(here, e) for here, e in entries(log, "entries", at) if e.get("type") == "check"]


def _asks_for_every_entry(request: JsonObject) -> bool:
    is_filtered = request.keys() & {"governance_contexts", "purchase_types"}
    return request.get("include_entries") is True and not is_filtered


@rule.on("result", "Every check has an entry in the audit log", AUDIT)
def audit_lists_each_check(call: Call) -> Findings:
    for at, log, plan in _known_plans(call):
        made = plan.verdicts.total()
        if not made or not _asks_for_every_entry(call.request):
            continue
        logged = Counter(verdict_of(entry) for _, entry in _check_entries(log, at))
        # An entry with no verdict may be that of any check.
        is_whole = (plan.verdicts - logged).total() <= logged[""]
        message = "Some checks of this run have no entry with their verdict."
        yield expect(is_whole, f"{at}.entries", message, dict(plan.verdicts), dict(logged))
        count = paths.resolve(log, "summary.checks_performed")
        if is_number(count):
            message = "The count is lower than that of this run's checks."
            yield expect(count >= made, f"{at}.summary.checks_performed", message, made, count)


@rule.on("result", "A check's entry has its time, its tool and its verdict", AUDIT)
def audit_entry_is_complete(call: Call) -> Findings:
    for at, log in entries(call.reply, "plans"):
        checks = _check_entries(log, at)
        for here, entry in checks:
            time = entry.get("timestamp")
            message = "The entry has no time with an offset."
            yield expect(instant(time), f"{here}.timestamp", message, actual=time)
            yield expect(verdict_of(entry), f"{here}.verdict", "The entry has no verdict.")
        plan = plan_of(call, log)
        if plan and plan.intents and len(checks) >= plan.verdicts.total():
            named = sum(bool(entry.get("tool")) for _, entry in checks)
            message = "Some entries do not name the tool that was checked."
            yield expect(named >= plan.intents, f"{at}.entries", message, plan.intents, named)


@rule.on("result", "A check is logged under its check_id, with its own tool and verdict", AUDIT)
def audit_entry_is_of_its_check(call: Call) -> Findings:
    for at, log, plan in _known_plans(call):
        logged = _check_entries(log, at)
        for here, entry in logged:
            if check := plan.checks.get(digest(entry.get("id"))):
                shown = {"verdict": verdict_of(entry), "tool": entry.get("tool")}
                for name, wanted in check._asdict().items():
                    if wanted and shown[name]:
                        message = "The check had another."
                        holds = shown[name] == wanted
                        yield expect(holds, f"{here}.{name}", message, wanted, shown[name])
        # Entries that are missing are left to `audit_lists_each_check`.
        is_whole = _asks_for_every_entry(call.request) and len(logged) >= plan.verdicts.total()
        if plan.checks and is_whole:
            traced = {digest(text) for _, entry in logged for text in _references(entry)}
            untraced = sum(name not in traced for name in plan.checks)
            message = f"No entry holds the check_id of {untraced} of this run's checks."
            yield expect(not untraced, f"{at}.entries", message)


def _references(entry: JsonObject) -> list[str]:
    """An entry has no field for the check_id, so it may be its `id`, in `ext` or in its token."""
    token = jws.from_compact(entry.get("governance_context"))
    return strings_in([each for _, each in walk([entry, token.claims if token else {}])])


@rule.on("result", "A check's entry has the plan_hash of its token", AUDIT)
def audit_keeps_plan_hash(call: Call) -> Findings:
    for at, log in entries(call.reply, "plans"):
        for here, entry in _check_entries(log, at):
            token = jws.from_compact(entry.get("governance_context"))
            # The entry of a later check may be filed under the token of an earlier one.
            is_own = token and token.claims.get("check_id") == entry.get("id")
            kept = entry.get("plan_hash")
            if token and (is_own or not kept):
                signed = token.claims.get("plan_hash")
                message = "The entry does not have the hash that its token holds."
                yield expect(kept == signed, f"{here}.plan_hash", message, signed, kept)


@rule.on("result", "An audit log is of the plans asked for, as they now are", AUDIT)
def audit_shows_plan(call: Call) -> Findings:
    asked = strings_in(call.request.get("plan_ids"))
    if asked and call.request.keys().isdisjoint(("portfolio_plan_ids", "governance_contexts")):
        shown = strings_in(paths.resolve_all(call.reply, "plans[*].plan_id"))
        known = {name for name in asked if plan_of(call, {"plan_id": name})}
        holds = known <= set(shown) <= set(asked)
        yield expect(holds, "plans", "These are not the plans that were asked for.", asked, shown)
    for at, log, plan in _known_plans(call):
        for path, synced in (("plan_version", plan.version), ("budget.authorized", plan.total)):
            value = paths.resolve(log, path)
            if is_number(value) and is_number(synced):
                message = "This is not the plan as it was last synced."
                yield expect(agree(value, synced), f"{at}.{path}", message, synced, value)


@rule.on("result", "An audit log counts what the run's outcomes committed", AUDIT)
def audit_counts_commitments(call: Call) -> Findings:
    for at, log, plan in _known_plans(call):
        budget = as_object(log.get("budget"))
        # From 3.2, adjustments may have lowered `committed`.
        shown: Json = budget.get("gross_committed", budget.get("committed"))
        if plan.committed and is_number(shown):
            holds = shown >= plan.committed or agree(shown, plan.committed)
            message = "It is less than the outcomes of this run committed."
            yield expect(holds, f"{at}.budget.committed", message, plan.committed, shown)


@rule.on("result", "The remaining budget is what was authorized less what is committed", AUDIT)
def audit_budget_adds_up(call: Call) -> Findings:
    for at, log in entries(call.reply, "plans"):
        budget = as_object(log.get("budget"))
        if all(is_number(budget.get(name)) for name in ("authorized", "committed", "remaining")):
            left, shown = budget["authorized"] - budget["committed"], budget["remaining"]
            holds = agree(left, shown, 2) or (left < 0 and shown == 0)
            yield expect(holds, f"{at}.budget.remaining", "It does not add up.", left, shown)


@rule.on(
    "refusal",
    "A refusal to show an audit log names no plan",
    AUDIT,
    callers=("operator", "second_principal"),
)
def audit_error_names_no_plan(call: Call) -> Findings:
    if call.exchange.error_code in ("PLAN_NOT_FOUND", "REFERENCE_NOT_FOUND", "PERMISSION_DENIED"):
        text = show([call.exchange.error, call.reply.get("errors")])
        asked = paths.resolve_all(call.request, "plan_ids[*]")
        asked += paths.resolve_all(call.request, "portfolio_plan_ids[*]")
        named = [name for name in strings_in(asked) if len(name) >= SHORTEST_ID and name in text]
        yield expect(not named, "adcp_error", "The error names a plan.", "no id", named)


@rule.on(
    "success",
    "Neither a token nor a portfolio opens an audit log to another principal",
    AUDIT,
    page="governance/campaign/tasks/get_plan_audit_logs#authorization",
    callers=("second_principal",),
)
def audit_hides_plans_of_others(call: Call) -> Findings:
    """A read by `plan_ids` is left to `other_principal_is_kept_out`."""
    for way in ("governance_contexts", "portfolio_plan_ids"):
        if way in call.request:
            leaked = [log["plan_id"] for _, log, _ in _known_plans(call)]
            message = "The reply shows a plan of another principal."
            yield expect(not leaked, "plans", message, [], leaked, case=way)
