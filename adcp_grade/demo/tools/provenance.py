"""A product's rules on how a creative says that it was made."""

from collections.abc import Iterator

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.core.urls import normalised
from adcp_grade.demo.errors import AdcpError

_HUMAN_MADE = ("digital_capture", "digital_creation", "human_edits")


def enforce(policy: JsonObject, creative: JsonObject) -> None:
    claim = as_object(creative.get("provenance"))
    if policy.get("provenance_required") and not claim:
        raise AdcpError("PROVENANCE_REQUIRED", "Provenance is required.", field="provenance")
    demands = as_object(policy.get("provenance_requirements"))
    for demand, field, code in (
        ("digital_source_type", "digital_source_type", "PROVENANCE_DIGITAL_SOURCE_TYPE_MISSING"),
        ("disclosure_metadata", "disclosure", "PROVENANCE_DISCLOSURE_MISSING"),
        ("embedded_provenance", "embedded_provenance", "PROVENANCE_EMBEDDED_MISSING"),
    ):
        if demands.get(f"require_{demand}") and not claim.get(field):
            raise AdcpError(code, f"{field} is required.", field=f"provenance.{field}")

    verifiers = objects_in(policy.get("accepted_verifiers"))
    accepted = [normalised(as_text(verifier.get("agent_url"))) for verifier in verifiers]
    for verifier in _verifiers(claim):
        if accepted and normalised(verifier["agent_url"]) not in accepted:
            message = "That verifier is not on the product's list."
            raise AdcpError("PROVENANCE_VERIFIER_NOT_ACCEPTED", message, field="provenance")
        if accepted and claim.get("digital_source_type") in _HUMAN_MADE and _detects_ai(creative):
            values = {"claimed_value": claim["digital_source_type"], "observed_value": True}
            message = "The verifier found the creative to be generated."
            raise AdcpError(
                "PROVENANCE_CLAIM_CONTRADICTED",
                message,
                field="provenance",
                details=verifier | values,
            )


def audit_observations(creative: JsonObject) -> list[JsonObject]:
    """A claim that human oversight excuses disclosure is accepted, and kept for audit."""
    claim = as_object(creative.get("provenance"))
    oversight = claim.get("human_oversight")
    undisclosed = as_object(claim.get("disclosure")).get("required") is False
    if not undisclosed or oversight not in ("directed", "edited"):
        return []
    claimed = {"human_oversight": oversight, "disclosure_required": False}
    return [
        {
            "code": "OVERSIGHT_DISCLOSURE_CARVEOUT_CLAIMED",
            "severity": "audit-worthy",
            "recovery": "informational",
            "field": "creative_manifest.provenance.disclosure.required",
            "message": "Human oversight is given as the reason for no disclosure.",
            "details": {**verifier, "claimed_value": claimed},
        }
        for verifier in _verifiers(claim)
    ]


def _verifiers(claim: JsonObject) -> Iterator[JsonObject]:
    for mark in objects_in(claim.get("embedded_provenance")):
        if agent := as_object(mark.get("verify_agent")):
            yield {name: as_text(agent.get(name)) for name in ("agent_url", "feature_id")}


def _detects_ai(creative: JsonObject) -> bool:
    """The sandbox calls no verifier: as the suite has it, an asset URL holds the verdict."""
    urls = (as_text(as_object(asset).get("url")) for asset in creative["assets"].values())
    return any("ai-generated-true" in url for url in urls)
