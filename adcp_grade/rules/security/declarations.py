"""Rules on what an agent declares of its signing and of Trusted Match."""

from adcp_grade.core import urls
from adcp_grade.core.jsonvalue import as_object, as_text, objects_in, strings_in
from adcp_grade.rules.base import Call, Findings, Group, Subject, expect
from adcp_grade.rules.rows import matches

_PAGE = "building/by-layer/L1/security"
_LISTS = ("supported_for", "warn_for", "required_for")
rule = Group("security", _PAGE)

rule.row(
    "signing_lists_keep_namespaces",
    "Lists of signed operations hold task names, and lists of methods hold JSON-RPC methods",
    on="declaration",
    each="request_signing",
    then=[
        *(matches(f"{name}[*]", "[a-z][a-z0-9_]*", "the name of an AdCP task") for name in _LISTS),
        # A2A 1.0 names its methods in camel case.
        *(
            matches(f"protocol_methods_{name}[*]", ".*[/A-Z].*", "a JSON-RPC method")
            for name in _LISTS
        ),
    ],
    page=f"{_PAGE}#adcp-rfc-9421-profile",
)


@rule.on(
    "declaration",
    "Governance keys have another origin than the keys that sign requests and webhooks",
    page=f"{_PAGE}#agent-key-publication",
)
def governance_keys_are_apart(subject: Subject) -> Findings:
    origins = as_object(subject.profile.capability("identity.key_origins"))
    governance = urls.origin(as_text(origins.get("governance_signing")))
    for purpose in ("request_signing", "webhook_signing"):
        if governance and purpose in origins:
            is_apart = urls.origin(as_text(origins[purpose])) != governance
            message = "It is the origin of the governance keys too."
            yield expect(is_apart, f"identity.key_origins.{purpose}", message, actual=governance)


@rule.on(
    "result",
    "A seller whose products use Trusted Match declares trusted_match.core",
    "get_products",
    page="trusted-match/specification",
)
def trusted_match_is_declared(call: Call) -> Findings:
    profile = call.subject.profile
    is_used = any(
        product.get("trusted_match") for product in objects_in(call.reply.get("products"))
    )
    if is_used and profile.capabilities:
        declared = strings_in(profile.capability("experimental_features"))
        message = "A product has trusted_match, which experimental_features does not declare."
        path = "products[*].trusted_match"
        yield expect(
            "trusted_match.core" in declared, path, message, "trusted_match.core", declared
        )
