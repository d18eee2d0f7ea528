"""The ways into request-signing grading. The rest loads late, as cryptography is slow to import."""

from msgspec.structs import replace

from adcp_grade.client.agents import Agent, Shared, Target, discover
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.wire.credentials import Principal


@STEPS.register("request_signing_probe")
async def request_signing_probe(turn: Turn) -> StepOutcome:
    """The step that each vector becomes."""
    from adcp_grade.storyboard.steps.signing.verdicts import grade_vector

    return await grade_vector(turn)


@STEPS.register("signed_request_variant")
async def signed_request_variant(turn: Turn) -> StepOutcome:
    from adcp_grade.storyboard.steps.signing.variants import grade_variant

    return await grade_variant(turn)


async def discover_verifier(target: Target, shared: Shared) -> Agent:
    """As `discover`, but where there is no MCP or A2A agent there may be a raw verifier."""
    from adcp_grade.storyboard.steps.signing.raw_verifier import raw_verifier

    options, http, urls = shared.options, shared.http, target.urls
    transport, not_found = options.signing.transport, None
    if transport and options.protocol not in (None, transport):
        raise UsageError(f"--transport {transport} contradicts --protocol {options.protocol}.")
    if transport != "raw":
        options = replace(options, protocol=transport or options.protocol)
        try:
            return await discover(target, replace(shared, options=options))
        except NoVerdictError as error:
            if options.protocol:
                raise
            not_found = error
    principal = Principal(target.credential, urls[0], http, shared.redactor)
    profile, answered = await raw_verifier(urls[0], principal, options, http)
    if not_found and not answered:
        raise not_found
    return Agent(target, [], replace(profile, endpoints=urls), shared)
