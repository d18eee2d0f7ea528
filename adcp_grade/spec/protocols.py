"""Which tasks belong to which AdCP protocol, and which of them its agents must serve.

A suite's own `required_tools` decide whether a claim is shown. These facts come from the
specification's page of required tasks, and stand in where there is no suite.
"""

from typing import NamedTuple

UNIVERSAL = "universal"  # the claim that every agent makes, and its folder in a suite


class Role(NamedTuple):
    """One way to implement a protocol. Only governance has several."""

    protocol: str
    core: tuple[str, ...]  # nothing is shown without these
    also_required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()

    @property
    def tasks(self) -> tuple[str, ...]:
        return (*self.core, *self.also_required, *self.optional)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _list_role(kind: str, optional: str = "") -> Role:
    others = f"get_{kind}_list update_{kind}_list delete_{kind}_list list_{kind}_lists"
    return Role("governance", (f"create_{kind}_list",), _names(others), _names(optional))


ROLES = {
    "seller": Role(
        "media_buy",
        _names("get_products create_media_buy"),
        _names(
            "list_creative_formats update_media_buy get_media_buys get_media_buy_delivery"
            " provide_performance_feedback"
        ),
        _names(
            "sync_creatives list_creatives sync_catalogs sync_event_sources log_event"
            " sync_audiences list_products buy_products control_media_buy request_proposals"
            " refine_proposals accept_proposal decline_proposals"
        ),
    ),
    "creative": Role(
        "creative",
        ("list_creative_formats",),
        optional=_names(
            "build_creative preview_creative list_creatives sync_creatives list_transformers"
            " get_creative_delivery validate_input"
        ),
    ),
    "signals": Role("signals", ("get_signals",), optional=("activate_signal",)),
    "brand": Role(
        "brand",
        ("get_brand_identity",),
        optional=_names(
            "get_rights acquire_rights update_rights search_brands verify_brand_claim"
            " verify_brand_claims"
        ),
    ),
    "sessions": Role(
        "sponsored_intelligence",
        ("si_initiate_session",),
        _names("si_send_message si_terminate_session"),
        ("si_get_offering",),
    ),
    "campaigns": Role(
        "governance",
        _names("sync_plans check_governance"),
        _names("report_plan_outcome get_plan_audit_logs"),
        ("report_plan_adjustment",),
    ),
    "properties": _list_role("property", "validate_property_delivery"),
    "collections": _list_role("collection"),
    "standards": Role(
        "governance",
        ("list_content_standards",),
        _names("create_content_standards get_content_standards update_content_standards"),
        _names("calibrate_content validate_content_delivery get_media_buy_artifacts"),
    ),
}

# For a run with no suite: the protocol and the tasks of a specialism, by how its name starts.
SPECIALISMS = {
    "audience-sync": Role("media_buy", ("sync_audiences",)),
    "brand-rights": ROLES["brand"],
    "collection-lists": ROLES["collections"],
    "content-standards": ROLES["standards"],
    "creative-": Role("creative", ("build_creative",)),
    "governance-aware-seller": Role("media_buy", _names("sync_governance create_media_buy")),
    "governance-": ROLES["campaigns"],
    "property-lists": ROLES["properties"],
    "sales-social": Role("media_buy", _names("sync_audiences sync_creatives")),
    "sales-": ROLES["seller"],
    "signal-marketplace": Role("signals", _names("get_signals activate_signal")),
    "signal-": ROLES["signals"],
    "sponsored-intelligence": ROLES["sessions"],
}


# An agent that offers one of these does its main work through it, so it must be seen to serve it.
MAIN_WORK = _names("sync_creatives build_creative activate_signal acquire_rights")
# Required to be offered, yet rightly declined for a buy that has not delivered.
MAY_BE_DECLINED = ("provide_performance_feedback",)


def roles_of(protocol: str) -> list[Role]:
    return [role for role in ROLES.values() if role.protocol == protocol]


def role_of_specialism(name: str) -> Role | None:
    return next((role for start, role in SPECIALISMS.items() if name.startswith(start)), None)
