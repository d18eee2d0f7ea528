"""Rules on offerings, on a session's states, and on what a brand agent shows in one."""

import base64
import hashlib
import re

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import as_text, objects_in
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import among, differs, equals, field, not_empty, required

rule = Group("sessions", "sponsored-intelligence/specification")
_OFFERING, _OPEN = "si_get_offering", "si_initiate_session"
_MESSAGE, _END = "si_send_message", "si_terminate_session"
_STANDARD = ("text", "link", "image", "product_card", "carousel", "action_button")
_PLAIN_WORDS = re.compile(r"[a-z_:./=-]*[0-9]{0,3}")

rule.row(
    "available_offering_has_token",
    "An offering that is available comes with a token",
    _OFFERING,
    when=equals("available", True),
    then=not_empty("offering_token"),
)


def _disguises(name: str) -> list[str]:
    """The name, and what anyone can make of it with no secret."""
    raw = name.encode(errors="replace")
    encoded = [encode(raw).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode)]
    hashed = [hashlib.new(kind, raw, usedforsecurity=False) for kind in ("md5", "sha1", "sha256")]
    spelt = [each.rstrip("=") for each in encoded]
    return [name, raw.hex(), *spelt, *(each.hexdigest() for each in hashed)]


@rule.on("result", "An offering's token is more than its id in other words", _OFFERING)
def offering_token_is_opaque(call: Call) -> Findings:
    token, name = (
        as_text(call.reply.get("offering_token")),
        as_text(call.request.get("offering_id")),
    )
    if token and name:
        rests = [token.replace(form, "") for form in _disguises(name) if form in token]
        is_plain = any(_PLAIN_WORDS.fullmatch(rest) for rest in rests)
        message = "It can be made from the offering's id."
        yield expect(not is_plain, "offering_token", message, "a random token", token)


rule.row(
    "session_opens_active",
    "A new session is active",
    _OPEN,
    then=[required("session_status"), equals("session_status", "active")],
)
rule.row(
    "session_is_conversational",
    "A new session can be held in text",
    _OPEN,
    unless=equals("request:supported_capabilities.modalities.conversational", False),
    then=differs("negotiated_capabilities.modalities.conversational", False),
)
rule.row(
    "message_names_session",
    "A reply to a message or a termination names its session",
    _MESSAGE,
    _END,
    then=equals("session_id", field("request:session_id")),
)
rule.row(
    "pending_handoff_is_given",
    "A session that awaits a handoff says what is handed off",
    _MESSAGE,
    when=equals("session_status", "pending_handoff"),
    then=not_empty("handoff"),
)
rule.row(
    "transaction_has_intent",
    "A handoff to a transaction describes what is to be bought",
    _MESSAGE,
    when=[equals("session_status", "pending_handoff"), equals("handoff.type", "transaction")],
    then=not_empty("handoff.intent"),
)
# The schema has the fields of each kind of component, but lets `data` itself be left out.
rule.row(
    "components_have_data",
    "Each standard component has its data",
    _OPEN,
    _MESSAGE,
    each="response.ui_elements[*]",
    when=among("type", _STANDARD),
    then=not_empty("data"),
)


@rule.on("result", "A reply can be understood without extension components", _OPEN, _MESSAGE)
def reply_needs_no_extension(call: Call) -> Findings:
    kinds = [
        element.get("type")
        for element in objects_in(paths.resolve(call.reply, "response.ui_elements"))
    ]
    if kinds:
        has_words = paths.resolve(call.reply, "response.message")
        is_plain = has_words or any(kind in _STANDARD for kind in kinds)
        message = "It has only extension components, which a host need not render."
        yield expect(is_plain, "response", message, "a message or a standard component", kinds)


@rule.on("result", "A session's last state fits the reason for its end", _END, advisory=True)
def end_state_fits_reason(call: Call) -> Findings:
    if state := call.reply.get("session_status"):
        is_handoff = as_text(call.request.get("reason")).startswith("handoff_")
        wanted = "complete" if is_handoff else "terminated"
        yield expect(
            state == wanted, "session_status", "It does not fit the reason.", wanted, state
        )
