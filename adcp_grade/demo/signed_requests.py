"""Verifying signed requests, set up as the official suite's signed-requests kit asks."""

from adcp_grade.demo.door import admit_bearer
from adcp_grade.demo.seams import Admission, Visit
from adcp_grade.demo.state import State
from adcp_grade.demo.tools.capabilities import REQUEST_SIGNING
from adcp_grade.signing import MemoryRevocationStore
from adcp_grade.signing.profiles import REQUEST, SignatureError
from adcp_grade.signing.verify import Verifier, verify_request

_USE = {"use": "sig", "key_ops": ["verify"], "adcp_use": "request-signing"}
_ED25519 = {**_USE, "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA"}
_P256 = {**_USE, "kty": "EC", "crv": "P-256", "alg": "ES256"}
_REVOKED = "test-revoked-2026"
# The public halves of the keys that graders sign with.
_TRUSTED = [
    _ED25519 | {"kid": "test-ed25519-2026", "x": "gWUqzATUcUco5Q8fZZXn8aWwb7DQbYGBiqUzLiSDDJo"},
    _ED25519 | {"kid": _REVOKED, "x": "r8wqMpVCLKzLSRNBtNmI1g71pPzQcwkATJHcyHK1lXg"},
    {
        **_ED25519,
        "kid": "test-gov-2026",
        "adcp_use": "governance-signing",
        "x": "rkUcKP5oMd7YjV4yy5mVS5S8fA3LDXcf5jk1P1_52EA",
    },
    {
        **_P256,
        "kid": "test-es256-2026",
        "x": "vGSQmjzPN1txgDY-oBb108gMsRETA9J5IPxqlBczQOY",
        "y": "JGIbsHoOnHLL_LFqGYUW43BYDAqGYrNRZUylkE7rqSU",
    },
]


def admit_signed(state: State, visit: Visit) -> Admission:
    """A signature stands or falls alone. Without one, the bearer token decides."""
    revocations = MemoryRevocationStore([_REVOKED])
    verifier = Verifier(REQUEST, _TRUSTED, replays=state.nonces, revocations=revocations)
    bearer = admit_bearer(visit)
    try:
        signer = verify_request(
            verifier,
            visit.message,
            REQUEST_SIGNING,
            visit.operation,
            visit.arguments,
            authenticated=bearer.status == 200,
        )
    except SignatureError as problem:
        code = problem.code(REQUEST)
        challenge = {"WWW-Authenticate": f'Signature error="{code}"'}
        return Admission(401, headers=challenge, body={"error": code})
    return Admission(live=bearer.live) if signer else bearer
