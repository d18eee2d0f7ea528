"""Getting a token: what is asked for, whom it is asked of, and the login in a browser."""

import base64
import hashlib
import urllib.error
import urllib.request
import webbrowser
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from msgspec.structs import replace

from adcp_grade.core.errors import NoVerdictError
from adcp_grade.core.options import Credential
from tests.wire.servers import PRODUCTS, McpAgent, Reply, TokenServer, call, connected

BROWSER = Credential(scheme="browser")
RESOURCE_PAGE = "/.well-known/oauth-protected-resource"


def form_of(request):
    return dict(parse_qsl(request.body.decode()))


def token_requests(server):
    return [form_of(each) for each in server.requests if each.path == "/token"]


class Issuer(TokenServer):
    """Adds metadata, registration, and codes with PKCE and rotating refresh tokens."""

    def __init__(self, path="", page="/.well-known/oauth-authorization-server", **options):
        super().__init__(**options)
        self.page, self.name, self.asked = page, self.origin + path, {}
        self.metadata = {
            "issuer": self.name,
            "token_endpoint": f"{self.origin}/token",
            "authorization_endpoint": f"{self.origin}/authorize",
            "registration_endpoint": f"{self.origin}/register",
            "code_challenge_methods_supported": ["S256"],
        }
        self.response = {"code": "the-authorization-code"}

    def respond(self, request):
        if request.path.startswith("/authorize?"):
            self.asked = dict(parse_qsl(urlsplit(request.path).query))
            query = urlencode({"state": self.asked["state"], **self.response})
            return Reply(302, headers={"location": f"{self.asked['redirect_uri']}?{query}"})
        if request.method == "GET":
            return Reply(body=self.metadata) if request.path == self.page else Reply(404)
        if request.path == "/register":
            self.registered = request.rpc
            return Reply(201, {"client_id": "registered"})
        form = form_of(request)
        if form["grant_type"] == "client_credentials":
            return super().respond(request)
        if not self._is_granted(form):
            return Reply(400, {"error": "invalid_grant"})
        self.issued.append(f"access-token-number-{len(self.issued)}")
        tokens = {"access_token": self.issued[-1], "refresh_token": f"renews-{self.issued[-1]}"}
        return Reply(body=tokens)

    def _is_granted(self, form):
        if form["grant_type"] == "refresh_token":
            return form["refresh_token"] == f"renews-{self.issued[-1]}"
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        shown = {**form, "code_challenge": challenge}
        keys = ("code_challenge", "redirect_uri", "client_id", "resource")
        return form["code"] == self.response["code"] and all(
            shown[k] == self.asked[k] for k in keys
        )


class Protected(McpAgent):
    def __init__(self, issuer, page=f"{RESOURCE_PAGE}/mcp", challenge="Bearer", **options):
        super().__init__(**options)
        self.issuer, self.page, self.challenge, self.revoked = issuer, page, challenge, set()
        self.metadata = {
            "resource": self.url,
            "authorization_servers": [issuer.name],
            "scopes_supported": ["adcp", "read"],
        }

    def respond(self, request):
        if request.method == "GET":
            return Reply(body=self.metadata) if request.path == self.page else Reply(404)
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token not in self.issuer.issued or token in self.revoked:
            return Reply(401, headers={"www-authenticate": self.challenge.format(self.origin)})
        return super().respond(request)


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The URLs that a browser was sent to. It logs in at once."""
    urls = []

    def browse(url):
        urls.append(url)
        try:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).close()
        except urllib.error.HTTPError as refused:
            refused.close()

    monkeypatch.setattr(webbrowser, "open", browse)
    return urls


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({}, {"resource": "{}/mcp"}),
        ({"resource": "urn:a", "audience": "b"}, {"resource": "urn:a", "audience": "b"}),
        ({"resource": "none"}, {}),
    ],
)
def test_a_token_is_asked_for_the_agent(given, sent):
    with Issuer() as issuer, Protected(issuer) as agent:
        assert call(agent.origin, credential=replace(issuer.credential, **given)).data == PRODUCTS
    sent = {name: value.format(agent.origin) for name, value in sent.items()}
    assert token_requests(issuer) == [
        {"grant_type": "client_credentials", "scope": "adcp read", **sent}
    ]


def test_an_agent_cannot_get_itself_a_token_for_another_service():
    with Issuer() as issuer, Protected(issuer) as agent:
        agent.metadata["resource"] = "https://bank.test/"
        call(agent.url, credential=issuer.credential)
    assert token_requests(issuer)[0]["resource"] == agent.url


def test_a_server_that_refuses_our_choice_of_resource_is_asked_without_it():
    def gate(request):
        return Reply(400, {"error": "invalid_target"}) if "resource" in form_of(request) else None

    with Issuer(gate=gate) as issuer, Protected(issuer) as agent:
        assert call(agent.url, credential=issuer.credential).data == PRODUCTS
        with pytest.raises(NoVerdictError, match="invalid_target"):
            call(agent.url, credential=replace(issuer.credential, resource="urn:a"))


def test_a_token_endpoint_on_the_agents_origin_is_discovered():
    def as_issuer(request):
        return issuer.respond(request) if request.path in (issuer.page, "/token") else None

    with Issuer() as issuer, Protected(issuer, gate=as_issuer) as agent:
        agent.metadata["authorization_servers"] = [agent.origin]
        issuer.metadata |= {"issuer": agent.origin, "token_endpoint": f"{agent.origin}/token"}
        credential = replace(issuer.credential, token_url=None, scope=None)
        assert call(agent.url, credential=credential).data == PRODUCTS


def test_a_client_secret_goes_to_no_other_origin_on_the_agents_word():
    with Issuer() as issuer, Protected(issuer) as agent:
        with pytest.raises(NoVerdictError, match=f"{issuer.origin}/token.*--oauth-token-url"):
            call(agent.url, credential=replace(issuer.credential, token_url=None))
        assert token_requests(issuer) == []


@pytest.mark.parametrize(
    ("of_issuer", "of_agent", "scope"),
    [
        ({}, {}, "adcp read"),
        (
            {"path": "/t", "page": "/.well-known/openid-configuration/t"},
            {"page": RESOURCE_PAGE},
            "adcp read",
        ),
        (
            {"path": "/t", "page": "/t/.well-known/openid-configuration"},
            {"page": "/meta", "challenge": 'Bearer resource_metadata="{}/meta", scope="buy"'},
            "buy",
        ),
    ],
)
def test_a_browser_login_serves_the_run_and_is_refreshed(
    of_issuer, of_agent, scope, opened, capsys
):
    async def across_revocations(transport):
        replies = []
        for _ in range(2):
            agent.revoked.update(issuer.issued)
            replies.append((await transport.call("get_products", {})).data)
        return replies, transport.curl("get_products", {})

    with Issuer(**of_issuer) as issuer, Protected(issuer, **of_agent) as agent:
        replies, curl = connected(agent.url, across_revocations, BROWSER)
    assert replies == [PRODUCTS] * 2
    assert (issuer.asked["scope"], issuer.asked["client_id"]) == (scope, "registered")
    assert [each["resource"] for each in token_requests(issuer)] == [agent.url] * 3
    assert issuer.registered["scope"] == scope
    (url,) = opened
    assert url in capsys.readouterr().err
    assert "ADCP_ACCESS_TOKEN" in curl
    assert not any(b"renews-" in each.body for each in agent.requests)


@pytest.mark.parametrize(
    ("metadata", "response", "cause"),
    [
        ({"issuer": "https://other.test"}, {}, "describes the issuer"),
        ({"code_challenge_methods_supported": None}, {}, "S256"),
        ({"authorization_endpoint": "file:///login"}, {}, "not an HTTPS URL"),
        ({"registration_endpoint": None}, {}, "--oauth-client-id"),
        ({}, {"error": "access_denied"}, "access_denied"),
        ({}, {"code": "c", "iss": "https://other.test"}, "does not come from"),
        ({"authorization_response_iss_parameter_supported": True}, {"code": "c"}, "not come from"),
        ({}, {"code": "c", "state": "another"}, "nobody logged in"),
    ],
)
def test_a_login_that_cannot_be_trusted_asks_for_no_token(metadata, response, cause, monkeypatch):
    if "state" in response:
        monkeypatch.setattr("adcp_grade.wire.oauth_login.WAIT_SECONDS", 0.3)
    with Issuer() as issuer, Protected(issuer) as agent:
        issuer.metadata |= metadata
        issuer.response = response
        with pytest.raises(NoVerdictError, match=cause) as raised:
            call(agent.url, credential=BROWSER)
    assert (raised.value.status, token_requests(issuer)) == ("auth_required", [])


def test_a_stranger_is_told_that_the_agent_has_a_login():
    challenge = 'Bearer resource_metadata="{}/meta"'
    with Issuer() as issuer, Protected(issuer, challenge=challenge) as agent:
        with pytest.raises(NoVerdictError, match="--auth-scheme browser"):
            call(agent.url)
        assert issuer.requests == []
