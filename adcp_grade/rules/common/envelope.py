"""Rules on every reply: its schema, its context, its version, and what it must keep to itself."""

import re

from adcp_grade.core import paths
from adcp_grade.core.defects import UNLISTED
from adcp_grade.core.jsonvalue import MISSING, as_object, as_text, objects_in, same, show, walk
from adcp_grade.results.records import SchemaIssue, SchemaVerdict
from adcp_grade.rules.base import Breach, Call, Findings, Group, expect
from adcp_grade.spec import tasks
from adcp_grade.spec.advice import add_advice
from adcp_grade.spec.versions import is_version, sort_key

rule = Group("envelope", "building/by-layer/L2/context-sessions")
_VERSIONING = "reference/versioning"
_MCP = "building/by-layer/L0/mcp-guide"
_TIME_PAGE = "building/by-layer/L1/security#time-semantics"
_ZONELESS = re.compile(r'"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}[0-9:.]{0,13}"')
_TIME_FIELD = re.compile(r"\w+_(?:at|time)|timestamp|as_of|last_updated")
_OPAQUE = frozenset({"context", "ext", "details"})
_RELEASE = re.compile(r"[0-9]+\.[0-9]+(?:-[a-zA-Z0-9.-]+)?")
_MCP_TYPES = ("application/json", "text/event-stream")
_WRITE_ONLY = ("credentials", "iban", "account_number")
_SHORTEST_SECRET = 8  # anything shorter could turn up in a reply by chance


@rule.on("success", "A reply has a payload", page="building/by-layer/L0/mcp-response-extraction")
def reply_has_payload(call: Call) -> Findings:
    is_progress = call.exchange.transport == "a2a" and call.is_interim
    yield expect(call.reply or is_progress, "", "The reply holds no JSON object, or an empty one.")


@rule.on("reply", "An MCP reply has the form that MCP clients demand", page=_MCP)
def mcp_reply_is_well_formed(call: Call) -> Findings:
    exchange = call.exchange
    result = as_object(exchange.envelope).get("result")
    if exchange.transport != "mcp" or not isinstance(result, dict) or exchange.status != 200:
        return
    kind = exchange.headers.get("content-type", "").partition(";")[0].strip().lower()
    yield expect(
        kind in _MCP_TYPES,
        "",
        "The Content-Type is another.",
        list(_MCP_TYPES),
        kind,
        case="content_type",
    )
    if result.get("resultType", "complete") == "complete":
        content = result.get("content")
        is_typed = isinstance(content, list) and all(as_object(c).get("type") for c in content)
        yield expect(
            is_typed, "", "The result's content is not a list of typed items.", case="content"
        )
    flag = result.get("isError")
    yield expect(
        flag is None or isinstance(flag, bool),
        "",
        "isError is no boolean.",
        actual=flag,
        case="is_error",
    )


@rule.on("success", "A reply fits its task's schema", page="building/verification/conformance")
def reply_fits_schema(call: Call) -> Findings:
    yield from _schema_findings_of(call)


def _schema_findings_of(call: Call) -> Findings:
    subject = call.subject
    # `fields` asks for a projection.
    if not subject.schemas or "fields" in call.request or not call.asks_for_graded_release:
        return
    if call.reply and (judgement := subject.schemas.judge_response(call.task, call.reply)):
        if not judgement.strict.valid:
            add_advice(subject.schemas, judgement, call.reply)
        yield from schema_findings(judgement.verdict(subject.schema_mode))


def schema_findings(verdict: SchemaVerdict) -> Findings:
    yield None
    for issue in verdict.issues:
        yield from schema_breaches(issue)
    if verdict.has_more_issues:
        yield Breach("", "It has too many issues to list.", case=UNLISTED)


def schema_breaches(issue: SchemaIssue) -> Findings:
    message = f"The schema's '{issue.keyword}' is not met."
    if issue.fix:
        message = f"{message.removesuffix('.')}: {issue.fix}."
    for path in issue.paths:
        yield Breach(path, message, issue.schema_path, issue.message, case=issue.keyword)


def _echo(call: Call) -> Findings:
    sent, echoed = call.request.get("context"), call.reply.get("context", MISSING)
    if isinstance(sent, dict):
        message = "The context is missing." if not echoed else "The context has been changed."
        yield expect(
            same(sent, echoed),
            "context",
            message,
            sent,
            echoed or None,
            case="changed" if echoed else "missing",
        )


def _is_context_free(call: Call) -> bool:
    """A seller may warn there of what a cancellation did, and 3.0 replays the first call's."""
    request = call.request
    overrides = request.get("canceled") and not request.keys().isdisjoint(
        ("paused", "packages", "new_packages", "start_time", "end_time")
    )
    ends_package = any(each.get("canceled") for each in objects_in(request.get("packages")))
    is_stored = not call.subject.speaks("3.1") and call.subject.memory.is_replay(call.exchange)
    return bool(overrides) or ends_package or is_stored


@rule.on("success", "A reply echoes the request's context exactly")
def context_echoed(call: Call) -> Findings:
    if call.reply and not _is_context_free(call):
        yield from _echo(call)


@rule.on("refusal", "An error echoes the request's context exactly")
def context_echoed_on_error(call: Call) -> Findings:
    exchange = call.exchange
    before_dispatch = (exchange.status or 0) >= 400 or "error" in as_object(exchange.envelope)
    if exchange.error_code and not before_dispatch:
        yield from _echo(call)


@rule.on("reply", "A request with no context gets none back")
def context_not_invented(call: Call) -> Findings:
    # A poll may carry the context of the request that began the task.
    if call.reply and "context" not in call.request and call.task not in tasks.POLLING_TASKS:
        context = call.reply.get("context")
        holds = context is None or _is_context_free(call)
        yield expect(holds, "context", "The agent made up a context.", None, context)


@rule.on(
    "success",
    "A reply for a sandbox account does not call itself live",
    page="media-buy/advanced-topics/sandbox",
)
def sandbox_acknowledged(call: Call) -> Findings:
    is_sandbox = "sandbox" in call.reply and paths.resolve(call.request, "account.sandbox") is True
    if is_sandbox and call.subject.profile.capability("account.sandbox") is True:
        flag = call.reply["sandbox"]
        yield expect(flag is not False, "sandbox", "The account is a sandbox.", True, flag)


@rule.on("reply", "A time has an offset, even where no schema says so", page=_TIME_PAGE)
def times_have_offsets(call: Call) -> Findings:
    if not _ZONELESS.search(show(call.reply)):  # far quicker than a walk
        yield None
        return
    if call.exchange.succeeded and any(_schema_findings_of(call)):
        return  # the schema has most likely found it
    sent = show(call.request)
    for keys, value in walk(call.reply):
        is_time = keys and _TIME_FIELD.fullmatch(str(keys[-1])) and _OPAQUE.isdisjoint(keys)
        if is_time and _ZONELESS.fullmatch(show(value)) and value not in sent:
            yield Breach(paths.path_of(map(str, keys)), "It has no offset.", None, value)


@rule.on(
    "refusal", "An error names its release with no patch number", page=_VERSIONING, since="3.1"
)
def error_names_a_release(call: Call) -> Findings:
    if (version := call.reply.get("adcp_version")) is not None:
        holds = _RELEASE.fullmatch(as_text(version))
        yield expect(holds, "adcp_version", "It is not MAJOR.MINOR.", "such as 3.1", version)


def _versions(call: Call) -> tuple[str, str] | None:
    pinned, served = (as_text(each.get("adcp_version")) for each in (call.request, call.reply))
    return (pinned, served) if is_version(pinned) and is_version(served) else None


@rule.on("success", "A request is served in its own major version", page=_VERSIONING, since="3.1")
def major_version_served(call: Call) -> Findings:
    if versions := _versions(call):
        same_major = len({sort_key(version)[0] for version in versions}) == 1
        yield expect(same_major, "adcp_version", "It is another major version.", *versions)


@rule.on(
    "success",
    "The release served is no later than the one asked for",
    page=_VERSIONING,
    since="3.1",
    advisory=True,
)
def release_not_later(call: Call) -> Findings:
    if versions := _versions(call):
        pinned, served = (sort_key(version)[:2] for version in versions)
        yield expect(served <= pinned, "adcp_version", "It is a later release.", *versions)


@rule.on(
    "reply", "Bank details and credentials are not echoed", page="accounts/tasks/sync_accounts"
)
def write_only_fields_withheld(call: Call) -> Findings:
    sent = show(call.request)  # far quicker to search than the request is to walk
    if not any(name in sent for name in _WRITE_ONLY) or not tasks.is_write(call.task, call.request):
        return
    secrets, plain = [], set()
    for trail, value in walk(call.request):
        if len(as_text(value)) < _SHORTEST_SECRET:
            continue
        if trail[-1] in _WRITE_ONLY and trail[0] != "context":
            secrets.append((trail[-1], value))
        else:
            plain.add(value)
    # A text that was also sent in an ordinary field may be an echo of that field.
    secrets = [(name, value) for name, value in secrets if value not in plain]
    if secrets:
        # The envelope's schema provides for an echo of the webhook configuration.
        text = show({k: v for k, v in call.reply.items() if k != "push_notification_config"})
        for name, value in secrets:
            yield expect(
                show(value) not in text,
                "",
                f"The reply repeats the request's {name}.",
                case=str(name),
            )


@rule.on("success", "No resource has the reserved key ctx_metadata", page="spec-guidelines")
def adapter_state_withheld(call: Call) -> Findings:
    is_mentioned = "ctx_metadata" in show(call.reply)  # far quicker than a walk
    if is_mentioned:
        for keys, _ in walk(call.reply):
            # What the buyer sent, and a vendor's extensions, are not the spec's resources.
            if keys[-1:] == ("ctx_metadata",) and {"context", "ext"}.isdisjoint(keys):
                yield expect(False, paths.path_of(map(str, keys)), "It is for the agent's own use.")
                return
    yield None
