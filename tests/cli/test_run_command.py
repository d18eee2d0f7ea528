"""What `run` prints and writes."""

import base64
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from adcp_grade import demo
from adcp_grade.core import files
from tests.support import Http, ScriptedAgent, cli, step, storyboard, write_suite

REPORTS = [
    word for end in ("json", "xml", "html", "md", "txt") for word in ("--report", f"r.{end}")
]
NEVER = {"check": "field_value", "path": "seen", "value": "never"}


def official(folder, *boards):
    suite = write_suite(folder / "suite", *boards)
    return ["--allow-http", "--suite", "official", "--compliance-dir", str(suite)]


def test_each_report_is_written_beside_the_printed_one(command, shop, monkeypatch):
    Path("summary").write_text("earlier step")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    ended = command(*shop.run, *REPORTS, "--report", "new/folder/r.json")
    assert (ended.code, ended.out.endswith("FAILED: 1 step failed, from 1 cause.\n")) == (1, True)
    starts = {"json": "{", "xml": "<?xml", "html": "<!doctype", "md": "## ", "txt": "Agent"}
    assert all(Path(f"r.{end}").read_text("utf-8").startswith(s) for end, s in starts.items())
    assert Path("new/folder/r.json").read_bytes() == Path("r.json").read_bytes()
    assert Path("summary").read_bytes() == b"earlier step\n" + Path("r.md").read_bytes()


def test_an_unwritable_job_summary_changes_no_verdict(command, shop, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "no/such/folder")
    ended = command(*shop.run, "--storyboards", "alpha")
    assert (ended.code, "GITHUB_STEP_SUMMARY" in ended.err) == (0, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "r.pdf"], "must end in one of"),
        (["--report", "file/r.json"], "Cannot write there"),
        (["--report", "folder.json"], "not a regular file"),
        (["--write-baseline", "file/k.yaml"], "Cannot write there"),
        (["--report", "k.json", "--write-baseline", "k.json"], "would replace"),
    ],
)
def test_a_bad_path_is_refused_before_the_run(command, shop, options, message):
    Path("file").touch()
    Path("folder.json").mkdir()
    ended = command(*shop.run, *options)
    assert (ended.code, message in ended.err, shop.calls) == (2, True, [])


def test_a_full_disk_leaves_the_old_report_and_costs_nothing_else(command, shop, monkeypatch):
    def with_no_room(path, target, original=Path.replace):
        if path.read_bytes().startswith(b"<?xml"):
            raise OSError(28, "No space left on device")
        return original(path, target)

    Path("r.xml").write_text("old")
    monkeypatch.setattr(Path, "replace", with_no_room)
    ended = command(*shop.run, "--report", "r.xml", "--report", "r.json")
    assert (ended.code, "No space left" in ended.err, "FAILED" in ended.out) == (2, True, True)
    assert Path("r.xml").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["r.json", "r.xml", "suite"]


def test_a_rewritten_file_keeps_its_link_and_its_mode(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    files.write_file(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_verbose_streams_exchanges_to_stderr(command, shop):
    shop.tools["get_alpha"] = {"ok": True, "note": "\x1b[2J\n::error::forged"}
    ended = command(*shop.run, "-v", "--json")
    assert json.loads(ended.out)["status"] == "failing"
    assert "alpha/main/ask\n  > get_alpha {" in ended.err
    assert '"ok":false' in ended.err
    assert "\x1b" not in ended.err and "::error" not in ended.err


def test_a_run_cut_short_says_so_everywhere(command, tmp_path):
    boards = [
        storyboard(step("ask", "get_slow" if n == 7 else "get_quick"), id=f"b{n}")
        for n in range(10)
    ]
    with ScriptedAgent({"get_quick": {}, "get_slow": lambda _: time.sleep(20) or {}}) as agent:
        options = ["run", agent.url, *official(tmp_path, *boards)]
        command(*options, "--dry-run")  # so that loading takes none of the time
        ended = command(*options, "--max-time", "3", "--jobs", "1", *REPORTS)
    saved = json.loads(Path("r.json").read_bytes())
    not_run = saved["run_summary"]["run"]["not_run"]
    assert (ended.code, saved["status"], not_run[-3:]) == (3, "incomplete", ["b7", "b8", "b9"])
    for text in (ended.out, *(path.read_text("utf-8") for path in Path().glob("r.*"))):
        assert "INCOMPLETE" in text and "b9" in text and "unreachable" not in text.lower()


def test_stdout_is_one_json_document_for_a_slow_reader_and_one_that_leaves(tmp_path):
    options = official(tmp_path, storyboard(step("ask", "get_products", NEVER)))
    with ScriptedAgent({"get_products": {"seen": ["é" * 500] * 200}}) as agent:
        arguments = [sys.executable, "-m", "adcp_grade", "run", agent.url, *options, "--json", "-v"]
        env = {**os.environ, "PYTHONIOENCODING": "ascii", "PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, env=env) as run:
            first = run.stdout.read(1)
            time.sleep(0.2)
            document = first + run.stdout.read()
        assert (run.returncode, json.loads(document)["status"]) == (1, "failing")
        assert len(document) > 2 * 2**16 and "é".encode() in document

        agent.tools["get_products"] = {"seen": "never"}
        agent.capabilities["supported_protocols"] = []
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(arguments[:-2], **pipes, env=env) as run:
            run.stdout.close()
            assert b"Error" not in run.stderr.read()
        assert run.returncode == 0


def test_ctrl_c_on_a_terminal_still_writes_the_reports(shop, tmp_path):
    pty = pytest.importorskip("pty")
    shop.tools["get_beta"] = lambda _: run.send_signal(signal.SIGINT) or time.sleep(20) or {}
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "adcp_grade", *map(str, shop.run), "-v", *REPORTS]
    env, shown = {**os.environ, "TERM": "xterm"}, b""
    with subprocess.Popen(
        arguments, stdout=terminal, stderr=terminal, cwd=tmp_path, env=env
    ) as run:
        os.close(terminal)
        with suppress(OSError), open(screen, "rb", buffering=0) as output:  # noqa: PTH123
            while chunk := output.read(4096):
                shown += chunk
    assert run.returncode == 130
    live_line_ends = shown.index(b"\x1b[?25h")  # the cursor is given back
    assert shown.index(b"> get_alpha") < live_line_ends < shown.index(b"INCOMPLETE")
    assert sum("INCOMPLETE" in path.read_text("utf-8") for path in tmp_path.glob("r.*")) == 5


def test_last_failed_narrows_until_all_is_fixed(command, shop, monkeypatch):
    monkeypatch.setenv("ADCP_GRADE_JOBS", "1")  # so that the order of the calls tells

    def asked(*options):
        shop.calls.clear()
        return command(*shop.run, *options).code, shop.asked()

    shop.tools["get_gamma"] = {"ok": False}
    assert asked("--last-failed") == (1, ["alpha", "beta", "gamma"])
    assert asked("--storyboards", "alpha") == (0, ["alpha"])
    assert asked("--last-failed") == (1, ["beta", "gamma"])
    shop.tools["get_beta"] = {"ok": True}
    assert asked("--last-failed") == (1, ["beta", "gamma"])
    shop.tools["get_gamma"] = {"ok": True}
    shop.tools["get_alpha"] = {"ok": False}
    assert asked("--last-failed") == (1, ["gamma", "alpha", "beta"])
    shop.tools["get_alpha"] = {"ok": True}
    shop.calls.clear()
    whole = json.loads(command(*shop.run, "--last-failed", "--json").out)
    assert (whole["status"], shop.asked()) == ("passing", ["alpha", "beta", "gamma"])
    assert [claim["verdict"] for claim in whole["run_summary"]["claims"]] == ["full"]
    assert asked("--last-failed") == (0, ["alpha", "beta", "gamma"])


def test_last_failed_outlasts_a_run_of_the_other_suite(command, shop):
    command(*shop.run)
    other = command(*shop.run, "--suite", "builtin", "--tracks", "smoke", "--last-failed", "--json")
    assert "all of it runs" in other.err and json.loads(other.out)["storyboards"]
    shop.calls.clear()
    assert (command(*shop.run, "--last-failed").code, shop.asked()) == (1, ["beta"])


def test_last_failed_repeats_the_storyboards_that_broke_a_rule(command):
    with demo.in_background(demo.serve(["error-context-dropped"])) as agent:
        run = ["run", agent.url, "--auth", agent.token, "--allow-http", "--suite", "builtin"]
        first, again = (json.loads(command(*run, "--json", "--last-failed").out) for _ in range(2))
    failed = [
        {each["storyboard_id"] for each in result["storyboards"] if each["status"] == "failed"}
        for result in (first, again)
    ]
    assert "protocol_rules" in failed[0] and failed[0] == failed[1]
    assert len(again["storyboards"]) < len(first["storyboards"])


SECRET, ISSUED = "hunter2-s3cr3t+/=&value", "issued-access-0123456789"
PAIR = base64.b64encode(f"user:{SECRET}".encode()).decode()
CREDENTIALS = {
    "bearer": ["{url}", "--auth", SECRET],
    "file": ["{url}", "--auth-file", "secret"],
    "basic": ["{url}", "--auth-scheme", "basic", "--auth", f"user:{SECRET}"],
    "oauth": [
        "{url}", "--auth-scheme", "oauth", "--auth", SECRET, "--oauth-client-id", "user",
        "--oauth-token-url", "{origin}/token",
    ],
    "header": ["{url}", "-H", f"X-Api-Key: {SECRET}"],
    "plainly named header": ["{url}", "-H", f"X-Tenant: {SECRET}"],
    "test kit": ["{url}", "--test-kit", "kit.yaml"],
    "kit principal": ["{url}", "--auth", ISSUED, "--kit-auth", f"live={SECRET}"],
    "named agent": ["--agent", "sales={url}", "--agent-auth", f"sales={SECRET}"],
    "query": ["{url}?api_key=hunter2-s3cr3t"],
    "config": ["{url}", "--config", "secret.toml"],
}  # fmt: skip


@pytest.mark.parametrize("kind", CREDENTIALS)
def test_no_output_holds_a_credential(command, tmp_path, monkeypatch, kind):
    Path("secret").write_text(SECRET)
    Path("kit.yaml").write_text(json.dumps({"auth": {"api_key": SECRET}}))
    Path("secret.toml").write_text(f'auth = "{SECRET}"')
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "r.summary")

    def echo(_):
        sent = " ".join(agent.calls[-1].headers.values())
        known = "hunter2-s3cr3t" if kind == "query" else SECRET
        return {"seen": [sent, f"I know {known}."], known: "https://me:url-password@x.example/"}

    routes = {"/token": Http(body={"access_token": ISSUED, "token_type": "Bearer"})}
    with ScriptedAgent({"get_products": echo}, routes=routes) as agent:
        answer = agent.answer
        agent.answer = lambda method, path, *rest: answer(method, path.partition("?")[0], *rest)
        given = [word.format(url=agent.url, origin=agent.origin) for word in CREDENTIALS[kind]]
        options = official(tmp_path, storyboard(step("ask", "get_products", NEVER)))
        ended = command("run", *given, *options, *REPORTS, "-v", "--write-baseline", "r.yaml")
    assert ended.code == 1, ended
    written = [*Path().glob("r.*"), *Path(os.environ["ADCP_GRADE_HOME"]).rglob("last-failed/*")]
    assert len(written) == 8
    for text in (ended.out, ended.err, *(path.read_text("utf-8") for path in written)):
        assert not [s for s in ("hunter2", "s3cr3t", PAIR, ISSUED, "url-password") if s in text]
    assert "I know [redacted]" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    "typed",
    [
        "run URL --auth Bearer hunter2",
        "run -H Authorization: Bearer hunter2 URL",
        "run URL --kit-auth hunter2==",
        "run URL --agent-auth hunter2=",
        "step URL alpha ask --auth Bearer hunter2",
        "grade request-signing URL --auth Bearer hunter2",
    ],
)
def test_a_mistyped_credential_is_refused_unseen(command, shop, typed):
    ended = command(*typed.replace("URL", shop.url).split(), *shop.options)
    assert (ended.code, "hunter2" in ended.out + ended.err, shop.calls) == (2, False, [])


@pytest.mark.parametrize("content", ['{"name": "my-app"}', '{"context": {}, "name": 1}', "[1]"])
def test_step_does_not_replace_a_file_that_is_not_its_state(command, shop, content):
    Path("package.json").write_text(content)
    ended = command("step", shop.url, "alpha", "ask", *shop.options, "--state", "package.json")
    assert (ended.code, Path("package.json").read_text(), shop.calls) == (2, content, [])


def test_step_takes_its_printed_result_as_state_and_makes_it_private(command, shop):
    arguments = ["step", shop.url, "alpha", "ask", *shop.options]
    Path("state.json").write_text(command(*arguments).out, "utf-8")
    assert command(*arguments, "--state", "state.json").code == 0
    assert Path("state.json").stat().st_mode & 0o777 == 0o600


def test_help_has_examples_and_loads_nothing_heavy():
    ended = cli("run", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Examples:" in ended.stdout and "--write-baseline FILE" in ended.stdout
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {
        "rich",
        "httpx",
        "asyncio",
        "ruamel.yaml",
        "adcp_grade.api.runs",
        "tomllib",
    }


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("di", ["diff"]), ("run --write-b", ["--write-baseline"]), ("run --format ju", ["junit"])],
)
def test_shell_completion(command, monkeypatch, typed, offered):
    monkeypatch.setenv("_ADCP_GRADE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"adcp-grade {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert command().out.split() == offered
