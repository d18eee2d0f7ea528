"""Rules on activating a signal, and on the keys of its deployments."""

import msgspec
from msgspec import Struct

from adcp_grade.core.jsonvalue import Json, JsonObject, as_text, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import equals, forbidden, required
from adcp_grade.rules.values import digest, entries

rule = Group("signals", "signals/specification")
_ACTIVATE = "activate_signal"


def _destination(entry: JsonObject) -> str:
    return as_text(entry.get("platform") or entry.get("agent_url")).rstrip("/").casefold()


@rule.on("result", "An activation reports on each destination", _ACTIVATE)
def each_destination_answered(call: Call) -> Findings:
    if call.request.get("action") != "deactivate":
        deployments = objects_in(call.reply.get("deployments"))
        answered = [_destination(deployment) for deployment in deployments]
        for wanted in map(_destination, objects_in(call.request.get("destinations"))):
            message = "A destination has no deployment."
            yield expect(wanted in answered, "deployments", message, wanted, answered)


rule.row(
    "failed_activation_has_no_deployments",
    "A failed activation has no deployments",
    _ACTIVATE,
    on="refusal",
    then=forbidden("deployments"),
)
# The key is owed only to a caller with access to the deployment, which a grader cannot know.
rule.row(
    "live_deployment_has_key",
    "A live activation has its key",
    _ACTIVATE,
    each="deployments[*]",
    when=equals("is_live", True),
    then=required("activation_key"),
    advisory=True,
)


class Keyed(Struct):
    """The deployments whose key the caller has been given, and so has access to."""

    deployments: Recent[bytes, bool] = msgspec.field(default_factory=Recent)


def _identity(call: Call, segment: Json, deployment: JsonObject) -> bytes:
    where = [_destination(deployment), deployment.get("account")]
    return digest([call.request.get("account"), segment, *where])


@rule.after("result", _ACTIVATE)
def note_keys(call: Call) -> None:
    segment = call.request.get("signal_agent_segment_id")
    for deployment in objects_in(call.reply.get("deployments")):
        if deployment.get("activation_key"):
            call.state(Keyed).deployments[_identity(call, segment, deployment)] = True


@rule.on(
    "result",
    "A caller that was given a live deployment's key is given it again",
    "get_signals",
    _ACTIVATE,
)
def key_is_still_given(call: Call) -> Findings:
    holders = list(entries(call.reply, "signals"))
    if call.task == _ACTIVATE and call.request.get("action") != "deactivate":
        holders = [("", call.request | call.reply)]
    for holder_at, holder in holders:
        segment = holder.get("signal_agent_segment_id")
        for at, deployment in entries(holder, "deployments", holder_at):
            has_access = _identity(call, segment, deployment) in call.state(Keyed).deployments
            if has_access and deployment.get("is_live") is True:
                key = deployment.get("activation_key")
                yield expect(key, f"{at}.activation_key", "The field is missing.")
