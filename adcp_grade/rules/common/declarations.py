"""Rules on what an agent declares: it is backed by tools, and agrees with itself."""

from collections.abc import Iterable

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_list, as_object, as_text, strings_in
from adcp_grade.rules.base import Findings, Group, Subject, expect
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER

rule = Group("declarations", "protocol/required-tasks")
_CAPABILITIES_PAGE = "protocol/get_adcp_capabilities"

_BY_PROTOCOL = {
    "media_buy": "get_products create_media_buy update_media_buy get_media_buys "
    "get_media_buy_delivery",
    "signals": "get_signals",
    "brand": "get_brand_identity",
    "sponsored_intelligence": "si_initiate_session si_send_message si_terminate_session",
}
_CAMPAIGN_GOVERNANCE = "sync_plans check_governance report_plan_outcome get_plan_audit_logs"
_BY_SPECIALISM = {
    "signal-marketplace": "activate_signal",
    "brand-rights": "get_rights acquire_rights update_rights",
    "governance-spend-authority": _CAMPAIGN_GOVERNANCE,
    "governance-delivery-monitor": _CAMPAIGN_GOVERNANCE,
    "content-standards": "create_content_standards get_content_standards "
    "update_content_standards list_content_standards",
    **{
        f"{kind}-lists": f"create_{kind}_list get_{kind}_list update_{kind}_list "
        f"delete_{kind}_list list_{kind}_lists"
        for kind in ("property", "collection")
    },
}
_BY_CAPABILITY = {
    "creative.has_creative_library": "list_creatives",
    "creative.supports_transformers": "list_transformers",
    "media_buy.audience_targeting": "sync_audiences",
    "media_buy.conversion_tracking": "sync_event_sources log_event",
    "account.account_financials": "get_account_financials",
    "brand.rights": "get_rights acquire_rights",
    "compliance_testing": CONTROLLER,
}
_LIBRARY = "creative.has_creative_library"
# By a protocol, and the tool that shows which part of it the agent serves.
_COMPANIONS = {
    ("governance", "sync_plans"): _CAMPAIGN_GOVERNANCE,
    ("governance", "create_property_list"): _BY_SPECIALISM["property-lists"],
    ("governance", "create_collection_list"): _BY_SPECIALISM["collection-lists"],
    ("governance", "create_content_standards"): _BY_SPECIALISM["content-standards"],
    ("brand", "acquire_rights"): _BY_SPECIALISM["brand-rights"],
    ("media_buy", "sync_event_sources"): "log_event",
}
# Tools that only an agent of that protocol has.
_PROTOCOL_OF_TOOL = {
    "create_media_buy": "media_buy",
    "activate_signal": "signals",
    "get_brand_identity": "brand",
    "acquire_rights": "brand",
    "si_initiate_session": "sponsored_intelligence",
}


def _offered(subject: Subject, names: Iterable[str], because: str) -> Findings:
    for name in names:
        message = f"{because} requires {name}, which the agent does not offer."
        yield expect(name in subject.profile.tools, "", message, case=name)


def _is_seller(subject: Subject) -> bool:
    """An agent that declares media_buy and has none of its tools has one defect, not eight."""
    needed = ["create_media_buy"] if _only_syncs(subject) else _seller_tools(subject)
    return "media_buy" in subject.profile.protocols and not subject.profile.tools.isdisjoint(needed)


def _only_syncs(subject: Subject) -> bool:
    """These two specialisms belong to media_buy, yet the official suite has them buy nothing."""
    names = subject.profile.specialisms
    sells = any(name.startswith("sales-") and name != "sales-social" for name in names)
    return not sells and ("sales-social" in names or "audience-sync" in names)


def _seller_tools(subject: Subject) -> list[str]:
    chosen = strings_in(subject.profile.capability("media_buy.lifecycle_tools"))
    if chosen and subject.speaks("3.2"):
        return [*chosen, "get_media_buys", "get_media_buy_delivery"]
    return _BY_PROTOCOL["media_buy"].split()


@rule.on("declaration", "The agent offers the tools that its protocols require")
def protocol_tools_offered(subject: Subject) -> Findings:
    yield from _offered(subject, [CAPABILITIES], "AdCP")
    for protocol in subject.profile.protocols:
        if protocol != "media_buy":
            yield from _offered(subject, _BY_PROTOCOL.get(protocol, "").split(), protocol)
        elif _is_seller(subject):
            yield from _offered(subject, _seller_tools(subject), protocol)
        else:
            message = "The agent declares media_buy and offers none of its tools."
            yield expect(_only_syncs(subject), "", message)


@rule.on("declaration", "A seller or creative agent lists its formats, before 3.2")
def formats_tool_offered(subject: Subject) -> Findings:
    protocol = "media_buy" if _is_seller(subject) else "creative"
    if protocol in subject.profile.protocols and not subject.speaks("3.2"):
        yield from _offered(subject, ["list_creative_formats"], protocol)


@rule.on("declaration", "A seller takes performance feedback")
def feedback_tool_offered(subject: Subject) -> Findings:
    if _is_seller(subject):
        yield from _offered(subject, ["provide_performance_feedback"], "media_buy")


@rule.on("declaration", "A seller whose buyers declare accounts has a tool for accounts")
def account_tool_offered(subject: Subject) -> Findings:
    profile = subject.profile
    if _is_seller(subject) and not profile.assigns_account_ids:
        has_one = profile.tools & {"sync_accounts", "list_accounts"}
        yield expect(has_one, "", "The agent offers neither sync_accounts nor list_accounts.")


@rule.on("declaration", "The agent offers the tools that its specialisms require")
def specialism_tools_offered(subject: Subject) -> Findings:
    for specialism in subject.profile.specialisms:
        yield from _offered(subject, _BY_SPECIALISM.get(specialism, "").split(), specialism)


@rule.on("declaration", "A task that is offered comes with those that belong to it")
def companion_tools_offered(subject: Subject) -> Findings:
    profile = subject.profile
    # What a specialism requires has been asked for already.
    asked = " ".join(_BY_SPECIALISM.get(name, "") for name in profile.specialisms).split()
    for (protocol, tool), names in _COMPANIONS.items():
        if protocol in profile.protocols and tool in profile.tools:
            yield from _offered(
                subject, (name for name in names.split() if name not in asked), tool
            )
    if _is_seller(subject) and profile.capability(_LIBRARY) is True:
        yield from _offered(subject, ["sync_creatives"], f"A seller's {_LIBRARY}")


@rule.on("declaration", "Each declared capability has its tools", page=_CAPABILITIES_PAGE)
def capability_tools_offered(subject: Subject) -> Findings:
    for path, names in _BY_CAPABILITY.items():
        value = subject.profile.capability(path)
        if value is True or isinstance(value, dict):
            yield from _offered(subject, names.split(), path)


@rule.on("declaration", "The agent declares each protocol whose tools it offers")
def protocols_declared(subject: Subject) -> Findings:
    profile = subject.profile
    for tool, protocol in _PROTOCOL_OF_TOOL.items():
        if tool in profile.tools and profile.capabilities:
            holds, message = protocol in profile.protocols, f"The agent offers {tool}."
            yield expect(
                holds, "supported_protocols", message, protocol, profile.protocols, case=tool
            )


@rule.on("declaration", "Each specialism's protocol is declared", page=_CAPABILITIES_PAGE)
def specialism_protocols_declared(subject: Subject) -> Findings:
    manifest = subject.schemas.document("manifest.json") if subject.schemas else None
    known, declared = as_object(as_object(manifest).get("specialisms")), subject.profile.protocols
    for specialism in subject.profile.specialisms:
        entry = known.get(specialism.replace("-", "_"))
        protocol = as_text(paths.resolve(entry, "protocol")).replace("-", "_")
        if protocol in (*_BY_PROTOCOL, "creative", "governance"):
            message = f"The agent declares {specialism}."
            yield expect(
                protocol in declared,
                "supported_protocols",
                message,
                protocol,
                declared,
                case=specialism,
            )


@rule.on(
    "declaration",
    "Each supported release belongs to a declared major version",
    page="reference/versioning",
    since="3.1",
)
def versions_agree(subject: Subject) -> Findings:
    majors = as_list(subject.profile.capability("adcp.major_versions"))
    if not majors:
        return
    for version in subject.profile.versions:
        major = version.partition(".")[0]
        holds = major in subject.profile.major_versions
        yield expect(holds, "adcp.major_versions", "A release's major is left out.", major, majors)
