"""Running each grader on an agent, and reading its verdicts into one shape."""

import functools
import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.interop.agents import Running
from tests.interop.installs import COMPARED_SUITE, NPM_SDK, OURS, SUITES, HarnessError
from tests.interop.isolation import require_isolation
from tests.interop.processes import HERE, Environment, Finished, measure

PEER = NPM_SDK / "bin/adcp.js"
GRADED = ("pass", "fail")


class Verdict(NamedTuple):
    outcome: str  # pass, fail or skip
    why: str = ""


@dataclass(frozen=True)
class Graded:
    process: Finished
    storyboards: list[dict]  # both graders write StoryboardResults
    cut_short: bool = False
    claims: dict[str, str] = field(default_factory=dict)  # the verdict on each; ours only
    claim_terms: list[dict] = field(default_factory=list)  # what each asks for; ours only

    @functools.cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """By `storyboard/phase/step`."""
        return {
            f"{storyboard['storyboard_id']}/{phase['phase_id']}/{step['step_id']}": _verdict(step)
            for storyboard in self.storyboards
            for phase in storyboard["phases"]
            for step in phase["steps"]
        }

    @property
    def counts(self) -> Counter:
        return Counter(verdict.outcome for verdict in self.verdicts.values())

    @property
    def failures(self) -> set[str]:
        """Failed steps and failed invariants."""
        return {name for name, verdict in self.verdicts.items() if verdict.outcome == "fail"} | {
            f"{storyboard['storyboard_id']}/{assertion['assertion_id']}"
            for storyboard in self.storyboards
            for assertion in storyboard.get("assertions", ())
            if not assertion["passed"]
        }


def _verdict(step: dict) -> Verdict:
    if step.get("skipped"):
        return Verdict("skip", step.get("skip_reason") or step["skip"]["reason"])
    if step["passed"]:
        return Verdict("pass")
    missed = [
        f"{check['check']}: {check.get('error') or check['description']}"
        for check in step["validations"]
        if not check["passed"] and check.get("severity") != "advisory"
    ]
    return Verdict("fail", "; ".join(filter(None, [step.get("error"), *missed[:1]])))


@functools.cache
def add_suite(version: str) -> None:
    """Put a suite in this run's store, as a user would."""
    added = ours("suite", "add", SUITES / version)
    if added.exit_code:
        raise HarnessError(f"`suite add` failed on {version}:\n{added.stderr}")


def ours(*arguments: str | Path, env: Environment | None = None) -> Finished:
    """Every agent here is a throwaway copy."""
    return measure([OURS, *arguments], {"ADCP_GRADE_ALLOW_WRITES": "true", **(env or {})})


def node(*arguments: str | Path, env: Environment | None = None) -> Finished:
    require_isolation()
    return measure(["node", *arguments], env)


def peer(*arguments: str | Path, env: Environment | None = None) -> Finished:
    """A command that has to succeed. The peer exits 0 even when steps fail."""
    finished = node(PEER, *arguments, env=env)
    if finished.exit_code:
        raise HarnessError(f"the peer exited {finished.exit_code}:\n{finished.stderr[-3000:]}")
    return finished


def target(agent: Running, suite: str = COMPARED_SUITE) -> list[str]:
    """The arguments of a run that are the same for both graders."""
    return [agent.url, "--auth", agent.token, "--allow-http", "--compliance-version", suite]


def our_report(finished: Finished) -> Graded:
    if "Traceback" in finished.stderr or not finished.stdout:
        raise HarnessError(f"adcp-grade exited {finished.exit_code}:\n{finished.stderr[-3000:]}")
    report = json.loads(finished.stdout)
    summary = report["run_summary"]
    claims = {each["claim"]: each["verdict"] for each in summary.get("claims", ())}
    run = summary["run"]
    terms = run.get("claim_terms", [])
    return Graded(finished, report["storyboards"], "stopped" in run, claims, terms)


def grade(agent: Running, *options: str | Path, suite: str = COMPARED_SUITE) -> Graded:
    add_suite(suite)
    return our_report(ours("run", *target(agent, suite), "--json", *options))


def peer_command(agent: Running, *options: str) -> list[str]:
    # The peer's own time budget would make its verdicts depend on the machine's load.
    fixed = ["--protocol", agent.protocol, "--timeout", "850", "--json"]
    return ["storyboard", "run", *target(agent), *fixed, *options]


def peer_grade(agent: Running, *options: str) -> Graded:
    finished = node("--require", HERE / "peer_results.cjs", PEER, *peer_command(agent, *options))
    storyboards = finished.stdout and json.loads(finished.stdout)["summary"].get("storyboards")
    if not storyboards:
        raise HarnessError(f"the peer graded nothing:\n{finished.stderr[-3000:]}")
    return Graded(finished, storyboards)
