"""A rerun command, pasted into a shell, gives the same options again and shows no secret."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core.option_table import OPTIONS
from adcp_grade.core.options import (
    SECOND_AUTH_VARIABLE,
    Credential,
    Job,
    NamedAgent,
    RunOptions,
    SigningOptions,
    SuiteOptions,
    TrustedMatchOptions,
)
from adcp_grade.core.redaction import Redactor
from adcp_grade.core.rerun import command_line
from adcp_grade.storyboard.runner.rerun import rerun_command
from tests.cli.parsing import job_of

URL = "https://agent.example/mcp"
KEYED_URL = f"{URL}?k=hunter2-Zx81"
VARIABLES = {
    "ADCP_AUTH_TOKEN": "hunter2 'main'",
    SECOND_AUTH_VARIABLE: "basic:second:hunter2 $x",
    "ADCP_AUTH_TOKEN_MY_SIGNALS": "hunter2-signals",
    "ADCP_AUTH_TOKEN_LIVE": "basic:kit:hunter2-kit",
    "ADCP_HEADER_X_KEY": "hunter2 header",
    "ADCP_INVALID_HEADER_X_KEY": "hunter2 invalid",
    "ADCP_ROUTER_HEADER_X_KEY": "hunter2 router",
    **dict.fromkeys(["ADCP_URL_2", "ADCP_URL_MY_SIGNALS", "ADCP_WEBHOOK_REPLAY_URL"], KEYED_URL),
}
ROUTER = ["--trusted-match-context-url", f"{URL}/c", "--trusted-match-identity-url", f"{URL}/i"]
AGENT = ["--agent", f"my-signals={KEYED_URL}"]
# Options whose values have a syntax of their own. The rest are drawn from their type.
ARGUMENTS = {
    "url": [KEYED_URL],
    "auth": ["--auth", "$ENV:ADCP_AUTH_TOKEN"],
    "auth-file": ["--auth-file", "token"],
    "second-auth": ["--second-auth", VARIABLES[SECOND_AUTH_VARIABLE]],
    "header": ["-H", "X-Key: hunter2 header"],
    "kit-auth": ["--kit-auth", "live=basic:kit:hunter2-kit"],
    "agent": AGENT,
    "agent-auth": [*AGENT, "--agent-auth", "my-signals=hunter2-signals"],
    "shard": ["--shard", "2/3"],
    "context": ["--context", "a=it's $b", "--context", '{"c": [1, null, "é"]}'],
    "webhook-replay-url": ["--webhook-replay-url", KEYED_URL],
    "trusted-match-context-url": ROUTER,
    "trusted-match-identity-url": ROUTER,
    "trusted-match-header": [*ROUTER, "--trusted-match-header", "X-Key: hunter2 router"],
    "trusted-match-invalid-header": [
        *ROUTER,
        *("--trusted-match-invalid-header", "X-Key=hunter2 invalid"),
    ],
}
TEXT = st.text("a-=' \"$`\\*;é\n", max_size=5).map(lambda text: text + "z")
OF_A_RUN = [row for row in OPTIONS.values() if row.path[0] == "options" and row.name != "reset"]
# Set by a command itself, or by a program.
WITHOUT_A_ROW = {
    *("only", "seed", "started_urls", "signing.vectors_only", "credential.variable"),
    *("webhooks.replay_store", "webhooks.revocation_store", "webhooks.required_tag"),
    "agent_tools",
}


def arguments_for(row):
    kind = row.spelling.given
    if row.name in ARGUMENTS:
        return st.just(ARGUMENTS[row.name])
    if kind is bool:
        negated = [[f"--no-{row.name}"]] if row.default is None else []
        return st.sampled_from([[row.flag], *negated])
    if get_origin(kind) is list:
        return st.tuples(st.just(row.flag), TEXT, st.just(row.flag), TEXT)
    values = {int: st.integers(row.least or 0, 9), float: st.floats(0, 1e6)}.get(kind, TEXT)
    if get_origin(kind) is Literal:
        values = st.sampled_from(get_args(kind))
    return st.tuples(st.just(row.flag), values)


def pasted(line):
    script = line.replace("adcp-grade run", r"printf '%s\0'", 1)
    printed = subprocess.run(["/bin/sh", "-c", script], env=VARIABLES, capture_output=True).stdout
    return printed.decode().split("\0")[:-1]


def assert_round_trip(arguments, tmp_path):
    (tmp_path / "token").write_text(VARIABLES["ADCP_AUTH_TOKEN"])
    with mock.patch.dict(os.environ, {"ADCP_AUTH_TOKEN": VARIABLES["ADCP_AUTH_TOKEN"]}):
        options = job_of(URL, *(word for each in arguments for word in each)).options
        line = command_line("run", options, Redactor.for_run(options))
        assert "hunter2" not in line
        assert job_of(*pasted(line)).options == options


def seeded(examples):
    quiet = list(HealthCheck)
    return settings(
        derandomize=True,
        max_examples=examples,
        deadline=None,
        database=None,
        suppress_health_check=quiet,
    )


@seeded(25)
@given(st.tuples(*map(arguments_for, OF_A_RUN)))
def test_every_option_round_trips(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert_round_trip(arguments, tmp_path)


@seeded(60)
@given(st.lists(st.sampled_from(OF_A_RUN).flatmap(arguments_for), max_size=5, unique_by=str))
def test_any_few_options_round_trip(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert_round_trip(arguments, tmp_path)


def leaves(struct, prefix=""):
    for name in struct.__struct_fields__:
        value = getattr(struct, name)
        if isinstance(value, Struct):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name


def test_every_field_has_a_row():
    router = TrustedMatchOptions(context_url=URL, identity_url=URL)
    job = Job(options=RunOptions(trusted_match=router))
    fields = {path.removeprefix("options.") for path in leaves(job)}
    with_a_row = {row.field.partition(".*")[0] for row in OPTIONS.values()}
    assert fields - WITHOUT_A_ROW <= with_a_row <= fields


@pytest.mark.parametrize("name", [row.name for row in OPTIONS.values() if row.secret])
def test_the_redactor_knows_each_option_that_is_marked_secret(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("token").write_text("hunter2-Zx81")
    values = {
        "auth-file": "token",
        **dict.fromkeys(["header", "trusted-match-header"], "X-Key: hunter2-Zx81"),
        "agent": f"b={KEYED_URL}",
        **dict.fromkeys(["kit-auth", "agent-auth"], "b=hunter2-Zx81"),
    }
    row = OPTIONS[name]
    value = values.get(name, KEYED_URL if row.secret == "in_url" else "hunter2-Zx81")
    arguments = [value] if row.is_argument else [row.flag, value]
    options = job_of(*ROUTER, "--agent", f"b={URL}", *arguments).options
    assert Redactor.for_run(options).text("said hunter2-Zx81") == "said [redacted]"


def command(options):
    return rerun_command(options, ("board",), "3.1.0", Redactor.for_run(options))


def test_a_storyboards_rerun_selects_only_it_and_holds_no_shell_line():
    options = job_of(
        *(URL, "--tracks", "core", "--shard", "1/2", "--jobs", "2"),
        *("--start", "KEY=hunter2 serve", "--reset", "KEY=hunter2 empty"),
    ).options
    assert command(replace(options, seed=1)) == (
        f"adcp-grade run {URL} --allow-writes --compliance-version 3.1.0 --storyboards board"
    )


def test_vectors_that_were_left_out_stay_out():
    options = RunOptions(
        urls=(URL,),
        suite=SuiteOptions(digest="sha256:abc"),
        signing=SigningOptions(vectors_only=True, only=("001", "020"), skip=("020",)),
    )
    assert shlex.split(command(options)) == [
        *("adcp-grade", "grade", "request-signing", URL, "--compliance-version", "3.1.0"),
        *("--compliance-digest", "sha256:abc", "--only", "001,020", "--skip", "020"),
    ]


def test_a_url_with_a_secret_is_read_from_a_variable():
    agents = {"b": NamedAgent(url=KEYED_URL, credential=Credential())}
    words = command(RunOptions(urls=(KEYED_URL,), agents=agents)).split()
    assert words[2] == '"${ADCP_URL?}"'
    assert 'b="${ADCP_URL_B?}"' in words
