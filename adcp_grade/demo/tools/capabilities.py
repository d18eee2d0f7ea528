"""What the seller declares."""

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.demo.call import Call, Filled, Shape, tool
from adcp_grade.demo.idempotency import REPLAY_TTL_SECONDS
from adcp_grade.demo.tools.accounts import BILLING
from adcp_grade.demo.tools.catalogue import PUBLISHER
from adcp_grade.demo.tools.scenario import SCENARIOS

MAJOR, MINOR = 3, 1
RELEASE = f"{MAJOR}.{MINOR}"
REQUEST_SIGNING: JsonObject = {
    "supported": True,
    "covers_content_digest": "either",
    "required_for": ["create_media_buy"],
    "supported_for": ["create_media_buy", "update_media_buy", "sync_creatives", "sync_accounts"],
    "protocol_methods_required_for": ["tasks/cancel"],
    "protocol_methods_supported_for": ["tasks/cancel"],
}
_WEBHOOK_SIGNING = {
    "supported": True,
    "profile": "adcp/webhook-signing/v1",
    "algorithms": ["ed25519"],
}


class GetCapabilities(Shape):
    protocols: Filled[str] | None = None


@tool(GetCapabilities)
def get_adcp_capabilities(call: Call, request: GetCapabilities) -> JsonObject:
    """Lists the versions, protocols and features that this seller supports."""
    declared: JsonObject = {
        "adcp": {
            "major_versions": [MAJOR],
            "supported_versions": [RELEASE],
            "idempotency": {"supported": True, "replay_ttl_seconds": REPLAY_TTL_SECONDS},
        },
        "supported_protocols": ["media_buy", "creative"],
        "account": {"supported_billing": BILLING, "require_operator_auth": False, "sandbox": True},
    }
    if request.protocols is None or "media_buy" in request.protocols:
        declared["media_buy"] = {
            "supported_pricing_models": ["cpm", "vcpm"],
            "buying_modes": ["brief", "wholesale", "refine"],
            "creative_approval_mode": "auto_approve",
            "propagation_surfaces": ["snapshot"],
            "portfolio": {"publisher_domains": [PUBLISHER]},
        }
    if request.protocols is None or "creative" in request.protocols:
        declared["creative"] = {"has_creative_library": True}
    if not call.live:
        declared["compliance_testing"] = {"scenarios": list(SCENARIOS)}
    if call.deployment.brand_json_url:
        declared["identity"] = {"brand_json_url": call.deployment.brand_json_url}
    if call.deployment.verifies_requests:
        declared["request_signing"] = REQUEST_SIGNING
    if call.deployment.send_webhook:
        declared["webhook_signing"] = _WEBHOOK_SIGNING
    return declared
