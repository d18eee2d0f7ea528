"""Who gets in: a bearer token, or where the seller verifies them, a signed request."""

import hmac

from adcp_grade.demo.errors import error
from adcp_grade.demo.seams import Admission, Visit

# These guard nothing, so they are fixed: replicas and saved command lines can rely on them.
TOKEN = "demo-seller-key-0001"
LIVE_TOKEN = "demo-acme-outdoor-live-v1"  # the official suite's production principal
_SANDBOX_TOKENS = (TOKEN, "demo-acme-outdoor-v1")


def admit_bearer(visit: Visit) -> Admission:
    scheme, _, token = visit.message.headers.get("authorization", "").partition(" ")
    given = ascii(token.strip())
    for known in (*_SANDBOX_TOKENS, LIVE_TOKEN):
        if scheme.lower() == "bearer" and hmac.compare_digest(given, ascii(known)):
            return Admission(live=known == LIVE_TOKEN)
    challenge = 'Bearer realm="demo"' + (', error="invalid_token"' if scheme else "")
    problem = error("AUTH_INVALID" if scheme else "AUTH_MISSING", "A valid token is required.")
    return Admission(401, headers={"WWW-Authenticate": challenge}, body={"adcp_error": problem})
