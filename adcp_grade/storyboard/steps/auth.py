"""The credential that a step sends in place of the operator's."""

import secrets
import string
from collections.abc import Callable

from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text
from adcp_grade.core.options import Credential, Network, RunOptions
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing import jws
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.plan.kits import Kit, basic_credential
from adcp_grade.suite.model import Phase, Step, StepAuth

_SHORTEST_SECRET = 8


def _altered(secret: str) -> str:
    """One character changed, in case alone if that can matter. Base64 has slack in the last two."""
    letters = [at for at, each in enumerate(secret[:-2]) if each in string.ascii_letters]
    if letters and not set(secret) <= {*string.hexdigits, "-"}:
        at, other = letters[-1], secret[letters[-1]].swapcase()
    else:
        at, other = len(secret) - 3, "1" if secret[-3] == "0" else "0"
    return secret[:at] + other + secret[at + 1 :]


# Each catches a careless comparison: of case or in part, by prefix, or with `startswith`.
_NEAR_MISSES: dict[str, Callable[[str], str]] = {
    "altered": _altered,
    "truncated": lambda secret: secret[:-4],
    "extended": lambda secret: secret + "x0x0",
}


def credential_for(
    phase: Phase, step: Step, kit: Kit, operator: Credential, resolve: templates.Resolver
) -> Credential | None:
    """None means the operator's own."""
    auth = step.auth
    if kit.needs_special_principal(phase, step):
        return kit.special_credential
    if step.headers and auth is None:
        return _with_headers(operator, step.headers)
    if not isinstance(auth, StepAuth):
        return Credential() if auth == "none" else None
    if auth.value_strategy == "empty":
        return Credential(headers={"authorization": "Bearer"})
    if auth.value_strategy == "without_alias":
        return _without_alias(operator)
    if auth.value_strategy in _NEAR_MISSES:
        return _near_miss(operator, _NEAR_MISSES[auth.value_strategy])
    if auth.value_strategy:
        return _invalid(auth)
    if auth.value is not None:
        secret = as_text(templates.fill(auth.value, resolve))
        return Credential(scheme="basic" if auth.type == "basic" else "bearer", secret=secret)
    if auth.from_test_kit in (True, "auth.api_key", "auth.basic"):
        return None  # the kit's ordinary key, which the operator's credential replaces
    entry = paths.resolve(kit.values, as_text(auth.from_test_kit) or "auth")
    named = basic_credential(entry) if auth.type == "basic" else Credential(secret=as_text(entry))
    if not named or not named.secret:
        raise SkipStep("kit_credential_required", f"The kit has no {auth.from_test_kit}.")
    return named


def second_credential(options: RunOptions) -> Credential:
    if options.second_credential is None:
        raise SkipStep("second_auth_required", "It needs the credential of a second principal.")
    return options.second_credential


def skip_if_certificate_admits(step: Step, operator: Credential, network: Network) -> None:
    """Where a client certificate is the whole credential, the agent is right to serve a probe."""
    is_probe = step.auth == "none" or step.has_bad_credential
    if is_probe and network.client_cert and operator.is_anonymous:
        detail = "The client certificate is the only credential, and every request shows it."
        raise SkipStep("probe_skipped", detail)


def _with_headers(operator: Credential, headers: dict[str, str]) -> Credential:
    if operator.uses_oauth:
        raise SkipStep("not_applicable", "A step with headers of its own would log in again.")
    return replace(operator, headers=operator.headers | headers)


def _near_miss(operator: Credential, change: Callable[[str], str]) -> Credential:
    whole = (operator.secret or "").strip()
    secret = whole.partition(":")[2] if operator.scheme == "basic" else whole
    if operator.uses_oauth or len(secret) < _SHORTEST_SECRET:
        detail = f"It needs a token or password of {_SHORTEST_SECRET} characters or more in --auth."
        raise SkipStep("not_applicable", detail)
    return Credential(scheme=operator.scheme, secret=whole.removesuffix(secret) + change(secret))


def _without_alias(operator: Credential) -> Credential:
    """A secret goes out in x-adcp-auth as well, and a header only as it is."""
    if operator.scheme != "bearer" or not operator.secret:
        raise SkipStep("not_applicable", "It needs a bearer token in --auth.")
    return Credential(
        headers={"authorization": f"Bearer {operator.secret.strip()}"} | operator.headers
    )


def _invalid(auth: StepAuth) -> Credential:
    if auth.type == "basic":
        pair = f"invalid-{secrets.token_hex(8)}:{secrets.token_hex(16)}"
        return Credential(scheme="basic", secret=pair)
    if auth.value_strategy == "random_invalid":
        return Credential(secret=f"invalid-{secrets.token_hex(32)}")
    # Well formed, so that the agent has to check the signature to refuse it.
    claims = f'{{"sub":"invalid-{secrets.token_hex(8)}","aud":"adcp","exp":4102444800}}'
    parts = (b'{"alg":"RS256","typ":"JWT"}', claims.encode(), secrets.token_bytes(256))
    return Credential(secret=".".join(map(jws.encode, parts)))
