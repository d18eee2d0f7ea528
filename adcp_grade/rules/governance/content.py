"""Rules on content standards, a buy's artifacts, and the evaluation of creatives."""

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, is_number, objects_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import among, equals, field
from adcp_grade.rules.values import entries

rule = Group("content_governance", "governance/content-standards/tasks/validate_content_delivery")
_FEATURES = "get_creative_features"
_FEATURES_PAGE = "governance/creative/get_creative_features"
_VALUE_TYPES = {"binary": (bool,), "quantitative": (int, float), "categorical": (str,)}
_ARTIFACTS = "get_media_buy_artifacts"
_ARTIFACTS_PAGE = "governance/content-standards/tasks/get_media_buy_artifacts"


@rule.on("result", "A validation of content counts each record once", "validate_content_delivery")
def content_summary_adds_up(call: Call) -> Findings:
    records, summary = objects_in(call.request.get("records")), as_object(call.reply.get("summary"))
    counts: JsonObject = {
        name: summary.get(f"{name}_records") for name in ("total", "passed", "failed")
    }
    if not all(map(is_number, counts.values())):
        return
    holds = counts["total"] == counts["passed"] + counts["failed"] == len(records)
    yield expect(holds, "summary", "The counts do not add up.", {"total": len(records)}, counts)
    sent = {as_text(each.get("record_id")) for each in records}
    for at, result in entries(call.reply, "results"):
        name = as_text(result.get("record_id"))
        yield expect(name in sent, f"{at}.record_id", "No such record was sent.", actual=name)
    verdicts = [each.get("verdict") for each in objects_in(call.reply.get("results"))]
    shows_passes = call.request.get("include_passed") is not False
    wanted = {"pass": counts["passed"] if shows_passes else 0, "fail": counts["failed"]}
    listed = {verdict: verdicts.count(verdict) for verdict in wanted}
    yield expect(listed == wanted, "results", "They disagree with the summary.", wanted, listed)


rule.row(
    "artifacts_are_those_asked",
    "Artifacts are of the buy and the packages asked for",
    _ARTIFACTS,
    then=[
        equals("media_buy_id", field("request:media_buy_id")),
        among("artifacts[*].package_id", field("request:package_ids[*]")),
    ],
    page=_ARTIFACTS_PAGE,
)
rule.row(
    "artifacts_are_failures",
    "With failures_only, each artifact is a failure",
    _ARTIFACTS,
    when=equals("request:failures_only", True),
    then=equals("artifacts[*].local_verdict", "fail"),
    page=_ARTIFACTS_PAGE,
)


rule.row(
    "features_are_those_asked",
    "An evaluation holds only the features asked for",
    _FEATURES,
    then=among("results[*].feature_id", field("request:feature_ids[*]")),
    page=_FEATURES_PAGE,
)


@rule.on(
    "result",
    "A feature's value is of the type that the agent declares",
    _FEATURES,
    page=_FEATURES_PAGE,
)
def feature_value_fits_type(call: Call) -> Findings:
    declared = objects_in(call.subject.profile.capability("governance.creative_features"))
    types = {as_text(each.get("feature_id")): as_text(each.get("type")) for each in declared}
    for at, result in entries(call.reply, "results"):
        kind, value = types.get(as_text(result.get("feature_id")), ""), result.get("value")
        if kind in _VALUE_TYPES and value is not None:
            holds = type(value) in _VALUE_TYPES[kind]
            yield expect(holds, f"{at}.value", f"The feature is declared as {kind}.", actual=value)


@rule.on(
    "result",
    "An agent that charges for evaluations has accounts",
    _FEATURES,
    page="governance/creative/index",
)
def paid_evaluator_has_accounts(call: Call) -> Findings:
    tools, wanted = call.subject.profile.tools, ["list_accounts", "sync_accounts", "report_usage"]
    if tools:
        holds = not call.reply.get("vendor_cost") or not tools.isdisjoint(wanted)
        message = "The agent charges, and has no task of the accounts protocol."
        yield expect(holds, "vendor_cost", message, wanted)
