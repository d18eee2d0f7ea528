"""The option groups of `run`, which other commands share, and how they become RunOptions."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Option

from adcp_grade.cli import values
from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.options import (
    AuthScheme,
    Credential,
    DigestPolicy,
    McpRevision,
    NamedAgent,
    Network,
    ProtocolName,
    RunOptions,
    SchemaMode,
    SuiteChoice,
    SuiteOptions,
    TrustedMatchOptions,
    WebhookOptions,
    variable_for,
)

Many = list[str] | None
Text = str | None
File = Path | None
AllowWrites = Annotated[
    bool, Option("--allow-writes", help="The agent is a throwaway copy: write with no sandbox.")
]


@dataclass
class ConnectionFlags:
    auth: Annotated[
        Text,
        Option(
            envvar="ADCP_AUTH_TOKEN",
            metavar="SECRET",
            help="The token, USER:PASSWORD or client secret. Any secret or header value may be "
            "given as '$ENV:NAME' or '$FILE:PATH'.",
        ),
    ] = None
    auth_file: Annotated[File, Option(help="Read --auth from a file.")] = None
    auth_scheme: Annotated[
        AuthScheme, Option(help="How --auth is used. 'browser' logs in with OAuth instead.")
    ] = "bearer"
    oauth_client_id: Annotated[Text, Option(metavar="ID", help="The OAuth client.")] = None
    oauth_token_url: Annotated[Text, Option(metavar="URL", help="Default: discovered.")] = None
    oauth_scope: Annotated[Text, Option(metavar="SCOPE", help="The scope to ask for.")] = None
    oauth_resource: Annotated[
        Text, Option(metavar="URI", help="Default: the agent's. 'none' sends none.")
    ] = None
    oauth_audience: Annotated[Text, Option(metavar="NAME", help="The audience to ask for.")] = None
    header: Annotated[
        Many, Option("-H", "--header", metavar="'NAME: VALUE'", help="An extra header. Repeatable.")
    ] = None
    signing_key: Annotated[
        File, Option(help="A private JWK, for the calls that the agent wants signed.")
    ] = None
    protocol: Annotated[ProtocolName | None, Option(help="Default: detected.")] = None
    mcp_revision: Annotated[
        McpRevision | None,
        Option(metavar="DATE", help="Speak only this MCP revision. Default: the newest offered."),
    ] = None
    allow_http: Annotated[bool, Option("--allow-http", help="Allow plain HTTP.")] = False
    timeout: Annotated[float, Option(metavar="SECONDS", help="For each whole exchange.")] = 30.0
    ca_file: Annotated[File, Option(help="Also trust this CA (PEM).")] = None
    client_cert: Annotated[File, Option(help="A client certificate (PEM).")] = None
    client_key: Annotated[File, Option(help="Its key, if in another file.")] = None

    def apply(self, options: RunOptions) -> RunOptions:
        from_file = self.auth_file and values.secret_in(self.auth_file)
        credential = Credential(
            scheme=self.auth_scheme,
            secret=from_file or values.secret(self.auth or "") or None,
            client_id=self.oauth_client_id,
            token_url=self.oauth_token_url,
            scope=self.oauth_scope,
            resource=self.oauth_resource,
            audience=self.oauth_audience,
            headers=_headers(self.header, "-H"),
        )
        network = Network(
            allow_http=self.allow_http,
            timeout=self.timeout,
            ca_file=self.ca_file,
            client_cert=self.client_cert,
            client_key=self.client_key,
        )
        return replace(
            options,
            credential=credential,
            signing_key=self.signing_key,
            network=network,
            protocol=self.protocol,
            mcp_revision=self.mcp_revision,
        )


@dataclass
class AgentFlags:
    agent: Annotated[Many, Option(metavar="KEY=URL", help="One of several agents. Repeatable.")] = (
        None
    )
    agent_auth: Annotated[
        Many,
        Option(
            metavar="KEY=SECRET",
            help="That agent's token, or basic:USER:PASSWORD. Default: ADCP_AUTH_TOKEN_<KEY>.",
        ),
    ] = None
    default_agent: Annotated[Text, Option(metavar="KEY", help="Default: the first.")] = None

    def apply(self, options: RunOptions) -> RunOptions:
        urls = values.pairs(self.agent, "--agent")
        secrets = values.secret_pairs(self.agent_auth, "--agent-auth")
        for key in secrets.keys() - urls.keys():
            raise UsageError(f"--agent-auth names '{key}', and no --agent has that key.")
        agents = {}
        for key, url in urls.items():
            credential = _credential(secrets.get(key) or os.environ.get(variable_for(key), ""))
            agents[key] = NamedAgent(url=url, credential=credential)
        return replace(options, agents=agents, default_agent=self.default_agent)


@dataclass
class SuiteFlags:
    suite: Annotated[SuiteChoice, Option(help="Whose storyboards.")] = "all"
    compliance_version: Annotated[
        Text, Option(metavar="VERSION", help="Default: from what the agent declares.")
    ] = None
    compliance_dir: Annotated[File, Option(help="A folder with compliance/ and schemas/.")] = None
    compliance_digest: Annotated[
        Text, Option(metavar="DIGEST", help="Refuse a suite with other content.")
    ] = None

    def apply(self, options: RunOptions) -> RunOptions:
        suite = SuiteOptions(
            choice=self.suite,
            version=self.compliance_version,
            directory=self.compliance_dir,
            digest=self.compliance_digest,
        )
        return replace(options, suite=suite)


@dataclass
class GradingFlags:
    test_kit: Annotated[File, Option(help="Laid over each storyboard's own kit.")] = None
    kit_auth: Annotated[
        Many, Option(metavar="KIT=SECRET", help="The credential of a kit's special principal.")
    ] = None
    context: Annotated[
        Many, Option(metavar="KEY=VALUE|JSON|@FILE", help="Seed $context values. Repeatable.")
    ] = None
    account: Annotated[Text, Option(metavar="ID|JSON", help="The sandbox account to use.")] = None
    invariants: Annotated[
        list[Path] | None, Option(metavar="FILE.py", help="Load your own invariants and checks.")
    ] = None
    schema_mode: Annotated[SchemaMode, Option(help="Which schema verdict decides.")] = "strict"
    contract: Annotated[
        Many, Option(metavar="ID", help="A test-kit contract that is in scope.")
    ] = None
    allow_writes: AllowWrites = False
    allow_live_side_effects: Annotated[
        bool,
        Option(
            "--allow-live-side-effects",
            help="As --allow-writes, and allow replay, rate-abuse and rate-limit probes.",
        ),
    ] = False
    skip_controller_seeding: Annotated[
        bool, Option("--skip-controller-seeding", help="The fixtures are seeded some other way.")
    ] = False
    no_errata: Annotated[
        bool, Option("--no-errata", help="Grade the suite's known defects as written.")
    ] = False
    trusted_match_context_url: Annotated[
        Text, Option(metavar="URL", help="A Trusted Match router's context endpoint.")
    ] = None
    trusted_match_identity_url: Annotated[
        Text, Option(metavar="URL", help="Its identity endpoint.")
    ] = None
    trusted_match_invalid_header: Annotated[
        Many, Option(metavar="'NAME: VALUE'", help="A credential that the router must refuse.")
    ] = None

    def apply(self, options: RunOptions) -> RunOptions:
        kit_secrets = values.secret_pairs(self.kit_auth, "--kit-auth")
        return replace(
            options,
            test_kit=self.test_kit,
            kit_credentials={kit: _credential(secret) for kit, secret in kit_secrets.items()},
            context=self._context(),
            account=self._account(),
            plugins=tuple(self.invariants or ()),
            schema_mode=self.schema_mode,
            contracts=values.names(self.contract, "--contract"),
            allow_writes=self.allow_writes,
            allow_live_side_effects=self.allow_live_side_effects,
            skip_controller_seeding=self.skip_controller_seeding,
            errata=not self.no_errata,
            trusted_match=self._trusted_match(),
        )

    def _context(self) -> JsonObject:
        context: JsonObject = {}
        for entry in self.context or ():
            is_json = entry.lstrip().startswith(("{", "@"))
            context |= (
                values.json_object(entry, "--context")
                if is_json
                else values.pairs([entry], "--context")
            )
        return context

    def _account(self) -> JsonObject | None:
        if self.account and self.account.lstrip().startswith(("{", "@")):
            return values.json_object(self.account, "--account")
        return {"account_id": self.account} if self.account else None

    def _trusted_match(self) -> TrustedMatchOptions | None:
        context_url, identity_url = self.trusted_match_context_url, self.trusted_match_identity_url
        if context_url and identity_url:
            headers = _headers(self.trusted_match_invalid_header, "--trusted-match-invalid-header")
            return TrustedMatchOptions(
                context_url=context_url, identity_url=identity_url, invalid_headers=headers
            )
        if context_url or identity_url:
            raise UsageError(
                "Give both --trusted-match-context-url and --trusted-match-identity-url."
            )
        return None


@dataclass
class WebhookFlags:
    webhook_receiver: Annotated[
        bool | None, Option(help="Default: on if a loopback agent declares webhook signing.")
    ] = None
    webhook_receiver_host: Annotated[Text, Option(metavar="ADDRESS", help="Where it listens.")] = (
        None
    )
    webhook_receiver_port: Annotated[
        int | None, Option(min=0, max=65535, metavar="PORT", help="Default: any free port.")
    ] = None
    webhook_receiver_public_url: Annotated[
        Text, Option(metavar="URL", help="The URL that the agent is given.")
    ] = None
    webhook_receiver_tls_cert: Annotated[
        File, Option(help="Serve HTTPS with this certificate.")
    ] = None
    webhook_receiver_tls_key: Annotated[File, Option(help="Its key.")] = None
    webhook_jwks: Annotated[
        Text, Option(metavar="FILE|URL", help="The agent's keys. Default: from its brand.json.")
    ] = None
    webhook_replay_url: Annotated[
        Text, Option(metavar="URL", help="A buyer's webhook receiver, to grade.")
    ] = None

    def apply(self, options: RunOptions) -> RunOptions:
        webhooks = WebhookOptions(
            receiver=self.webhook_receiver,
            host=self.webhook_receiver_host,
            port=self.webhook_receiver_port,
            public_url=self.webhook_receiver_public_url,
            tls_cert=self.webhook_receiver_tls_cert,
            tls_key=self.webhook_receiver_tls_key,
            jwks=self.webhook_jwks,
            replay_url=self.webhook_replay_url,
        )
        return replace(options, webhooks=webhooks)


@dataclass
class SigningFlags:
    skip_rate_abuse: Annotated[
        bool, Option("--skip-rate-abuse", help="Do not flood the agent's signature verifier.")
    ] = False
    rate_abuse_cap: Annotated[
        int | None, Option(min=1, metavar="N", help="Its cap on one key's nonces. Default: 100.")
    ] = None
    covers_content_digest: Annotated[
        DigestPolicy | None, Option(help="Its digest policy. Default: what the agent declares.")
    ] = None

    def apply(self, options: RunOptions) -> RunOptions:
        signing = replace(
            options.signing,
            skip_rate_abuse=self.skip_rate_abuse,
            rate_abuse_cap=self.rate_abuse_cap,
            covers_content_digest=self.covers_content_digest,
        )
        return replace(options, signing=signing)


def _headers(given: Many, option: str) -> dict[str, str]:
    # `NAME=VALUE` is how @adcp/sdk spells a header.
    spelled = [re.sub(r"^([\w-]+)=", r"\1:", each) for each in given or ()]
    return {
        name: values.secret(value) for name, value in values.pairs(spelled, option, ":").items()
    }


def _credential(given: str) -> Credential:
    secret = values.secret(given)
    if secret.startswith("basic:"):
        return Credential(scheme="basic", secret=secret.removeprefix("basic:"))
    return Credential(secret=secret or None)
