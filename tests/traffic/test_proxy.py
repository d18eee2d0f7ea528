"""`grade traffic --upstream`."""

import asyncio
import gzip
import json
import shlex
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from adcp_grade import demo
from adcp_grade.core.options import Network
from adcp_grade.demo.state import State
from adcp_grade.traffic.proxy import Proxy
from tests.traffic.recordings import failed, outcomes

BUYER = """
import json, os, sys, time, uuid
from urllib.request import Request, urlopen

token, manners = sys.argv[1:]
account = {"brand": {"domain": "a.example"}, "operator": "b.example", "billing": "operator"}
request = {"accounts": [account], "idempotency_key": str(uuid.uuid4())}
for _ in range(2):
    part = {"kind": "data", "data": {"skill": "sync_accounts", "parameters": request}}
    message = {"kind": "message", "role": "user", "messageId": "m", "parts": [part]}
    body = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    reply = urlopen(Request(os.environ["ADCP_AGENT_URL"], json.dumps(body).encode(), headers))
    if b"RATE_LIMITED" not in reply.read():
        break
    if manners == "rude":
        request["idempotency_key"] = str(uuid.uuid4())
    else:
        time.sleep(1)
if manners == "crashing":
    sys.exit(f"gave up on {token}")
"""


def through_proxy(command, manners, *simulated):
    Path("buyer.py").write_text(BUYER)
    with demo.in_background(demo.serve(state=State(simulated=simulated))) as agent:
        buyer = shlex.join([sys.executable, "-S", "buyer.py", agent.token, manners])
        options = ["--allow-http", "--suite", "builtin", "--json", "--report", "t.har"]
        ended = command("grade", "traffic", "--upstream", agent.a2a_url, "--start", buyer, *options)
    assert agent.token not in ended.out + ended.err + Path("t.har").read_text()
    return ended, json.loads(ended.out)


def test_a_buyer_that_waits_and_keeps_its_key_passes(command, graded):
    ended, result = through_proxy(command, "polite", "throttled")
    assert ended.code == 0
    assert outcomes(result)["buyer_waits_for_retry_after"] == "passed"
    assert outcomes(graded()[1]) == outcomes(result)


def test_a_rude_buyer_fails(command):
    ended, result = through_proxy(command, "rude", "throttled")
    assert ended.code == 1
    assert failed(result) == {"buyer_waits_for_retry_after", "buyer_keeps_key_on_retry"}
    assert "FAIL buyer_keeps_key_on_retry" in ended.err


def test_a_buyer_that_crashes_gets_no_verdict(command):
    ended, _ = through_proxy(command, "crashing")
    assert ended.code == 3
    assert "gave up on [redacted]" in ended.err


def test_an_upstream_that_is_down_is_no_verdict(command, port):
    Path("buyer.py").write_text(BUYER)
    buyer = shlex.join([sys.executable, "-S", "buyer.py", "token-1234", "polite"])
    upstream = f"http://127.0.0.1:{port}/a2a"
    ended = command("grade", "traffic", "--upstream", upstream, "--allow-http", "--start", buyer)
    assert ended.code == 3
    assert "cannot connect" in ended.out


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "either a .har file or --upstream"),
        (["t.har", "--port", "1"], "go with --upstream"),
        (["t.har"], "t.har: Cannot read it"),
        (["t.har", "--report", "t.har"], "would replace"),
        (["--upstream", "http://127.0.0.1:9/mcp"], "--allow-http"),
    ],
)
def test_a_wrong_command_is_explained(command, arguments, problem):
    ended = command("grade", "traffic", *arguments)
    assert ended.code == 2
    assert problem in ended.err


@asynccontextmanager
async def proxied(handler):
    rounds = []
    async with RawTestServer(handler) as upstream, httpx.AsyncClient(trust_env=False) as client:
        proxy = Proxy(str(upstream.make_url("/mcp")), Network(), rounds.append)
        await proxy.start(0)
        try:
            yield client, proxy.url, rounds
        finally:
            await proxy.close()


def test_a_signed_request_arrives_as_it_was_sent():
    async def echo(request):
        seen = [request.raw_path, dict(request.headers), (await request.read()).decode()]
        packed = gzip.compress(json.dumps(seen).encode())
        return web.Response(body=packed, status=418, headers={"Content-Encoding": "gzip"})

    async def check():
        async with proxied(echo) as (client, url, rounds):
            signed = {"Signature-Input": "sig1=()"}
            reply = await client.post(f"{url}/%7Ea?b=%2f", content='{ "a":1 }', headers=signed)
            unsigned = await client.post(url, content="{}")
        path, headers, body = reply.json()
        sent = {n.decode(): v.decode() for n, v in reply.request.headers.raw if n != b"Connection"}
        assert (reply.status_code, path, headers, body) == (
            418,
            "/mcp/%7Ea?b=%2f",
            sent,
            '{ "a":1 }',
        )
        assert f"http://{unsigned.json()[1]['Host']}/mcp" == rounds[1].url != url
        assert json.loads(rounds[0].body) == reply.json()

    asyncio.run(check())


def test_a_stream_is_passed_on_as_it_comes():
    async def check():
        has_arrived = asyncio.Event()

        async def stream(request):
            response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
            await response.prepare(request)
            await response.write(b"data: 1\n\n")
            await has_arrived.wait()
            await response.write(b"data: 2\n\n")
            return response

        async with proxied(stream) as (client, url, rounds), client.stream("GET", url) as reply:
            async for _ in reply.aiter_raw():
                has_arrived.set()
        assert rounds[0].body == b"data: 1\n\ndata: 2\n\n"

    asyncio.run(check())


def test_only_the_upstream_is_served_and_it_leads_back_to_the_proxy():
    async def card(request):
        own = f"http://{request.host}"
        if request.path == "/mcp":
            return web.Response(status=307, headers={"Location": f"{own}/mcp/"})
        return web.json_response({"url": f"{own}/a2a"})

    async def check():
        async with proxied(card) as (client, url, rounds):
            base = url.removesuffix("/mcp")
            assert (await client.get(url)).headers["location"] == f"{url}/"
            named = (await client.get(f"{base}/.well-known/agent-card.json")).json()
            assert named == {"url": f"{base}/a2a"}
            assert (await client.get(url, headers={"Host": "other.example"})).status_code == 421
            elsewhere = {"target": b"http://other.example/mcp"}
            assert (await client.get(url, extensions=elsewhere)).status_code == 421
        assert len(rounds) == 2

    asyncio.run(check())
