"""Advice on what an agent declares. A notice never changes a verdict."""

from collections.abc import Iterator

from adcp_grade.results.records import Notice
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.spec.versions import FIRST_MAJOR, is_version, major_of, matches

_SPENDING_TASKS = ("create_media_buy", "buy_products", "acquire_rights", "activate_signal")
_TASKS_OF_ADCP_2 = ("list_authorized_properties", "get_products", "get_signals", "build_creative")


def notices_for(profile: AgentProfile, schemas: Schemas | None) -> list[Notice]:
    if evidence := _sign_of_old_protocol(profile):
        message = (
            f"The agent seems to be from before AdCP 3: {evidence}. The storyboards and rules"
            " are for AdCP 3, so most failures follow from that."
        )
        return [Notice(severity="deprecation", code="agent_predates_adcp_3", message=message)]
    if not profile.capabilities:
        return []
    return [
        *_release_notices(profile, schemas),
        *_schema_notices(profile, schemas),
        *_migration_notices(profile),
    ]


def _sign_of_old_protocol(profile: AgentProfile) -> str | None:
    declared = [*profile.versions, *(f"{major}.0" for major in profile.major_versions)]
    majors = [major_of(each) for each in declared if is_version(each)]
    if majors and max(majors) < FIRST_MAJOR:
        return f"the newest major version that it declares is {max(majors)}"
    if not profile.capabilities and CAPABILITIES not in profile.tools:
        for tool in _TASKS_OF_ADCP_2:
            if tool in profile.tools:
                return f"it has {tool} but no {CAPABILITIES}"
    return None


def _release_notices(profile: AgentProfile, schemas: Schemas | None) -> Iterator[Notice]:
    declared = list(filter(is_version, profile.versions))
    if schemas and declared and not any(matches(schemas.version, each) for each in declared):
        yield Notice(
            severity="info",
            code="suite_release_not_declared",
            message=f"The agent does not declare the release of suite {schemas.version}, and is"
            f" asked for {profile.release_for(schemas.version)}. Failures may follow from that."
            " Without --compliance-version, a run chooses a release that the agent declares.",
            capability_path="adcp.supported_versions",
        )


def _schema_notices(profile: AgentProfile, schemas: Schemas | None) -> Iterator[Notice]:
    judgement = schemas.judge_response(CAPABILITIES, profile.capabilities) if schemas else None
    issues = judgement.strict.issues if judgement else []
    causes = {issue.pointer: issue.message for issue in issues}
    if profile.card is not None and "status" not in profile.capabilities:
        causes.pop("/status", None)  # an A2A Task may carry it, and the steps judge that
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
