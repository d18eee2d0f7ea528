"""Every option, once. The flags, `--help`, the environment, the config file, the rerun command
and the redactor all read this table. A new option is a row here and a field in `options.py`."""

from dataclasses import replace
from typing import Any

from adcp_grade.core import option_forms as forms
from adcp_grade.core.option_rows import Row
from adcp_grade.core.options import AUTH_VARIABLE, SECOND_AUTH_VARIABLE

Rows = tuple[Row, ...]


def _all_with(*rows: Row, **marks: Any) -> Rows:
    return tuple(replace(row, **marks) for row in rows)


# fmt: off
URL = Row("url", "urls", "The agent. Several URLs are its replicas.", "URL", forms.URLS,
          secret="in_url", rivals="agent")

CREDENTIALS = _all_with(
    Row("auth", "credential.secret",
        "The token, USER:PASSWORD or client secret. Any secret or header value may be given as "
        "'$ENV:NAME' or '$FILE:PATH'.", "SECRET", forms.SECRET,
        variable=AUTH_VARIABLE, secret="whole", rivals="auth"),
    Row("auth-file", "credential.secret", "Read --auth from a file.", "FILE", forms.SECRET_FILE,
        secret="whole", rivals="auth"),
    Row("auth-scheme", "credential.scheme",
        "How --auth is used. 'browser' logs in with OAuth instead."),
    Row("second-auth", "second_credential",
        "Another principal's token, or basic:USER:PASSWORD.", "SECRET", forms.SECOND_CREDENTIAL,
        variable=SECOND_AUTH_VARIABLE, secret="whole"),
    Row("oauth-client-id", "credential.client_id", "The OAuth client.", "ID"),
    Row("oauth-token-url", "credential.token_url", "Default: discovered.", "URL", secret="in_url"),
    Row("oauth-scope", "credential.scope", "The scope to ask for.", "SCOPE"),
    Row("oauth-resource", "credential.resource", "Default: the agent's. 'none' sends none.", "URI"),
    Row("oauth-audience", "credential.audience", "The audience to ask for.", "NAME"),
    Row("header", "credential.headers", "An extra header. Repeatable.", "'NAME: VALUE'",
        forms.headers_form("ADCP_HEADER"), short="-H", secret="whole"),
    Row("signing-key", "signing_key", "A private JWK, for the calls that the agent wants signed."),
    Row("client-cert", "network.client_cert", "A client certificate (PEM)."),
    Row("client-key", "network.client_key", "Its key, if in another file."),
    of_the_agent=True,
)

NETWORK = (
    Row("allow-http", "network.allow_http", "Allow plain HTTP."),
    Row("protocol", "protocol", "Default: detected."),
    Row("mcp-revision", "mcp_revision",
        "Speak only this MCP revision. Default: the newest offered.", "DATE"),
    Row("timeout", "network.timeout", "For each whole exchange.", "SECONDS"),
    Row("ca-file", "network.ca_file", "Also trust this CA (PEM)."),
)

STARTING = (
    Row("start", "start", "Start the agent with this, and stop it afterwards.", "COMMAND",
        forms.SHELL_LINE, of_the_agent=True),
    Row("start-timeout", "start_timeout", "How long it may take to answer.", "SECONDS"),
)

WRITES = _all_with(
    Row("account", "account", "The sandbox account to use.", "ID|JSON", forms.ACCOUNT),
    Row("allow-writes", "allow_writes", "The agent is a throwaway copy: write with no sandbox."),
    Row("allow-live-side-effects", "allow_live_side_effects",
        "As --allow-writes, and allow replay, rate-abuse and rate-limit probes."),
    of_the_agent=True,
)

OFFICIAL_SUITE = (
    Row("compliance-version", "suite.version", "Default: from what the agent declares.", "VERSION"),
    Row("compliance-dir", "suite.directory", "A folder with compliance/ and schemas/."),
    Row("compliance-digest", "suite.digest", "Refuse a suite with other content.", "DIGEST"),
)

SUITE = (Row("suite", "suite.choice", "Whose storyboards."), *OFFICIAL_SUITE)
FUZZING = (
    Row("seed", "fuzz.seed", "The same seed sends the same cases. Default: a new one.", "N"),
    Row("tasks", "fuzz.tasks", "Only these tasks.", "A,B", forms.NAMES, setting_for="none"),
    Row("findings-dir", "fuzz.folder", "Where a storyboard is saved for each finding.", "FOLDER"),
)

SELECTION = (
    Row("storyboards", "storyboards", "Only these storyboards or bundles.", "A,B", forms.NAMES,
        rivals="selection", setting_for="run"),
    Row("tracks", "tracks", "Only these tracks.", "A,B", forms.NAMES,
        rivals="selection", setting_for="run"),
    Row("file", "files", "Only this storyboard file. Repeatable.", "FILE",
        rivals="selection", setting_for="run"),
    Row("with-suite", "with_suite", "Run each --file beside the suite, not in place of it.",
        setting_for="run"),
    Row("shard", "shard", "Only the Ith of N parts of the run.", "I/N", forms.SHARD,
        setting_for="run"),
    Row("last-failed", "last_failed", "What failed last time, then the rest.", setting_for="none"),
    Row("dry-run", "dry_run", "Show what would run, and why the rest would not.",
        setting_for="none"),
)

PACING = _all_with(
    Row("jobs", "jobs", "Most steps at once, of those that cannot interfere. 1: in turn.", "N"),
    Row("reset", "reset", "Empty the agent with this between storyboards.", "COMMAND",
        forms.SHELL_LINE, of_the_agent=True),
    Row("max-time", "max_time", "For the whole run.", "SECONDS"),
    Row("max-staleness", "max_staleness", "How long a write may take to show in reads.", "SECONDS"),
    Row("multi-instance-strategy", "strategy", "How steps are spread over several URLs."),
    setting_for="run",
)

REPORTS = (
    Row("format", "format", "What goes to stdout.", setting_for="run"),
    Row("json", "json", "Short for --format json.", setting_for="none"),
    Row("full", "full", "Print the whole report, not only what matters most.", setting_for="run"),
    Row("cause", "cause", "Print this cause alone, with its request and reply.", "N", least=1,
        setting_for="none"),
    Row("report", "reports", "Also write a .json, .xml, .html, .md or .txt. Repeatable.", "FILE",
        setting_for="run"),
    Row("baseline", "baseline", "Accepted failures and gaps, and what is graded.", "FILE",
        setting_for="run"),
    Row("write-baseline", "write_baseline", "Accept this run as the baseline.", "FILE",
        setting_for="none"),
)
OUTPUT = (
    *REPORTS,
    Row("verbose", "verbose", "Stream every exchange.", short="-v", setting_for="run"),
)

GRADING = (
    Row("test-kit", "test_kit", "Laid over each storyboard's own kit.", of_the_agent=True),
    Row("kit-auth", "kit_credentials", "The credential of a kit's special principal.", "KIT=SECRET",
        forms.NAMED_CREDENTIALS, secret="whole", of_the_agent=True),
    Row("context", "context", "Seed $context values. Repeatable.", "KEY=VALUE|JSON|@FILE",
        forms.CONTEXT),
    Row("invariants", "plugins", "Load your own invariants and checks.", "FILE.py"),
    Row("schema-mode", "schema_mode", "Which schema verdict decides."),
    Row("contract", "contracts", "A test-kit contract that is in scope.", "ID", forms.NAMES),
    Row("skip-controller-seeding", "skip_controller_seeding",
        "The fixtures are seeded some other way."),
    Row("no-errata", "errata", "Grade the suite's known defects as written.", form=forms.NEGATED),
)

AGENTS = (
    Row("agent", "agents.*.url", "One of several agents. Repeatable.", "KEY=URL", forms.NAMED_URLS,
        secret="in_url", rivals="agent"),
    Row("agent-auth", "agents.*.credential",
        "That agent's token, or basic:USER:PASSWORD. Default: ADCP_AUTH_TOKEN_<KEY>.", "KEY=SECRET",
        forms.NAMED_CREDENTIALS, secret="whole", of_the_agent=True),
    Row("default-agent", "default_agent", "Default: the first.", "KEY", rivals="agent"),
)

TRUSTED_MATCH = (
    Row("trusted-match-context-url", "trusted_match.context_url",
        "A Trusted Match router's context endpoint.", "URL", secret="in_url"),
    Row("trusted-match-identity-url", "trusted_match.identity_url", "Its identity endpoint.", "URL",
        secret="in_url"),
    Row("trusted-match-header", "trusted_match.headers",
        "The publisher's credential. Default, at the agent's own origin: --auth.", "'NAME: VALUE'",
        forms.headers_form("ADCP_ROUTER_HEADER"), secret="whole", of_the_agent=True),
    # No secret to the redactor: a made-up value such as "invalid" is rightly echoed.
    Row("trusted-match-invalid-header", "trusted_match.invalid_headers",
        "A credential that the router must refuse.", "'NAME: VALUE'",
        forms.headers_form("ADCP_INVALID_HEADER"), of_the_agent=True),
)

WEBHOOKS = (
    Row("webhook-receiver", "webhooks.receiver",
        "Default: on if a loopback agent declares webhook signing."),
    Row("webhook-receiver-host", "webhooks.host", "Where it listens.", "ADDRESS"),
    Row("webhook-receiver-port", "webhooks.port", "Default: any free port.", "PORT",
        least=0, most=65535),
    Row("webhook-receiver-public-url", "webhooks.public_url", "The URL that the agent is given.",
        "URL"),
    Row("webhook-receiver-tls-cert", "webhooks.tls_cert", "Serve HTTPS with this certificate."),
    Row("webhook-receiver-tls-key", "webhooks.tls_key", "Its key."),
    Row("webhook-jwks", "webhooks.jwks", "The agent's keys. Default: from its brand.json.",
        "FILE|URL", forms.FILE_OR_URL, secret="in_url"),
    Row("webhook-replay-url", "webhooks.replay_url", "A buyer's webhook receiver, to grade.", "URL",
        secret="in_url"),
)

SIGNING = (
    Row("skip-rate-abuse", "signing.skip_rate_abuse",
        "Do not flood the agent's signature verifier."),
    Row("rate-abuse-cap", "signing.rate_abuse_cap", "Its cap on one key's nonces. Default: 100.",
        "N", least=1),
    Row("covers-content-digest", "signing.covers_content_digest",
        "Its digest policy. Default: what the agent declares."),
)

VECTORS = _all_with(
    Row("transport", "signing.transport",
        "raw: an endpoint for each operation. Default: detected, A2A included."),
    Row("only", "signing.only", "Only these vectors, such as 016.", "A,B", forms.NAMES),
    Row("skip", "signing.skip", "Not these vectors.", "A,B", forms.NAMES),
    setting_for="none",
)
# fmt: on

CONNECTION = (URL, *CREDENTIALS, *NETWORK)

# `--help` shows these first, and then the rest under these headings.
COMMON = ("auth", "allow-http", "storyboards", "report", "baseline")
PANELS: dict[str, Rows] = {
    "Vectors": VECTORS,
    "Fuzzing": FUZZING,
    "Selection": SELECTION,
    "Output": OUTPUT,
    "Starting the agent": STARTING,
    "Writes": WRITES,
    "Connection": (URL, *NETWORK),
    "Credentials": CREDENTIALS,
    "Suite": SUITE,
    "Time and order": PACING,
    "Grading": GRADING,
    "Several agents": AGENTS,
    "Webhooks": WEBHOOKS,
    "Request signing": SIGNING,
    "Trusted Match": TRUSTED_MATCH,
}
OPTIONS: dict[str, Row] = {row.name: row for rows in PANELS.values() for row in rows}
