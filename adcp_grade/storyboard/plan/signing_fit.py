"""Which request-signing vectors can be put to an agent, and as which operation."""

import re
from urllib.parse import urlsplit

from msgspec import Struct

from adcp_grade.client.signed_calls import digest_policy, signing_profile
from adcp_grade.core import urls
from adcp_grade.core.jsonvalue import JsonObject, as_object, strings_in
from adcp_grade.core.options import DigestPolicy, RunOptions
from adcp_grade.results.skips import Skip, SkipReason
from adcp_grade.signing.profiles import REQUEST, Profile
from adcp_grade.signing.vectors import Vector
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.storyboard.plan.planned import RunFacts

# Ends the id of a step that signs its vector as the agent's policy demands, not as recorded.
ADAPTED = "-adapted"

_STEP_ID = re.compile(r"(?:positive|negative)-((?:.*?-)??[0-9]{3})?.*", re.DOTALL)
_AUTHORITY = re.compile(r"(?:(?P<ipv6>\[.*\])|[a-z0-9-]+(?:\.[a-z0-9-]+)*)(?P<port>:[0-9]+)?")
_PLAIN_PATH = re.compile(r"(?:/[\w-]+)+")
_MISMATCH: SkipReason = "capability_profile_mismatch"


class Policy(Struct, frozen=True):
    """What an agent's verifier is held to."""

    digest: DigestPolicy
    profile: Profile
    declared: JsonObject | None  # its `request_signing` block, if it declares support
    tools: frozenset[str]

    @classmethod
    def of(cls, agent: AgentProfile, facts: RunFacts) -> "Policy":
        block = as_object(agent.capability("request_signing"))
        digest = digest_policy(agent, facts.options)
        profile = signing_profile(digest, facts.version)
        return cls(digest, profile, block if block.get("supported") is True else None, agent.tools)

    def _listed(self, *names: str) -> list[str]:
        return [item for name in names for item in strings_in(as_object(self.declared).get(name))]

    def fits_only_adapted(self, vector: Vector) -> bool:
        may_adapt = self.digest == "required" and vector.profile == REQUEST
        misfit = self.misfit(vector, adapted=False)
        return may_adapt and bool(misfit) and not self.misfit(vector, adapted=True)

    def adds_digest(self, vector: Vector, *, adapted: bool) -> bool:
        return adapted and vector.verifier_capability.covers_content_digest == "either"

    def misfit(self, vector: Vector, *, adapted: bool) -> Skip | None:
        """Judged by what the vector really signs, and not only by its label."""
        if vector.expects("signature_required"):
            return self._unsigned_misfit(vector)
        signature = vector.signature_input
        if signature is None:
            return None
        if vector.profile != self.profile and not adapted:
            version = vector.signing_profile_version
            return Skip(
                _MISMATCH, f"It is in the {version} encoding, which the agent does not use."
            )
        covers = "content-digest" in signature.components or self.adds_digest(
            vector, adapted=adapted
        )
        offends = "forbidden" if covers else "required"
        assumed = vector.verifier_capability.covers_content_digest
        tests_the_policy = assumed == offends and not vector.expected_outcome.success
        if tests_the_policy == (self.digest == offends):
            return None
        what = "covers" if covers else "leaves out"
        why = f"expects the policy {assumed}" if tests_the_policy else f"{what} content-digest"
        return Skip(_MISMATCH, f"It {why}, and the agent's covers_content_digest is {self.digest}.")

    def _unsigned_misfit(self, vector: Vector) -> Skip | None:
        if self.declared is None:
            return None
        assumed = vector.verifier_capability
        methods = self._listed("protocol_methods_required_for")
        if absent := [m for m in assumed.protocol_methods_required_for if m not in methods]:
            return Skip(_MISMATCH, f"The agent does not require a signature on {absent[0]}.")
        if assumed.required_for and not self._listed("required_for"):
            return Skip(_MISMATCH, "The agent lists no operation in request_signing.required_for.")
        return None

    def operation_for(self, vector: Vector) -> str:
        """The vector's own operation, or one that stands in for it on this agent."""
        own = vector.operation
        if vector.expects("signature_required") and vector.verifier_capability.required_for:
            candidates = self._listed("required_for")
            return own if own in candidates or not candidates else candidates[0]
        candidates = [own, *self._listed("required_for", "supported_for")]
        return next((name for name in candidates if name in self.tools), own)


def names_of(step_id: str) -> set[str]:
    """What --only and --skip may call a vector: `negative-016-replayed-nonce`, down to `016`."""
    name = step_id.removesuffix(ADAPTED)
    kind, _, stem = name.partition("-")
    number = _STEP_ID.sub(r"\1", name) or stem
    return {step_id, name, stem, number, f"{kind}-{number}"}


def is_sandbox_endpoint(kit: JsonObject) -> bool:
    """`kit` is the operator's own: a suite's cannot vouch for an agent."""
    return kit.get("endpoint_scope") == "sandbox"


def withheld(step_id: str, vector: Vector, options: RunOptions, kit: JsonObject) -> Skip | None:
    """The operator's say."""
    signing, names = options.signing, names_of(step_id)
    if signing.only and names.isdisjoint(signing.only):
        return Skip("not_in_only_vectors", "Not among those named by --only.")
    if not names.isdisjoint(signing.skip):
        return Skip("operator_skip", "Named by --skip.")
    if vector.requires_contract == "rate_abuse" and signing.skip_rate_abuse:
        return Skip("rate_abuse_opt_out", "Left out by --skip-rate-abuse.")
    is_stateful = vector.requires_contract in ("replay_window", "rate_abuse")
    if is_stateful and not (options.allow_live_side_effects or is_sandbox_endpoint(kit)):
        detail = f"It sends many {vector.operation} requests that the agent must accept."
        return Skip("live_side_effect_opt_in_required", detail)
    return None


def unsendable(vector: Vector, agent_url: str, *, raw: bool) -> Skip | None:
    """Why the thing that the vector tests would not reach the agent."""
    if vector.jwks_override:
        detail = "Not exercised against the agent: it brings its own key set."
        return Skip("grader_skipped", detail)
    recorded, agent = _AUTHORITY.fullmatch(vector.authority), urlsplit(urls.origin(agent_url))
    if not recorded:
        detail = f"Not exercised against the agent: no request can go to {vector.authority}."
        return Skip("grader_skipped", detail)
    if not raw and (recorded["ipv6"] or recorded["port"] or not _PLAIN_PATH.fullmatch(vector.path)):
        detail = "It tests the form of its URL, and every call goes to the agent's one endpoint."
        return Skip("mcp_mode_flattens_url_edges", detail)
    if recorded["ipv6"] and ":" not in (agent.hostname or ""):
        return Skip("grader_skipped", "Not exercised: it needs an agent at an IPv6 address.")
    if recorded["port"] and agent.port:
        return Skip("grader_skipped", "Not exercised: it needs an agent on the default port.")
    return None
