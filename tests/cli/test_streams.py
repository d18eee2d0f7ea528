"""Closed pipes, full disks, narrow encodings and stray bytes change no verdict."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import cli, step, storyboard


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield {"capture_output": False, "stdout": writing, "stderr": writing}
    os.close(writing)


def test_a_run_outlives_the_reader_of_its_progress(shop, tmp_path, closed_pipe):
    ended = cli(
        *shop.run, "--storyboards=alpha", "-v", "--report=r.json", cwd=tmp_path, **closed_pipe
    )
    saved = json.loads((tmp_path / "r.json").read_bytes())
    assert (ended.returncode, saved["status"]) == (0, "passing")


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 0), (["run", "--nope"], 2)])
def test_typers_own_output_may_have_no_reader(arguments, code, closed_pipe):
    assert cli(*arguments, **closed_pipe).returncode == code


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_lost_to_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        ended = cli("--version", capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert ended.returncode == 2
    assert ended.stderr == "error: Cannot write to standard output: No space left on device.\n"


def test_a_run_needs_no_stderr(command, shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.stderr", None)
        ended = command(*shop.run, "--json")
    assert (ended.code, json.loads(ended.out)["status"]) == (1, "failing")


def test_text_that_the_terminal_cannot_show_is_escaped(tmp_path):
    file = tmp_path / "board.yaml"
    file.write_text(json.dumps(storyboard(step("ask"), title="café")))
    ended = cli("show", file, env={"PYTHONIOENCODING": "ascii"})
    assert (ended.returncode, r"caf\xe9" in ended.stdout) == (0, True)


@pytest.mark.parametrize("option", ["--auth", "--context", "--test-kit"])
def test_a_value_in_another_encoding_is_refused(command, shop, option):
    ended = command(*shop.run, option, "name=caf\udce9")
    assert (ended.code, f"The value of {option[2:]} is not" in ended.err) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_current_folder_named_in_another_encoding_is_recorded(command, shop, monkeypatch):
    monkeypatch.chdir(shop.suite.rename("caf\udce9"))
    ended = command(*shop.run, "--compliance-dir", ".", "--json")
    run = json.loads(ended.out)["run_summary"]["run"]
    assert run["suite"]["source"].endswith("caf\ufffd")


def test_what_a_plugin_prints_stays_out_of_the_document(command, shop):
    Path("mine.py").write_text("print('debugging')")
    ended = command(*shop.run, "--json", "--invariants", "mine.py")
    assert (json.loads(ended.out)["status"], "debugging" in ended.err) == ("failing", True)
