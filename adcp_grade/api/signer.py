"""Grading a signer: it signs a sample request, which is verified as a counterparty would."""

import asyncio
import base64
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import orjson
from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.api.runs import prepared, until_signalled
from adcp_grade.client import connected
from adcp_grade.client.published_keys import (
    KeyChain,
    KeysNotFoundError,
    fetch_public_page,
    given_keys,
)
from adcp_grade.client.signed_calls import read_signing_key, signing_profile
from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.jsonvalue import JsonObject, as_text
from adcp_grade.core.options import RunOptions
from adcp_grade.core.redaction import Redactor
from adcp_grade.results import assembly, verdict
from adcp_grade.results.ending import work_until
from adcp_grade.results.events import Note, Observer
from adcp_grade.results.records import RunInfo, RunResult, StepResult, ValidationResult, timestamp
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing.profiles import SignatureError
from adcp_grade.spec import DOCS_URL
from adcp_grade.spec.versions import newest
from adcp_grade.wire.http import HttpClient

if TYPE_CHECKING:
    from adcp_grade.signing.keys import SigningKey

_USUAL_RELEASE = "3.1"
_KEY_MATERIAL = ("crv", "x", "y")


class SignerOptions(Struct, kw_only=True, frozen=True):
    key_file: Path | None = None  # a private JWK
    signer_url: str | None = None  # or a service that signs
    signer_auth: str | None = None  # its Authorization header
    kid: str | None = None
    alg: Literal["ed25519", "ecdsa-p256-sha256"] | None = None
    jwks: str | None = None  # a URL or a file. By default the agent's own documents lead to it
    operation: str = "create_media_buy"


def grade_signer(
    options: RunOptions, signer: SignerOptions, observer: Observer | None = None
) -> RunResult:
    """The sample request is never sent. With `jwks`, the agent is not contacted at all."""
    if len(options.urls) != 1:
        raise UsageError("Give the URL of the agent whose signer this is.")
    if (signer.key_file is None) == (signer.signer_url is None):
        raise UsageError("Give either --key-file or --signer-url.")
    if signer.signer_url and not (signer.kid and signer.alg):
        raise UsageError("--signer-url needs --kid and --alg.")
    with prepared(options) as redactor:
        return until_signalled(_SignerGrading(options, signer, redactor, observer).until)


class _SignerGrading:
    def __init__(
        self,
        options: RunOptions,
        signer: SignerOptions,
        redactor: Redactor,
        observer: Observer | None,
    ) -> None:
        self._options, self._signer = options, signer
        self._redactor, self._observer = redactor, observer
        self._version = options.suite.version or _USUAL_RELEASE
        self._steps: list[StepResult] = []
        for address in filter(None, (signer.signer_url, signer.jwks)):
            redactor.add_url(address)
        if signer.signer_auth:
            for secret in (signer.signer_auth, signer.signer_auth.partition(" ")[2]):
                redactor.add_secret(secret)
        self._key = None
        if signer.key_file:
            self._key = read_signing_key(signer.key_file, redactor, "--key-file", signer.kid)

    async def until(self, stop: asyncio.Event) -> RunResult:
        options = self._options
        info = RunInfo(
            agent_urls=list(options.urls),
            started_at=timestamp(),
            allow_http=options.network.allow_http,
            narrowed_by=["grade signer"],
        )
        await work_until(self._grade(), stop, None, info)
        place = options.urls[0], info.started_at
        storyboard = assembly.own_storyboard("signer", "A signer", "security", self._steps, *place)
        clean = self._redactor.clean
        return verdict.conclude(clean(info), clean([storyboard] if self._steps else []))

    async def _grade(self) -> None:
        http = HttpClient(self._options.network)
        try:
            if source := self._signer.jwks:
                keys = (await given_keys(http, source, "--jwks-url")).keys
            else:
                keys = await self._published_keys(http)
            await self._verify_a_sample(http, keys)
        except KeysNotFoundError as error:
            fix = "To grade the signer before its keys are published, pass --jwks-url."
            self._add("keys", "The agent's documents lead to its keys", str(error), error.code, fix)
        except SkipStep as skipped:
            raise NoVerdictError("unreachable", skipped.skip.detail) from None
        finally:
            await http.aclose()

    async def _published_keys(self, http: HttpClient) -> list[JsonObject]:
        async with connected(self._options, self._redactor, lambda _: None) as agents:
            profile = agents.default.profile
        self._version = self._options.suite.version or newest(profile.versions)
        fetch = partial(fetch_public_page, http, agent_url=profile.url)
        chain = KeyChain(fetch, profile, (profile.url, *profile.endpoints), self._version)
        try:
            return (await chain.keys("request_signing")).keys
        finally:
            hops = [("capabilities", profile.url)] if profile.capabilities else []
            hops += [(each.operation, each.url) for each in chain.hops]
            for number, (name, url) in enumerate(hops, 1):
                self._add(f"hop_{number}_{name}", f"Read {name} from {url}")
                if self._observer:
                    self._observer(Note(self._redactor.text(f"Read {name} from {url}")))

    async def _verify_a_sample(self, http: HttpClient, keys: list[JsonObject]) -> None:
        # These load cryptography, which a program that only imports the API should not wait for.
        from adcp_grade.signing.diagnosis import diagnose
        from adcp_grade.signing.fields import LABEL, byte_sequence
        from adcp_grade.signing.keys import SigningKey
        from adcp_grade.signing.message import Message
        from adcp_grade.signing.sign import conforming_input, sign

        signer, key = self._signer, self._key
        policy = self._options.signing.covers_content_digest or "required"
        profile = signing_profile(policy, self._version)
        call = {"name": signer.operation, "arguments": {}}
        body = orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        sample = Message("POST", self._options.urls[0], {"content-type": "application/json"}, body)
        # A key of no account gives the headers and the base. Only the signature is the signer's.
        kid = key.keyid if key else str(signer.kid)
        stand_in = SigningKey.generate(kid, signer.alg or (key.algorithm if key else ""))
        covered = conforming_input(stand_in, profile, cover_digest=policy != "forbidden")
        try:
            headers, base = sign(sample, stand_in, profile, covered)
        except (SignatureError, ValueError) as error:
            raise UsageError(f"The sample request cannot be signed: {error}.") from None
        signature = key.sign(base.encode()) if key else await self._ask_service(http, base)
        headers["signature"] = f"{LABEL}={byte_sequence(signature, profile.encoding)}"
        found = diagnose(replace(sample, headers=headers), keys, profile, time.time(), policy)
        title = "A counterparty accepts the signature"
        if found is None:
            self._add("signature", title)
            return
        cause = found.cause or (_is_unpublished(key, keys) if key else "")
        self._add("signature", title, str(found._replace(cause="")), found.code, cause, found.base)

    async def _ask_service(self, http: HttpClient, base: str) -> bytes:
        signer, url = self._signer, str(self._signer.signer_url)
        http.check(url)
        payload = base64.b64encode(base.encode()).decode()
        body = orjson.dumps({"payload_b64": payload, "kid": signer.kid, "alg": signer.alg})
        headers = {"Content-Type": "application/json"}
        if signer.signer_auth:
            headers["Authorization"] = signer.signer_auth
        reply = await http.probe("sign", "POST", url, headers=headers, body=body)
        if reply.status in (401, 403):
            raise NoVerdictError("auth_required", f"{url} refused the call. Pass --signer-auth.")
        if reply.fault or reply.is_error:
            cause = reply.fault_or_status
            raise NoVerdictError("unreachable", f"{url} gave no signature: {cause}.")
        try:
            signature = base64.urlsafe_b64decode(as_text(reply.fields.get("signature_b64")) + "==")
        except ValueError:
            signature = b""
        if not signature:
            raise UsageError(f"{url} must answer with JSON that has `signature_b64`.")
        return signature

    def _add(
        self, name: str, title: str, error: str = "", code: str = "", fix: str = "", base: str = ""
    ) -> None:
        check = ValidationResult(check=name, passed=not error, description=title)
        check.error, check.error_code, check.remediation = error or None, code or None, fix or None
        check.note = f"The signature base was:\n{base}" if base else None
        step = assembly.step_result(f"signer/signing/{name}", title, "", [check])
        if error:
            step.spec_url = f"{DOCS_URL}/building/by-layer/L1/security#verifier-checklist-requests"
        self._steps.append(step)


def _is_unpublished(key: "SigningKey", keys: list[JsonObject]) -> str:
    published = next((each for each in keys if each.get("kid") == key.keyid), None)
    if published and any(published.get(name) != key.public_jwk.get(name) for name in _KEY_MATERIAL):
        return "The key in the file is not the one that is published under its kid."
    return ""
