"""Rules on `get_signals`: the wholesale feed's versions, and what a signal says of itself."""

from adcp_grade.rules.base import Findings, Group, Subject, expect
from adcp_grade.rules.rows import contains, equals, field, present, required
from adcp_grade.rules.wholesale import ECHOES_VERSIONS, add_synchronous_rule, is_wholesale

rule = Group("signals", "signals/tasks/get_signals")
_FIND = "get_signals"


@rule.on(
    "declaration",
    "An agent that lists signals, and sells no media, declares signals",
    page="signals/specification",
)
def signals_protocol_declared(subject: Subject) -> Findings:
    profile = subject.profile
    if _FIND in profile.tools and profile.capabilities and "media_buy" not in profile.protocols:
        is_declared, message = "signals" in profile.protocols, "It leaves out signals."
        yield expect(is_declared, "supported_protocols", message, "signals", profile.protocols)


add_synchronous_rule(rule, "signal_feed_is_synchronous", _FIND)
rule.row(
    "signal_feed_has_version",
    "Each page of a versioned feed of signals has the version",
    _FIND,
    when=[is_wholesale(_FIND), equals("capabilities:wholesale_feed_versioning.supported", True)],
    then=required("wholesale_feed_version"),
    since="3.1",
)
rule.row(
    "unchanged_signals_match",
    "unchanged answers only a request whose versions match, and echoes them",
    _FIND,
    when=equals("unchanged", True),
    then=[required("request:if_wholesale_feed_version"), *ECHOES_VERSIONS],
    since="3.1",
)
rule.row(
    "unchanged_keeps_pricing_version",
    "An unchanged reply echoes a pricing version that the agent keeps",
    _FIND,
    when=[
        equals("unchanged", True),
        equals("capabilities:wholesale_feed_versioning.pricing_version_separate", True),
    ],
    then=required("pricing_version"),
    since="3.1",
)
rule.row(
    "forecast_is_of_its_signal",
    "Each point of a coverage forecast is about the signal that holds it",
    _FIND,
    each="signals[*]",
    then=[
        equals(f"coverage_forecast.points[*].dimensions[*].{named}", field(own))
        for named, own in (
            ("signal_ref.signal_id", "signal_ref.signal_id"),
            ("signal_ref.scope", "signal_ref.scope"),
            ("signal_ref.data_provider_domain", "signal_ref.data_provider_domain"),
            ("signal_id", "signal_ref.signal_id"),
        )
    ],
    since="3.1",
)
rule.row(
    "age_signal_is_restricted",
    "A signal with an age predicate lists age as a restricted attribute",
    _FIND,
    each="signals[*]",
    when=present("demographic_predicate"),
    unless=present("request:fields"),
    then=[required("restricted_attributes"), contains("restricted_attributes", "age")],
    since="3.2",
    page="signals/specification",
)
