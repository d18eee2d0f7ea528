"""A credential as request headers: bearer, Basic, extra headers and OAuth."""

import base64
import re
from typing import TYPE_CHECKING

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Credential
from adcp_grade.core.redaction import Redactor, is_secret_header
from adcp_grade.wire.http import HttpClient
from adcp_grade.wire.http.client import off_the_record
from adcp_grade.wire.oauth_discovery import Directory

if TYPE_CHECKING:
    from adcp_grade.wire.oauth import Tokens

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
HEADER_VALUE = re.compile(r"[\t -~]*")
_FRAMING_HEADERS = ("content-length", "transfer-encoding")


class Principal:
    """One identity towards one agent."""

    def __init__(
        self, credential: Credential, agent_url: str, http: HttpClient, redactor: Redactor
    ) -> None:
        _validate(credential)
        self.credential = credential
        self.extra_headers = {k.lower(): v.strip() for k, v in credential.headers.items()}
        self.tokens: Tokens | None = None
        if credential.uses_oauth:
            from adcp_grade.wire import oauth

            directory = Directory(http, agent_url, self.routing_headers, credential.token_url or "")
            self.tokens = oauth.Tokens(credential, directory, redactor)

    @property
    def routing_headers(self) -> dict[str, str]:
        """The extra headers that cannot authenticate, such as a tenant's name."""
        return {k: v for k, v in self.extra_headers.items() if not is_secret_header(k)}

    async def headers(self, deadline: float) -> dict[str, str]:
        secret = self.credential.secret or ""
        if not (secret or self.tokens):
            return self.extra_headers
        if self.credential.scheme == "basic":
            pair = base64.b64encode(secret.encode()).decode()
            return {"authorization": f"Basic {pair}", **self.extra_headers}
        token = secret.strip()
        if self.tokens:
            with off_the_record():
                token = await self.tokens.current(deadline)
        return {"authorization": f"Bearer {token}", "x-adcp-auth": token, **self.extra_headers}

    def discard(self, refused: dict[str, str]) -> bool:
        """Forget the OAuth token in headers that got a 401. True if another can be had."""
        return self.tokens is not None and self.tokens.discard(refused.get("x-adcp-auth"))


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
    if credential.scheme == "oauth" and not (secret and credential.client_id):
        raise UsageError(
            "OAuth client credentials need --oauth-client-id, and the client secret in --auth."
            " To log in as a user, pass --auth-scheme browser."
        )
    if credential.scheme == "browser" and secret and not credential.client_id:
        raise UsageError(
            "With --auth-scheme browser, --auth (or ADCP_AUTH_TOKEN) is a client secret."
            " Pass --oauth-client-id too, or leave it out."
        )
