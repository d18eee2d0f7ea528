"""TLS, proxies, and URLs that an agent supplies."""

import contextlib
import select
import socket
import ssl

import pytest

from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import Credential, Network
from adcp_grade.results.verdict import exit_code
from adcp_grade.wire.http import guard
from adcp_grade.wire.http.connections import proxy_for
from tests.support import grade, outcomes, step, storyboard
from tests.wire.servers import (
    HANG_UP,
    PRODUCTS,
    TOKEN,
    A2aAgent,
    McpAgent,
    Reply,
    Server,
    TokenServer,
    basic,
    call,
    closed_port,
    using_http,
)

READ_AND_PROBE = storyboard(
    step("read", "get_products"), step("probe", "get_products", auth="none")
)
REMOTE_AGENT = "https://agent.test/mcp"


def fetch(url, network=(), **options):
    return using_http(lambda http: http.probe("fetch", "GET", url, **options), **dict(network))


@pytest.mark.parametrize("kind", [McpAgent, A2aAgent])
def test_one_tls_setting_serves_the_token_endpoint_discovery_probes_and_steps(authority, kind):
    tls = authority.server_context(ssl.CERT_REQUIRED)
    network = Network(**authority.trust, **authority.identity)
    with TokenServer(tls=tls) as tokens, kind(tls=tls) as agent:
        result = grade(agent, READ_AND_PROBE, credential=tokens.credential, network=network)
    assert outcomes(result) == {"read": "passed", "probe": "passed"}


@pytest.mark.parametrize("with_oauth", [False, True])
def test_an_untrusted_certificate_is_a_setup_problem_and_no_failure(authority, with_oauth):
    tls = authority.server_context()
    with TokenServer(tls=tls) as tokens, McpAgent(tls=tls) as agent:
        credential = tokens.credential if with_oauth else Credential(secret=TOKEN)
        result = grade(agent, READ_AND_PROBE, credential=credential)
    assert (exit_code(result), outcomes(result)) == (3, {})
    assert "--ca-file" in result.run_summary.run.stop_detail
    assert agent.requests == tokens.requests == []


def test_a_certificate_for_another_name_is_not_trusted(authority):
    with Server(tls=authority.server_context(), host="other.test") as server:
        assert "mismatch" in fetch(server.url, authority.trust).fault.message


def test_a_missing_client_certificate_is_named(authority):
    tls = authority.server_context(ssl.CERT_REQUIRED)
    with McpAgent(tls=tls) as agent, pytest.raises(NoVerdictError, match="--client-cert"):
        call(agent.url, network=authority.trust)


def test_https_to_a_plain_port_is_explained():
    with Server() as server:
        assert "TLS failed" in fetch(f"https://127.0.0.1:{server.port}").fault.message


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (lambda a: {"ca_file": a.ca_file.with_name("absent")}, "absent: No such file"),
        (lambda a: {"ca_file": a.client_key}, "Cannot use the CA file"),
        (lambda a: {"client_cert": a.client_cert}, "Cannot use the client certificate"),
        (lambda a: {**a.identity, "client_key": a.server_key}, "key values mismatch"),
        (lambda a: {"client_key": a.client_key}, "needs --client-cert"),
    ],
)
def test_an_unusable_tls_file_is_a_usage_error(authority, files, cause):
    with closed_port() as port, pytest.raises(UsageError, match=cause):
        call(f"https://127.0.0.1:{port}/mcp", network=files(authority))


def test_a_ca_file_saved_on_windows_is_read(authority, tmp_path):
    saved = tmp_path / "ça.pem"
    saved.write_bytes(b"\xef\xbb\xbf" + authority.ca_file.read_bytes().replace(b"\n", b"\r\n"))
    with Server(tls=authority.server_context()) as server:
        assert fetch(server.url, {"ca_file": saved}).status == 404


def tunnel(request):
    """What a proxy does with CONNECT."""
    port = int(request.path.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port)) as far, contextlib.suppress(OSError):
        near = request.connection
        near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            (source, *_), _, _ = select.select([near, far], [], [])
            if not (data := source.recv(2**16)):
                break
            (far if source is near else near).sendall(data)
    return HANG_UP


@pytest.mark.parametrize("secure_proxy", [False, True])
def test_https_goes_through_the_proxy_which_sees_only_its_own_credential(
    authority, monkeypatch, secure_proxy
):
    tls = authority.server_context()
    with (
        Server(tunnel, tls=tls if secure_proxy else None) as proxy,
        TokenServer(tls=tls, host="agent.test") as tokens,
        McpAgent(tls=tls, host="agent.test") as agent,
    ):
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("://", "://me:pass@"))
        network = Network(**authority.trust)
        result = grade(agent, READ_AND_PROBE, credential=tokens.credential, network=network)
    assert outcomes(result) == {"read": "passed", "probe": "passed"}
    assert {each.path for each in proxy.requests} == {
        f"agent.test:{server.port}" for server in (tokens, agent)
    }
    for request in proxy.requests:
        assert request.headers["proxy-authorization"] == basic("me:pass")
        assert "authorization" not in request.headers
    assert not any("proxy-authorization" in request.headers for request in agent.requests)


def test_plain_http_goes_through_the_proxy(monkeypatch):
    with closed_port() as port, McpAgent() as proxy:
        url = f"http://agent.test:{port}/mcp"
        proxy.gate = lambda request: setattr(request, "path", request.path.replace(url, "/mcp"))
        monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.port}")
        assert call(url).data == PRODUCTS


def test_no_proxy_and_loopback_are_reached_directly(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "http://proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", "inner.test, .corp.test")
    hosts = ("agent.test", "inner.test", "a.corp.test:8443", "localhost", "127.0.0.1:1", "[::1]")
    assert [host for host in hosts if proxy_for(f"https://{host}")] == ["agent.test"]


def test_a_refusing_or_unusable_proxy_is_named_without_its_password(monkeypatch):
    with closed_port() as port, Server(lambda _: Reply(407)) as proxy:
        for scheme, kind in (("http", NoVerdictError), ("ftp", UsageError)):
            monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:hidden@127.0.0.1:{proxy.port}")
            with pytest.raises(kind, match="proxy") as raised:
                call(f"https://agent.test:{port}/mcp")
            assert "hidden" not in str(raised.value)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "inner.test"])
def test_a_remote_agent_cannot_supply_a_private_address(host):
    with Server(host=host) as inner:
        exchange = fetch(inner.url, supplied_by=REMOTE_AGENT)
    assert (exchange.fault.kind, inner.requests) == ("blocked", [])


def test_a_remote_agent_cannot_reach_a_private_address_by_a_redirect_or_by_its_card():
    with A2aAgent() as inner, A2aAgent(host="agent.test") as agent:
        agent.name_endpoint(f"{inner.origin}/rpc")
        assert call(agent.url).fault.kind == "blocked"
        agent.gate = lambda _: Reply(302, headers={"location": inner.url})
        assert fetch(agent.url, follow_redirects=True).fault.kind == "blocked"
    assert inner.requests == []


def test_the_vetted_address_is_the_one_connected_to(authority, monkeypatch):
    async def resolve_once(_host):
        return ["127.0.0.1"]

    def no_second_lookup(*_arguments, **_options):
        raise socket.gaierror

    with Server(tls=authority.server_context(), host="agent.test") as server:
        monkeypatch.setattr(guard, "resolve", resolve_once)
        monkeypatch.setattr(socket, "getaddrinfo", no_second_lookup)
        assert fetch(server.url, authority.trust, supplied_by="http://localhost/").status == 404
    assert server.requests[0].headers["host"] == f"agent.test:{server.port}"


def test_the_client_certificate_is_shown_to_the_agent_and_not_where_it_points(authority):
    network = {**authority.trust, **authority.identity}
    with (
        Server(tls=authority.server_context()) as agent,
        Server(tls=authority.server_context()) as other,
    ):
        for server in (agent, other):
            fetch(server.url, network, supplied_by=agent.url)
        fetch(agent.url, network, identified=False)
    shown = [bool(request.certificate) for request in agent.requests + other.requests]
    assert shown == [True, False, False]


@pytest.mark.parametrize(
    ("address", "from_remote", "from_local"),
    [
        ("93.184.216.34", True, True),
        ("2606:2800:220:1::1", True, True),
        *((each, False, True) for each in ("10.1.2.3", "100.64.0.1", "0.0.0.0", "::1", "fd12::1")),
        *((each, False, True) for each in ("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::")),
        *((each, False, False) for each in ("169.254.7.7", "fe80::1", "::ffff:169.254.7.7")),
    ],
)
def test_addresses_are_classified(address, from_remote, from_local):
    assert guard.is_allowed(address, agent_is_local=False) == from_remote
    assert guard.is_allowed(address, agent_is_local=True) == from_local


def test_a_path_is_sent_as_written():
    with Server() as server:
        fetch(f"{server.url}/a/./b/../%7e/é?q=a b")
    assert server.requests[0].path == "/a/./b/../%7e/%C3%A9?q=a%20b"
