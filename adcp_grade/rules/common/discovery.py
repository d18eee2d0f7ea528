"""Rules on an A2A agent card and an MCP tool list, whose flaws stop a buyer's client."""

from adcp_grade.core.jsonvalue import as_list, as_object, as_text
from adcp_grade.core.urls import is_loopback, is_unspecified
from adcp_grade.rules.base import Breach, Findings, Group, Subject, expect

rule = Group("discovery", "building/by-layer/L0/a2a-guide")


@rule.on("declaration", "An A2A agent card says where and how to call the agent")
def card_names_an_interface(subject: Subject) -> Findings:
    card = subject.profile.card
    if card is None:
        return
    endpoints = {"url": card.get("url")}
    for index, entry in enumerate(map(as_object, as_list(card.get("supportedInterfaces")))):
        endpoints[f"supportedInterfaces[{index}].url"] = entry.get("url")
        for field in ("url", "protocolBinding", "protocolVersion"):
            message = f"An interface in the agent card has no {field}, which A2A 1.0 requires."
            yield expect(
                as_text(entry.get(field)), f"supportedInterfaces[{index}].{field}", message
            )
    for path, url in endpoints.items():
        # On the agent's own machine, such an address does lead to it.
        reachable = is_loopback(subject.profile.url) or not is_unspecified(as_text(url))
        message = "The agent card names the address that the server binds, which no buyer can call."
        yield expect(reachable, path, message, "the agent's public URL", url)


@rule.on(
    "declaration", "Each MCP tool can be used by a client", page="building/by-layer/L0/mcp-guide"
)
def tools_are_usable(subject: Subject) -> Findings:
    rejected = subject.profile.rejected_tools
    if rejected is None:
        return
    yield None
    for name, flaw in rejected.items():
        yield Breach("", f"MCP clients must leave out {name}: its {flaw}.")
