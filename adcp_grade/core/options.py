"""Everything an operator can say about a run. `option_table` gives these fields their flags."""

import re
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from adcp_grade.core.jsonvalue import JsonObject

ProtocolName = Literal["mcp", "a2a"]
McpRevision = Literal["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]
AuthScheme = Literal["bearer", "basic", "oauth", "browser"]
Strategy = Literal["round-robin", "multi-pass", "dependency-aware"]
SuiteChoice = Literal["all", "official", "builtin"]
SchemaMode = Literal["strict", "lenient"]
DigestPolicy = Literal["either", "required", "forbidden"]
Format = Literal["table", "json", "junit", "html", "markdown"]

DEFAULT_JOBS = 8
DEFAULT_STALENESS = 3.0
AUTH_VARIABLE = "ADCP_AUTH_TOKEN"
SECOND_AUTH_VARIABLE = "ADCP_SECOND_AUTH_TOKEN"


class Credential(Struct, kw_only=True, frozen=True):
    """How the grader identifies itself to one agent. The default is anonymous."""

    scheme: AuthScheme = "bearer"
    secret: str | None = None  # the token, `user:password`, or the OAuth client secret
    client_id: str | None = None
    token_url: str | None = None
    scope: str | None = None
    resource: str | None = None  # RFC 8707; by default the agent's own, and `none` sends none
    audience: str | None = None
    headers: dict[str, str] = {}
    variable: str = AUTH_VARIABLE  # where a rerun command or a curl snippet reads the secret

    @property
    def is_anonymous(self) -> bool:
        return not (self.secret or self.headers or self.uses_oauth)

    @property
    def uses_oauth(self) -> bool:
        """Whether tokens are issued for it, by client credentials or after a browser login."""
        return self.scheme in ("oauth", "browser")

    def __repr__(self) -> str:
        return f"Credential(scheme={self.scheme!r})"


def variable_for(name: str, prefix: str = AUTH_VARIABLE) -> str:
    """The environment variable that holds the secret of an agent, a kit or a header."""
    return f"{prefix}_" + re.sub("[^A-Z0-9]", "_", name.upper())


class NamedAgent(Struct, kw_only=True, frozen=True):
    url: str
    credential: Credential = Credential()


class Network(Struct, kw_only=True, frozen=True):
    allow_http: bool = False
    timeout: float = 30.0  # seconds for one whole exchange
    ca_file: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None


class SuiteOptions(Struct, kw_only=True, frozen=True):
    choice: SuiteChoice = "all"
    version: str | None = None
    directory: Path | None = None
    digest: str | None = None  # refuse a suite with any other content


class WebhookOptions(Struct, kw_only=True, frozen=True):
    receiver: bool | None = None  # None: on when another option or a loopback agent calls for it
    host: str | None = None
    port: int | None = None
    public_url: str | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    jwks: str | None = None  # a file or a URL, in place of the agent's brand.json
    replay_url: str | None = None  # a buyer's receiver, for `replay_webhook_vector`
    required_tag: str | None = None  # of signatures, where a step names none
    replay_store: Any = None  # a `signing.ReplayStore`
    revocation_store: Any = None  # a `signing.RevocationStore`


class SigningOptions(Struct, kw_only=True, frozen=True):
    vectors_only: bool = False  # `grade request-signing`: whatever the agent declares or speaks
    transport: Literal["raw", "mcp"] | None = None
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    skip_rate_abuse: bool = False
    rate_abuse_cap: int | None = None
    covers_content_digest: DigestPolicy | None = None


class TrustedMatchOptions(Struct, kw_only=True, frozen=True):
    context_url: str
    identity_url: str
    headers: dict[str, str] = {}  # the publisher's credential
    invalid_headers: dict[str, str] = {}  # a credential that the deployment must refuse


class FuzzOptions(Struct, kw_only=True, frozen=True):
    seed: int | None = None  # of the cases; by default, another one every run
    tasks: tuple[str, ...] = ()  # by default, all that the agent offers
    folder: Path = Path("fuzz-findings")  # for the regression storyboards


class RunOptions(Struct, kw_only=True, frozen=True):
    # who is graded
    urls: tuple[str, ...] = ()  # replicas of one agent
    credential: Credential = Credential()
    second_credential: Credential | None = None  # of another principal on the default agent
    signing_key: Path | None = None  # a private JWK, for the calls that an agent wants signed
    agents: dict[str, NamedAgent] = {}
    default_agent: str | None = None
    agent_tools: frozenset[str] | None = None  # in place of those that the default agent lists
    protocol: ProtocolName | None = None
    mcp_revision: McpRevision | None = None  # None: the newest that the agent offers
    network: Network = Network()
    strategy: Strategy = "round-robin"
    # on what
    suite: SuiteOptions = SuiteOptions()
    storyboards: tuple[str, ...] = ()
    tracks: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    with_suite: bool = False  # `files` run beside the suite, and not in place of it
    only: frozenset[str] | None = None  # of the storyboards so selected, just these ids
    shard: tuple[int, int] | None = None  # (I, N), counted from 1
    test_kit: Path | None = None
    kit_credentials: dict[str, Credential] = {}  # by the id of a kit for a special principal
    context: JsonObject = {}
    account: JsonObject | None = None  # on the default agent
    plugins: tuple[Path, ...] = ()  # Python files that register invariants and checks
    # how
    schema_mode: SchemaMode = "strict"
    contracts: tuple[str, ...] = ()
    allow_writes: bool = False  # the agents are throwaway copies
    started_urls: tuple[str, ...] = ()  # of agents that the grader itself started
    allow_live_side_effects: bool = False  # implies `allow_writes`
    skip_controller_seeding: bool = False
    errata: bool = True
    max_time: float | None = None
    max_staleness: float = DEFAULT_STALENESS  # seconds for which a read may miss a write
    jobs: int = DEFAULT_JOBS
    seed: int | None = None  # of the ids that the run makes up; by default, new ones every run
    reset: str | None = None  # a shell command that empties the agent
    webhooks: WebhookOptions = field(default_factory=WebhookOptions)
    signing: SigningOptions = SigningOptions()
    trusted_match: TrustedMatchOptions | None = None
    fuzz: FuzzOptions = FuzzOptions()

    @property
    def is_only_files(self) -> bool:
        return bool(self.files) and not self.with_suite

    @property
    def all_urls(self) -> list[str]:
        """Of every replica and every named agent."""
        return [*self.urls, *(agent.url for agent in self.agents.values())]


class Job(Struct, kw_only=True, frozen=True):
    """All that one command asks for: the run, and what the command line does around it."""

    options: RunOptions = field(default_factory=RunOptions)
    start: str | None = None  # a shell command that serves the agent
    start_timeout: float = 60.0
    dry_run: bool = False
    last_failed: bool = False
    format: Format = "table"
    json: bool = False
    full: bool = False  # the terminal report, however long
    cause: int | None = None  # only this one of its causes
    reports: tuple[Path, ...] = ()
    baseline: Path | None = None
    write_baseline: Path | None = None
    verbose: bool = False

    @property
    def printed_format(self) -> Format:
        return "json" if self.json else self.format
