"""A suite's request-signing vectors, read from its files."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import DigestPolicy
from adcp_grade.signing.fields import SignatureInput, parse_signature_input
from adcp_grade.signing.profiles import Profile, SignatureError, request_profile

FOLDER = "test-vectors/request-signing"

_Document = TypeVar("_Document")
_URL = re.compile(r"[^/]*//([^/]*)(.*)", re.DOTALL)


class RecordedRequest(Struct):
    method: str
    url: str
    headers: dict[str, str]
    body: str = ""


class Capability(Struct):
    """The `request_signing` block that a vector assumes."""

    covers_content_digest: DigestPolicy = "either"
    required_for: list[str] = []
    protocol_methods_required_for: list[str] = []


class Outcome(Struct):
    success: bool
    error_code: str | None = None


class Vector(Struct, kw_only=True):
    name: str
    reference_now: int
    request: RecordedRequest
    expected_outcome: Outcome
    verifier_capability: Capability = field(default_factory=Capability)
    signing_profile_version: str = "3.1"
    jwks_ref: list[str] = []
    jwks_override: JsonObject | None = None
    requires_contract: str | None = None

    @property
    def profile(self) -> Profile:
        return request_profile(self.signing_profile_version)

    @property
    def headers(self) -> dict[str, str]:
        return {name.lower(): value for name, value in self.request.headers.items()}

    @property
    def signature_input(self) -> SignatureInput | None:
        """None where the vector's very fault is that there is none to be parsed."""
        try:
            return parse_signature_input(self.headers.get("signature-input", ""))[1]
        except SignatureError:
            return None

    @property
    def authority(self) -> str:
        return _URL.sub(r"\1", self.request.url)

    @property
    def path(self) -> str:
        """With the query, exactly as recorded."""
        return _URL.sub(r"\2", self.request.url)

    @property
    def operation(self) -> str:
        return self.path.partition("?")[0].rpartition("/")[2]

    def expects(self, reason: str) -> bool:
        return self.expected_outcome.error_code == f"request_{reason}"


class KeySet(Struct):
    keys: list[JsonObject]


def vector_files(compliance_dir: Path, kind: str) -> list[Path]:
    """The `positive` or `negative` vectors, those of a later wire profile last."""
    folder = compliance_dir / FOLDER
    return [*sorted(folder.glob(f"{kind}/*.json")), *sorted(folder.glob(f"*/{kind}/*.json"))]


def suite_file(compliance_dir: Path, ref: str) -> Path:
    if ref.startswith("/") or ".." in ref.split("/"):
        raise UsageError(f"vector_ref '{ref}' must name a file inside the suite.")
    return compliance_dir / ref


def read_test_keys(path: Path) -> list[JsonObject]:
    """The keys of a suite's keys.json, as private JWKs."""
    keys = read_json(path, KeySet).keys
    return [{**key, "d": key.get("_private_d_for_test_only")} for key in keys]


def read_json(path: Path, shape: type[_Document]) -> _Document:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=shape)
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: cannot be read: {error}") from None
