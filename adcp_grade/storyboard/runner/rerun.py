"""The command that repeats one storyboard of a run. It never holds a credential."""

import shlex
from collections.abc import Iterator

from adcp_grade.core.jsonvalue import show
from adcp_grade.core.options import DEFAULT_STALENESS, Credential, Network, RunOptions, variable_for
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.urls import origin
from adcp_grade.suite.model import LoadedStoryboard


def rerun_command(
    options: RunOptions, selection: dict[str, object], version: str | None, redactor: Redactor
) -> str:
    flags = {**_connection(options), **_behaviour(options), **_suite(options, version), **selection}
    command = ["grade", "request-signing"] if options.signing.vectors_only else ["run"]
    if options.signing.vectors_only:
        flags |= _vectors(options)
    words = ["adcp-grade", *command]
    for number, url in enumerate(options.urls, 1):
        words.append(_word(url, "ADCP_URL" if number == 1 else f"ADCP_URL_{number}", redactor))
    for flag, value in flags.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if item:
                text = show(redactor.clean(item)) if isinstance(item, dict) else str(item)
                variable = variable_for(flag.removeprefix("--"), "ADCP")
                words += [flag] if item is True else [flag, _word(text, variable, redactor)]
    for key, agent in options.agents.items():
        url = _word(agent.url, variable_for(key, "ADCP_URL"), redactor)
        words += ["--agent", shlex.quote(f"{key}=") + url]
    return " ".join([*words, *_credentials(options)])


def _word(text: str, variable: str, redactor: Redactor) -> str:
    """A URL that holds a secret is read from a variable: masked, it would lead elsewhere."""
    if origin(text) and redactor.text(text) != text:
        return f'"${{{variable}?}}"'
    return shlex.quote(text)


def _vectors(options: RunOptions) -> dict[str, object]:
    signing = options.signing
    return {
        "--storyboards": None,
        "--transport": signing.transport,
        "--only": ",".join(signing.only),
        "--skip": ",".join(signing.skip),
    }


def selecting(loaded: LoadedStoryboard) -> dict[str, object]:
    is_file = loaded.origin == "file"
    return {"--file": loaded.file} if is_file else {"--storyboards": loaded.storyboard.id}


def _suite(options: RunOptions, version: str | None) -> dict[str, object]:
    suite = options.suite
    return {
        "--suite": suite.choice != "all" and suite.choice,
        "--compliance-dir": suite.directory,
        "--compliance-version": not suite.directory and version,
        "--compliance-digest": suite.digest,
    }


def _connection(options: RunOptions) -> dict[str, object]:
    network, credential, webhooks = options.network, options.credential, options.webhooks
    router = options.trusted_match
    return {
        "--default-agent": options.default_agent,
        "--protocol": options.protocol,
        "--mcp-revision": options.mcp_revision,
        "--allow-http": network.allow_http,
        "--timeout": network.timeout != Network().timeout and network.timeout,
        "--ca-file": network.ca_file,
        "--client-cert": network.client_cert,
        "--signing-key": options.signing_key,
        "--client-key": network.client_key,
        "--auth-scheme": credential.scheme != "bearer" and credential.scheme,
        "--oauth-client-id": credential.client_id,
        "--oauth-token-url": credential.token_url,
        "--oauth-scope": credential.scope,
        "--oauth-resource": credential.resource,
        "--oauth-audience": credential.audience,
        "--webhook-receiver": webhooks.receiver,
        "--no-webhook-receiver": webhooks.receiver is False,
        "--webhook-receiver-host": webhooks.host,
        "--webhook-receiver-port": webhooks.port,
        "--webhook-receiver-public-url": webhooks.public_url,
        "--webhook-receiver-tls-cert": webhooks.tls_cert,
        "--webhook-receiver-tls-key": webhooks.tls_key,
        "--webhook-jwks": webhooks.jwks,
        "--webhook-replay-url": webhooks.replay_url,
        "--trusted-match-context-url": router and router.context_url,
        "--trusted-match-identity-url": router and router.identity_url,
    }


def _behaviour(options: RunOptions) -> dict[str, object]:
    return {
        "--multi-instance-strategy": options.strategy != "round-robin" and options.strategy,
        "--schema-mode": options.schema_mode != "strict" and options.schema_mode,
        "--test-kit": options.test_kit,
        "--context": options.context,
        "--account": options.account,
        "--invariants": options.plugins,
        "--contract": options.contracts,
        "--allow-writes": options.allow_writes or set(options.all_urls) == {*options.started_urls},
        "--allow-live-side-effects": options.allow_live_side_effects,
        "--skip-rate-abuse": options.signing.skip_rate_abuse,
        "--rate-abuse-cap": options.signing.rate_abuse_cap,
        "--covers-content-digest": options.signing.covers_content_digest,
        "--skip-controller-seeding": options.skip_controller_seeding,
        "--max-time": options.max_time,
        "--max-staleness": options.max_staleness != DEFAULT_STALENESS
        and str(options.max_staleness),
        "--no-errata": not options.errata,
    }


def _credentials(options: RunOptions) -> Iterator[str]:
    """The main secret is read from ADCP_AUTH_TOKEN, so only the others need a variable."""
    named: dict[str, dict[str, Credential]] = {
        "--agent-auth": {key: agent.credential for key, agent in options.agents.items()},
        "--kit-auth": options.kit_credentials,
    }
    for flag, credentials in named.items():
        for key in (key for key, credential in credentials.items() if credential.secret):
            yield f'{flag} {shlex.quote(key + "=")}"${variable_for(key)}"'
    for name in options.credential.headers:
        yield f'-H {shlex.quote(name + ": ")}"${variable_for(name, "ADCP_HEADER")}"'
    for name in options.trusted_match.invalid_headers if options.trusted_match else ():
        variable = variable_for(name, "ADCP_INVALID_HEADER")
        yield f'--trusted-match-invalid-header {shlex.quote(name + ": ")}"${variable}"'
