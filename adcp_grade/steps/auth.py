"""The credential that a step sends in place of the operator's."""

import base64
import secrets

from adcp_grade import paths
from adcp_grade.jsonvalue import as_text
from adcp_grade.model import Phase, Step, StepAuth
from adcp_grade.options import Credential
from adcp_grade.plan.kits import Kit, basic_credential
from adcp_grade.skips import SkipStep


def credential_for(phase: Phase, step: Step, kit: Kit) -> Credential | None:
    """None means the operator's own."""
    auth = step.auth
    if kit.needs_special_principal(phase, step):
        return kit.special_credential
    if not isinstance(auth, StepAuth):
        return Credential() if auth == "none" else None
    if auth.value_strategy:
        return _invalid(auth)
    if auth.value is not None:
        return Credential(scheme="basic" if auth.type == "basic" else "bearer", secret=auth.value)
    if auth.from_test_kit in (True, "auth.api_key", "auth.basic"):
        return None  # the kit's ordinary key, which the operator's credential replaces
    entry = paths.resolve(kit.values, as_text(auth.from_test_kit) or "auth")
    named = basic_credential(entry) if auth.type == "basic" else Credential(secret=as_text(entry))
    if not named or not named.secret:
        raise SkipStep("kit_credential_required", f"The kit has no {auth.from_test_kit}.")
    return named


def _invalid(auth: StepAuth) -> Credential:
    if auth.type == "basic":
        pair = f"invalid-{secrets.token_hex(8)}:{secrets.token_hex(16)}"
        return Credential(scheme="basic", secret=pair)
    if auth.value_strategy == "random_invalid":
        return Credential(secret=f"invalid-{secrets.token_hex(32)}")
    # Well formed, so that the agent has to check the signature to refuse it.
    claims = f'{{"sub":"invalid-{secrets.token_hex(8)}","aud":"adcp","exp":4102444800}}'
    parts = (b'{"alg":"RS256","typ":"JWT"}', claims.encode(), secrets.token_bytes(256))
    token = b".".join(base64.urlsafe_b64encode(part).rstrip(b"=") for part in parts)
    return Credential(secret=token.decode())
