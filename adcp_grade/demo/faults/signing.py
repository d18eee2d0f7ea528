"""A verifier that skips one of its checks, or reports them wrongly."""

from dataclasses import replace

from adcp_grade.demo.faults.auth import Admit
from adcp_grade.demo.faults.define import Faults
from adcp_grade.demo.seams import ADMIT, Admission, Visit

official = Faults("signing", official=True)


def _forgiving(reason: str, admission: Admission) -> Admission:
    return (
        Admission() if admission.body.get("error") == f"request_signature_{reason}" else admission
    )


@official.at(ADMIT)
def forged_signature_accepted(honest: Admit, visit: Visit) -> Admission:
    """A signature that does not verify is accepted."""
    return _forgiving("invalid", honest(visit))


@official.at(ADMIT)
def unsigned_request_accepted(honest: Admit, visit: Visit) -> Admission:
    """An operation that must be signed is served with no credential at all."""
    return _forgiving("required", honest(visit))


@official.at(ADMIT)
def expired_signature_accepted(honest: Admit, visit: Visit) -> Admission:
    """A signature's validity window is not checked."""
    return _forgiving("window_invalid", honest(visit))


@official.at(ADMIT)
def signature_tag_unchecked(honest: Admit, visit: Visit) -> Admission:
    """A signature made for another purpose is accepted."""
    return _forgiving("tag_invalid", honest(visit))


@official.at(ADMIT)
def unknown_key_accepted(honest: Admit, visit: Visit) -> Admission:
    """A signature by a key that it has never seen is accepted."""
    return _forgiving("key_unknown", honest(visit))


@official.at(ADMIT)
def revoked_key_accepted(honest: Admit, visit: Visit) -> Admission:
    """A signature by a revoked key is accepted."""
    return _forgiving("key_revoked", honest(visit))


@official.at(ADMIT)
def digest_unchecked(honest: Admit, visit: Visit) -> Admission:
    """A body that does not match its signed digest is accepted."""
    return _forgiving("digest_mismatch", honest(visit))


@official.at(ADMIT)
def signature_errors_all_alike(honest: Admit, visit: Visit) -> Admission:
    """Every bad signature is reported as request_signature_invalid."""
    admission, code = honest(visit), "request_signature_invalid"
    if admission.body.get("error") in (None, "request_signature_required"):
        return admission
    challenge = {"WWW-Authenticate": f'Signature error="{code}"'}
    return replace(admission, headers=challenge, body={"error": code})
