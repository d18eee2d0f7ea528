"""Steps that grade the TLS of the agent's endpoint."""

from typing import TYPE_CHECKING

from adcp_grade.core.jsonvalue import Json
from adcp_grade.core.urls import is_loopback, origin
from adcp_grade.results.records import Severity
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.checks import failed, passed
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.state import Turn

if TYPE_CHECKING:
    from adcp_grade.wire.http.handshakes import Handshake, Offer

_CURVES = ("secp256r1", "secp384r1")
_SHORTEST_RSA_KEY = 2048


@STEPS.register("expect_old_tls_refused")
async def expect_old_tls_refused(turn: Turn) -> StepOutcome:
    await _usual_handshake(turn)
    if agreed := await _offer(turn, "old_versions"):
        return _miss(
            turn, f"The endpoint speaks {agreed.version}.", "TLS 1.2 or later", agreed.version
        )
    return _held(turn)


@STEPS.register("expect_weak_suites_refused")
async def expect_weak_suites_refused(turn: Turn) -> StepOutcome:
    await _usual_handshake(turn)
    agreed = await _offer(turn, "weak_suites")
    if not agreed:
        return _held(turn)
    # Most TLS libraries allow these by default, and a local listener is not the deployment's.
    severity: Severity = "advisory" if is_loopback(turn.agent_url) else "required"
    message = f"The endpoint agrees to {agreed.suite} on {agreed.version}."
    return _miss(turn, message, "ECDHE with GCM or ChaCha20", agreed.suite, severity)


@STEPS.register("expect_strong_certificate")
async def expect_strong_certificate(turn: Turn) -> StepOutcome:
    certificate = (await _usual_handshake(turn)).certificate
    if weakness := _weak_key(certificate):
        expected = f"P-256, P-384, or RSA of {_SHORTEST_RSA_KEY} bits or more"
        return _miss(turn, f"The certificate's key is {weakness}.", expected, weakness)
    return _held(turn)


def _weak_key(certificate: bytes) -> str | None:
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric import ec, rsa

    try:
        key = x509.load_der_x509_certificate(certificate).public_key()
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        raise SkipStep("probe_skipped", "The certificate's key cannot be read.") from None
    if isinstance(key, rsa.RSAPublicKey):
        return f"RSA of {key.key_size} bits" if key.key_size < _SHORTEST_RSA_KEY else None
    if isinstance(key, ec.EllipticCurvePublicKey):
        return None if key.curve.name in _CURVES else f"on the curve {key.curve.name}"
    return "neither ECDSA nor RSA"


async def _usual_handshake(turn: Turn) -> "Handshake":
    """A refusal means something only from a server that takes an ordinary offer."""
    if not origin(turn.agent_url).startswith("https:"):
        raise SkipStep("not_applicable", "The agent is graded over plain HTTP.")
    agreed = await _offer(turn, "usual")
    if agreed is None:
        raise SkipStep("probe_skipped", "The endpoint refuses a handshake with no request.")
    return agreed


async def _offer(turn: Turn, offer: "Offer") -> "Handshake | None":
    from adcp_grade.wire.http.connections import proxy_for
    from adcp_grade.wire.http.handshakes import NotOfferedError, shake_hands

    if proxy_for(turn.agent_url):
        raise SkipStep("probe_skipped", "A handshake cannot be made through the proxy.")
    try:
        return await shake_hands(turn.agent_url, offer, turn.env.options.network)
    except NotOfferedError as error:
        raise SkipStep("probe_skipped", f"The handshake was not tried: {error}.") from None


def _held(turn: Turn) -> StepOutcome:
    return StepOutcome(findings=[passed(check="tls", description=turn.step.title)])


def _miss(
    turn: Turn, message: str, expected: Json, actual: Json, severity: Severity = "required"
) -> StepOutcome:
    details = {"check": "tls", "description": turn.step.title, "severity": severity}
    return StepOutcome(findings=[failed(message, expected=expected, actual=actual, **details)])
