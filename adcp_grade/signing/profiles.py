"""The ways in which request and webhook signatures differ, by AdCP version."""

from typing import Literal

from msgspec import Struct

Encoding = Literal["base64url", "base64"]

MAX_WINDOW_SECONDS = 300
CLOCK_SKEW_SECONDS = 60


class Profile(Struct, frozen=True):
    kind: Literal["request", "webhook"]
    encoding: Encoding  # of the byte sequences in Signature and Content-Digest
    key_purposes: tuple[str, ...]  # the values of a JWK's `adcp_use` that may sign
    digest_required: bool  # whatever the verifier's own policy says

    @property
    def tag(self) -> str:
        return f"adcp/{self.kind}-signing/v1"


REQUEST = Profile("request", "base64url", ("request-signing",), digest_required=False)
REQUEST_3_2 = Profile("request", "base64", ("request-signing",), digest_required=True)
WEBHOOK_3_0 = Profile("webhook", "base64url", ("webhook-signing",), digest_required=True)
WEBHOOK = Profile(
    "webhook", "base64url", ("request-signing", "webhook-signing"), digest_required=True
)


def request_profile(version: str) -> Profile:
    return REQUEST if _minor_release(version) in ("3.0", "3.1") else REQUEST_3_2


def webhook_profile(version: str) -> Profile:
    return WEBHOOK_3_0 if _minor_release(version) == "3.0" else WEBHOOK


def _minor_release(version: str) -> str:
    return ".".join(version.partition("-")[0].split(".")[:2])


class SignatureError(Exception):
    """Why a message cannot be signed or trusted. `reason` is an error code less its prefix."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def code(self, profile: Profile) -> str:
        """The spec's error code, such as `request_signature_key_unknown`."""
        return f"{profile.kind}_{self.reason}"
