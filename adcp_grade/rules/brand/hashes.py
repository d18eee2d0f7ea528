"""The hash by which a signed answer is bound to its request."""

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.signing import jws
from adcp_grade.spec.governance import task_body


def anonymous_hashes(payload: JsonObject, request: JsonObject) -> list[str]:
    """Each that a signed payload may hold if its caller has no identity."""
    binding = {name: payload.get(name) for name in ("task", "brand_domain", "agent_url")}
    # The spec does not say whether the envelope's fields are part of the request.
    return [
        f"sha256:{jws.canonical_hash({**binding, 'caller_identity': None, 'request': each})}"
        for each in (request, task_body(request))
    ]
