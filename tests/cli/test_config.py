import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.core.errors import UsageError
from adcp_grade.core.option_table import FUZZING, OPTIONS
from adcp_grade.core.options import SuiteOptions
from tests.cli.parsing import job_of

FIXTURES = Path(__file__).parents[1] / "report" / "format-1"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def job(config, *arguments, **how_saved):
    Path("adcp-grade.toml").write_text(config, **{"encoding": "utf-8", **how_saved})
    return job_of(*arguments)


def test_the_command_line_is_over_the_environment_and_that_over_the_file(monkeypatch):
    config = 'timeout = 1\njobs = 2\nmax-time = 3\nauth = "file"\nallow-http = true'
    monkeypatch.setenv("ADCP_GRADE_TIMEOUT", "10")
    monkeypatch.setenv("ADCP_GRADE_JOBS", "20")
    monkeypatch.setenv("ADCP_GRADE_ALLOW_HTTP", "false")
    monkeypatch.setenv("ADCP_GRADE_HEADER", "X-A: 1 2\nX-B: 3")
    monkeypatch.setenv("ADCP_AUTH_TOKEN", "environment")
    options = job(config, "--timeout", "30").options  # 30 is also the default
    assert (options.network.timeout, options.jobs, options.max_time) == (30, 20, 3)
    assert (options.credential.secret, options.network.allow_http) == ("environment", False)
    assert options.credential.headers == {"X-A": "1 2", "X-B": "3"}


def test_a_given_option_also_replaces_its_rivals():
    config = 'auth-file = "missing"\ntracks = ["core"]\nagent = "a=https://a.example"'
    options = job(config, "https://a.example", "--auth", "x", "--storyboards", "one").options
    assert (options.credential.secret, options.tracks, options.agents) == ("x", (), {})


def test_what_is_said_of_one_agent_is_not_used_on_another(capsys):
    config = (
        'url = "https://test.example/mcp"\nauth = "secret"\nheader = ["X-Key: k"]\n'
        'allow-live-side-effects = true\nstart = "npm start"\ntimeout = 5'
    )
    own = job(config, "https://test.example/a2a")
    assert (own.options.credential.secret, own.start) == ("secret", "npm start")
    other = job(config, "https://live.example/mcp")
    options = other.options
    assert (options.credential.secret, options.credential.headers) == (None, {})
    assert (options.allow_live_side_effects, other.start) == (False, None)
    assert options.network.timeout == 5
    assert "does not use its allow-live-side-effects, auth, header" in capsys.readouterr().err


def test_a_config_of_format_1_still_opens_with_paths_from_its_own_folder(monkeypatch):
    monkeypatch.setenv("SELLER_TOKEN", "secret")
    found = job("broken", "--config", FIXTURES / "adcp-grade.toml")
    options = found.options
    assert (options.urls, options.credential.secret) == (("http://localhost:3001/mcp",), "secret")
    assert options.suite == SuiteOptions(version="3.1.18", digest="sha256:" + "ab12" * 16)
    assert (options.tracks, options.max_time) == (("core", "media_buy"), 600)
    assert (found.start, found.start_timeout) == ("npm start", 20.5)
    assert found.baseline == FIXTURES / "baseline.yaml"
    assert found.reports == (FIXTURES / "out/junit.xml", FIXTURES / "out/report.html")


def test_files_named_inside_values_are_found_from_the_configs_folder():
    Path("ci").mkdir()
    Path("ci/key").write_text("secret\n")
    Path("ci/values.json").write_text('{"a": 1}')
    Path("ci/c.toml").write_text('header = "X-Key: $FILE:key"\ncontext = "@values.json"')
    options = job("", "--config", "ci/c.toml").options
    assert (options.credential.headers, options.context) == ({"X-Key": "secret"}, {"a": 1})


def test_no_config_reads_none_and_a_named_one_must_exist():
    assert job("broken", "--no-config").options.urls == ()
    with pytest.raises(UsageError, match=r"other\.toml: Cannot read the file: No such file"):
        job("", "--config", "other.toml")


def test_a_config_as_windows_saves_it():
    found = job('\n# café\naccount = "né"\n\njobs = 2\n', encoding="utf-8-sig", newline="\r\n")
    assert (found.options.account, found.options.jobs) == ({"account_id": "né"}, 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("allow_http = true", "Unknown setting 'allow_http'. Did you mean 'allow-http'?"),
        ('[run]\nurl = "x"', "Unknown setting 'run'. Settings go at the top"),
        ("compliance-version = 3.10", "compliance-version must be text in quotes."),
        ('allow-http = "false"', "allow-http must be true or false"),
        ("jobs = true", "jobs must be a whole number"),
        ("tracks = []", "tracks names nothing."),
        ('suite = "oficial"', "suite must be one of all, official, builtin. Did you mean 'off"),
        ("webhook-receiver-port = 70000", "webhook-receiver-port: "),
        ('write-baseline = "k.yaml"', "--write-baseline can be given only on the command line."),
        ("format-version = 2", "This release reads only format-version = 1,"),
        ("auth = hunter2", "Broken TOML: Invalid value. Put text in straight quotes"),
        ("auth = ['hunter2']", "auth must be text in quotes."),
        ("jobs =\xa02", "Broken TOML: Invalid value. Replace the no-break space"),
        ("```", "Broken TOML: Invalid statement. Remove the Markdown fence."),
        ("timeout = 6", "Broken TOML: Cannot overwrite a value."),
    ],
)
def test_a_bad_setting_is_refused_at_its_line(line, message):
    with pytest.raises(UsageError) as raised:
        job(f"# Ours.\ntimeout = 5\n{line}\n")
    assert str(raised.value).startswith(f"adcp-grade.toml:3: {message}")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "#" * 70_000], ids=["deep", "large"])
def test_a_config_past_the_limits_is_refused(text):
    with pytest.raises(UsageError, match=r"nested too deeply|over 64 KB"):
        job(text)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("ADCP_GRADE_JOBS", "many")
    with pytest.raises(UsageError, match=r"^ADCP_GRADE_JOBS: "):
        job("")


_KEYS = ["url", "auth", "header", "report", "jobs", "timeout", "suite", "context", "shard", "x.y"]
_VALUES = ['"a"', '""', '"\\u0000"', '"@"', "1", "nan", "true", "[]", '[["a"]]', "{}", "2027-01-01"]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(_KEYS), st.sampled_from(_VALUES), max_size=2))
def test_any_config_is_read_or_refused_in_words(values):
    try:
        found = job("\n".join(f"{key} = {value}" for key, value in values.items()))
    except UsageError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert found.options.jobs == 8


def test_the_file_pins_the_suite_for_every_command(command, shop):
    config = (
        f'url = "{shop.url}"\nallow-http = true\nsuite = "official"\ncompliance-dir = "suite"\n'
        'storyboards = "alpha"\nreport = "r.json"\ncompliance-version = "3.1.0"\n'
    )
    Path("adcp-grade.toml").write_text(config)
    assert (command("run").code, shop.asked()) == (0, ["alpha"])
    assert "gamma" in command("list").out
    assert command("step", shop.url, "beta", "ask").code == 1
    digest = json.loads(Path("r.json").read_bytes())["run_summary"]["run"]["suite"]["digest"]
    Path("adcp-grade.toml").write_text(f'{config}compliance-digest = "{digest}"')
    assert command("run").code == 0
    Path("suite/compliance/universal/beta.yaml").write_text("{}")
    for ended in (command("run"), command("list")):
        assert (ended.code, "not the pinned" in ended.err) == (2, True)


def test_a_second_principal_has_a_variable_and_stays_with_its_own_agent(monkeypatch):
    config = 'url = "https://test.example/mcp"\nsecond-auth = "basic:b:file"'
    own = job(config).options.second_credential
    assert (own.scheme, own.secret) == ("basic", "b:file")
    assert job(config, "https://live.example/mcp").options.second_credential is None
    monkeypatch.setenv("ADCP_SECOND_AUTH_TOKEN", "environment")
    assert job(config).options.second_credential.secret == "environment"
    with pytest.raises(UsageError, match="--second-auth has no secret"):
        job(config, "--second-auth", "")


def test_step_takes_the_url_from_the_file(command, shop):
    Path("adcp-grade.toml").write_text(f'url = "{shop.url}"')
    assert command("step", "alpha", "ask", *shop.options).code == 0
    assert shop.asked() == ["alpha"]
    ended = command("step", shop.url, "alpha", *shop.options)
    assert (ended.code, "Name the storyboard and the step" in ended.err) == (2, True)


def test_help_is_in_panels_with_the_common_options_first(command):
    panels = command("run", "--help").out.partition("Common options:")[2].split("\n\n")
    flags = [re.findall(r"^  (?:-\w, )?--([\w-]+)", panel, re.MULTILINE) for panel in panels]
    assert flags[0] == ["auth", "allow-http", "storyboards", "report", "baseline"]
    settings = {name for name, row in OPTIONS.items() if row.setting_for != "none"}
    settings -= {row.name for row in FUZZING}
    assert settings - {flag for panel in flags for flag in panel} == {"url"}
