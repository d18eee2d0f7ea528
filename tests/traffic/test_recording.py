"""`--report FILE.har`, and grading that file again."""

import json
import random
from pathlib import Path

import pytest

from adcp_grade import demo
from adcp_grade.core.redaction import Redactor
from adcp_grade.traffic.masking import Masking
from tests.traffic.recordings import defects, failed, har

STORYBOARDS = "extra_lifecycle,extra_changes,extra_idempotency"


def record(command, *faults, protocol="mcp"):
    with demo.in_background(demo.serve(faults)) as agent:
        url = agent.url if protocol == "mcp" else agent.a2a_url
        options = ["--auth", agent.token, "--allow-http", "--suite", "builtin", "--json"]
        options += ["--storyboards", STORYBOARDS, "--max-staleness", 0.3, "--report", "t.har"]
        ended = command("run", url, *options)
    assert agent.token not in Path("t.har").read_text()
    return json.loads(ended.out)


@pytest.mark.parametrize("protocol", ["mcp", "a2a"])
def test_a_recorded_run_gives_the_findings_of_the_live_one(command, graded, protocol):
    live = record(command, "retry-executed-again", protocol=protocol)
    code, offline = graded()
    assert code == 1
    assert "retry_gets_first_reply" in failed(offline)
    assert defects(offline) == defects(live)


def test_no_part_of_a_conforming_recording_fails_the_agent(command, graded):
    record(command)
    entries = json.loads(Path("t.har").read_text())["log"]["entries"]
    assert graded()[0] == 0
    for seed in range(4):
        chance = random.Random(seed)
        kept = [each for each in entries[chance.randrange(9) :] if chance.random() < 0.7]
        assert failed(graded(kept)[1]) == set(), seed
    for each in entries:
        each["request"].pop("_adcp", None)
    for seed in range(4):
        chance = random.Random(seed)
        kept = [each for each in entries if chance.random() < 0.7]
        assert failed(graded(kept, "--side", "agent")[1]) == set(), seed


def test_a_run_that_cannot_start_leaves_an_earlier_recording(command):
    Path("t.har").write_text(har())
    assert command("run", "http://127.0.0.1:9/mcp", "--report", "t.har").code == 2
    assert Path("t.har").read_text() == har()


def test_a_saved_result_gives_no_recording(command):
    assert "has no traffic" in command("report", "r.json", "--report", "t.har").err


def test_each_secret_has_a_stand_in_of_its_own():
    masking = Masking()
    masking.redactor = Redactor()
    masking.redactor.add_secret("tok-9f8e7d6c5b4a39281706")
    inner = {"session_id": "s-1", "note": "Bearer tok-9f8e7d6c5b4a39281706"}
    body = {"a": inner, "b": {"session_id": "s-2"}, "text": json.dumps(inner)}
    masked = json.loads(masking.body(json.dumps(body).encode()))
    assert masked["a"] == json.loads(masked["text"]) != inner
    assert masked["a"]["session_id"] not in ("s-1", masked["b"]["session_id"])
    assert masking.header("authorization", inner["note"]) == masked["a"]["note"]
    assert b"hunter22" not in masking.body(b"client_secret=hunter22&x=\xff")
    assert b"hunter22" not in masking.body(b'{"token": "hunter22", "token": null}')
    assert masking.body(b'{ "plain" : 1.0 }') == b'{ "plain" : 1.0 }'
