"""Rules on what a creative agent declares."""

from adcp_grade.core.jsonvalue import objects_in, strings_in
from adcp_grade.rules.base import Findings, Group, Subject, expect
from adcp_grade.rules.rows import required, unique

rule = Group("declarations", "creative/specification")


@rule.on("declaration", "An agent that builds or previews, and sells nothing, declares creative")
def creative_protocol_declared(subject: Subject) -> Findings:
    profile = subject.profile
    works_on_creatives = profile.tools & {"build_creative", "preview_creative"}
    if works_on_creatives and profile.capabilities and not profile.sells:
        is_declared, message = "creative" in profile.protocols, "It leaves out creative."
        yield expect(is_declared, "supported_protocols", message, "creative", profile.protocols)


@rule.on("declaration", "A creative agent that charges has a tool for accounts")
def charging_agent_has_accounts(subject: Subject) -> Findings:
    if subject.profile.capability("creative.bills_through_adcp") is True:
        has_one = subject.profile.tools & {"sync_accounts", "list_accounts"}
        yield expect(has_one, "", "The agent offers neither sync_accounts nor list_accounts.")


rule.row(
    "capability_is_complete",
    "Each supported format has an id of its own, and its operations",
    on="declaration",
    then=[
        required("creative.supported_formats[*].capability_id"),
        required("creative.supported_formats[*].operations"),
        unique("creative.supported_formats[*].capability_id"),
    ],
    since="3.2",
)


@rule.on("declaration", "The preview routes are the capabilities that preview", since="3.2")
def preview_routes_match(subject: Subject) -> Findings:
    def ids(entries: list[dict[str, object]]) -> list[str]:
        return sorted(set(strings_in([entry.get("capability_id") for entry in entries])))

    formats = objects_in(subject.profile.capability("creative.supported_formats"))
    previewing = ids([each for each in formats if "preview" in strings_in(each.get("operations"))])
    path = "creative.preview.routes"
    routed = ids(objects_in(subject.profile.capability(path)))
    if previewing or routed:
        message = "They are not the capabilities whose operations have preview."
        yield expect(routed == previewing, path, message, previewing, routed)
