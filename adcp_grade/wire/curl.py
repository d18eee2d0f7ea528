"""A call as lines for a POSIX shell. Credentials are read from the environment, never written."""

import json
import shlex

from adcp_grade.core.options import Credential, variable_for
from adcp_grade.core.urls import is_loopback, origin, request_target
from adcp_grade.wire.channel import Channel, Rpc

_BREAK = " \\\n  "


def single_call(channel: Channel, url: str, rpc: Rpc) -> str:
    return "\n".join([*_token_lines(channel), _command(channel, url, _rpc_words(rpc))])


def session_call(channel: Channel, url: str, opening: Rpc, calls: list[Rpc]) -> str:
    """Open an MCP session, then send `calls` on it. Only the last one's reply is printed."""
    read_id = r"""tr -d '\r' | awk 'tolower($1) == "mcp-session-id:" { print $2 }'"""
    shared = [_header(name, value) for name, value in opening.headers.items()]
    lines = [
        *_token_lines(channel),
        f"""mcp() {{ {_command(channel, url, [*shared, '"$@"'])}; }}""",
        f"session=$(mcp -D - -o /dev/null {_body(opening)}{_BREAK}| {read_id})",
    ]
    for rpc in calls:
        own = [_header(k, v) for k, v in rpc.headers.items() if k not in opening.headers]
        quiet = [] if rpc is calls[-1] else ["-o /dev/null"]
        words = " ".join(["mcp", *quiet, '-H "mcp-session-id: $session"', *own])
        lines.append(words + _BREAK + _body(rpc))
    return "\n".join(lines)


def _command(channel: Channel, url: str, words: list[str]) -> str:
    return _BREAK.join([_curl(channel, url), *_identity(channel), *words])


def _curl(channel: Channel, url: str) -> str:
    network = channel.http.network
    words = ["curl", "-sSg", "-m", f"{network.timeout:g}", origin(url) + request_target(url)]
    if is_loopback(url):
        words += ["--noproxy", "*"]
    files = {"--cacert": network.ca_file}
    if origin(url) == origin(channel.agent_url) or url == channel.principal.credential.token_url:
        files |= {"--cert": network.client_cert, "--key": network.client_key}
    for option, path in files.items():
        if path:
            words += [option, str(path)]
    return " ".join(map(_quote, words))


def _secret_variable(channel: Channel) -> str:
    credential = channel.principal.credential
    if credential.variable != Credential().variable:
        # The variable of a named agent or a kit marks a Basic pair with a prefix.
        return f"${{{credential.variable}#basic:}}"
    # Most other principals are probes with a made-up token, which any other stands in for.
    return "$ADCP_AUTH_TOKEN" if channel.is_operator else "${ADCP_STEP_TOKEN:-invalid:invalid}"


def _identity(channel: Channel) -> list[str]:
    credential, extra = channel.principal.credential, channel.principal.extra_headers
    words = []
    if credential.secret and credential.scheme == "basic":
        words.append(f'-u "{_secret_variable(channel)}"')
    elif credential.secret or credential.uses_oauth:
        token = "$token" if credential.uses_oauth else _secret_variable(channel)
        sent = {"authorization": f"Bearer {token}", "x-adcp-auth": token}
        words += [f'-H "{name}: {value}"' for name, value in sent.items() if name not in extra]
    for name in extra:
        variable = variable_for(name, "ADCP_HEADER")
        words.append(f'-H {_quote(f"{name}: ")}"${{{variable}?}}"')
    return words


def _token_lines(channel: Channel) -> list[str]:
    credential, secret = channel.principal.credential, _secret_variable(channel)
    tokens = channel.principal.tokens
    if tokens is None:
        return []
    if credential.scheme == "browser":
        return ["token=${ADCP_ACCESS_TOKEN?}"]
    words = [_curl(channel, tokens.url), "-d grant_type=client_credentials"]
    for name, value in tokens.wanted.items():
        words.append(f"--data-urlencode {_quote(f'{name}={value}')}")
    if tokens.secret_in_body:
        words.append(f"--data-urlencode {_quote(f'client_id={credential.client_id}')}")
        words.append(f'--data-urlencode "client_secret={secret}"')
    else:
        words.append(f'-u {_quote(f"{credential.client_id}:")}"{secret}"')
    words.append(r"""| sed -n 's/.*"access_token" *: *"\([^"]*\)".*/\1/p' | tr -d '\\'""")
    return [f"token=$({_BREAK.join(words)})"]


def _rpc_words(rpc: Rpc) -> list[str]:
    return [*(_header(name, value) for name, value in rpc.headers.items()), _body(rpc)]


def _header(name: str, value: str) -> str:
    return f"-H {_quote(f'{name}: {value}')}"


def _body(rpc: Rpc) -> str:
    # With no apostrophe left, masking part of the body later cannot unbalance the shell's quotes.
    message = rpc.message | ({} if rpc.id is None else {"id": 1})
    text = json.dumps(message, separators=(",", ":")).replace("'", "\\u0027")
    return f"-d '{text}'"


def _quote(word: str) -> str:
    return shlex.quote("".join(char if char.isprintable() else "?" for char in word))
