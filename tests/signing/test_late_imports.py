"""The receiver and the cryptography are slow to import, so a run that needs neither does not."""

from tests.signing.test_grading import BOARD, FILES
from tests.storyboard.steps.webhooks.sender import trigger, wait
from tests.support import ScriptedAgent, cli, step, storyboard, write_suite


def test_a_run_without_webhooks_or_signing_imports_neither(tmp_path):
    plain = storyboard(step("ask", "get_adcp_capabilities"), id="plain")
    suite = write_suite(tmp_path, plain, BOARD, storyboard(trigger(), wait()), files=FILES)
    with ScriptedAgent() as agent:
        command = ["run", agent.url, "--allow-http", "--compliance-dir", suite, "--json"]
        done = cli(*command, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (
        '"signed_requests"' in done.stdout
        and "adcp_grade.storyboard.steps.webhooks.waits" in imported
    )
    assert imported.isdisjoint({"aiohttp", "joserfc", "cryptography", "http_sf"})
