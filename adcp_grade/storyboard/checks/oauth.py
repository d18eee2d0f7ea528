"""Checks on an agent's OAuth metadata (RFC 9728) and on the servers that it names (RFC 8414)."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from msgspec import Struct

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, JsonObject, as_text, show, strings_in
from adcp_grade.core.urls import ISSUER_DOCUMENT, RESOURCE_DOCUMENT, origin, well_known
from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import CHECKS, Evidence, failed, not_graded, passed
from adcp_grade.storyboard.checks.media_types import is_json_type
from adcp_grade.suite.model import Validation

METADATA_GRAPH = "oauth_metadata_graph"
MAX_SERVERS, MAX_REQUESTS, MAX_REDIRECTS = 16, 64, 3

# Of several faults, the one whose code comes first is reported.
_CODES = (
    "graph_limit_exceeded",
    "fetch_blocked",
    "protected_resource_metadata_unavailable",
    "protected_resource_metadata_invalid",
    "resource_mismatch",
    "authorization_servers_empty",
    "authorization_server_url_invalid",
    "authorization_server_metadata_unavailable",
    "authorization_server_metadata_invalid",
    "issuer_mismatch",
    "endpoint_url_invalid",
    "endpoint_unreachable",
    "jwks_unavailable",
)
_EXPECTED = {
    "profile": "adcp/oauth-metadata-graph/v1",
    "require_authorization_servers": True,
    "follow_all_authorization_servers": True,
    "probe_advertised_endpoints": True,
}
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri", "registration_endpoint")


def _resource_of(page: Exchange) -> str:
    """The URL that a metadata page was looked up for, and so must describe."""
    return page.url.replace(f"/.well-known/{RESOURCE_DOCUMENT}", "", 1)


def redirect_target(page: Exchange) -> str | None:
    """Empty if the page redirects to something that is not a URL."""
    if (page.status or 0) // 100 != 3 or "location" not in page.headers:
        return None
    try:
        return urljoin(page.url, page.headers["location"])
    except ValueError:
        return ""


def _identifies(resource: Json, agent_url: str) -> bool:
    """Scheme, host and default port are normalised. The rest, a trailing slash too, is exact."""

    def parts(url: str) -> tuple[object, ...]:
        split = urlsplit(url)
        return origin(url), split.username, split.path or "/", split.query, split.fragment

    return bool(origin(as_text(resource))) and parts(resource) == parts(agent_url)


@CHECKS.register("resource_equals_agent_url")
def resource_equals_agent_url(_: Validation, evidence: Evidence) -> ValidationResult:
    page = evidence.exchange
    resource = page.fields.get("resource") if page else None
    expected = _resource_of(page) if page and RESOURCE_DOCUMENT in page.url else evidence.agent_url
    if _identifies(resource, expected):
        return passed()
    return failed(
        "The metadata describes another resource, so tokens would get the wrong audience.",
        expected=expected,
        actual=resource,
        json_pointer="/resource",
    )


class Problem(Exception):
    def __init__(self, code: str, detail: str, **where: Json) -> None:
        super().__init__(detail)
        self.rank = _CODES.index(code)
        known = {name: value for name, value in where.items() if value is not None}
        self.facts: JsonObject = {"code": f"oauth_{code}", **known, "detail": detail}


class Graph(Struct, kw_only=True):
    """The pages fetched so far. Walking it tells which faults it has and which pages it lacks."""

    resource: Exchange
    allow_http: bool
    pages: dict[str, Exchange] = {}
    wanted: dict[str, None] = {}
    overrun: str | None = None  # the limit that stopped the fetching

    def lacking(self) -> list[str]:
        self.wanted = {}
        self.first_problem()
        return list(self.wanted)

    def first_problem(self) -> Problem | None:
        return min(self._problems(), key=lambda problem: problem.rank, default=None)

    def _problems(self) -> Iterator[Problem]:
        if self.overrun:
            yield Problem("graph_limit_exceeded", f"The graph takes more than {self.overrun}.")
        try:
            issuers = self._issuers()
        except Problem as problem:
            yield problem
            return
        for issuer in issuers:
            try:
                self._inspect_server(issuer)
            except Problem as problem:
                yield problem

    def _issuers(self) -> list[Json]:
        document = _document(self.resource, "protected_resource_metadata")
        resource, servers = document.get("resource"), document.get("authorization_servers")
        if isinstance(servers, list) and len(servers) > MAX_SERVERS:
            raise Problem("graph_limit_exceeded", f"There are more than {MAX_SERVERS} servers.")
        if not self._is_url(resource):
            detail = "resource must be an absolute HTTPS URL."
            raise Problem("protected_resource_metadata_invalid", detail, field="resource")
        if not _identifies(resource, _resource_of(self.resource)):
            detail = f"resource is {_masked(as_text(resource))}, not {_resource_of(self.resource)}."
            raise Problem("resource_mismatch", detail, field="resource")
        if not isinstance(servers, list) or not servers:
            raise Problem("authorization_servers_empty", "No authorization server is listed.")
        return servers

    def _is_url(self, url: Json) -> bool:
        schemes = ("https:", "http:") if self.allow_http else ("https:",)
        is_absolute = origin(as_text(url)).startswith(schemes)
        return is_absolute and "#" not in url and "@" not in urlsplit(url).netloc

    def _inspect_server(self, issuer: Json) -> None:
        if not self._is_url(issuer) or "?" in issuer:
            detail = "An issuer must be an HTTPS URL with no user, query or fragment."
            raise Problem(
                "authorization_server_url_invalid", detail, issuer=_masked(as_text(issuer))
            )
        page = self._followed(well_known(issuer, ISSUER_DOCUMENT))
        if page is None:
            return
        metadata = _document(page, "authorization_server_metadata")
        if field := _misdeclared(metadata):
            detail = f"{field} is missing or malformed, or does not fit the grant types."
            raise Problem(
                "authorization_server_metadata_invalid", detail, issuer=issuer, field=field
            )
        if metadata["issuer"] != issuer:
            detail = f"The server calls itself {show(_masked(metadata['issuer']))}."
            raise Problem("issuer_mismatch", detail, issuer=issuer, field="issuer")
        advertised = {name: metadata[name] for name in _ENDPOINTS if name in metadata}
        for name, url in advertised.items():
            if not self._is_url(url):
                detail = f"{name} must be an HTTPS URL with no user or fragment."
                raise Problem("endpoint_url_invalid", detail, issuer=issuer, field=name)
        problems = [p for name, url in advertised.items() if (p := self._probe(name, url))]
        if problems:
            raise min(problems, key=lambda problem: problem.rank)

    def _probe(self, name: str, url: str) -> Problem | None:
        try:
            if name == "jwks_uri" and (page := self._followed(url)):
                if not _is_json(page) or not isinstance(page.fields.get("keys"), list):
                    raise _unusable(page, "jwks_unavailable", "is not a JSON key set", field=name)
            elif name in _ENDPOINTS[:2] and (page := self._page(url)) and not _is_up(name, page):
                raise _unusable(page, "endpoint_unreachable", "is not there", field=name)
        except Problem as problem:
            return problem
        return None

    def _page(self, url: str) -> Exchange | None:
        if url not in self.pages:
            self.wanted[url] = None
        return self.pages.get(url)

    def _followed(self, url: str) -> Exchange | None:
        for _ in range(MAX_REDIRECTS + 1):
            page = self._page(url)
            if not page or (target := redirect_target(page)) is None:
                return page
            url = target
            if not self._is_url(url):
                raise Problem(
                    "fetch_blocked", "A redirect leads to an unsafe URL.", url=_masked(url)
                )
        detail = f"There are more than {MAX_REDIRECTS} redirects."
        raise Problem("graph_limit_exceeded", detail, url=_masked(url))


def _is_json(page: Exchange) -> bool:
    is_typed = is_json_type(page.headers.get("content-type"))
    return page.status == 200 and is_typed and isinstance(page.data, dict)


def _document(page: Exchange, kind: str) -> JsonObject:
    if page.fault or page.status != 200:
        raise _unusable(page, f"{kind}_unavailable", "did not answer 200")
    if not _is_json(page):
        raise _unusable(page, f"{kind}_invalid", "is not a JSON object served as application/json")
    return page.fields


def _unusable(page: Exchange, code: str, complaint: str, field: str | None = None) -> Problem:
    url = _masked(page.url)
    detail = f"{url} {complaint}."
    if page.fault:
        overrides = {"blocked": "fetch_blocked", "too_large": "graph_limit_exceeded"}
        code = overrides.get(page.fault.kind, code)
        detail = page.fault.message.replace(page.url, url)
    return Problem(code, detail, url=url, field=field, http_status=page.status)


def _is_up(name: str, page: Exchange) -> bool:
    """A bare GET is no valid request to either endpoint, so most refusals prove it is there."""
    status = page.status or 500
    if name == "token_endpoint":
        return status < 500 and status != 410
    return status < 400 or status in (400, 401, 403, 405, 429)


def _misdeclared(metadata: JsonObject) -> str | None:
    """The first field that breaks the rules of RFC 8414, section 2."""
    grants = metadata.get("grant_types_supported", ["authorization_code", "implicit"])
    if not grants or strings_in(grants) != grants:
        return "grant_types_supported"
    types = metadata.get("response_types_supported")
    kinds = {kind for each in strings_in(types) for kind in each.split()}
    standard = {"client_credentials", "refresh_token", "password"}
    is_interactive = not {"authorization_code", "implicit"}.isdisjoint(grants) or (
        not standard.issuperset(grants) and not kinds.isdisjoint(("code", "token"))
    )
    rules = {
        "issuer": bool(as_text(metadata.get("issuer"))),
        "response_types_supported": bool(kinds) if is_interactive else types is None or bool(kinds),
        "authorization_endpoint": not is_interactive or "authorization_endpoint" in metadata,
        "token_endpoint": set(grants) == {"implicit"} or "token_endpoint" in metadata,
    }
    return next((field for field, holds in rules.items() if not holds), None)


def _masked(url: str) -> str:
    """A URL from metadata may hold a credential, in its user part or its query."""
    base, mark, query = url.partition("?")
    base = re.sub(r"^([^/]*//)[^/]*@", r"\1REDACTED@", base)
    return base + mark + re.sub(r"=[^&]*", "=REDACTED", query)


@CHECKS.register(METADATA_GRAPH)
def oauth_metadata_graph(_: Validation, evidence: Evidence) -> ValidationResult:
    graph: Graph | None = evidence.gathered.get(METADATA_GRAPH)
    if graph is None:
        return not_graded("The check applies only to a protected_resource_metadata step.")
    first = graph.first_problem()
    if first is None:
        return passed()
    return failed(
        str(first), expected=_EXPECTED, actual=first.facts, error_code=first.facts["code"]
    )
