import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from adcp_grade import demo
from tests.cli.test_start import PROXY, has_ended, proxy, wait_until


@pytest.fixture
def run_pytest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pytest.ini").touch()
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200", "PYTEST_ADDOPTS": ""}

    def run(*arguments):
        plugins = ["-p", "adcp_grade.pytest_plugin", "--assert=plain"]
        ended = subprocess.run(
            [sys.executable, "-m", "pytest", *plugins, "-rA", "--color=no", *arguments],
            env={**os.environ, **env},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        found = re.findall(r"(?m)^(PASSED|FAILED|XFAIL) adcp::(\S+)", ended.stdout)
        return ended.returncode, {name: how for how, name in found}, ended.stdout + ended.stderr

    return run


def given(shop, *more):
    return "--adcp-args=" + shlex.join(map(str, [*shop.run[1:], *more]))


def test_each_storyboard_is_a_test_and_k_selects(run_pytest, shop):
    code, outcomes, text = run_pytest(given(shop), "-k", "not gamma")
    assert (code, outcomes) == (1, {"alpha": "PASSED", "beta": "FAILED"})
    assert "get_beta: ok is wrong" in text
    assert sorted(shop.asked()) == ["alpha", "beta"]


def test_xdist_with_a_config_a_baseline_and_one_started_agent(run_pytest, shop, port):
    Path("proxy.py").write_text(PROXY)
    Path("known.yaml").write_text("known_failures: [{id: beta/main/ask, check: field_value ok}]")
    Path("adcp-grade.toml").write_text(
        f'url = "http://127.0.0.1:{port}/mcp"\nallow-http = true\nsuite = "official"\n'
        f'compliance-dir = "suite"\nbaseline = "known.yaml"\nstart = "{proxy(port, shop)}"\n'
        'report = "r.json"'
    )
    code, outcomes, text = run_pytest("-p", "xdist.plugin", "-n2", "--adcp")
    assert (code, outcomes) == (0, {"alpha": "PASSED", "beta": "XFAIL", "gamma": "PASSED"}), text
    assert sorted(shop.asked()) == ["alpha", "beta", "gamma"]
    wait_until(has_ended)


def test_a_broken_rule_fails_a_test_of_its_own(run_pytest):
    with demo.in_background(demo.serve(["error-leaks-stack-trace"])) as agent:
        words = f"--adcp-args={agent.url} --auth {agent.token} --allow-http --suite builtin"
        code, outcomes, text = run_pytest(words, "-k", "smoke_discovery", "--junitxml=j.xml")
    assert (code, outcomes) == (1, {"smoke_discovery": "PASSED", "protocol_rules": "FAILED"}), text
    assert 'failures="1" skipped="0" tests="2"' in Path("j.xml").read_text("utf-8")


def test_a_claim_that_is_not_shown_fails_a_whole_session_only(run_pytest, shop):
    shop.tools["get_beta"] = {"ok": True}
    del shop.tools["get_gamma"]
    shop.capabilities["supported_protocols"] = ["signals"]
    code, outcomes, text = run_pytest(given(shop))
    assert (code, outcomes["claims/signals"]) == (1, "FAILED"), text
    assert "Never served: get_signals" in text and "claim signals: not_shown" in text
    code, _, text = run_pytest(given(shop), "-k", "alpha")
    assert code == 0 and "answers only for those" in text


def test_a_session_that_grades_nothing_is_not_green(run_pytest, shop):
    shop.tools = {"get_adcp_capabilities": shop.capabilities}
    code, outcomes, text = run_pytest(given(shop))
    assert (code, outcomes) == (1, {"claims/universal": "FAILED"})
    assert "3 skipped" in text and "no verdict" in text


def test_a_refused_credential_is_an_error_with_no_traceback(run_pytest, shop):
    shop.token = "right"
    code, _, text = run_pytest(given(shop, "--auth", "hunter2-wrong"))
    assert (code, "refused" in text, "Traceback" in text, "hunter2" in text) == (
        2,
        True,
        False,
        False,
    )


def test_a_wrong_argument_is_a_usage_error(run_pytest):
    code, _, text = run_pytest("--adcp-args=--alow-http")
    assert (code, "--allow-http" in text, "Traceback" in text) == (4, True, False)


def test_unasked_it_loads_nothing(run_pytest):
    Path("adcp-grade.toml").write_text("broken")
    Path("test_own.py").write_text(
        "import sys\n"
        "def test_own():\n"
        "    ours = {name for name in sys.modules if name.startswith(('adcp', 'typer', 'msgsp'))}\n"
        "    assert ours == {'adcp_grade', 'adcp_grade.version', 'adcp_grade.pytest_plugin'}\n"
    )
    code, _, text = run_pytest()
    assert (code, "1 passed" in text) == (0, True), text


def test_a_pinned_step_that_would_be_skipped_fails_its_own_test(run_pytest, shop):
    Path("known.yaml").write_text("known_failures: []\ngraded_steps: [gamma/main/ask]")
    del shop.tools["get_gamma"]
    code, outcomes, text = run_pytest(given(shop, "--baseline", "known.yaml"), "-k", "not beta")
    assert (code, outcomes) == (1, {"alpha": "PASSED", "gamma": "FAILED"}), text


@pytest.mark.slow
def test_a_mended_rule_fails_a_last_test(run_pytest):
    Path("known.yaml").write_text("known_failures: [{code: reply_has_payload, task: get_products}]")
    with demo.in_background(demo.serve([])) as agent:
        words = f"--adcp-args={agent.url} --auth {agent.token} --allow-http --suite builtin"
        code, outcomes, text = run_pytest(f"{words} --baseline known.yaml")
    failed = [name for name, outcome in outcomes.items() if outcome == "FAILED"]
    assert (code, failed) == (1, ["baseline"]), text
