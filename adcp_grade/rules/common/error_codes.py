"""Rules on particular error codes, and on the `issues` of a validation error."""

import re
from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.exchange import Caller
from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_object,
    as_text,
    is_number,
    same,
    show,
    walk,
)
from adcp_grade.rules.base import Breach, Call, Findings, Group, expect
from adcp_grade.rules.common.errors import errors_in, every_error, standard_codes
from adcp_grade.rules.rows import Place, all_of, among, equals
from adcp_grade.rules.values import entries
from adcp_grade.spec.schema_issues import ref_of
from adcp_grade.spec.versions import minor_release

rule = Group("errors", "building/by-layer/L3/error-handling")

_STRANGERS: tuple[Caller, ...] = ("anonymous", "bad_credential")
_STANDING = ("AGENT_SUSPENDED", "AGENT_BLOCKED", "BILLING_NOT_PERMITTED_FOR_AGENT")
_PAYERS = ("operator", "agent", "advertiser")
_IN_BOTH_LAYERS = (
    *("SCOPE_INSUFFICIENT", "READ_ONLY_SCOPE", "FIELD_NOT_PERMITTED"),
    *("CONFIGURATION_ERROR", "GOVERNANCE_UNAVAILABLE", "CREDENTIAL_IN_ARGS"),
)
# The tasks whose own page demands errors[], with the codes that it speaks of; none means all.
_LISTS_ERRORS: dict[str, tuple[str, ...]] = {
    "create_media_buy": ("INVALID_REQUEST", "VALIDATION_ERROR"),
    "activate_signal": (),
    **dict.fromkeys(("si_get_offering", "si_initiate_session"), ()),
    **dict.fromkeys(("si_send_message", "si_terminate_session"), ()),
}
_BEFORE_THE_TASK = ("AUTH_", "IDEMPOTENCY_", "VERSION_", "RATE_LIMITED", "SERVICE_UNAVAILABLE")
_RESOURCES = re.compile(
    r"\b(?:(?:property|collection)[ _-]?list|content[ _-]standards?|rights[ _]grant|offering"
    r"|catalog|event[ _]source|proposal|audience|brand|format|task|media[ _]buy|creative|package"
    r"|product|session|signal|segment|plan)s?(?:\b|_id)",
    re.IGNORECASE,
)
_NAMES_A_KIND = re.compile(r"(?:\w*_)?(?:type|kind|resource|entity)")
_CREDENTIAL_KEY = re.compile(r"token|key|secret|bearer|auth|jwk|credential|password", re.IGNORECASE)
_NO_CREDENTIALS = ("idempotency_key", "push_notification_config")
_TELLING_PREFIX = 10
# Of JSON Schema draft 7 and 2020-12: those that a value can fail.
_KEYWORDS = frozenset(
    """type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength
    minLength pattern format items prefixItems additionalItems unevaluatedItems maxItems minItems
    uniqueItems contains maxContains minContains maxProperties minProperties required properties
    patternProperties additionalProperties unevaluatedProperties propertyNames dependencies
    dependentRequired dependentSchemas if then else allOf anyOf oneOf not $ref $dynamicRef
    contentEncoding contentMediaType contentSchema""".split()  # noqa: SIM905
)


def _layers(call: Call) -> set[str]:
    return {at.partition("[")[0].removeprefix("payload.") for at, _ in errors_in(call)}


def _coded(call: Call, *codes: str) -> Iterator[tuple[str, JsonObject]]:
    return ((at, error) for at, error in every_error(call) if error.get("code") in codes)


def _issues(call: Call) -> Iterator[tuple[str, JsonObject]]:
    for at, error in every_error(call):
        yield from entries(error, "issues", at)


@rule.on("reply", "retry_after is a whole number of seconds", since="3.2")
def retry_after_is_whole(call: Call) -> Findings:
    for at, error in every_error(call):
        seconds: Json = error.get("retry_after")
        if is_number(seconds):
            yield expect(seconds % 1 == 0, f"{at}.retry_after", "It is a fraction.", actual=seconds)


@rule.on("reply", "An error has sdk_id exactly when an SDK raised it", since="3.1")
def sdk_id_matches_source(call: Call) -> Findings:
    for at, error in every_error(call):
        source, name = error.get("source"), error.get("sdk_id")
        if source or name:
            message = "It must be given when source is sdk, and only then."
            yield expect((source == "sdk") == bool(name), f"{at}.sdk_id", message, actual=name)


@rule.on("refusal", "Each issue has a pointer, a message and a keyword", since="3.1")
def error_issues_are_well_formed(call: Call) -> Findings:
    for at, issue in _issues(call):
        for name in ("pointer", "message", "keyword"):
            value = issue.get(name)
            yield expect(isinstance(value, str), f"{at}.{name}", "It is no text.", actual=value)


@rule.on("reply", "An issue's keyword is one of JSON Schema's", since="3.1")
def issue_keyword_is_standard(call: Call) -> Findings:
    for at, issue in _issues(call):
        if keyword := as_text(issue.get("keyword")):
            message = "It is not a keyword of JSON Schema."
            yield expect(keyword in _KEYWORDS, f"{at}.keyword", message, actual=keyword)


@rule.on("reply", "An issue names no schema but a published one", since="3.1")
def issue_schema_is_published(call: Call) -> Findings:
    schemas = call.subject.schemas
    for at, issue in _issues(call):
        name = as_text(issue.get("schema_id"))
        release = re.search(r"/schemas/([0-9]+\.[0-9]+)", name)
        is_of_other_release = release and release[1] != minor_release(call.subject.version)
        if name and schemas and not is_of_other_release:
            document = schemas.document(ref_of(name.partition("#")[0]).removeprefix("bundled/"))
            yield expect(document, f"{at}.schema_id", "No such schema is published.", actual=name)


@rule.on("reply", "An issue names only a discriminator that the request had", since="3.1")
def issue_discriminator_was_sent(call: Call) -> Findings:
    for issue_at, issue in _issues(call):
        for at, entry in entries(issue, "discriminator", issue_at):
            name, value = entry.get("property_name"), entry.get("value")
            sent = [each for trail, each in walk(call.request) if trail[-1:] == (name,)]
            was_sent = any(same(each, value) for each in sent)
            yield expect(was_sent, at, "The request has no such value.", actual=entry)


@rule.on("refusal", "A request that fits the public schema is not said to break it", since="3.1")
def narrowing_is_not_validation(call: Call) -> Findings:
    schemas = call.subject.schemas
    if not schemas or call.exchange.error_code != "VALIDATION_ERROR":
        return
    for at, issue in _issues(call):
        is_bound = issue.get("keyword") in ("enum", "pattern", "minimum", "maximum")
        if is_bound and f"/schemas/{schemas.version}/" in as_text(issue.get("schema_id")):
            ref = as_text(schemas.task_entry(call.task).get("request_schema"))
            if judgement := schemas.judge(ref, call.request):
                message = "The request fits the public schema."
                yield expect(not judgement.strict.valid, at, message, "POLICY_VIOLATION", issue)


@rule.on("reply", "No not-found code is made up")
def not_found_code_is_standard(call: Call) -> Findings:
    standard = standard_codes(call)
    if not standard:
        return
    for at, error in every_error(call):
        code = as_text(error.get("code"))
        # 3.0's list lacks this one, which its pages use.
        if code.endswith("_NOT_FOUND") and code != "PROPOSAL_NOT_FOUND":
            message = "A resource with no code of its own gets the generic one."
            yield expect(code in standard, f"{at}.code", message, "REFERENCE_NOT_FOUND", code)


@rule.on("reply", "REFERENCE_NOT_FOUND does not reveal the kind of resource")
def reference_error_is_generic(call: Call) -> Findings:
    for at, error in _coded(call, "REFERENCE_NOT_FOUND"):
        text, name = as_text(error.get("message")), as_text(error.get("field"))
        # The caller's own ids may be quoted, whatever words they hold.
        for trail, value in walk(call.request):
            if as_text(value) and str(trail[-1]).endswith("id"):
                text = text.replace(value, "")
        message = "It names the kind of resource."
        yield expect(
            not _RESOURCES.search(text), f"{at}.message", message, actual=error.get("message")
        )
        details = as_object(error.get("details"))
        for key in filter(_NAMES_A_KIND.fullmatch, details):
            message, kind = "It names the kind of resource.", details[key]
            yield expect(not _RESOURCES.search(as_text(kind)), f"{at}.details", message, None, kind)
        is_item = re.search(r"_ids\[[0-9]+\]$", name)
        yield expect(not is_item, f"{at}.field", "It names an item, not the array.", actual=name)


@rule.on("refusal", "An error of scope or configuration fills both layers", since="3.1")
def fatal_code_fills_both_layers(call: Call) -> Findings:
    code = call.exchange.error_code
    # A gateway refuses over HTTP before any task has a payload.
    if code in _IN_BOTH_LAYERS and (call.exchange.status or 0) < 400:
        for layer in ("adcp_error", "errors"):
            yield expect(layer in _layers(call), layer, f"{code} must be here too.", case=code)


@rule.on("refusal", "A task that must list its errors does so in errors[]", *_LISTS_ERRORS)
def failure_lists_errors(call: Call) -> Findings:
    code, owed_for = as_text(call.exchange.error_code), _LISTS_ERRORS[call.task]
    layers = _layers(call)
    # What a gateway or a schema turns away has not reached the task, and so has no payload.
    has_run = (call.exchange.status or 0) < 400 and not code.startswith(_BEFORE_THE_TASK)
    if layers and has_run and not call.purpose.is_malformed and (not owed_for or code in owed_for):
        yield expect("errors" in layers, "errors", "The error is only on the envelope.")


@rule.on("reply", "FIELD_NOT_PERMITTED names the field", since="3.1")
def forbidden_field_is_named(call: Call) -> Findings:
    for at, error in _coded(call, "FIELD_NOT_PERMITTED"):
        yield expect(error.get("field"), f"{at}.field", "The field is missing.")


@rule.on(
    "refusal",
    "CREDENTIAL_IN_ARGS repeats no credential, and is not for a webhook's own",
    page="building/by-layer/L2/authentication#credential-placement",
    since="3.1",
)
def misplaced_credential_is_handled(call: Call) -> Findings:
    if call.exchange.error_code != "CREDENTIAL_IN_ARGS":
        return
    arguments = {k: v for k, v in call.request.items() if k not in _NO_CREDENTIALS}
    suspects = [
        value
        for trail, value in walk(arguments)
        if trail and _CREDENTIAL_KEY.search(str(trail[-1]))
    ]
    if paths.resolve(call.request, "push_notification_config.authentication"):
        message = "The only credential is the one for the webhook."
        yield expect(suspects, "push_notification_config", message, case="webhook")
    said = show([call.exchange.error_text, *(error for _, error in errors_in(call))])
    for secret in map(as_text, suspects):
        if len(secret) >= _TELLING_PREFIX:
            message = "The error repeats the credential, or its beginning."
            yield expect(secret[:_TELLING_PREFIX] not in said, "", message, case="echoed")


_CLAMPED_VALUES = all_of(
    among("details.rejected_billing", _PAYERS),
    among("details.suggested_billing", _PAYERS),
    equals("details.reason", "sandbox_only"),
)


def _allowed_details(error: JsonObject) -> tuple[str, ...] | None:
    """None unless the error is about the standing of the buyer's agent."""
    code, scope = error.get("code"), as_object(error.get("details")).get("scope")
    if code == "BILLING_NOT_PERMITTED_FOR_AGENT":
        return "rejected_billing", "suggested_billing"
    if code == "PERMISSION_DENIED" and scope == "agent":
        return "scope", "reason"
    return () if code in _STANDING else None


@rule.on(
    "reply",
    "An error about an agent's standing has no details but the permitted ones",
    since="3.1",
    callers=("operator", "kit", "second_principal"),
)
def agent_standing_is_kept_private(call: Call) -> Findings:
    for at, error in every_error(call):
        allowed = _allowed_details(error)
        if allowed is not None:
            extra = [name for name in as_object(error.get("details")) if name not in allowed]
            yield expect(not extra, f"{at}.details", "It says too much.", list(allowed), extra)
        if allowed:
            yield from _CLAMPED_VALUES(Place(at, error, {}))


@rule.on("refusal", "A stranger learns no agent's standing", since="3.1", callers=_STRANGERS)
def stranger_learns_no_standing(call: Call) -> Findings:
    for at, error in every_error(call):
        message = "Only a known agent may be told this."
        yield expect(_allowed_details(error) is None, at, message, actual=error.get("code"))
        if error.get("code") in ("PERMISSION_DENIED", "BILLING_NOT_SUPPORTED"):
            scope = as_object(error.get("details")).get("scope")
            yield expect(scope is None, f"{at}.details.scope", message, actual=scope)


@rule.on("reply", "A warning is not sent as adcp_error")
def warning_stays_in_payload(call: Call) -> Findings:
    for at, error in errors_in(call):
        if error.get("code") == "STALE_RESPONSE" or error.get("severity") == "warning":
            yield expect(at != "adcp_error", at, "It is no failure, and belongs in errors.")


@rule.on("reply", "STALE_RESPONSE comes with a result that is really stale", since="3.1")
def stale_reply_is_stale(call: Call) -> Findings:
    for at, error in _coded(call, "STALE_RESPONSE"):
        if call.exchange.refused and at != "adcp_error":
            yield Breach(at, "There is no result for it to warn of.", case="empty")
        details = as_object(error.get("details"))
        age: Json = details.get("cache_age_seconds")
        target: Json = details.get("freshness_target_seconds")
        if is_number(age) and is_number(target):
            path = f"{at}.details.cache_age_seconds"
            yield expect(age >= target, path, "The entry is still fresh.", f"over {target}", age)
