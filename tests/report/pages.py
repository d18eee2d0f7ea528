"""A result with one of each thing that the HTML page filters, links or has to fit in."""

from msgspec.structs import replace

from adcp_grade.results.records import RULES_STORYBOARD, RequestRecord, ResponseRecord
from tests.support.results import URL, check, run, step, storyboard

BUYING = "guaranteed_media_buy_with_asynchronous_human_approval"
BROWSE = f"{BUYING}/p/browse"
RERUN = f"adcp-grade run {URL} --storyboards {BUYING}"


def _finding(task, field, reply, seen_in):
    return check(
        "paging",
        field,
        json_pointer=f"/{field}",
        error=f"{task}: no list",
        observations=[seen_in],
        request=RequestRecord(transport="mcp", operation=task, payload={}),
        response=ResponseRecord(transport="mcp", status=200, payload={"structuredContent": reply}),
    )


def rules():
    reply = {"products": "none"}
    first = _finding("get_products", "products", reply, BROWSE)
    second = _finding("list_accounts", "accounts", {"status": "completed"}, "discovery")
    call = {"request": first.request, "response_record": first.response, "response": reply}
    return storyboard(
        step(f"{RULES_STORYBOARD}/paging", first, second, task="", **call),
        step(f"{RULES_STORYBOARD}/idle_rule", skip="not_applicable", applies=False, task=""),
        origin="builtin",
        track="extra",
    )


def mixed():
    wrong = check(path="packages[0].targeting_overlay.frequency_cap", error="wrong status")
    buying = storyboard(
        step(f"{BUYING}/browse"),
        step(f"{BUYING}/create", wrong, response={"signals": []}, rerun=RERUN),
        step(f"{BUYING}/update", skip="live_side_effect_opt_in_required"),
        track="campaign_governance",
    )
    signals = storyboard(
        step("tour/find"),
        step("tour/activate", skip="missing_tool", title="Switch it on"),
        step("tour/for_others", skip="missing_tool", applies=False),
        track="signals",
    )
    ruled = rules()
    ruled.phases[0].steps[1].skip.detail = "Nothing in this run put the rule to the test."
    return run(buying, replace(signals, storyboard_title="Audience tour"), ruled)


def of_a_buyer():
    lacking = _finding("create_media_buy", "idempotency_key", {}, "entry 1")
    call = {"request": lacking.request, "response_record": lacking.response, "response": {}}
    broken = replace(step(f"{RULES_STORYBOARD}/keyed", lacking, **call), phase_id="buyer_retries")
    return run(storyboard(broken, origin="builtin"))
