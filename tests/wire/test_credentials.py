import asyncio

import msgspec
import pytest
from msgspec.structs import replace

from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.options import Credential, NamedAgent
from tests.support import grade, outcomes, step, storyboard
from tests.wire.servers import (
    PRODUCTS,
    TOKEN,
    A2aAgent,
    McpAgent,
    Reply,
    Server,
    TokenServer,
    basic,
    call,
    connected,
    demanding,
    using_http,
)

EXTRA = {"X-Tenant": "north", "X-Api-Key": "extra-header-secret"}
BEARER = Credential(secret=TOKEN, headers=EXTRA)
READ_AND_PROBE = storyboard(
    step("read", "get_products"),
    step("probe", "list_creatives", {"check": "http_status", "value": 401}, auth="none",
         expect_error=True),
)  # fmt: skip
both_protocols = pytest.mark.parametrize("kind", [McpAgent, A2aAgent])


def past_lookups(agent):
    """Its requests, less those that ask as a stranger how to get a token."""
    return [each for each in agent.requests if each.rpc.get("method") not in (None, "ping")]


def everything_sent_to(server):
    return repr([(each.path, each.headers, each.body) for each in server.requests])


@both_protocols
@pytest.mark.parametrize(
    ("credential", "authorization"),
    [
        (BEARER, f"Bearer {TOKEN}"),
        (Credential(scheme="basic", secret="zoë:pass:word", headers=EXTRA), basic("zoë:pass:word")),
    ],
)
def test_a_credential_goes_with_discovery_and_steps_and_a_probe_keeps_only_routing_headers(
    kind, credential, authorization
):
    with kind(gate=demanding(authorization)) as agent:
        result = grade(agent, READ_AND_PROBE, credential=credential)
    assert outcomes(result) == {"read": "passed", "probe": "passed"}
    assert all(request.headers["x-tenant"] == "north" for request in agent.requests)
    (probe,) = [request for request in agent.requests if "authorization" not in request.headers]
    assert not {"x-api-key", "x-adcp-auth"} & probe.headers.keys()
    assert all("x-api-key" in each.headers for each in agent.requests if each is not probe)


@both_protocols
@pytest.mark.parametrize("secret_in_body", [False, True])
def test_one_oauth_token_serves_a_run(kind, secret_in_body):
    with (
        TokenServer(secret_in_body=secret_in_body) as tokens,
        kind(gate=tokens.gate_of_agent) as agent,
    ):
        result = grade(agent, READ_AND_PROBE, credential=replace(tokens.credential, headers=EXTRA))
    assert outcomes(result) == {"read": "passed", "probe": "passed"}
    assert len(tokens.issued) == 1
    assert TokenServer.SECRET not in everything_sent_to(agent)
    assert EXTRA["X-Api-Key"] not in everything_sent_to(tokens)


def test_a_token_that_has_run_out_is_renewed_before_it_is_sent():
    with TokenServer(expires_in=0) as tokens, McpAgent() as agent:
        call(agent.url, credential=tokens.credential)
    sent = [request.headers["authorization"] for request in past_lookups(agent)]
    assert len(set(sent)) == len(sent) > 1


def test_a_revoked_token_is_renewed_once_for_all_the_calls_that_meet_it():
    async def after_revocation(transport):
        tokens.issued.append("somebody else's")
        return await asyncio.gather(*(transport.call("create_media_buy", {}) for _ in range(3)))

    with TokenServer() as tokens, McpAgent(gate=tokens.gate_of_agent) as agent:
        exchanges = connected(agent.url, after_revocation, tokens.credential)
    assert [each.data for each in exchanges] == [PRODUCTS] * 3
    assert (len(tokens.requests), len(agent.calls)) == (2, 3)


def test_an_agent_that_refuses_every_token_does_not_cause_a_loop():
    with TokenServer() as tokens, McpAgent(lambda _: Reply(401)) as agent:
        assert call(agent.url, credential=tokens.credential).status == 401
    assert len(agent.calls) == 2


def test_a_wrong_client_secret_is_explained_and_nothing_reaches_the_agent():
    with TokenServer() as tokens, McpAgent() as agent, pytest.raises(NoVerdictError) as raised:
        call(agent.url, credential=replace(tokens.credential, secret="wrong-secret"))
    assert raised.value.status == "auth_required"
    assert "invalid_client" in str(raised.value)
    assert past_lookups(agent) == []


def test_an_echoed_access_token_is_not_in_the_result():
    def echo(request):
        return Reply(500, f"you sent {request.headers['authorization']}".encode())

    with TokenServer() as tokens, McpAgent(echo) as agent:
        result = grade(agent, storyboard(step("s", "get_products")), credential=tokens.credential)
    saved = msgspec.json.encode(result).decode()
    assert "you sent Bearer [redacted]" in saved
    assert tokens.issued[0] not in saved


@pytest.mark.parametrize(
    ("credential", "cause"),
    [
        (Credential(secret="hidden\r\nX-Other: 1"), "line break"),
        (Credential(secret="hidden…"), "non-ASCII"),
        (Credential(scheme="basic", secret="hidden"), "user:password"),
        (Credential(scheme="oauth", secret="hidden"), "--oauth-client-id"),
        (Credential(headers={"X-Key": "hidden\n"}), "X-Key has a line break"),
        (Credential(headers={"hidden value": "1"}), "invalid name"),
        (Credential(headers={"Content-Length": "1"}), "cannot be given"),
    ],
)
def test_a_credential_that_cannot_be_sent_is_refused_without_quoting_it(credential, cause):
    with McpAgent() as agent, pytest.raises(UsageError, match=cause) as raised:
        call(agent.url, credential=credential)
    assert "hidden" not in str(raised.value)
    assert agent.requests == []


def test_each_agent_sees_only_its_own_credential():
    board = storyboard(step("a", "get_products", agent="a"), step("b", "get_products", agent="b"))
    cookie = {"set-cookie": "session=cookie-of-a"}
    with McpAgent() as first, A2aAgent() as second:
        first.gate = lambda request: Reply(**{**vars(first.respond(request)), "headers": cookie})
        agents = {
            "a": NamedAgent(url=first.url, credential=BEARER),
            "b": NamedAgent(url=second.url, credential=Credential(secret="token-of-b")),
        }
        assert outcomes(grade([], board, agents=agents)) == {"a": "passed", "b": "passed"}
    assert len(first.calls) == len(second.calls) == 1
    assert not any(each in everything_sent_to(first) for each in ("token-of-b", "cookie-of-a"))
    for secret in (TOKEN, EXTRA["X-Api-Key"], "cookie-of-a"):
        assert secret not in everything_sent_to(second)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_call_does_not_follow_a_redirect_to_another_origin(status):
    with (
        McpAgent() as other,
        McpAgent(lambda _: Reply(status, headers={"location": other.url})) as agent,
    ):
        exchange = call(agent.url, credential=BEARER)
    assert (exchange.fault.kind, exchange.status, other.requests) == ("blocked", status, [])


def test_a_redirect_within_the_origin_keeps_the_credential_and_is_followed_once():
    def gate(request):
        moved = Reply(307, headers={"location": "/mcp"})
        return moved if request.path == "/old" else demanding(f"Bearer {TOKEN}")(request)

    with McpAgent(gate=gate) as agent:
        assert call(f"{agent.origin}/old", credential=BEARER).data == PRODUCTS
    assert [request.path for request in agent.requests].count("/old") == 1


def test_a_redirect_loop_ends():
    with McpAgent(lambda _: Reply(307, headers={"location": "/mcp"})) as agent:
        assert "redirects more than 5 times" in call(agent.url).fault.message


def test_a_get_loses_its_headers_at_another_origin_and_does_not_regain_them():
    with Server() as first, Server(lambda _: Reply(302, headers={"location": first.url})) as second:
        away = Reply(302, headers={"location": second.url})
        first.gate = lambda request: away if request.path == "/start" else Reply(204)
        reply = using_http(
            lambda http: http.request(
                "GET", f"{first.url}/start", headers=EXTRA, follow_redirects=True
            )
        )
    assert reply.status == 204
    seen = ["x-api-key" in request.headers for request in first.requests + second.requests]
    assert seen == [True, False, False]


@pytest.mark.parametrize("credential", [BEARER, Credential(headers={"X-Plain-Name": "secret"})])
def test_a_card_cannot_send_a_credential_to_another_origin(credential):
    with A2aAgent() as agent, A2aAgent() as other:
        agent.name_endpoint(f"{other.origin}/rpc")
        with pytest.raises(NoVerdictError, match=f"Credentials go only to {agent.origin}"):
            call(agent.url, credential=credential)
    assert other.requests == []


def test_an_anonymous_run_follows_a_card_to_another_origin_but_a_kits_credential_does_not():
    async def as_two_principals(transport):
        return [await each.call("get_products", {}) for each in (transport, transport.fork(BEARER))]

    with A2aAgent() as agent, A2aAgent() as other:
        agent.name_endpoint(f"{other.origin}/rpc")
        anonymous, identified = connected(agent.url, as_two_principals)
    assert (anonymous.data, identified.fault.kind) == (PRODUCTS, "blocked")
    assert TOKEN not in everything_sent_to(other)
