"""How many of the demo seller's faults each grader catches, one fault at a time."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from adcp_grade import demo
from adcp_grade.demo.faults import FAULTS
from tests.interop.graders import Graded, add_suite, node, our_report, ours
from tests.interop.installs import COMPARED_SUITE, NPM_SDK, HarnessError
from tests.interop.processes import HERE, scratch

PRODUCT = "trailhead_display"
# The seller has these features only when asked. The peer tests each in one storyboard.
PEER_ON_FEATURE = {
    "signing": {"storyboards": ["signed_requests"]},
    "webhooks": {
        "storyboards": ["webhook_emission"],
        "webhook_receiver": {"mode": "loopback_mock"},
        "contracts": ["webhook_receiver_runner"],
    },
}


class Case(NamedTuple):
    fault: str | None
    feature: str | None

    def serve(self) -> contextlib.AbstractContextManager[demo.Agent]:
        feature = {self.feature: True} if self.feature else {}
        return demo.in_background(demo.serve(filter(None, [self.fault]), **feature))

    @property
    def waits(self) -> bool:
        """Whether a grader spends most of the run listening for webhooks."""
        return self.feature == "webhooks"


def all_cases() -> list[Case]:
    return [Case(None, feature) for feature in (None, *PEER_ON_FEATURE)] + [
        Case(name, fault.area if fault.area in PEER_ON_FEATURE else None)
        for name, fault in FAULTS.items()
    ]


class OurRun(NamedTuple):
    exit_code: int
    failures: set[str]


def _our_run(case: Case) -> OurRun:
    with case.serve() as agent:
        trust = ["--ca-file", agent.ca_file] if agent.ca_file else []
        options = ["--auth", agent.token, "--allow-http", "--compliance-version", COMPARED_SUITE]
        result = our_report(ours("run", agent.url, *options, *trust, "--json"))
    return OurRun(result.process.exit_code, result.failures)


def our_runs(cases: list[Case]) -> dict[Case, OurRun]:
    with ThreadPoolExecutor(2) as busy, ThreadPoolExecutor(len(cases)) as idle:
        runs = {case: (idle if case.waits else busy).submit(_our_run, case) for case in cases}
    return {case: run.result() for case, run in runs.items()}


def _peer_job(case: Case, agent: demo.Agent) -> dict:
    """The peer at its best: it tests auth only with a kit, and webhooks only when told to."""
    options = {
        "protocol": "mcp",
        "version": COMPARED_SUITE,
        "allow_http": True,
        "auth": {"type": "bearer", "token": agent.token},
        "test_kit": {"auth": {"api_key": agent.token, "probe_task": "list_creatives"}},
        # Without these it orders a product that the seller never offered.
        "context": {"product_id": PRODUCT, "pricing_option_id": f"{PRODUCT}_cpm"},
        **PEER_ON_FEATURE.get(case.feature, {}),
    }
    return {"url": agent.url, "options": options, "results": scratch("peer.json")}


def peer_failures(cases: list[Case]) -> dict[Case, set[str]]:
    lanes, authorities = scratch("lanes.json"), scratch("authorities.pem")
    with contextlib.ExitStack() as stack:
        agents = {case: stack.enter_context(case.serve()) for case in cases}
        authorities.write_text("".join(a.ca_file.read_text() for a in agents.values() if a.ca_file))
        jobs = {case: _peer_job(case, agent) for case, agent in agents.items()}
        busy = [job for case, job in jobs.items() if not case.waits]
        idle = [[job] for case, job in jobs.items() if case.waits]
        lanes.write_text(json.dumps([busy, *idle], default=str))
        script = (HERE / "peer_batch.cjs", NPM_SDK, lanes)
        batch = node(*script, env={"NODE_EXTRA_CA_CERTS": authorities})
    if batch.exit_code:
        raise HarnessError(f"the peer exited {batch.exit_code}:\n{batch.stderr[-3000:]}")
    failures = {}
    for case, job in jobs.items():
        storyboards = json.loads(job["results"].read_bytes())
        failures[case] = Graded(batch, storyboards).failures if storyboards else {"no verdict"}
    return failures


def _print_scores(caught: Mapping[str, set[str]]) -> None:
    areas: dict[str, set[str]] = {}
    for name, fault in FAULTS.items():
        areas.setdefault(fault.area, set()).add(name)
    print(f"{'':12}{'faults':>8}", *(f"{grader:>12}" for grader in caught))
    for area, names in {**areas, "all": set(FAULTS)}.items():
        print(f"{area:12}{len(names):8}", *(f"{len(names & each):12}" for each in caught.values()))


def _our_problems(runs: Mapping[Case, OurRun]) -> Iterator[str]:
    for case, run in runs.items():
        if case.fault and run.exit_code != 1:
            yield f"the fault {case.fault} was missed: exit {run.exit_code}"
        elif not case.fault and run.exit_code:
            name = f"the seller with {case.feature or 'no feature'} and no fault"
            yield f"{name} got exit {run.exit_code}, and failed {sorted(run.failures)}"


def score() -> Iterator[str]:
    """We catch a fault by exiting 1. The peer fails the faultless seller too, and seldom says so
    in its exit code, so it is credited for any step or invariant that fails only with the fault.
    """
    add_suite(COMPARED_SUITE)
    cases = all_cases()
    with ThreadPoolExecutor(1) as beside:
        pending = beside.submit(peer_failures, cases)
        runs = our_runs(cases)
    theirs = pending.result()
    faulty = [case for case in cases if case.fault]
    _print_scores(
        {
            "adcp-grade": {case.fault for case in faulty if runs[case].exit_code == 1},
            "the peer": {c.fault for c in faulty if theirs[c] - theirs[c._replace(fault=None)]},
        }
    )
    alarms = set().union(*(theirs[case] for case in cases if not case.fault))
    print(f"With no fault the peer fails {len(alarms)} steps, which can hide a fault from it.")
    yield from _our_problems(runs)
