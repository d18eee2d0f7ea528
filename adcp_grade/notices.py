"""Advice on what an agent declares. A notice never changes a verdict."""

from collections.abc import Iterator

from adcp_grade.model import CAPABILITIES
from adcp_grade.profile import AgentProfile
from adcp_grade.results import Notice
from adcp_grade.schemas import Schemas

_SPENDING_TASKS = ("create_media_buy", "buy_products", "acquire_rights", "activate_signal")


def notices_for(profile: AgentProfile, schemas: Schemas | None) -> list[Notice]:
    if not profile.capabilities:
        return []
    return [*_schema_notices(profile, schemas), *_migration_notices(profile)]


def _schema_notices(profile: AgentProfile, schemas: Schemas | None) -> Iterator[Notice]:
    judgement = schemas.judge_response(CAPABILITIES, profile.capabilities) if schemas else None
    issues = judgement.strict.issues if judgement else []
    causes = {issue.pointer: issue.message for issue in issues}
    for pointer, cause in causes.items():
        yield Notice(
            severity="info",
            code="capabilities_response_schema_invalid",
            message=f"The {CAPABILITIES} reply breaks its schema at {pointer or '/'}: {cause}."
            " Other failures may follow from this one, so fix it first.",
            capability_pointer=pointer,
        )


def _migration_notices(profile: AgentProfile) -> Iterator[Notice]:
    if "signed-requests" in profile.specialisms:
        yield Notice(
            severity="deprecation",
            code="signed_requests_specialism_deprecated",
            message="AdCP 4.0 drops the specialism signed-requests."
            " Declare only request_signing.supported: true.",
            capability_path="specialisms",
        )
    commits_spend = not profile.tools.isdisjoint(_SPENDING_TASKS)
    if commits_spend and profile.capability("request_signing.supported") is not True:
        yield Notice(
            severity="future_required",
            code="request_signing_required_in_4_0",
            message="From AdCP 4.0, an agent that commits spend must verify signed requests.",
            effective_version="4.0",
            capability_path="request_signing.supported",
        )
    if profile.capability("webhook_signing.legacy_hmac_fallback") is True:
        yield Notice(
            severity="deprecation",
            code="legacy_hmac_fallback_removed_in_4_0",
            message="AdCP 4.0 drops HMAC for webhooks. Sign them with RFC 9421 only.",
            effective_version="4.0",
            capability_path="webhook_signing.legacy_hmac_fallback",
        )
