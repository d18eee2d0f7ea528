"""Tests that are not collected, because they judge what all the others did."""

from typing import Literal

import pytest

Outcome = Literal["passed", "failed", "xfailed"]


def report_test(session: pytest.Session, node_id: str, outcome: Outcome, why: str) -> None:
    file, _, name = node_id.partition("::")
    location, hook = (file, 0, name), session.config.hook

    def passed(when: Literal["setup", "call", "teardown"]) -> pytest.TestReport:
        return pytest.TestReport(node_id, location, {}, "passed", None, when)

    call = passed("call")
    if outcome == "failed":
        call.outcome, call.longrepr = "failed", why
    elif outcome == "xfailed":
        call.outcome, call.wasxfail = "skipped", why
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=node_id, location=location)
    for each in (passed("setup"), call, passed("teardown")):
        hook.pytest_runtest_logreport(report=each)
    hook.pytest_runtest_logfinish(nodeid=node_id, location=location)
