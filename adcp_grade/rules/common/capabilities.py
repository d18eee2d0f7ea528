"""Rules on the fields of `get_adcp_capabilities` that depend on one another."""

from adcp_grade.core.jsonvalue import as_object, strings_in
from adcp_grade.rules.base import Findings, Group, Subject, expect
from adcp_grade.rules.rows import among, at_most, equals, field, present, required, unique
from adcp_grade.spec.tasks import CONTROLLER

rule = Group("declarations", "protocol/get_adcp_capabilities")

# Each experimental feature, and the tools, capabilities and protocols that show it to be there.
_EXPERIMENTS = {
    "brand.rights_lifecycle": "get_rights acquire_rights update_rights brand.rights",
    "creative.evaluator": "creative.supports_evaluator",
    "creative.signal_fanout": "creative.multiplicity.supports_signal_fanout",
    "governance.campaign": "sync_plans check_governance report_plan_outcome get_plan_audit_logs "
    "adcp.governance_enforcement",
    "measurement.core": "measurement media_buy.performance_feedback",
    "measurement.gateway": "measurement_gateway",
    "sponsored_intelligence.core": "si_get_offering si_initiate_session si_send_message "
    "si_terminate_session sponsored_intelligence",
    "trusted_match.core": "context_match identity_match media_buy.execution.trusted_match",
}
_SIGNED_OPERATIONS = ("request_signing.supported_for", "request_signing.required_for")
# What must be declared for a key origin of each purpose to mean anything.
_KEY_PURPOSES = {
    "request_signing": (
        *_SIGNED_OPERATIONS,
        "request_signing.protocol_methods_supported_for",
        "request_signing.protocol_methods_required_for",
    ),
    "webhook_signing": ("webhook_signing.supported",),
    "governance_signing": ("governance",),
    "tmp_signing": ("media_buy.execution.trusted_match.surfaces", "trusted_match.surfaces"),
}
_TASKS_WITHOUT_TOOL = ("creative_approval", "context_match", "identity_match", "tasks_get")


def _has(subject: Subject, name: str) -> bool:
    """Whether the agent has this tool, this protocol, or a value at this capability."""
    profile = subject.profile
    return name in profile.tools or name in profile.protocols or bool(profile.capability(name))


@rule.on(
    "declaration",
    "Each experimental task or capability has its feature listed",
    page="reference/experimental-status",
)
def experimental_features_declared(subject: Subject) -> Findings:
    if not subject.profile.capabilities:
        return
    listed = strings_in(subject.profile.capability("experimental_features"))
    for feature, signs in _EXPERIMENTS.items():
        if shown := [name for name in signs.split() if _has(subject, name)]:
            message = f"The agent has {shown[0]}, which is experimental."
            yield expect(
                feature in listed, "experimental_features", message, feature, listed, case=feature
            )


@rule.on("declaration", "A protocol's block comes with that protocol", advisory=True)
def capability_blocks_are_declared(subject: Subject) -> Findings:
    profile = subject.profile
    for protocol in ("signals", "governance", "sponsored_intelligence", "brand", "creative"):
        if profile.capability(protocol):
            message = "The protocol is not in supported_protocols."
            yield expect(protocol in profile.protocols, protocol, message)


@rule.on("declaration", "A test controller is declared in compliance_testing", advisory=True)
def controller_is_declared(subject: Subject) -> Findings:
    if CONTROLLER in subject.profile.tools and subject.profile.capabilities:
        block, message = subject.profile.capability("compliance_testing"), "The block is missing."
        yield expect(isinstance(block, dict), "compliance_testing", message)


@rule.on("declaration", "Each key origin is for a kind of signing that is declared", since="3.1")
def key_origins_are_anchored(subject: Subject) -> Findings:
    origins = as_object(subject.profile.capability("identity.key_origins"))
    for purpose, anchors in _KEY_PURPOSES.items():
        if origins.get(purpose):
            is_anchored = any(_has(subject, anchor) for anchor in anchors)
            message = f"The agent does not declare {anchors[0]}."
            yield expect(is_anchored, f"identity.key_origins.{purpose}", message)


@rule.on("declaration", "The operations to be signed are AdCP tasks", since="3.1")
def signed_operations_are_tasks(subject: Subject) -> Findings:
    manifest = as_object(subject.schemas and subject.schemas.document("manifest.json"))
    if not manifest.get("tools"):
        return
    # The agent's own tools may be tasks of a later release.
    known = {*manifest["tools"], *subject.profile.tools, *_TASKS_WITHOUT_TOOL}
    for path in _SIGNED_OPERATIONS:
        for name in strings_in(subject.profile.capability(path)):
            yield expect(name in known, path, "It names no AdCP task.", actual=name)


@rule.on("declaration", "Each kind of feed event has its wholesale read", since="3.1")
def feed_events_have_a_read(subject: Subject) -> Findings:
    capability, path = subject.profile.capability, "wholesale_feed_webhooks.event_types"
    has_products = "wholesale" in strings_in(capability("media_buy.buying_modes"))
    has_products |= "list_products" in subject.profile.tools
    has_signals = "wholesale" in strings_in(capability("signals.discovery_modes"))
    reads = {"product": has_products, "signal": has_signals}
    for event in strings_in(capability(path)):
        family = event.partition(".")[0]
        has_read = reads.get(family, has_products or has_signals)
        message = "The agent declares no wholesale read that repairs it."
        yield expect(has_read, path, message, actual=event, case=family)


rule.row(
    "in_flight_bound_fits_window",
    "in_flight_max_seconds is within the replay window",
    on="declaration",
    each="adcp.idempotency",
    then=at_most("in_flight_max_seconds", field("replay_ttl_seconds")),
    since="3.1",
)
rule.row(
    "webhook_signing_is_described",
    "An agent that signs webhooks names its profile and algorithms",
    on="declaration",
    each="webhook_signing",
    when=equals("supported", True),
    then=required("profile", "algorithms"),
)
rule.row(
    "retry_horizon_is_declared",
    "An agent that signs webhooks says for how long it retries them",
    on="declaration",
    each="webhook_signing",
    when=equals("supported", True),
    then=required("delivery_retry_horizon_seconds"),
    since="3.2",
)
rule.row(
    "declared_ids_are_unique",
    "No metric or enforced task is declared twice",
    on="declaration",
    then=[
        unique("measurement.metrics[*].metric_id"),
        unique("adcp.governance_enforcement.tasks[*].task"),
    ],
    since="3.1",
)
rule.row(
    "attestation_claims_are_accepted",
    "The claims that an agent evaluates are among those that it accepts",
    on="declaration",
    when=present("governance.runtime_attestations"),
    then=[
        required("adcp.attestations"),
        among(
            "governance.runtime_attestations.signal_activation.claim_types[*]",
            field("adcp.attestations.accepted_claim_types"),
        ),
    ],
    since="3.2",
)
