"""Rules on the headers of a reply, and on the URLs that an agent gives out or is given."""

import re
from urllib.parse import urlsplit

from adcp_grade.core import paths, urls
from adcp_grade.core.jsonvalue import Json, as_object, as_text, show, walk
from adcp_grade.rules.base import Call, Findings, Group, Subject, expect
from adcp_grade.rules.common.errors import every_error
from adcp_grade.rules.rows import satisfies
from adcp_grade.spec.tasks import CAPABILITIES

_PAGE = "building/by-layer/L1/security"
rule = Group("security", _PAGE)

_YEAR = 31_536_000
_MAX_AGE = re.compile(r'(?:^|;)\s*max-age\s*=\s*"?([0-9]{1,20})', re.IGNORECASE)
_ADDRESS = re.compile(r"[0-9.]+|.*:.*")
_AUTHORITY = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://(?:[^/?#@]*@)?([^/?#]*)")
_HOST_AND_PORT = re.compile(r"(?:\[[0-9A-Fa-f:.]+\]|[!-9;-Z^-~]+)(?::[0-9]*)?")
_SUPPLIED_URLS = (
    "push_notification_config.url",
    "reporting_webhook.url",
    "webhook_url",
    "accounts[*].notification_configs[*].url",
    "accounts[*].governance_agents[*].url",
)
_FETCH_ERROR = re.compile(
    r"\b(?:ECONNREFUSED|ECONNRESET|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH)\b|connection refused"
    r"|no route to host|certificate.verify.failed|self.signed.cert",
    re.IGNORECASE,
)


# On one task, since the header is the server's and its absence would be one defect on each.
@rule.on(
    "reply",
    "An HTTPS reply has Strict-Transport-Security for a year or more",
    CAPABILITIES,
    page=f"{_PAGE}#inbound-server-side-headers",
)
def https_reply_has_hsts(call: Call) -> Findings:
    url, headers = call.exchange.url, call.exchange.headers
    if not headers or not urls.origin(url).startswith("https:"):
        return
    if urls.is_loopback(url) or _ADDRESS.fullmatch(urlsplit(url).hostname or ""):
        return  # the header binds a domain
    given = headers.get("strict-transport-security")
    age = _MAX_AGE.search(given or "")
    message = "The Strict-Transport-Security header is missing, or lasts under a year."
    yield expect(age and int(age[1]) >= _YEAR, "", message, f"max-age={_YEAR}", given)


@rule.on(
    "reply",
    "A reply has no RFC 9421 signature",
    since="3.1",
    page=f"{_PAGE}#signed-requests-transport-layer",
)
def reply_is_not_signed(call: Call) -> Findings:
    if call.exchange.headers:
        given = call.exchange.headers.get("signature-input")
        yield expect(given is None, "", "The reply has a Signature-Input header.", None, given)


@rule.on(
    "declaration",
    "An agent card asks for a credential in Authorization, and not in x-adcp-auth",
    since="3.1",
    page="building/by-layer/L2/authentication",
)
def card_names_no_alias_header(subject: Subject) -> Findings:
    schemes = as_object(as_object(subject.profile.card).get("securitySchemes"))
    for label, scheme in schemes.items():
        # A2A 1.0 wraps a scheme in an object that names its kind.
        fields = as_object(as_object(scheme).get("apiKeySecurityScheme") or scheme)
        name = as_text(fields.get("name"))
        message = f"The scheme {show(label)} names an alias of the Authorization header."
        yield expect(
            name.lower() != "x-adcp-auth", "securitySchemes", message, "Authorization", name
        )


@rule.on(
    "declaration",
    "The capabilities do not name x-adcp-auth as the header for credentials",
    since="3.1",
    page="building/by-layer/L2/authentication",
)
def capabilities_name_no_alias_header(subject: Subject) -> Findings:
    if subject.profile.capabilities:
        yield None
    for trail, value in walk(subject.profile.capabilities):
        if as_text(value).lower() == "x-adcp-auth":
            message = "It names an alias of the Authorization header."
            yield expect(False, paths.path_of(map(str, trail)), message, "Authorization", value)


def _is_comparable(url: Json) -> bool:
    authority = _AUTHORITY.match(as_text(url))
    return bool(authority and _HOST_AND_PORT.fullmatch(authority[1]))


rule.row(
    "agent_urls_are_comparable",
    "A format's agent_url has a host, in ASCII and with no zone id",
    "list_creative_formats",
    "get_products",
    each=["formats[*].format_id", "products[*].format_ids[*]"],
    then=satisfies("agent_url", _is_comparable, "a URL whose host can be canonicalized"),
    page="reference/url-canonicalization",
)


@rule.on(
    "reply",
    "An error does not say why a supplied URL could not be fetched",
    page=f"{_PAGE}#webhook-url-validation-ssrf",
)
def fetch_errors_are_hidden(call: Call) -> Findings:
    errors = [error for _, error in every_error(call)]
    if not errors:
        return
    supplied = [url for path in _SUPPLIED_URLS for url in paths.resolve_all(call.request, path)]
    hosts = [urlsplit(origin).hostname or "" for origin in map(_origin, supplied) if origin]
    for error in errors:
        text = show(error)
        is_about_url = as_text(error.get("field")).endswith("url") or any(h in text for h in hosts)
        if hosts and is_about_url:
            cause = _FETCH_ERROR.search(text)
            message = "The error tells the caller how the connection failed."
            yield expect(not cause, "", message, "a general refusal", cause and cause[0])


def _origin(url: Json) -> str:
    return urls.origin(as_text(url))
