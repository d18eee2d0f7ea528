"""From the operator's URL to a transport, or to one message that says why there is none."""

from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlsplit

from adcp_grade.core.errors import NoVerdictError, UsageError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.ids import IdSource
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.core.options import Credential, ProtocolName
from adcp_grade.core.redaction import Redactor
from adcp_grade.wire import a2a, mcp_discovery
from adcp_grade.wire.a2a_card import card_urls, is_card_url
from adcp_grade.wire.channel import Channel
from adcp_grade.wire.http import HttpClient, HttpFault
from adcp_grade.wire.http.reply import HUNG_UP
from adcp_grade.wire.oauth_discovery import TokenRefusedError
from adcp_grade.wire.transport import Transport

_Discover = Callable[[Channel, str], Awaitable[Transport | Exchange]]

_AUTH_RPC_CODE = -32028
_MAX_QUOTED_CHARS = 200


async def connect(
    url: str,
    credential: Credential,
    http: HttpClient,
    redactor: Redactor,
    protocol: ProtocolName | None = None,
    mcp_revision: str | None = None,
    *,
    key: str = "",
    ids: IdSource | None = None,
) -> Transport:
    """Detect the protocol, shake hands and list the tools.

    Raises `UsageError` if the URL or a setting is wrong, and `NoVerdictError` if no agent answers.
    """
    if mcp_revision:
        if protocol == "a2a":
            raise UsageError("--mcp-revision contradicts --protocol a2a.")
        protocol = "mcp"
    channel = Channel.open(url, credential, http, redactor, key, ids)
    redactor.add_credential(credential)
    http.check(url)
    if credential.uses_oauth:
        await _sign_in(channel)
    attempts: list[Exchange] = []
    for discover, candidate in _candidates(url, protocol, mcp_revision):
        found = await discover(channel, candidate)
        if not isinstance(found, Exchange):
            return found
        attempts.append(found)
        if _is_conclusive(found):
            break
    raise _explain(channel, attempts, protocol, mcp_revision)


async def _sign_in(channel: Channel) -> None:
    if token_url := channel.principal.credential.token_url:
        channel.http.check(token_url)
    try:
        await channel.principal.headers(channel.http.deadline())
    except HttpFault as error:
        message = channel.redactor.text(f"Cannot get an OAuth token: {error}.")
        refused = isinstance(error, TokenRefusedError)
        raise NoVerdictError("auth_required" if refused else "unreachable", message) from None


def _candidates(
    url: str, protocol: ProtocolName | None, mcp_revision: str | None
) -> list[tuple[_Discover, str]]:
    over_mcp = partial(mcp_discovery.discover, revision=mcp_revision)
    as_mcp: list[tuple[_Discover, str]] = [(over_mcp, each) for each in _mcp_urls(url)]
    as_a2a: list[tuple[_Discover, str]] = [(a2a.discover, each) for each in card_urls(url)]
    if protocol:
        return as_mcp if protocol == "mcp" else as_a2a
    return as_a2a if is_card_url(url) else as_mcp + as_a2a


def _mcp_urls(url: str) -> list[str]:
    parts = urlsplit(url)
    bare = parts.path.rstrip("/")
    paths = [bare, f"{bare}/"] if bare else []
    if not bare.endswith("/mcp"):
        paths += [f"{bare}/mcp", f"{bare}/mcp/"]
    return list(dict.fromkeys([url, *(parts._replace(path=path).geturl() for path in paths)]))


def _is_conclusive(attempt: Exchange) -> bool:
    """Whether trying other paths is pointless: the host is out of reach, or this was the agent."""
    kind = attempt.fault.kind if attempt.fault else None
    no_host = kind in ("unreachable", "certificate", "timeout")
    return no_host or attempt.operation == "tools/list" or _wants_certificate(attempt)


def _wants_certificate(attempt: Exchange) -> bool:
    """Gateways finish the TLS handshake, and then refuse the request with a page that says why."""
    refused = attempt.status in (400, 403, 495, 496) and attempt.url.lower().startswith("https:")
    return refused and "certificate" in (attempt.error_text or "").lower()


def _wants_credentials(attempt: Exchange) -> bool:
    rpc_code = as_object(as_object(attempt.envelope).get("error")).get("code")
    named = (attempt.error_code or "").startswith("AUTH_")
    return attempt.status in (401, 403) or rpc_code == _AUTH_RPC_CODE or named


def _explain(
    channel: Channel, attempts: list[Exchange], protocol: ProtocolName | None, revision: str | None
) -> NoVerdictError:
    def cause(attempt: Exchange) -> str:
        # Redacted before it is cut, since half a secret would not be recognised.
        said = attempt.fault.message if attempt.fault else attempt.error_text or ""
        said = " ".join(channel.redactor.text(said).split())
        too_long = not attempt.fault and len(said) > _MAX_QUOTED_CHARS
        return f"{said[:_MAX_QUOTED_CHARS]}…" if too_long else said.rstrip(".")

    last = attempts[-1]
    if _wants_certificate(last):
        return NoVerdictError(
            "unreachable",
            f"{last.url} wants a client certificate that it trusts (HTTP {last.status})."
            " Pass --client-cert and --client-key.",
        )
    suspects = [last] if last.operation == "tools/list" else attempts
    if refusal := next(filter(_wants_credentials, suspects), None):
        if channel.principal.credential.is_anonymous:
            problem, advice = "wants credentials", "Pass --auth, or set ADCP_AUTH_TOKEN"
            if "resource_metadata" in refusal.headers.get("www-authenticate", ""):
                advice += ", or log in with --auth-scheme browser"
        elif (channel.principal.credential.secret or "").lower().startswith("bearer "):
            problem, advice = "refused the credentials", "Give --auth the token without 'Bearer '"
        else:
            problem, advice = "refused the credentials", "Check --auth and --auth-scheme"
        message = f"{refusal.url} {problem} ({cause(refusal)}). {advice}."
        return NoVerdictError("auth_required", message)
    if last.operation == "tools/list":
        advice = "" if revision else " If it speaks several MCP revisions, try --mcp-revision."
        message = f"tools/list failed at {last.url}: {cause(last)}.{advice}"
        return NoVerdictError("unreachable", message)
    if _is_conclusive(last):
        message = f"Cannot reach the agent: {cause(last)}."
        # In TLS 1.3 a client is refused after the handshake, and the alert is often lost.
        if last.url.lower().startswith("https:") and HUNG_UP in message:
            message += " If it wants a client certificate, check --client-cert and --client-key."
        return NoVerdictError("unreachable", message)
    telling = next((each for each in attempts if each.status not in (404, 405)), attempts[0])
    suspect = "--mcp-revision and the URL's path" if revision else "the URL's path"
    return NoVerdictError(
        "unreachable",
        f"No {protocol.upper() if protocol else 'MCP or A2A'} agent answers at {channel.agent_url}"
        f" ({telling.operation} at {telling.url}: {cause(telling)}). Check {suspect}.",
    )
