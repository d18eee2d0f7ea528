"""The spec's own vectors for extraction, errors and the A2A profile."""

import json

import pytest

from tests.wire.parsing import read
from tests.wire.servers import A2aAgent, McpAgent, Reply, answer, call, connected

pytestmark = pytest.mark.official


@pytest.fixture
def vectors(spec_vectors):
    def load(name, key="vectors"):
        found = json.loads((spec_vectors / f"{name}.json").read_text(encoding="utf-8"))[key]
        assert found
        return {vector["id"]: vector for vector in found}

    return load


def test_mcp_responses(vectors):
    cases = vectors("mcp-response-extraction")

    def on_call(request):
        return Reply(body=answer(request, cases[request.rpc["params"]["name"]]["response"]))

    async def each_case(transport):
        return {name: await transport.call(name, {}) for name in cases}

    with McpAgent(on_call) as agent:
        exchanges = connected(agent.url, each_case)
    for name, vector in cases.items():
        exchange = exchanges[name]
        # The payload of an error is kept for checks to read, but it is no result.
        result = None if exchange.extraction == "error" else exchange.data
        assert (exchange.fault, result) == (None, vector["expected_data"]), name
        if result is not None:
            path = {"structuredContent": "structured_content"}.get(vector["path"], vector["path"])
            assert exchange.extraction == path, name


def test_a2a_responses(vectors):
    for name, vector in vectors("a2a-response-extraction").items():
        assert read("a2a", {"result": vector["response"]}).data == vector["expected_data"], name


def test_errors_of_both_transports(vectors):
    for name, vector in vectors("transport-error-mapping").items():
        response = vector["response"]
        message = {"error": response["error"]} if "jsonrpc" in response else {"result": response}
        assert read(vector["transport"], message).adcp_error == vector["expected_error"], name


def test_the_a2a_profile(vectors):
    def of_profile(kind):
        return [
            each for each in vectors("a2a-profile-extension-v3", kind).values() if each["valid"]
        ]

    card = of_profile("advertisement_vectors")[0]["agent_card"]
    invocation = of_profile("invocation_vectors")[0]
    data = invocation["message"]["parts"][0]["data"]
    for vector in of_profile("response_vectors"):
        task = vector["response"]["task"]
        with A2aAgent(lambda _, task=task: task, version="1.0") as agent:
            agent.card = dict(card)
            agent.name_endpoint(f"{agent.origin}/rpc")
            exchange = call(agent.url, data["input"])
        assert exchange.data == task["artifacts"][0]["parts"][-1]["data"]
        sent, headers = agent.calls[0], agent.requests[-1].headers
        assert sent == {**invocation["message"], "messageId": sent["messageId"]}
        assert all(headers[name.lower()] == value for name, value in invocation["headers"].items())
