"""Rules that a buyer uses only what the agent declares, and in the way that the task asks."""

from adcp_grade.core.jsonvalue import is_number
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import (
    among,
    any_of,
    equals,
    field,
    forbidden,
    present,
    required,
    some,
    unique,
)
from adcp_grade.rules.values import instant
from adcp_grade.spec import tasks

rule = Group("buyer_features", "media-buy/specification", side="buyer")
_CAPABILITIES = "protocol/get_adcp_capabilities"
_PRODUCTS = "media-buy/task-reference/get_products"
_CREATE = "media-buy/task-reference/create_media_buy"
_CLOCK_SKEW_SECONDS = 300


@rule.on(
    "request",
    "A buyer calls only the tasks that the agent offers",
    page=_CAPABILITIES,
    advisory=True,
)
def buyer_calls_offered_tasks(call: Call) -> Findings:
    offered = call.subject.profile.tools
    # Asking for capabilities is how a buyer finds out, and no agent card need list polling.
    if offered and call.task not in (tasks.CAPABILITIES, *tasks.POLLING_TASKS):
        is_offered = call.task in offered or not call.exchange.refused
        yield expect(is_offered, "", "The agent does not list the task, and refused it.")


@rule.on(
    "request",
    "Financials are asked for only where they are declared",
    "get_account_financials",
    page=_CAPABILITIES,
    since="3.1",
)
def buyer_checks_financials_flag(call: Call) -> Findings:
    if call.subject.profile.capabilities:
        is_declared = call.subject.profile.capability("account.account_financials") is True
        yield expect(is_declared, "", "The agent does not declare account.account_financials.")


@rule.on(
    "request",
    "No write goes to an agent that is silent on idempotency",
    page="building/by-layer/L1/security#buyer-obligations",
)
def buyer_needs_replay_window(call: Call) -> Findings:
    profile = call.subject.profile
    if profile.capabilities and tasks.needs_idempotency_key(call.task, call.request):
        opts_out = profile.capability("adcp.idempotency.supported") is False
        has_window = is_number(profile.capability("adcp.idempotency.replay_ttl_seconds"))
        message = "The agent declares no adcp.idempotency.replay_ttl_seconds."
        yield expect(opts_out or has_window, "", message)


@rule.on(
    "request",
    "A new media buy does not start in the past",
    "create_media_buy",
    page=f"{_CREATE}#flight-date-validation",
    since="3.1",
)
def buyer_starts_in_future(call: Call) -> Findings:
    start = instant(call.request.get("start_time"))
    if start and not call.subject.memory.is_replay(call.exchange):
        is_ahead = start.timestamp() + _CLOCK_SKEW_SECONDS >= call.exchange.started_at
        given = call.request["start_time"]
        yield expect(is_ahead, "start_time", "It has passed.", "asap, or a later time", given)


rule.row(
    "buyer_checks_claim_types",
    "A buyer asks only about the claim types that the agent declares",
    "verify_brand_claim",
    then=among("claim_type", field("capabilities:brand.verify_brand_claim.supported_claim_types")),
    page="brand-protocol/tasks/verify_brand_claim#capability-discovery",
    since="3.1",
)
rule.row(
    "buyer_brief_fits_mode",
    "A brief is sent in brief mode",
    "get_products",
    when=equals("buying_mode", "brief"),
    then=[required("brief"), forbidden("refine")],
    page=_PRODUCTS,
)
rule.row(
    "buyer_refine_fits_mode",
    "Refine mode has a refine array that names each thing once, and no brief",
    "get_products",
    when=equals("buying_mode", "refine"),
    then=[
        required("refine"),
        forbidden("brief"),
        unique("refine[*].product_id"),
        unique("refine[*].proposal_id"),
    ],
    page=_PRODUCTS,
)
rule.row(
    "buyer_wholesale_has_no_brief",
    "A wholesale request for products has no brief and no refine array",
    "get_products",
    when=equals("buying_mode", "wholesale"),
    then=forbidden("brief", "refine"),
    page=_PRODUCTS,
)
rule.row(
    "buyer_finalizes_alone",
    "A finalize entry stands only beside other finalize entries",
    "get_products",
    when=some(equals("refine[*].action", "finalize")),
    then=[required("refine[*].action"), equals("refine[*].action", "finalize")],
    page="media-buy/product-discovery/refinement#finalize-is-exclusive-within-refine",
    since="3.1",
)
rule.row(
    "buyer_pairs_feed_versions",
    "if_pricing_version is sent only with if_wholesale_feed_version",
    "get_products",
    "get_signals",
    when=present("if_pricing_version"),
    then=required("if_wholesale_feed_version"),
    page=f"{_PRODUCTS}#request-parameters",
    since="3.1",
)
rule.row(
    "buyer_orders_something",
    "An order has packages or a proposal, and a start and an end",
    "create_media_buy",
    then=[
        any_of(required("packages[0]"), required("proposal_id")),
        required("start_time", "end_time"),
    ],
    page=_CREATE,
)
rule.row(
    "buyer_catalog_types_differ",
    "A package has at most one catalog of each type",
    "create_media_buy",
    each="packages[*]",
    then=unique("catalogs[*].type"),
    page=_CREATE,
)
rule.row(
    "buyer_bids_one_way",
    "A package has bid_price or bidding, and not both",
    "create_media_buy",
    "update_media_buy",
    each=["packages[*]", "new_packages[*]"],
    when=present("bidding"),
    then=forbidden("bid_price"),
    page=_CREATE,
    since="3.2",
)
rule.row(
    "buyer_asks_advertised_indicators",
    "indicator_types holds only types that the seller advertises",
    "get_media_buys",
    then=among("indicator_types[*]", field("capabilities:media_buy.supported_indicator_types")),
    page="media-buy/media-buys/indicators#querying",
    since="3.2",
)
rule.row(
    "buyer_names_a_query",
    "A search for signals has a description, references or ids",
    "get_signals",
    unless=equals("discovery_mode", "wholesale"),
    then=any_of(required("signal_spec"), required("signal_refs"), required("signal_ids")),
    page="signals/specification#get_signals",
)
rule.row(
    "buyer_wholesale_has_no_query",
    "A wholesale request for signals has no description, references or ids",
    "get_signals",
    when=equals("discovery_mode", "wholesale"),
    then=forbidden("signal_spec", "signal_refs", "signal_ids"),
    page="signals/tasks/get_signals#request-parameters",
    since="3.1",
)
rule.row(
    "buyer_message_has_content",
    "A message has text, or an action response that names its action",
    "si_send_message",
    then=any_of(required("message"), required("action_response.action")),
    page="sponsored-intelligence/specification#send-message",
)
rule.row(
    "buyer_check_has_metrics",
    "A delivery check has delivery_metrics",
    "check_governance",
    when=equals("phase", "delivery"),
    then=required("delivery_metrics"),
    page="governance/campaign/tasks/check_governance",
)
rule.row(
    "buyer_check_has_invoice_recipient",
    "A check has the invoice_recipient that its payload has",
    "check_governance",
    when=required("payload.invoice_recipient"),
    then=required("invoice_recipient"),
    page="governance/campaign/tasks/check_governance",
)
