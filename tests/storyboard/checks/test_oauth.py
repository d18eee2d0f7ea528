import ipaddress
import json
import socket
from urllib.parse import urlsplit

import pytest

from adcp_grade.api import runs
from adcp_grade.core.exchange import Exchange, Fault
from adcp_grade.core.options import (
    Credential,
    Network,
    RunOptions,
    SuiteOptions,
    TrustedMatchOptions,
)
from adcp_grade.demo.certificate import self_signed
from adcp_grade.storyboard.checks.oauth import ISSUER_DOCUMENT, RESOURCE_DOCUMENT, Graph, well_known
from adcp_grade.wire.http.guard import is_allowed
from tests.support import Http, ScriptedAgent, grade, outcomes, step, steps_by_id, storyboard
from tests.support.playing import (
    OK,
    check,
    codes,
    last_step,
    misses,
    treat_agents_as_remote,
)

RESOURCE = "/.well-known/oauth-protected-resource/mcp"
ISSUER = "/.well-known/oauth-authorization-server/tenant"
TOKEN = "operator-token-0123456789"
FOUND = check("http_status", value=200)
DISCOVERY = [
    step("resource", "protected_resource_metadata", FOUND, check("resource_equals_agent_url")),
    step("issuer", "oauth_auth_server_metadata", FOUND, check("field_present", "token_endpoint")),
]
GRAPH = storyboard(step("graph", "protected_resource_metadata", check("oauth_metadata_graph")))


@pytest.fixture
def sites():
    """An agent, and on another origin the authorization server that it names."""
    with ScriptedAgent({"get_products": OK}, token=TOKEN) as agent, ScriptedAgent() as server:
        issuer = f"{server.origin}/tenant"
        agent.routes[RESOURCE] = Http(
            body={"resource": agent.url, "authorization_servers": [issuer]}
        )
        server.routes |= {
            ISSUER: Http(
                body={
                    "issuer": issuer,
                    "authorization_endpoint": f"{server.origin}/authorize",
                    "token_endpoint": f"{server.origin}/token",
                    "jwks_uri": f"{server.origin}/keys",
                    "registration_endpoint": f"{server.origin}/register",
                    "response_types_supported": ["code"],
                }
            ),
            "/authorize": Http(400),
            "/token": Http(405),
            "/keys": Http(body={"keys": []}),
        }
        yield agent, server


def requests_seen_by(site):
    seen, answer = [], site.answer

    def recording(method, path, headers, body):
        seen.append((method, path, headers))
        return answer(method, path, headers, body)

    site.answer = recording
    return seen


def grade_signed_in(agent, board):
    return grade(agent, board, credential=Credential(secret=TOKEN, headers={"X-Key": "tenant-7"}))


def with_optional_discovery(agent):
    phases = [
        {"id": "oauth", "optional": True, "steps": DISCOVERY},
        {"id": "rest", "steps": [step("other")]},
    ]
    return grade_signed_in(agent, storyboard(phases=phases))


def test_sound_metadata_passes_and_is_fetched_with_no_credential(sites):
    agent, server = sites
    at_agent, at_server = requests_seen_by(agent), requests_seen_by(server)
    assert set(outcomes(with_optional_discovery(agent)).values()) == {"passed"}
    assert outcomes(grade_signed_in(agent, GRAPH)) == {"graph": "passed"}
    public = at_server + [each for each in at_agent if each[1] == RESOURCE]
    assert {path for _, path, _ in public} == {RESOURCE, ISSUER, "/authorize", "/token", "/keys"}
    for method, _, headers in public:
        assert method == "GET"
        assert headers.keys().isdisjoint(("authorization", "x-key"))


@pytest.mark.parametrize(
    "answer",
    [Http(404), Http(401), Http(body=b"<html>home</html>", headers={"Content-Type": "text/html"})],
)
def test_an_agent_with_no_metadata_skips_the_optional_phase_only(sites, answer):
    agent, _ = sites
    agent.routes[RESOURCE] = answer
    assert outcomes(with_optional_discovery(agent)) == {
        "resource": "oauth_not_advertised",
        "issuer": "oauth_not_advertised",
        "other": "passed",
    }
    assert outcomes(grade_signed_in(agent, storyboard(*DISCOVERY)))["resource"] == "failed"


def test_an_agent_that_declares_oauth_must_serve_metadata(sites):
    agent, _ = sites
    agent.capabilities["oauth"] = {"supported": True}
    del agent.routes[RESOURCE]
    assert outcomes(with_optional_discovery(agent))["resource"] == "failed"


@pytest.mark.parametrize("suffix", ["", "/mcp/", "/MCP"])
def test_a_wrong_resource_fails_even_in_an_optional_phase(sites, suffix):
    agent, _ = sites
    agent.routes[RESOURCE].body["resource"] = agent.origin + suffix
    result = with_optional_discovery(agent)
    (miss,) = misses(steps_by_id(result)["resource"])
    assert (miss.expected, miss.actual) == (agent.url, agent.origin + suffix)
    assert result.status == "failing"


def test_the_resource_is_the_endpoint_that_discovery_found(sites):
    agent, _ = sites
    agent.url = agent.origin
    assert set(outcomes(with_optional_discovery(agent)).values()) == {"passed"}


@pytest.mark.parametrize("servers", [[], ["not a url"], [7], "text"])
def test_metadata_must_name_an_issuer(sites, servers):
    agent, _ = sites
    agent.routes[RESOURCE].body["authorization_servers"] = servers
    assert codes(steps_by_id(with_optional_discovery(agent))["issuer"]) == ["authorization_server"]


def test_an_issuer_with_no_metadata_fails(sites):
    agent, server = sites
    del server.routes[ISSUER]
    assert outcomes(with_optional_discovery(agent))["issuer"] == "failed"


@pytest.mark.parametrize(
    ("path", "change", "code"),
    [
        (RESOURCE, Http(500), "protected_resource_metadata_unavailable"),
        (RESOURCE, Http(body=b"{"), "protected_resource_metadata_invalid"),
        (RESOURCE, {"resource": "http://other.invalid/mcp"}, "resource_mismatch"),
        (RESOURCE, {"authorization_servers": []}, "authorization_servers_empty"),
        (RESOURCE, {"authorization_servers": ["ftp://x"]}, "authorization_server_url_invalid"),
        (RESOURCE, {"authorization_servers": [""] * 17}, "graph_limit_exceeded"),
        (ISSUER, Http(404), "authorization_server_metadata_unavailable"),
        (ISSUER, {"response_types_supported": []}, "authorization_server_metadata_invalid"),
        (ISSUER, {"issuer": "https://other.invalid"}, "issuer_mismatch"),
        (ISSUER, {"token_endpoint": "/token"}, "endpoint_url_invalid"),
        (ISSUER, Http(302, headers={"Location": ISSUER}), "graph_limit_exceeded"),
        (ISSUER, Http(302, headers={"Location": "gopher://x"}), "fetch_blocked"),
        ("/authorize", Http(404), "endpoint_unreachable"),
        ("/token", Http(502), "endpoint_unreachable"),
        ("/keys", {"keys": "none"}, "jwks_unavailable"),
        ("/keys", {"keys": ["k" * 300_000]}, "graph_limit_exceeded"),
    ],
)
def test_each_fault_of_the_graph_has_its_code(sites, path, change, code):
    routes = sites[path != RESOURCE].routes
    routes[path] = change if isinstance(change, Http) else Http(body=routes[path].body | change)
    assert codes(last_step(grade_signed_in(sites[0], GRAPH))) == [f"oauth_{code}"]


def test_metadata_may_be_behind_a_redirect(sites):
    for site, path in zip(sites, (RESOURCE, ISSUER), strict=True):
        site.routes["/moved"] = site.routes[path]
        site.routes[path] = Http(301, headers={"Location": "/moved"})
    assert outcomes(grade_signed_in(sites[0], GRAPH)) == {"graph": "passed"}
    assert set(outcomes(with_optional_discovery(sites[0])).values()) == {"passed"}


def test_a_graph_of_too_many_pages_is_not_walked_to_its_end(sites):
    agent, server = sites
    issuers = [f"{server.origin}/{n}" for n in range(16)]
    agent.routes[RESOURCE].body["authorization_servers"] = issuers
    for issuer in issuers:
        endpoints = {n: f"{issuer}/{n}" for n in ("authorization_endpoint", "token_endpoint")}
        own = {"issuer": issuer, "jwks_uri": f"{issuer}/keys", **endpoints}
        path = urlsplit(well_known(issuer, ISSUER_DOCUMENT)).path
        server.routes[path] = Http(body=server.routes[ISSUER].body | own)
    seen = requests_seen_by(server)
    assert codes(last_step(grade_signed_in(agent, GRAPH))) == ["oauth_graph_limit_exceeded"]
    assert len(seen) < 64


def test_a_remote_agent_cannot_send_us_to_a_private_address(sites, monkeypatch):
    agent, server = sites
    treat_agents_as_remote(monkeypatch)
    seen = requests_seen_by(server)
    assert last_step(grade_signed_in(agent, GRAPH)).skip_reason == "probe_skipped"
    assert outcomes(with_optional_discovery(agent))["issuer"] == "probe_skipped"
    assert seen == []


def test_an_issuer_with_a_private_certificate_is_a_setup_problem(sites, tmp_path):
    agent, plain = sites
    context, ca_file = self_signed("127.0.0.1", tmp_path)
    server = ScriptedAgent(routes=plain.routes)
    server._server.socket = context.wrap_socket(server._server.socket, server_side=True)
    issuer = f"{server.origin}/tenant".replace("http:", "https:")
    agent.routes[RESOURCE].body["authorization_servers"] = [issuer]
    server.routes[ISSUER].body["issuer"] = issuer
    with server:
        assert outcomes(grade_signed_in(agent, GRAPH)) == {"graph": "probe_skipped"}
        trusting = Network(allow_http=True, ca_file=ca_file)
        result = grade(agent, GRAPH, credential=Credential(secret=TOKEN), network=trusting)
    assert outcomes(result) == {"graph": "passed"}


PROBES = [
    step(
        f"{state}_{operation}",
        f"trusted_match_{state}_auth_{operation}_probe",
        check("http_status", value=401),
        check("on_401_require_header", value="www-authenticate"),
        sample_request={"type": operation},
    )
    for state in ("missing", "invalid")
    for operation in ("context", "identity")
]
TRUSTED_MATCH = storyboard(*PROBES, requires=["trusted_match_publisher_auth_runner"])
CHALLENGE = Http(401, headers={"WWW-Authenticate": "Bearer"})


@pytest.mark.parametrize(
    ("identity", "outcome"),
    [
        (CHALLENGE, "passed"),
        (Http(200, {}), "failed"),
        (Http(401), "failed"),
        (Http(307, headers={"Location": "/context"}), "failed"),
    ],
)
def test_a_trusted_match_router_must_challenge_strangers(identity, outcome):
    with ScriptedAgent(routes={"/context": CHALLENGE, "/identity": identity}) as agent:
        seen = requests_seen_by(agent)
        router = TrustedMatchOptions(
            context_url=f"{agent.origin}/context",
            identity_url=f"{agent.origin}/identity",
            invalid_headers={"X-Publisher-Key": "wrong"},
        )
        result = grade(
            agent, TRUSTED_MATCH, trusted_match=router, credential=Credential(secret=TOKEN)
        )
    assert list(outcomes(result).values()) == ["passed", outcome] * 2
    probes = [headers for _, path, headers in seen if path in agent.routes]
    assert [each.get("x-publisher-key") for each in probes] == [None, None, "wrong", "wrong"]
    assert not any("authorization" in each for each in probes)


def test_trusted_match_probes_need_the_routers_urls():
    with ScriptedAgent() as agent:
        assert set(outcomes(grade(agent, storyboard(*PROBES))).values()) == {"requirement_unmet"}


@pytest.mark.official
def test_the_official_security_storyboard_accepts_oauth_metadata(sites, official_suite):
    agent, _ = sites
    agent.tools["list_creatives"] = {"creatives": []}
    options = RunOptions(
        urls=(agent.url,),
        credential=Credential(secret=TOKEN),
        network=Network(allow_http=True),
        suite=SuiteOptions(choice="official", directory=official_suite("3.1.18")),
        storyboards=("security_baseline",),
    )
    found = outcomes(runs.run(options))
    assert found["probe_protected_resource"] == found["probe_auth_server_metadata"] == "passed"


def vector_page(vector, url):
    """What a fetch would give, from the vector's own tables: nothing is resolved or sent."""
    host, page = urlsplit(url).hostname, Exchange(transport="http", operation="GET", url=url)
    reply = vector["responses"].get(f"GET {url}", {"network_error": True})
    try:
        literal = str(ipaddress.ip_address(host if ":" in host else socket.inet_aton(host)))
    except OSError:
        literal = None
    classes = vector.get("dns", {}).get(host, {}).get("fixture_address_classes", [])
    addresses = filter(None, [literal, reply.get("connected_peer_address")])
    if "private" in classes or not all(is_allowed(a, agent_is_local=False) for a in addresses):
        page.fault = Fault("blocked", "private")
    elif "network_error" in reply:
        page.fault = Fault("unreachable", "no answer")
    else:
        page.status, page.data = reply["status"], reply.get("json", reply.get("body"))
        page.headers = {"content-type": reply.get("content_type", ""), **reply.get("headers", {})}
    return page


@pytest.mark.official
def test_the_official_graph_vectors(official_suite):
    file = official_suite("3.2.0-beta.5") / "compliance/test-vectors/oauth-setup/vectors.json"
    corpus = json.loads(file.read_text(encoding="utf-8"))
    found, expected = {}, {}
    for vector in corpus["positive"] + corpus["negative"]:
        resource = vector_page(vector, well_known(vector["agent_url"], RESOURCE_DOCUMENT))
        graph = Graph(resource=resource, allow_http=False)
        while urls := graph.lacking():
            graph.pages.update({url: vector_page(vector, url) for url in urls})
        problem = graph.first_problem()
        found[vector["id"]] = problem and problem.facts["code"]
        expected[vector["id"]] = vector["expected_outcome"].get("error_code")
    assert len(found) > 30
    assert found == expected
