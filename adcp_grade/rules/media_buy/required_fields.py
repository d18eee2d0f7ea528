"""Fields that a schema's description requires beside another, and that the schema leaves open."""

from adcp_grade.rules.base import Group
from adcp_grade.rules.media_buy.booking import CREATE, UPDATE
from adcp_grade.rules.media_buy.buy_reads import READ
from adcp_grade.rules.media_buy.delivery import REPORT
from adcp_grade.rules.media_buy.product_terms import LISTS
from adcp_grade.rules.rows import at_least, contains, equals, field, present, required

rule = Group("products", "media-buy/product-discovery/media-products")
_PACKAGES = ("packages[*]", "affected_packages[*]", "media_buys[*].packages[*]")
_FORECASTS = (
    "products[*].forecast",
    "proposals[*].forecast",
    "proposals[*].allocations[*].forecast",
)
_PRICING = "media-buy/advanced-topics/pricing-models"

rule.row(
    "reach_goal_has_units",
    "A product that optimizes for reach lists its reach units",
    *LISTS,
    each="products[*].metric_optimization",
    when=contains("supported_metrics", "reach"),
    then=required("supported_reach_units"),
)
rule.row(
    "package_forecast_has_labels",
    "Each point of a forecast by package has a label",
    *LISTS,
    each=_FORECASTS,
    when=equals("forecast_range_unit", "package"),
    then=required("points[*].label"),
)
rule.row(
    "identity_provider_has_scope",
    "A provider of identity matches lists its countries and its kinds of id",
    *LISTS,
    each="products[*].trusted_match.providers[*]",
    when=equals("identity_match", True),
    then=required("countries", "uid_types"),
)
rule.row(
    "custom_event_is_named",
    "A price for each custom event names that event",
    *LISTS,
    each="products[*].pricing_options[*]",
    when=equals("event_type", "custom"),
    then=required("custom_event_name"),
    page=_PRICING,
)
rule.row(
    "viewability_has_a_standard",
    "A threshold of viewability names its standard",
    *(*LISTS, CREATE, UPDATE, READ),
    each=[f"{holder}.performance_standards[*]" for holder in ("products[*]", *_PACKAGES)],
    when=equals("metric", "viewability"),
    then=required("standard"),
    page=_PRICING,
)
rule.row(
    "signal_range_runs_upward",
    "A package's range of a signal does not end below its start",
    *(CREATE, UPDATE, READ),
    each=[
        f"{package}.targeting_overlay.signal_targeting_groups.groups[*].signals[*]"
        for package in _PACKAGES
    ],
    then=at_least("max_value", field("min_value")),
    since="3.1",
)

reports = Group("delivery", "media-buy/task-reference/get_media_buy_delivery")
reports.row(
    "reach_has_a_unit",
    "A report of reach says what was counted",
    REPORT,
    each=["media_buy_deliveries[*].totals", "media_buy_deliveries[*].by_package[*]"],
    when=present("reach"),
    then=required("reach_unit"),
)
reports.row(
    "lift_has_a_dimension",
    "An aggregate of brand lift names its dimension",
    REPORT,
    each="aggregated_totals.metric_aggregates[*]",
    when=[equals("scope", "standard"), equals("metric_id", "brand_lift")],
    then=required("qualifier.lift_dimension"),
    since="3.1",
)
