"""A credential as request headers: bearer, Basic, extra headers and OAuth client credentials."""

import asyncio
import base64
import math
import re
import time
from urllib.parse import quote_plus, urlencode

from adcp_grade.errors import UsageError
from adcp_grade.http import HttpClient, HttpFault, HttpReply
from adcp_grade.jsonvalue import as_object, as_text
from adcp_grade.options import Credential
from adcp_grade.redaction import Redactor, is_secret_header

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
HEADER_VALUE = re.compile(r"[\t -~]*")
_FRAMING_HEADERS = ("content-length", "transfer-encoding")
_RENEW_AT = 0.9  # of a token's lifetime


class TokenRefusedError(HttpFault):
    """The token endpoint answered, but gave no token."""


class Principal:
    """One identity towards one agent."""

    def __init__(self, credential: Credential, http: HttpClient, redactor: Redactor) -> None:
        _validate(credential)
        self.credential = credential
        self.extra_headers = {k.lower(): v.strip() for k, v in credential.headers.items()}
        self._http = http
        self._redactor = redactor
        self._lock = asyncio.Lock()
        self._token = ""
        self._renew_at = 0.0
        self.secret_in_body = False  # how the token endpoint wants the client secret

    @property
    def routing_headers(self) -> dict[str, str]:
        """The extra headers that cannot authenticate, such as a tenant's name."""
        return {k: v for k, v in self.extra_headers.items() if not is_secret_header(k)}

    async def headers(self, deadline: float) -> dict[str, str]:
        secret, scheme = self.credential.secret, self.credential.scheme
        if not secret:
            return self.extra_headers
        if scheme == "basic":
            return {"authorization": f"Basic {_base64(secret)}", **self.extra_headers}
        token = await self._access_token(deadline) if scheme == "oauth" else secret.strip()
        return {"authorization": f"Bearer {token}", "x-adcp-auth": token, **self.extra_headers}

    def discard(self, refused: dict[str, str]) -> bool:
        """Forget the OAuth token in headers that got a 401. True if another can be had."""
        if refused.get("x-adcp-auth") == self._token:
            self._renew_at = 0.0
        return self.credential.scheme == "oauth"

    async def _access_token(self, deadline: float) -> str:
        async with self._lock:
            if time.monotonic() >= self._renew_at:
                asked_at = time.monotonic()
                self._token, lifetime = await self._fetch_token(deadline)
                self._renew_at = asked_at + lifetime * _RENEW_AT
            return self._token

    async def _fetch_token(self, deadline: float) -> tuple[str, float]:
        reply = await self._ask_for_token(deadline)
        if reply.status in (400, 401) and not self._token and not self.secret_in_body:
            self.secret_in_body = True  # RFC 6749 prefers Basic, but some servers take only this
            reply = await self._ask_for_token(deadline)
        grant = as_object(reply.json_or_text())
        token = as_text(grant.get("access_token"))
        for issued in (token, as_text(grant.get("refresh_token"))):
            self._redactor.add_secret(issued)
        if reply.status != 200 or not re.fullmatch(r"[!-~]+", token):
            said = [as_text(grant.get(key)) for key in ("error", "error_description")]
            cause = ": ".join(filter(None, said)) or "no usable access_token"
            message = f"the token endpoint {reply.url} gave no token (HTTP {reply.status}, {cause})"
            raise TokenRefusedError("unreachable", message)
        try:
            return token, float(grant["expires_in"])
        except (KeyError, TypeError, ValueError):
            return token, math.inf  # then it is renewed when the agent refuses it

    async def _ask_for_token(self, deadline: float) -> HttpReply:
        client_id, secret = self.credential.client_id or "", self.credential.secret or ""
        form = {"grant_type": "client_credentials"}
        if self.credential.scope:
            form["scope"] = self.credential.scope
        headers = {"content-type": "application/x-www-form-urlencoded"}
        self._redactor.add_secret(quote_plus(secret))
        if self.secret_in_body:
            form |= {"client_id": client_id, "client_secret": secret}
        else:
            pair = _base64(f"{quote_plus(client_id)}:{quote_plus(secret)}")
            self._redactor.add_secret(pair)
            headers["authorization"] = f"Basic {pair}"
        return await self._http.request(
            "POST",
            self.credential.token_url or "",
            headers={**headers, "accept": "application/json"},
            body=urlencode(form).encode(),
            deadline=deadline,
        )


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _validate(credential: Credential) -> None:
    """No message here quotes a value: any of them may be a secret."""
    unsendable = "has a line break, a control character or non-ASCII text, which HTTP cannot carry"
    for name, value in credential.headers.items():
        if not HEADER_NAME.fullmatch(name):
            raise UsageError("An extra header has an invalid name. Write it as 'Name: value'.")
        if name.lower() in _FRAMING_HEADERS:
            raise UsageError(f"The header {name} is set for each request and cannot be given.")
        if not HEADER_VALUE.fullmatch(value):
            raise UsageError(f"The value of the header {name} {unsendable}.")
    secret = credential.secret or ""
    if credential.scheme == "bearer" and not HEADER_VALUE.fullmatch(secret):
        raise UsageError(f"The bearer token {unsendable}.")
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]", secret):
        raise UsageError("The credential has a line break, a control character or invalid text.")
    if credential.scheme == "basic" and secret and ":" not in secret:
        raise UsageError("A Basic credential is written user:password.")
    if credential.scheme == "oauth" and not (
        secret and credential.client_id and credential.token_url
    ):
        raise UsageError(
            "OAuth needs --oauth-client-id, --oauth-token-url and the client secret in --auth."
        )
