"""The ways in which request and webhook signatures differ, by AdCP version."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.spec.versions import minor_release

Encoding = Literal["base64url", "base64"]

MAX_WINDOW_SECONDS = 300
CLOCK_SKEW_SECONDS = 60


class Profile(Struct, frozen=True):
    kind: Literal["request", "webhook"]
    tag: str
    encoding: Encoding  # of the byte sequences in Signature and Content-Digest
    key_purposes: tuple[str, ...]  # the values of a JWK's `adcp_use` that may sign
    digest_required: bool  # whatever the verifier's own policy says
    # Whether a base64url verifier still reads a Signature in standard base64. It always reads a
    # Content-Digest so, as the suite's own webhook vectors have one.
    reads_base64: bool = True


REQUEST = Profile("request", "adcp/request-signing/v1", "base64url", ("request-signing",), False)
REQUEST_3_2 = replace(REQUEST, encoding="base64", digest_required=True)
WEBHOOK_3_0 = Profile("webhook", "adcp/webhook-signing/v1", "base64url", ("webhook-signing",), True)
WEBHOOK = replace(WEBHOOK_3_0, key_purposes=("request-signing", "webhook-signing"))
WEBHOOK_3_2 = replace(WEBHOOK, reads_base64=False)


def request_profile(version: str) -> Profile:
    return REQUEST if minor_release(version) in ("3.0", "3.1") else REQUEST_3_2


def webhook_profile(version: str) -> Profile:
    return {"3.0": WEBHOOK_3_0, "3.1": WEBHOOK}.get(minor_release(version), WEBHOOK_3_2)


class SignatureError(Exception):
    """Why a message cannot be signed or trusted. `reason` is an error code less its prefix."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def code(self, profile: Profile) -> str:
        """The spec's error code, such as `request_signature_key_unknown`."""
        return f"{profile.kind}_{self.reason}"
