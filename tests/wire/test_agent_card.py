import pytest

from adcp_grade.api import runs
from adcp_grade.core.options import Network, RunOptions, SuiteOptions
from tests.support import outcomes, steps_by_id
from tests.wire.servers import PRODUCTS, TOOLS, A2aAgent, Reply, answer, call, connected

RULE = "card_names_an_interface"


def graded(agent):
    return runs.run(
        RunOptions(
            urls=(agent.url,),
            network=Network(allow_http=True),
            suite=SuiteOptions(choice="builtin"),
            storyboards=("smoke_discovery", "protocol_rules"),
        )
    )


@pytest.mark.parametrize("version", ["0.3", "1.0"])
def test_a_whole_card_passes(version):
    with A2aAgent(version=version) as agent:
        assert outcomes(graded(agent))[RULE] == "passed"


@pytest.mark.parametrize("field", ["protocolBinding", "protocolVersion"])
def test_a_card_that_lacks_a_field_fails_and_the_agent_is_graded_anyway(field):
    with A2aAgent(version="1.0") as agent:
        del agent.card["supportedInterfaces"][0][field]
        result = graded(agent)
        assert call(agent.url).data == PRODUCTS
    assert outcomes(result)[RULE] == "failed"
    assert f"has no {field}" in steps_by_id(result)[RULE].error


def test_an_interface_that_names_its_binding_is_preferred():
    with A2aAgent(version="1.0") as agent:
        agent.card["supportedInterfaces"].insert(0, {"url": f"{agent.origin}/grpc"})
        assert call(agent.url).data == PRODUCTS


@pytest.mark.parametrize(("host", "outcome"), [("127.0.0.1", "passed"), ("agent.test", "failed")])
def test_a_bound_address_stands_for_the_agent_and_fails_a_remote_card(host, outcome):
    with A2aAgent(version="1.0", host=host) as agent:
        agent.name_endpoint(f"http://[::]:{agent.port}/rpc")
        assert outcomes(graded(agent))[RULE] == outcome
        assert call(agent.url).url == f"{agent.origin}/rpc"


@pytest.mark.parametrize("served", [True, False])
@pytest.mark.parametrize(
    ("version", "flag", "method"),
    [
        ("0.3", {"supportsAuthenticatedExtendedCard": True}, "agent/getAuthenticatedExtendedCard"),
        ("1.0", {"capabilities": {"extendedAgentCard": True}}, "GetExtendedAgentCard"),
    ],
)
def test_the_extended_card_adds_skills(version, flag, method, served):
    def gate(request):
        if request.rpc.get("method") != method:
            return None
        return Reply(body=answer(request, {"skills": [{"id": "more"}]})) if served else Reply(401)

    async def tools(transport):
        return transport.fork().tools

    with A2aAgent(version=version, gate=gate) as agent:
        agent.card |= flag
        assert connected(agent.url, tools) == {*TOOLS, *(["more"] if served else [])}
