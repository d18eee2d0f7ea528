"""Rules on the creative library: what is listed, what it costs, and why a sync failed."""

from typing import NamedTuple

import msgspec
from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, as_object, as_text, objects_in, strings_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.replies import MAX_TEXT
from adcp_grade.rules.rows import (
    all_of,
    among,
    any_of,
    equals,
    field,
    forbidden,
    matches,
    not_empty,
    present,
    required,
    satisfies,
    some,
)
from adcp_grade.rules.values import digest, entries

rule = Group("library", "creative/specification")
_LIST, _SYNC, _DELIVERY = "list_creatives", "sync_creatives", "get_creative_delivery"
_PROVENANCE = "creative/provenance"
_ERRORS = ("adcp_error", "errors[*]", "creatives[*].errors[*]")
_AUDIT_SAFE = {
    *("agent_url", "feature_id", "claimed_value", "observed_value", "confidence"),
    "substituted_for",
}


@rule.on("result", "A rejected creative comes with a reason", _LIST)
def rejection_has_reason(call: Call) -> Findings:
    if "fields" in call.request:  # no value of it asks for the reason
        return
    for at, creative in entries(call.reply, "creatives"):
        is_staged = as_text(creative.get("creative_id")) in call.subject.memory.simulated
        if creative.get("status") == "rejected" and not is_staged:
            reason = creative.get("rejection_reason")
            yield expect(reason, f"{at}.rejection_reason", "The field is missing.")


rule.row(
    "purged_only_when_asked",
    "A purged creative is listed only with include_purged",
    _LIST,
    each="creatives[*]",
    unless=equals("request:include_purged", True),
    then=forbidden("purge"),
    since="3.1",
)
rule.row(
    "priced_when_asked",
    "An agent that charges prices each creative and transformer on request",
    _LIST,
    "list_transformers",
    when=[
        any_of(
            equals("capabilities:creative.bills_through_adcp", True),
            some(present("creatives[*].pricing_options[0]")),
            some(present("transformers[*].pricing_options[0]")),
        ),
        equals("request:include_pricing", True),
    ],
    unless=[present("request:fields"), equals("request:include_purged", True)],
    then=[not_empty("creatives[*].pricing_options"), not_empty("transformers[*].pricing_options")],
)
rule.row(
    "provenance_error_has_field",
    "A provenance error points at the provenance that was read",
    _SYNC,
    on="reply",
    each=_ERRORS,
    when=matches("code", "PROVENANCE_.*", "about provenance"),
    then=not_empty("field"),
    since="3.1",
    page=_PROVENANCE,
)
rule.row(
    "contradiction_details_are_limited",
    "A contradicted claim's details hold nothing else of the verifier's answer",
    _SYNC,
    on="reply",
    each=_ERRORS,
    when=equals("code", "PROVENANCE_CLAIM_CONTRADICTED"),
    then=satisfies(
        "details", lambda details: as_object(details).keys() <= _AUDIT_SAFE, "safe for an audit"
    ),
    since="3.1",
    page=_PROVENANCE,
)
rule.row(
    "delivery_is_for_those_asked",
    "A delivery report is about the creatives and buys asked for",
    _DELIVERY,
    each="creatives[*]",
    then=[
        among("creative_id", field("request:creative_ids")),
        among("media_buy_id", field("request:media_buy_ids")),
    ],
)
rule.row(
    "delivery_totals_agree",
    "A delivery report's total comes with an equal total_count",
    _DELIVERY,
    each="pagination",
    when=present("total"),
    then=all_of(required("total_count"), equals("total_count", field("total"))),
    since="3.1",
)


rule.row(
    "creative_status_filter_honoured",
    "A request for creatives of some statuses gets no others",
    _LIST,
    each="creatives[*]",
    when=present("request:filters.statuses"),
    then=among("status", field("request:filters.statuses[*]")),
    page="creative/task-reference/list_creatives",
    since="3.2",
)


class _Naming(NamedTuple):
    account: bytes
    now: str
    before: str


class Names(Struct):
    """By scope and id: the names that generated syncs have given a creative."""

    given: Recent[tuple[str, str], _Naming] = msgspec.field(default_factory=lambda: Recent(200))


def _letters(name: Json) -> str:
    """An agent may tidy a name, so its case, spaces and marks do not count."""
    return "".join(filter(str.isalnum, as_text(name)[:MAX_TEXT].casefold()))


@rule.on(
    "result",
    "A creative that is synced under a new name is not listed under the old one",
    _LIST,
    page="creative/task-reference/sync_creatives",
    since="3.1",
)
def synced_name_is_kept(call: Call) -> Findings:
    given, account = call.state(Names).given, digest(call.request.get("account"))
    for at, creative in entries(call.reply, "creatives"):
        naming = given.get((call.scope, as_text(creative.get("creative_id"))))
        if naming and naming.account == account and naming.before not in ("", naming.now):
            name = creative.get("name")
            holds = _letters(name) != naming.before
            yield expect(holds, f"{at}.name", "The update is lost.", "the new name", name)


@rule.after("result", _LIST)
def note_listed(call: Call) -> None:
    """A rename is judged once, so that a later list is not blamed for it."""
    given = call.state(Names).given
    for creative in objects_in(call.reply.get("creatives")):
        slot = call.scope, as_text(creative.get("creative_id"))
        if slot in given:
            given[slot] = given[slot]._replace(before="")


@rule.after("request", _SYNC, "create_media_buy", "update_media_buy")
def note_names(call: Call) -> None:
    """Any write of a creative but an accepted sync leaves its name in doubt."""
    given, account = call.state(Names).given, digest(call.request.get("account"))
    places = ("creatives[*]", "packages[*].creatives[*]", "new_packages[*].creatives[*]")
    sent = objects_in([each for place in places for each in paths.resolve_all(call.request, place)])
    ids = [as_text(each.get("creative_id")) for each in sent]
    accepted = _accepted(call)
    for creative_id, creative in zip(ids, sent, strict=True):
        slot, name = (call.scope, creative_id), _letters(creative.get("name"))
        earlier = given.pop(slot, None)
        if name and creative_id in accepted and ids.count(creative_id) == 1:
            before = earlier.now if earlier and earlier.account == account else ""
            given[slot] = _Naming(account, name, before)


def _accepted(call: Call) -> set[str]:
    """The creatives that a generated sync has surely written."""
    request, purpose = call.request, call.purpose
    is_done = call.exchange.succeeded and not call.is_interim and not call.reply.get("replayed")
    is_sure = purpose.probe and purpose.has_fresh_key and not purpose.is_malformed
    if call.task != _SYNC or not is_done or not is_sure or request.get("dry_run"):
        return set()
    results = objects_in(call.reply.get("creatives"))
    written = (each for each in results if each.get("action") in ("created", "updated"))
    return set(strings_in([each.get("creative_id") for each in written]))
