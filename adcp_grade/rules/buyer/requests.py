"""Rules on any request: its schema, its version, and what it must not carry."""

import re

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text, walk
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.common.envelope import schema_breaches
from adcp_grade.rules.rows import equals, matches, present, required, satisfies
from adcp_grade.spec import tasks
from adcp_grade.spec.versions import is_version, minor_release

rule = Group("buyer_requests", "building/verification/conformance", side="buyer")
_AUTHENTICATION = "building/by-layer/L2/authentication"

_CREDENTIAL_KEY = re.compile(
    r"(\w+_)?access_token|api_?key|client_secret|bearer|authorization|jwks?|jwks_uri", re.IGNORECASE
)
_FREE_FORM = ("context", "ext")
_EMAIL = re.compile(r"[^@\s]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,8}")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_PERSONAL = ("email", "phone", "name", "shipping_address")


@rule.on("request", "A request fits its task's schema")
def request_fits_schema(call: Call) -> Findings:
    schemas, pin = call.subject.schemas, as_text(call.request.get("adcp_version"))
    is_other_release = is_version(pin) and minor_release(pin) != minor_release(call.subject.version)
    if not schemas or is_other_release:
        return
    ref = as_text(schemas.task_entry(call.task).get("request_schema"))
    if ref and (judgement := schemas.judge(ref, call.exchange.request)):
        yield None
        for issue in judgement.verdict(call.subject.schema_mode).issues:
            yield from schema_breaches(issue)


@rule.on(
    "request",
    "A request holds no credential in its arguments",
    page=f"{_AUTHENTICATION}#credential-placement",
    since="3.1",
)
def buyer_keeps_credentials_out(call: Call) -> Findings:
    yield None
    for trail, value in walk(call.request):
        # Elsewhere a task's own schema may ask for such a field, as for a protected asset.
        is_free = len(trail) == 1 or any(each in _FREE_FORM for each in trail)
        if trail and value and is_free and _CREDENTIAL_KEY.fullmatch(str(trail[-1])):
            yield expect(
                False, paths.path_of(map(str, trail)), "A credential belongs in the transport."
            )


@rule.on(
    "request",
    "Emails and phone numbers are sent only as SHA-256 hashes",
    "sync_audiences",
    "log_event",
    page="reference/privacy-considerations#data-minimization",
)
def buyer_hashes_contacts(call: Call) -> Findings:
    for trail, value in walk(call.request):
        if not isinstance(value, str) or not {"add", "remove", "user_match"}.intersection(trail):
            continue
        path = paths.path_of(map(str, trail))
        if trail[-1] in ("hashed_email", "hashed_phone"):
            yield expect(_SHA256.fullmatch(value), path, "It is no SHA-256 hash in lower-case hex.")
        elif trail[-1] in ("email", "phone") or _EMAIL.fullmatch(value):
            yield expect(False, path, "It is a contact in the clear.", case="clear")


@rule.on(
    "request",
    "With no consent, a session is opened with no personal data",
    "si_initiate_session",
    page="sponsored-intelligence/specification#anonymous-sessions",
)
def buyer_withholds_data_without_consent(call: Call) -> Findings:
    if paths.resolve(call.request, "identity.consent_granted") is False:
        for name in _PERSONAL:
            path = f"identity.user.{name}"
            is_sent = isinstance(paths.resolve(call.request, path), str | dict)
            yield expect(not is_sent, path, "The user has not consented.")


@rule.on(
    "request",
    "A request for an offering holds no email address",
    "si_get_offering",
    page="sponsored-intelligence/specification#requirements",
)
def buyer_asks_for_offering_anonymously(call: Call) -> Findings:
    words = as_text(call.request.get("intent")).split()
    has_email = any(_EMAIL.fullmatch(word.strip(".,;()<>")) for word in words)
    yield expect(not has_email, "intent", "It holds an email address.")


rule.row(
    "buyer_records_consent",
    "Consent comes with its time, its scope and the policy that was acknowledged",
    "si_initiate_session",
    each="identity",
    when=equals("consent_granted", True),
    then=required(
        "consent_timestamp", "consent_scope", "privacy_policy_acknowledged.brand_policy_url"
    ),
    page="sponsored-intelligence/specification#identity-object",
)
rule.row(
    "buyer_pins_a_release",
    "adcp_version has no patch number",
    then=matches("adcp_version", r"[0-9]+\.[0-9]+(-[\w.-]+)?", "a release such as 3.1"),
    page="reference/versioning#patches-are-not-negotiated",
    since="3.1",
)
rule.row(
    "buyer_ext_is_namespaced",
    "What a buyer puts in ext is under a vendor's name",
    then=satisfies(
        "ext",
        lambda ext: isinstance(ext, dict) and all(isinstance(v, dict) for v in ext.values()),
        "an object of one object for each vendor",
    ),
    page="building/by-layer/L2/context-sessions#namespacing-critical",
)
rule.row(
    "buyer_names_account_id",
    "Where the seller assigns account ids, a request names one",
    *sorted(tasks.ACCOUNT_TASKS - {tasks.CONTROLLER}),
    when=[equals("capabilities:account.require_operator_auth", True), present("account")],
    unless=equals("account.sandbox", True),
    then=required("account.account_id"),
    page="accounts/overview#the-commercial-model",
    since="3.1",
)
