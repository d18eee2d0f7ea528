"""Rules on how a reply is laid out: its envelope's fields, its extensions and its A2A Task."""

from adcp_grade.core import a2a_task, paths
from adcp_grade.core.jsonvalue import JsonObject, as_list, as_object, as_text, objects_in, show
from adcp_grade.rules.base import Call, Findings, Group, Subject, expect
from adcp_grade.rules.rows import forbidden
from adcp_grade.rules.values import entries
from adcp_grade.spec.tasks import CAPABILITIES, POLLING_TASKS

rule = Group("envelope", "building/by-layer/L0/a2a-response-format")
_PROFILE_PAGE = "building/by-layer/L0/a2a-profile-extension"
_PROFILE = "https://adcontextprotocol.org/extensions/adcp/v3"
_ENVELOPE = frozenset(
    {"status", "message", "context", "context_id", "timestamp", "adcp_version", "ext", "replayed"}
)
_PROGRESS = frozenset({"percentage", "current_step", "total_steps", "step_number", "errors"})
_NEVER_DEFERRED = (
    *(CAPABILITIES, "list_accounts", "list_tasks", "list_creatives", "list_creative_formats"),
    *("list_property_lists", "list_collection_lists", "list_content_standards", "get_media_buys"),
)
# Lists whose items are the agent's own, so that no buyer can have given them their `ext`.
_OWN_ITEMS = (
    *("products", "formats", "signals", "accounts", "deployments", "previews", "rights"),
    *("transformers", "media_buy_deliveries"),
)

rule.row(
    "no_legacy_status",
    "A reply has no task_status or response_status",
    on="reply",
    then=forbidden("task_status", "response_status"),
    page="building/by-layer/L3/task-lifecycle",
)


@rule.on(
    "success",
    "A task that answers at once has the status completed",
    page="building/by-layer/L3/task-lifecycle",
    since="3.1",
)
def finished_read_is_completed(call: Call) -> Findings:
    status = call.reply.get("status")
    if status is None or call.task in POLLING_TASKS:
        return
    if call.task in _NEVER_DEFERRED:
        is_wrong = status != "completed"
    else:
        is_wrong = status in ("submitted", "working", "unknown") and _is_finished(call)
    message = "The reply is the task's whole result."
    yield expect(not is_wrong, "status", message, "completed", status, case="differs")


def _is_finished(call: Call) -> bool:
    """It has all that a result must have, and names no task that could bring more."""
    schemas, reply = call.subject.schemas, call.reply
    if not schemas or "task_id" in reply or not reply.keys() - _ENVELOPE - _PROGRESS:
        return False
    ref = schemas.response_ref(call.task)
    return bool(ref and schemas.is_valid(ref, {**reply, "status": "completed"}))


@rule.on(
    "result", "A reply's body is not nested in a wrapper", page="building/by-layer/L0/mcp-guide"
)
def reply_is_flat(call: Call) -> Findings:
    body = call.reply.keys() - _ENVELOPE
    for wrapper in ("payload", "response"):
        is_wrapped = body == {wrapper} and isinstance(call.reply[wrapper], dict)
        yield expect(not is_wrapped, wrapper, "Its fields belong at the root of the reply.")


@rule.on(
    "success", "Data in ext is under a namespace", page="building/by-layer/L2/context-sessions"
)
def ext_is_namespaced(call: Call) -> Findings:
    holders = [("", call.reply)]
    for items in _OWN_ITEMS:
        holders += [(f"{at}.", item) for at, item in entries(call.reply, items)]
    for prefix, holder in holders:
        for name, value in as_object(holder.get("ext")).items():
            if isinstance(value, dict):
                yield None
            elif value is not None:
                is_echo = show(name) in show(call.request)
                message = "A key of ext must be a vendor's namespace, with an object in it."
                yield expect(is_echo, f"{prefix}ext", message, actual={name: value})


@rule.on(
    "success",
    "A request for a release is not served in a pre-release",
    page="reference/versioning",
    since="3.1",
)
def release_is_not_served_as_prerelease(call: Call) -> Findings:
    pinned, served = (as_text(each.get("adcp_version")) for each in (call.request, call.reply))
    if pinned and served and "-" not in pinned:
        yield expect("-" not in served, "adcp_version", "It is a pre-release.", pinned, served)


def _completed_task(call: Call) -> JsonObject:
    task = a2a_task.task_in(as_object(call.exchange.envelope).get("result"))
    is_completed = call.exchange.transport == "a2a" and a2a_task.state_of(task) == "completed"
    return task if is_completed else {}


@rule.on("success", "A completed A2A Task has its result in an artifact")
def a2a_result_is_in_artifact(call: Call) -> Findings:
    task = _completed_task(call)
    if task and call.reply:
        message = "The result is only in the status message."
        yield expect(a2a_task.artifact_payload(task) is not None, "", message)


@rule.on(
    "refusal",
    "A failed A2A Task has its structured error in an artifact",
    page="building/by-layer/L0/a2a-guide",
)
def a2a_error_is_in_artifact(call: Call) -> Findings:
    task = a2a_task.task_in(call.exchange.rpc_result)
    has_failed = a2a_task.state_of(task) in ("failed", "rejected")
    if call.exchange.transport == "a2a" and has_failed and call.reply:
        message = "The error is only in the status message, which is for an error in plain text."
        yield expect(a2a_task.artifact_payload(task) is not None, "", message)


@rule.on("success", "A completed A2A Task has one artifact")
def a2a_has_one_artifact(call: Call) -> Findings:
    if count := len(as_list(_completed_task(call).get("artifacts"))):
        yield expect(count == 1, "", "The parts belong in one artifact.", 1, count)


def _profile_entry(subject: Subject) -> JsonObject:
    """The agent card's entry for AdCP's A2A profile, if it has one."""
    listed = objects_in(paths.resolve(subject.profile.card, "capabilities.extensions"))
    return next((each for each in listed if each.get("uri") == _PROFILE), {})


@rule.on(
    "declaration", "A card with the A2A profile lists tasks by id", page=_PROFILE_PAGE, since="3.2"
)
def a2a_profile_is_advertised_plainly(subject: Subject) -> Findings:
    if entry := _profile_entry(subject):
        params = entry.get("params")
        yield expect(not params, "capabilities.extensions", "The entry has params.", actual=params)
        ids = paths.resolve_all(subject.profile.card, "skills[*].id")
        yield expect(CAPABILITIES in ids, "skills", "No skill has this id.", CAPABILITIES, ids)


@rule.on(
    "success",
    "Under the A2A profile, a submitted task is polled with get_task_status alone",
    page=_PROFILE_PAGE,
    since="3.2",
)
def a2a_submitted_can_be_polled(call: Call) -> Findings:
    task = _completed_task(call)
    if task and call.reply.get("status") == "submitted" and _profile_entry(call.subject):
        is_offered = "get_task_status" in call.subject.profile.tools
        yield expect(is_offered, "", "The agent does not offer get_task_status.", case="unpollable")
        copy = paths.resolve(a2a_task.first_artifact(task), "metadata.adcp_task_id")
        yield expect(not copy, "", "The task id is copied into the metadata.", case="copied")
