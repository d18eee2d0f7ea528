"""`run`, `run --dry-run` and `step` as a user types them."""

import json
import shlex
import stat

import pytest

from tests.support import ScriptedAgent, cli, error, step, storyboard, write_suite

SESSION = "a-secret-session-id"
BOARD = storyboard(
    step("open", "get_products", context_outputs=[{"key": "session_id", "path": "session_id"}]),
    step("use", "get_signals", sample_request={"session_id": "$context.session_id"}),
    step("lacking", "list_accounts"),
)


@pytest.fixture
def agent():
    def use(request):
        return {"signals": []} if request["session_id"] == SESSION else error("INVALID_REQUEST")

    with ScriptedAgent({"get_products": {"session_id": SESSION}, "get_signals": use}) as agent:
        yield agent


@pytest.fixture
def flags(tmp_path):
    folder = write_suite(tmp_path / "suite", BOARD)
    return ["--allow-http", "--suite", "official", "--compliance-dir", folder]


def test_a_dry_run_says_what_would_run_and_sends_no_step(agent, flags):
    done = cli("run", agent.url, *flags, "--dry-run")
    assert done.returncode == 0
    assert "2/3" in done.stdout
    assert "missing_tool: The agent does not advertise list_accounts." in done.stdout
    assert {call.tool for call in agent.calls} == {"get_adcp_capabilities"}


def test_steps_are_walked_through_a_private_state_file(agent, flags, tmp_path):
    state = tmp_path / "state.json"
    first = cli("step", agent.url, "board", "open", "--state", state, *flags)
    assert (first.returncode, json.loads(first.stdout)["next"]["step_id"]) == (0, "use")
    assert SESSION not in first.stdout
    assert SESSION in state.read_text()
    assert stat.S_IMODE(state.stat().st_mode) == 0o600

    second = cli("step", agent.url, "board", "main/use", "--state", state, *flags)
    assert second.returncode == 0
    assert json.loads(second.stdout)["context_provenance"]["session_id"]["source_step_id"] == "open"
    assert SESSION not in second.stdout


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ([], 3),
        (["--context", f"session_id={SESSION}"], 0),
        (["--request", '{"session_id": "another"}'], 1),
    ],
)
def test_a_step_exits_by_its_outcome(agent, flags, more, code):
    assert cli("step", agent.url, "board", "use", *flags, *more).returncode == code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "URL", "--storyboards", "bord"], "Did you mean 'board'?"),
        (["run", "URL", "--storyboards", ""], "--storyboards names nothing"),
        (["run", "URL", "--shard", "4/3"], "--shard 4/3"),
        (["run", "URL", "--timeout", "nan"], "--timeout must be"),
        (["run", "URL", "--context", '{"a":\n'], "--context"),
        (["run", "URL", "--auth", "$ENV:NOT_SET"], "NOT_SET is not set"),
        (["run", "URL", "--test-kit", "absent.yaml"], "absent.yaml"),
        (["run"], "Give the URL"),
        (["step", "URL", "board", "opne"], "Did you mean 'open'?"),
    ],
)
def test_a_wrong_command_gets_one_message_and_exits_2(agent, flags, arguments, message):
    done = cli(*(agent.url if each == "URL" else each for each in arguments), *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_run_of_files_needs_no_suite_and_names_a_broken_line(agent, tmp_path):
    file = tmp_path / "own.yaml"
    file.write_text(
        "id: own\nphases:\n  - id: p\n    steps:\n      - {id: s, task: get_products}\n"
    )
    assert cli("run", agent.url, "--allow-http", "--file", file).returncode == 0
    file.write_text("id: own\nphases:\n  - id: p\n   steps: []\n")
    done = cli("run", agent.url, "--allow-http", "--file", file)
    assert done.returncode == 2
    assert "own.yaml:4" in done.stderr


def test_the_rerun_command_repeats_the_failure(agent, flags):
    agent.tools["get_signals"] = error("INVALID_REQUEST")
    saved = json.loads(cli("run", agent.url, *flags, "--json", "--context", "note=it's").stdout)
    command = shlex.split(saved["storyboards"][0]["phases"][0]["steps"][1]["rerun"])
    again = cli(*command[1:], "--json")
    assert again.returncode == 1
    assert json.loads(again.stdout)["storyboards"][0]["context"]["note"] == "it's"


def test_a_misspelt_key_in_the_operators_kit_is_pointed_out(agent, flags, tmp_path):
    kit = tmp_path / "kit.yaml"
    kit.write_text("auth:\n  probe_tsak: list_creatives\n")
    agent.capabilities["supported_protocols"] = []
    done = cli("run", agent.url, *flags, "--test-kit", kit)
    assert done.returncode == 0
    assert "kit.yaml:2" in done.stderr
    assert "Did you mean 'probe_task'?" in done.stderr
