"""The snippet in a failure, as the result holds it, pasted into a shell."""

import ssl
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from adcp_grade.core.a2a_task import artifact_payload, task_in
from adcp_grade.core.options import Credential, NamedAgent, Network
from tests.support import grade, step, steps_by_id, storyboard
from tests.wire.servers import (
    TOKEN,
    McpAgent,
    Reply,
    TokenServer,
    basic,
    demanding,
    tool_result,
)
from tests.wire.shell import paste

FAILS = {"check": "field_present", "path": "no_such_field"}
AWKWARD = {"brief": 'it\'s $(echo hi) `x` \\ "é" !! \n 😀', "@file": "{a,b}"}


def echo(request):
    return Reply(body=tool_result(request, {"got": request.rpc["params"]["arguments"]}))


def failure(agent, sample=AWKWARD, fields=(), **options):
    board = storyboard(step("s", "get_products", FAILS, sample_request=sample, **dict(fields)))
    return steps_by_id(grade(agent, board, **options))["s"]


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
@pytest.mark.parametrize("sessions", [False, True])
def test_a_snippet_gets_the_same_reply(shell, sessions):
    with McpAgent(echo, sessions=sessions, gate=demanding(f"Bearer {TOKEN}")) as agent:
        failed = failure(agent, credential=Credential(secret=TOKEN))
        pasted = paste(failed.curl, shell, ADCP_AUTH_TOKEN=TOKEN)
    assert pasted["result"] == failed.response_record.payload
    assert pasted["result"]["structuredContent"]["got"]["brief"] == AWKWARD["brief"]
    assert TOKEN not in failed.curl


@pytest.mark.parametrize("protocol", ["mcp", "a2a"])
def test_a_snippet_gets_the_same_reply_from_the_demo_agent(protocol):
    from adcp_grade.demo import in_background, serve

    with in_background(serve()) as demo:
        agent = demo if protocol == "mcp" else SimpleNamespace(url=demo.a2a_url)
        sample = {"buying_mode": "brief", "brief": "video"}
        failed = failure(agent, sample, credential=Credential(secret=demo.token))
        result = paste(failed.curl, ADCP_AUTH_TOKEN=demo.token)["result"]
    payload = (
        result["structuredContent"] if protocol == "mcp" else artifact_payload(task_in(result))
    )
    assert payload["products"] == failed.response["products"] != []


def test_basic_and_extra_headers_come_from_the_environment():
    credential = Credential(scheme="basic", secret="me:pa$$ word", headers={"X-Api-Key": "k'ey-1"})
    with McpAgent(echo, sessions=True, gate=demanding(basic("me:pa$$ word"))) as agent:
        failed = failure(agent, credential=credential)
        pasted = paste(failed.curl, ADCP_AUTH_TOKEN="me:pa$$ word", ADCP_HEADER_X_API_KEY="k'ey-1")
    assert pasted["result"] == failed.response_record.payload
    assert agent.calls[-1].headers["x-api-key"] == "k'ey-1"
    assert "ey-1" not in failed.curl


@pytest.mark.parametrize("secret_in_body", [False, True])
def test_a_snippet_fetches_its_own_token_over_mutual_tls(authority, secret_in_body):
    tls = authority.server_context(ssl.CERT_REQUIRED)
    network = Network(**authority.trust, **authority.identity)
    with (
        TokenServer(tls=tls, secret_in_body=secret_in_body) as tokens,
        McpAgent(echo, sessions=True, tls=tls, gate=tokens.gate_of_agent) as agent,
    ):
        failed = failure(agent, credential=tokens.credential, network=network)
        pasted = paste(failed.curl, ADCP_AUTH_TOKEN=TokenServer.SECRET)
    assert pasted["result"] == failed.response_record.payload
    assert len(tokens.issued) == 2


@pytest.mark.parametrize(
    ("own", "variable", "authorization"),
    [
        (Credential(secret="token-of-b"), "token-of-b", "Bearer token-of-b"),
        (
            Credential(scheme="basic", secret="b:pass-of-b"),
            "basic:b:pass-of-b",
            basic("b:pass-of-b"),
        ),
    ],
)
def test_the_snippet_for_a_named_agent_reads_that_agents_variable(own, variable, authorization):
    with McpAgent(echo) as agent:
        named = NamedAgent(url=agent.url, credential=replace(own, variable="ADCP_AUTH_TOKEN_B"))
        failed = failure([], agents={"b": named})
        paste(failed.curl, ADCP_AUTH_TOKEN=TOKEN, ADCP_AUTH_TOKEN_B=variable)
    assert [each.headers["authorization"] for each in agent.calls] == [authorization] * 2


@pytest.mark.parametrize("auth", ["none", {"type": "api_key", "value_strategy": "random_invalid"}])
def test_the_snippet_of_an_auth_probe_does_not_send_the_real_credential(auth):
    with McpAgent(echo) as agent:
        failed = failure(agent, fields={"auth": auth}, credential=Credential(secret=TOKEN))
        paste(failed.curl, ADCP_AUTH_TOKEN=TOKEN)
    sent = agent.calls[-1].headers
    assert len(agent.calls) == 2
    assert TOKEN not in repr(sent)
    assert ("authorization" in sent) == (auth != "none")


def test_a_snippet_for_loopback_avoids_the_proxy_as_the_run_did():
    with McpAgent(echo) as agent, McpAgent() as proxy:
        paste(failure(agent).curl, http_proxy=proxy.origin)
    assert proxy.requests == []
