"""A step for each request-signing vector of a suite."""

from pathlib import Path

from msgspec.structs import replace

from adcp_grade.core.errors import UsageError, did_you_mean
from adcp_grade.signing.vectors import FOLDER, Vector, read_json, vector_files
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.storyboard.plan.planned import RunFacts
from adcp_grade.storyboard.plan.signing_fit import ADAPTED, Policy, names_of, unsendable
from adcp_grade.suite.model import Step

_DOC = "/building/by-layer/L1/security#verifier-checklist-requests"


def vector_steps(
    compliance_dir: Path, profile: AgentProfile, facts: RunFacts
) -> dict[str, list[Step]]:
    """The `positive` and the `negative` steps."""
    policy = Policy.of(profile, facts)
    steps = {
        kind: _steps(compliance_dir, kind, policy, profile.url) for kind in ("positive", "negative")
    }
    if not all(steps.values()):
        raise UsageError(f"{compliance_dir / FOLDER} lacks the request-signing vectors.")
    known = {name for each in steps.values() for step in each for name in names_of(step.id)}
    for name in (*facts.options.signing.only, *facts.options.signing.skip):
        if name not in known:
            raise UsageError(f"No signing vector is named '{name}'.{did_you_mean(name, known)}")
    return steps


def _steps(compliance_dir: Path, kind: str, policy: Policy, url: str) -> list[Step]:
    vectors = {path: read_json(path, Vector) for path in vector_files(compliance_dir, kind)}
    steps = []
    # Rate abuse goes last, since it leaves the signing key refused for minutes.
    for path in sorted(vectors, key=lambda path: vectors[path].requires_contract == "rate_abuse"):
        vector, later_profile = vectors[path], path.relative_to(compliance_dir / FOLDER).parts[:-2]
        code = vector.expected_outcome.error_code
        step = Step(
            id="-".join([kind, *later_profile, path.stem]),
            task="request_signing_probe",
            title=vector.name,
            expected=f'401 with Signature error="{code}"' if code else "The request is accepted.",
            doc_ref=_DOC,
            vector_ref=path.relative_to(compliance_dir).as_posix(),
        )
        steps.append(step)
        if policy.fits_only_adapted(vector) and not unsendable(vector, url, raw=not policy.tools):
            steps.append(replace(step, id=step.id + ADAPTED))
    return steps
