"""Rules on `get_signals`: the wholesale feed's versions, and what a signal says of itself."""

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, JsonObject, as_text, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, Subject, expect
from adcp_grade.rules.rows import contains, equals, field, present, required
from adcp_grade.rules.values import digest, entries
from adcp_grade.rules.wholesale import ECHOES_VERSIONS, add_synchronous_rule, is_wholesale

rule = Group("signals", "signals/tasks/get_signals")
_FIND = "get_signals"
_MOST_ALIASES = 20  # each product may have its own name for one segment


@rule.on(
    "declaration",
    "An agent that lists signals, and sells no media, declares signals",
    page="signals/specification",
)
def signals_protocol_declared(subject: Subject) -> Findings:
    profile = subject.profile
    if _FIND in profile.tools and profile.capabilities and not profile.sells:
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


class Feeds(Struct):
    is_conditional: bool = False  # it has answered `unchanged`
    # By account and feed version: a digest of each field that the whole reply came with.
    labels: Recent[bytes, dict[str, bytes]] = msgspec.field(default_factory=Recent)


def _feed(call: Call) -> bytes:
    return digest([call.request.get("account"), call.reply.get("wholesale_feed_version")])


@rule.after("result", _FIND)
def note_feed(call: Call) -> None:
    feeds = call.state(Feeds)
    if call.reply.get("unchanged") is True:
        feeds.is_conditional = True
    elif call.reply.get("wholesale_feed_version"):
        names = call.reply.keys() & {"cache_scope", "pricing_version"}
        feeds.labels[_feed(call)] = {name: digest(call.reply[name]) for name in names}


@rule.on("result", "An unchanged reply repeats what its feed came with", _FIND, since="3.1")
def unchanged_repeats_the_feed(call: Call) -> Findings:
    if call.reply.get("unchanged") is True:
        labels = call.state(Feeds).labels.get(_feed(call)) or {}
        if "pricing_version" in labels:
            yield expect("pricing_version" in call.reply, "pricing_version", "It is left out.")
        if "cache_scope" in labels:
            is_same = digest(call.reply.get("cache_scope")) == labels["cache_scope"]
            yield expect(is_same, "cache_scope", "It is not that of the feed with this version.")


@rule.on("result", "An agent that answers unchanged gives its feed a version", _FIND, since="3.1")
def conditional_feed_has_version(call: Call) -> Findings:
    """Later pages owe it only if the agent declares versioning."""
    is_first_page = not paths.resolve(call.request, "pagination.cursor")
    is_feed = call.request.get("discovery_mode") == "wholesale"
    if is_feed and is_first_page and call.state(Feeds).is_conditional:
        name = "wholesale_feed_version"
        yield expect(call.reply.get(name), name, "The field is missing.")


class LocalSignals(Struct):
    """By segment id: the ids under which products list a signal of their own."""

    ids: Recent[bytes, frozenset[bytes]] = msgspec.field(default_factory=Recent)


def _local_id(listing: JsonObject) -> Json:
    is_local = paths.resolve(listing, "signal_ref.scope") == "product"
    has_handle = as_text(listing.get("signal_agent_segment_id"))
    return paths.resolve(listing, "signal_ref.signal_id") if is_local and has_handle else None


@rule.after("result", "get_products")
def note_local_signals(call: Call) -> None:
    known = call.state(LocalSignals).ids
    for name in ("signal_targeting_options", "included_signals"):
        for listing in objects_in(paths.resolve_all(call.reply, f"products[*].{name}[*]")):
            segment = digest(listing.get("signal_agent_segment_id"))
            earlier = known.get(segment) or frozenset()
            if (local := _local_id(listing)) and len(earlier) < _MOST_ALIASES:
                known[segment] = earlier | {digest(local)}


@rule.on("result", "A product's own signal has the same id in get_signals", _FIND, since="3.1")
def local_signal_ids_match(call: Call) -> Findings:
    for at, signal in entries(call.reply, "signals"):
        known = call.state(LocalSignals).ids.get(digest(signal.get("signal_agent_segment_id")))
        if known and len(known) < _MOST_ALIASES and (local := _local_id(signal)):
            message = "The products give this segment another id."
            yield expect(digest(local) in known, f"{at}.signal_ref.signal_id", message, None, local)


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
            ("signal_id", "signal_id.id"),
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
