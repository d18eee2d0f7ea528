"""The client by itself, with no storyboard and no suite."""

import asyncio
import json

import pytest

from adcp_grade.client import Client, Route, connected
from adcp_grade.core.exchange import Purpose
from adcp_grade.core.options import Credential, Network, RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results.skips import SkipStep
from tests.support import ScriptedAgent, error

ORDER = Purpose(test_id="order", expects="success")
PRODUCT = {"product_id": "real", "pricing_options": [{"pricing_option_id": "p", "fixed_price": 2}]}


def seller():
    def create(request):
        return {"media_buy_id": request["idempotency_key"], "packages": []}

    def update(request):
        return {"media_buy_id": request["media_buy_id"], "status": "canceled"}

    def sync(request):
        return {"accounts": [{**request["accounts"][0], "action": "created", "status": "active"}]}

    return ScriptedAgent(
        {
            "get_products": {"products": [PRODUCT]},
            "sync_accounts": sync,
            "create_media_buy": create,
            "update_media_buy": update,
            "comply_test_controller": {"success": False, "error": "FORBIDDEN"},
        }
    )


def converse(agent, script, **settings):
    """Returns the stream of exchanges, and the agents as the run left them."""
    settings = {"allow_writes": True, **settings}
    options = RunOptions(urls=(agent.url,), network=Network(allow_http=True), **settings)
    stream = []

    async def main():
        async with connected(options, Redactor(), stream.append) as agents:
            await script(agents.default)
        return agents

    return stream, asyncio.run(main())


async def buy(client):
    request = await client.with_defaults("create_media_buy", {}, ORDER)
    return await client.send("create_media_buy", request, ORDER)


async def one_buy(agent):
    client = await Client.open(agent, scope="orders")
    await buy(client)
    await client.close()


@pytest.mark.parametrize(
    ("declared", "suite", "asked"),
    [
        (["3.1-rc.2", "3.1"], "3.1.18", "3.1"),
        (["3.0", "3.1-rc.2", "3.1-rc.10", "3.2"], "3.1.18", "3.1-rc.10"),
        (["3.1", "3.2-rc.7", "3.2"], "3.2.0-beta.5", "3.2"),
        (["3.2", "3.2-beta.5"], "3.2.0-beta.5", "3.2-beta.5"),
        (["3.0", "nonsense"], "3.1.18", "3.1"),
    ],
)
def test_an_agent_is_asked_for_the_form_of_the_release_that_it_declares(declared, suite, asked):
    async def ask(agent):
        agent.speak(suite)
        client = await Client.open(agent, scope="versions")
        for request in ({}, {"adcp_version": "3.9"}):
            sent.append(await client.with_defaults("list_creative_formats", request, ORDER))

    sent = []
    with ScriptedAgent(capabilities={"adcp": {"supported_versions": declared}}) as agent:
        converse(agent, ask)
    assert [each["adcp_version"] for each in sent] == [asked, "3.9"]


def test_a_seller_that_declares_no_payer_is_sent_the_one_that_it_can_bill():
    def sync(request):
        [entry] = request["accounts"]
        if entry["billing"] == "agent":
            return {"accounts": [entry | {"action": "created", "status": "active"}]}
        refusal = {"code": "BILLING_NOT_SUPPORTED", "details": {"supported_billing": ["agent"]}}
        return {"accounts": [entry | {"action": "failed", "errors": [refusal]}]}

    async def declare(agent):
        client = await Client.open(agent, scope="accounts")
        entry = (await client.accounts()).main
        assert await client.declare(entry)
        for _ in range(2):
            request = {"accounts": [entry | {"billing": "operator"}]}
            request = await client.with_defaults("sync_accounts", request, ORDER)
            assert request["accounts"][0]["billing"] == "agent"

    with ScriptedAgent({"sync_accounts": sync}) as agent:
        converse(agent, declare)
    assert [r.get("dry_run") for r in agent.requests_to("sync_accounts")] == [None, None, True]


def test_an_empty_order_becomes_a_real_one_on_a_declared_account_and_is_undone():
    with seller() as agent:
        _, agents = converse(agent, one_buy)
    [order], [declared] = agent.requests_to("create_media_buy"), agent.requests_to("sync_accounts")
    assert order["packages"][0]["product_id"] == "real"
    assert declared["accounts"] == [{**order["account"], "billing": "operator"}]
    assert order["account"]["sandbox"] is True
    assert agent.requests_to("update_media_buy")[0]["media_buy_id"] == order["idempotency_key"]
    assert agents.clean_up.undone == 1


def test_every_request_is_in_the_stream_with_its_bytes():
    with seller() as agent:
        stream, agents = converse(agent, one_buy, credential=Credential(secret="the-token"))
    assert sum(len(each.rounds) for each in stream) == agents.shared.http.requests
    assert {each.agent for each in stream} == {"default"}
    [order] = [each for each in stream if not each.purpose.is_aside]
    assert (order.purpose.test_id, order.purpose.scope) == ("order", "orders")
    last = order.rounds[-1]
    assert last.request_headers["authorization"] == "Bearer the-token"
    assert json.loads(last.request_body)["params"]["arguments"] == order.request
    assert json.loads(last.body) == order.envelope
    assert "create_media_buy" in order.curl()
    assert "the-token" not in order.curl()


def test_a_write_that_is_not_shown_to_be_harmless_is_not_sent():
    with seller() as agent, pytest.raises(SkipStep):
        converse(agent, one_buy, allow_writes=False)
    assert not agent.requests_to("sync_accounts") + agent.requests_to("create_media_buy")


def test_the_seed_decides_every_id_up_to_the_clean_up():
    def undoing(seed):
        with seller() as agent:
            converse(agent, one_buy, seed=seed)
        return agent.requests_to("update_media_buy")[0]

    first = undoing(1)
    assert first == undoing(1)
    assert first["idempotency_key"] != undoing(2)["idempotency_key"]


def test_a_client_undoes_only_its_own_and_then_forgets_it():
    async def script(agent):
        mine, other = [await Client.open(agent, scope=name) for name in ("mine", "other")]
        gone, kept = (await buy(mine)).fields, (await buy(other)).fields
        await mine.clean_up()
        assert [made.name for made in agent.ledger.open] == [kept["media_buy_id"]]
        assert agent.ledger.names_only_our_own("update_media_buy", kept)
        assert not agent.ledger.names_only_our_own("update_media_buy", gone)

    with seller() as agent:
        _, agents = converse(agent, script)
    assert agents.clean_up.undone == len(agent.requests_to("update_media_buy")) == 2


def test_clients_side_by_side_ask_each_question_once():
    async def script(agent):
        clients = await asyncio.gather(*(Client.open(agent, scope="same") for _ in range(3)))
        await asyncio.gather(*(client.scenarios() for client in clients))
        orders = (client.with_defaults("create_media_buy", {}, ORDER) for client in clients)
        await asyncio.gather(*orders)

    with seller() as agent:
        converse(agent, script)
    for task in ("sync_accounts", "comply_test_controller", "get_products"):
        assert len(agent.requests_to(task)) == 1


def test_an_exchange_says_who_called():
    routes = {
        "operator": Route(),
        "anonymous": Route(credential=Credential()),
        "second_principal": Route(credential=Credential(secret="another")),
        "bad_credential": Route(credential=Credential(secret="wrong"), role="bad_credential"),
    }

    async def script(agent):
        client = await Client.open(agent, scope="callers")
        for caller, route in routes.items():
            assert (await client.send("get_products", {}, ORDER, route)).caller == caller

    with seller() as agent:
        converse(agent, script)


def test_an_account_that_was_not_opened_excuses_no_answer_to_a_second_principal():
    async def script(agent):
        client = await Client.open(agent, scope="stranger")
        request, stranger = {"account": client.account}, Route(credential=Credential(secret="b"))
        refused = await client.send("get_products", request, ORDER, stranger)
        assert refused.error_code == "ACCOUNT_NOT_FOUND"
        with pytest.raises(SkipStep):
            await client.send("get_products", request, ORDER)

    tools = {"sync_accounts": error("INVALID_REQUEST"), "get_products": error("ACCOUNT_NOT_FOUND")}
    with ScriptedAgent(tools) as agent:
        converse(agent, script)


def test_a_call_may_have_a_time_limit_of_its_own():
    async def script(agent):
        client = await Client.open(agent, scope="hurried")
        exchange = await client.send("get_products", {}, ORDER, timeout=1e-6)
        assert exchange.fault.kind == "timeout"
        assert "1e-06 s" in exchange.fault.message

    with seller() as agent:
        converse(agent, script)
