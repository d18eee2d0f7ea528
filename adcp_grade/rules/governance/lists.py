"""Rules on property lists and collection lists."""

from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, is_number, objects_in, walk
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.governance.memory import is_new, note_id
from adcp_grade.rules.rows import field, forbidden, not_among

rule = Group("lists", "governance/property/tasks/property_lists")

_CREATIONS = ("create_property_list", "create_collection_list")
_UPDATES = ("update_property_list", "update_collection_list")
_READS = ("get_property_list", "get_collection_list")
_LISTINGS = ("list_property_lists", "list_collection_lists")
_VALIDATE = "validate_property_delivery"
_STATUSES = ("compliant", "non_compliant", "not_covered", "unidentified")


def _texts(value: Json) -> set[str]:
    """What is left of a value once an agent may have sorted it or changed its case."""
    return {each.lower() for _, each in walk(value) if isinstance(each, str)}


@rule.on("result", "A list is returned as it was written", *_CREATIONS, *_UPDATES, *_READS)
def list_is_as_written(call: Call) -> Findings:
    request, shown = call.request, as_object(call.reply.get("list"))
    for name in ("list_id", "name", "description", "base_properties", "base_collections"):
        if name in request and name in shown:
            holds = _texts(request[name]) == _texts(shown[name])
            yield expect(holds, f"list.{name}", "It is not as sent.", request[name], shown[name])
    if "filters" in request and "filters" in shown:
        sent, kept = as_object(request["filters"]), as_object(shown["filters"])
        # A brand lets the agent add filters of its own.
        added = [name for name in kept if kept[name] and name not in sent and "brand" not in shown]
        is_merged = call.task in _UPDATES and added
        holds = _texts(sent) <= _texts(kept) and not is_merged
        yield expect(holds, "list.filters", "They are not as sent.", sent, kept)


@rule.on("result", "Each list has a token of its own", *_CREATIONS)
def list_token_is_new(call: Call) -> Findings:
    if token := call.reply.get("auth_token"):
        yield expect(is_new(call, "list", token), "auth_token", "Another list has the same token.")


@rule.after("result", *_CREATIONS)
def note_list_token(call: Call) -> None:
    note_id(call, "list", call.reply.get("auth_token"))


rule.row(
    "list_token_is_shown_once",
    "A list's token is shown only at its creation",
    *_UPDATES,
    *_READS,
    *_LISTINGS,
    then=forbidden("auth_token", "list.auth_token", "lists[*].auth_token"),
)


rule.row(
    "excluded_property_is_absent",
    "A resolved list has none of its excluded properties",
    "get_property_list",
    then=not_among("identifiers[*]", field("list.filters.exclude_identifiers[*]")),
)


@rule.on(
    "result",
    "A validation of properties counts each record and impression once",
    _VALIDATE,
    page="governance/property/tasks/validate_property_delivery",
)
def property_summary_adds_up(call: Call) -> Findings:
    summary, records = as_object(call.reply.get("summary")), objects_in(call.request.get("records"))
    results = objects_in(call.reply.get("results"))
    for unit, sent in _counts(records).items():
        parts: list[Json] = [summary.get(f"{status}_{unit}") for status in _STATUSES]
        total = summary.get(f"total_{unit}")
        if all(map(is_number, [total, *parts])):
            yield expect(total == sent, f"summary.total_{unit}", "It is not as sent.", sent, total)
            message = f"The {unit} of the four statuses do not add up."
            yield expect(sum(parts) == total, "summary", message, total, parts, case=unit)
    for status in _STATUSES:
        listed = sum(each.get("status") == status for each in results)
        is_hidden = status == "compliant" and call.request.get("include_compliant") is not True
        counted = 0 if is_hidden else summary.get(f"{status}_records")
        if is_number(counted):
            message = f"The wrong number of results is {status}."
            yield expect(listed == counted, "results", message, counted, listed, case=status)
    flag, offending = call.reply.get("compliant"), summary.get("non_compliant_records")
    # With records that could not be judged, the schema can be read either way.
    is_clear = offending or summary.get("compliant_records") == len(records)
    if isinstance(flag, bool) and is_clear:
        message = "The flag disagrees with the summary."
        yield expect(flag != bool(offending), "compliant", message, not offending, flag)


def _counts(records: list[JsonObject]) -> dict[str, int]:
    impressions: list[Json] = [each.get("impressions") for each in records]
    return {"records": len(records), "impressions": sum(filter(is_number, impressions))}
