"""Bad requests that are accepted, and refusals that are badly made."""

from collections.abc import Callable

from adcp_grade.core.jsonvalue import MISSING, JsonObject, as_text, is_number, objects_in
from adcp_grade.demo.call import Call
from adcp_grade.demo.faults.define import Answer, Faults, altered, errors_in, problem_in, refusal
from adcp_grade.demo.seams import FRAME
from adcp_grade.demo.tools.catalogue import house_products

fault = Faults("errors")
official = Faults("errors", official=True)

_TRACE = (
    "\nTraceback (most recent call last):\n"
    '  File "/srv/seller/handlers.py", line 212, in dispatch\n'
    "KeyError: 'row'"
)


@fault.edits(failures=True)
def error_context_dropped(reply: JsonObject, call: Call) -> None:
    """An error does not echo the request's context."""
    reply.pop("context", None)


@fault.at(FRAME)
def error_not_flagged(honest: Callable[[JsonObject], bool], reply: JsonObject) -> bool:
    """A failure is sent as a successful MCP result or a completed A2A task."""
    return False


@fault.edits(failures=True)
def error_without_recovery(reply: JsonObject, call: Call) -> None:
    """Errors do not say whether the buyer can recover."""
    for problem in errors_in(reply):
        del problem["recovery"]


@fault.edits(failures=True)
def error_without_message(reply: JsonObject, call: Call) -> None:
    """Errors have no message."""
    for problem in errors_in(reply):
        del problem["message"]


@fault.edits(failures=True)
def error_leaks_stack_trace(reply: JsonObject, call: Call) -> None:
    """Error messages hold a stack trace and a file path."""
    for problem in errors_in(reply):
        problem["message"] += _TRACE


@fault.edits(failures=True)
def error_code_nonstandard(reply: JsonObject, call: Call) -> None:
    """An unknown media buy gets a made-up code in place of MEDIA_BUY_NOT_FOUND."""
    for problem in errors_in(reply):
        problem["code"] = problem["code"].replace("MEDIA_BUY_NOT_FOUND", "no_such_order")


@fault.handles()
def any_version_accepted(honest: Answer, call: Call) -> JsonObject:
    """A request for a version that it does not speak is served."""
    return honest(altered(call, adcp_version=MISSING, adcp_major_version=MISSING))


@fault.handles()
def extensions_rejected(honest: Answer, call: Call) -> JsonObject:
    """A request with an ext field is refused."""
    reply = honest(call)
    return refusal(reply, "INVALID_REQUEST", "Unknown field.") if "ext" in call.arguments else reply


@official.handles("create_media_buy")
def negative_budget_accepted(honest: Answer, call: Call) -> JsonObject:
    """A package with a negative budget is booked."""
    packages = [
        p | {"budget": 1000} if is_number(p.get("budget")) and p["budget"] < 0 else p
        for p in objects_in(call.arguments.get("packages"))
    ]
    return honest(altered(call, packages=packages))


@fault.handles("create_media_buy")
def reversed_dates_accepted(honest: Answer, call: Call) -> JsonObject:
    """A flight that ends before it starts is booked."""
    reply = honest(call)
    reversed_dates = problem_in(reply).field == "end_time"
    return honest(altered(call, start_time="asap")) if reversed_dates else reply


@official.handles("create_media_buy")
def past_start_accepted(honest: Answer, call: Call) -> JsonObject:
    """A flight that starts in the past is booked."""
    reply = honest(call)
    in_the_past = problem_in(reply).field == "start_time"
    return honest(altered(call, start_time="asap")) if in_the_past else reply


@fault.handles("create_media_buy")
def naive_timestamp_accepted(honest: Answer, call: Call) -> JsonObject:
    """A flight date with no time zone is taken for UTC."""
    times = {name: as_text(call.arguments.get(name)) for name in ("start_time", "end_time")}
    naive = {name: f"{t}Z" for name, t in times.items() if len(t) == len("2030-01-01T00:00:00")}
    return honest(altered(call, **naive))


@fault.handles("create_media_buy")
def unknown_product_accepted(honest: Answer, call: Call) -> JsonObject:
    """A product that does not exist is swapped for one that does, and booked."""
    reply = honest(call)
    if problem_in(reply).code != "PRODUCT_NOT_FOUND":
        return reply
    product = house_products(call.state)[0]
    option = product["pricing_options"][0]["pricing_option_id"]
    real = {"product_id": product["product_id"], "pricing_option_id": option}
    return honest(altered(call, packages=[p | real for p in call.arguments["packages"]]))
