"""An HTTP request as a signature sees it, and its signature base (RFC 9421, 2.5)."""

from collections.abc import Iterable

from msgspec import Struct

from adcp_grade.signing.canonical import canonical_target
from adcp_grade.signing.fields import SignatureInput
from adcp_grade.signing.profiles import SignatureError


class Message(Struct, frozen=True):
    method: str
    url: str  # with the path and query as they are on the wire
    headers: dict[str, str]  # names in lower case; see `combined_headers`
    body: bytes = b""


def combined_headers(lines: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Header lines by lower-case name. Repeated ones are joined, so a verifier sees them all."""
    values: dict[str, list[str]] = {}
    for name, value in lines:
        values.setdefault(name.lower(), []).append(value.strip())
    return {name: ", ".join(parts) for name, parts in values.items()}


def signature_base(message: Message, signature_input: SignatureInput) -> str:
    target = canonical_target(message.url)
    values = message.headers | {
        "@method": message.method.upper(),
        "@target-uri": target.uri,
        "@authority": target.authority,
    }
    lines = []
    for name in signature_input.components:
        if name not in values or not values[name].isascii():
            raise SignatureError(
                "signature_invalid", f"the covered component '{name}' is absent or not ASCII"
            )
        lines.append(f'"{name}": {values[name]}')
    return "\n".join([*lines, f'"@signature-params": {signature_input.serialise()}'])
