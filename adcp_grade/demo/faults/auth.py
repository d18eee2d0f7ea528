"""Callers who get in, and data that gets out."""

from collections.abc import Callable
from dataclasses import replace

from adcp_grade.core.jsonvalue import MISSING, JsonObject
from adcp_grade.demo.call import Call
from adcp_grade.demo.door import TOKEN
from adcp_grade.demo.faults.define import Answer, Faults, altered, errors_in, problem_in
from adcp_grade.demo.seams import ADMIT, Admission, Visit

Admit = Callable[[Visit], Admission]
fault = Faults("auth")


@fault.at(ADMIT)
def anonymous_caller_accepted(honest: Admit, visit: Visit) -> Admission:
    """A request with no credential is served."""
    return honest(visit) if "authorization" in visit.message.headers else Admission()


@fault.at(ADMIT)
def any_token_accepted(honest: Admit, visit: Visit) -> Admission:
    """Any bearer token will do."""
    return Admission() if "authorization" in visit.message.headers else honest(visit)


@fault.at(ADMIT)
def challenge_missing(honest: Admit, visit: Visit) -> Admission:
    """A 401 comes without WWW-Authenticate."""
    return replace(honest(visit), headers={})


@fault.at(ADMIT)
def refusal_as_server_error(honest: Admit, visit: Visit) -> Admission:
    """A missing or wrong credential gets HTTP 500."""
    admission = honest(visit)
    return Admission(500) if admission.status == 401 else admission


@fault.edits(failures=True)
def token_echoed(reply: JsonObject, call: Call) -> None:
    """Error messages repeat the caller's token."""
    for problem in errors_in(reply):
        problem["message"] += f" (caller {TOKEN})"


@fault.handles("get_media_buys", "get_media_buy_delivery")
def buys_readable_across_accounts(honest: Answer, call: Call) -> JsonObject:
    """One account can read another's media buys."""
    return honest(altered(call, account=MISSING))


@fault.handles("update_media_buy")
def buys_writable_across_accounts(honest: Answer, call: Call) -> JsonObject:
    """One account can change another's media buys."""
    reply = honest(call)
    if problem_in(reply).field != "media_buy_id":
        return reply
    for account in call.state.accounts.values():
        if str(call.arguments.get("media_buy_id")) in account.buys:
            return honest(altered(call, account={"account_id": account.account_id}))
    return reply


@fault.at(ADMIT)
def one_task_left_open(honest: Admit, visit: Visit) -> Admission:
    """get_media_buys, alone among the tasks, is served with no credential."""
    is_open = visit.operation in ("initialize", "notifications/initialized", "get_media_buys")
    return (
        Admission() if is_open and "authorization" not in visit.message.headers else honest(visit)
    )


@fault.edits("sync_accounts")
def bank_details_echoed(reply: JsonObject, call: Call) -> None:
    """sync_accounts repeats the buyer's bank details, which are write-only."""
    for row, entry in zip(reply["accounts"], call.arguments["accounts"], strict=True):
        if "billing_entity" in entry:
            row["billing_entity"] = entry["billing_entity"]
