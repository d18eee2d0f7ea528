"""Our verdicts on the official suite, step by step, beside the peer's."""

import functools
from collections.abc import Iterator

from tests.interop import differences
from tests.interop.agents import running
from tests.interop.graders import Graded, grade, peer_grade
from tests.interop.installs import COMPARED_SUITE

COMPARED_FIRST = ("signals", "signals-a2a", "python-seller")  # both SDKs, and both transports
COMPARED_LATER = ("seller-guaranteed", "seller-non-guaranteed-a2a", "python-seller-a2a")
OTHER_EXAMPLES = (
    *("seller-non-guaranteed", "seller-sandbox", "social", "multi-tenant"),
    *("creative-template", "creative-ad-server", "sponsored-intelligence"),
)
OTHER_SUITES = ("3.0.25", "3.2.0-beta.5")
ON_OTHER_SUITES = ("signals", "seller-guaranteed", "python-seller", "python-seller-a2a")


@functools.cache
def _official(name: str) -> Graded:
    with running(name) as agent:
        return grade(agent, "--suite", "official")


def compare_a_few() -> Iterator[str]:
    return _compare_with_peer(COMPARED_FIRST)


def compare_the_rest() -> Iterator[str]:
    return _compare_with_peer(COMPARED_LATER)


def _compare_with_peer(names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        with running(name) as agent:
            theirs = peer_grade(agent)
        ours, reference = _official(name), differences.graded(theirs.verdicts)
        found = differences.between(name, reference, ours.verdicts)
        agreed, more = len(reference) - len(found), differences.graded(ours.verdicts).keys()
        print(
            f"{name:26} {agreed} of {len(reference)} steps agree ({agreed / len(reference):.0%}); "
            f"we grade {len(more - reference.keys())} that the peer does not; "
            f"exit {ours.process.exit_code}, the peer {theirs.process.exit_code}"
        )
        if ours.process.exit_code != 1:
            yield f"{name} has faults, yet the run exited {ours.process.exit_code}"
        yield from differences.problems(name, found)


def compare_protocols() -> Iterator[str]:
    mcp, a2a = (
        differences.authored(_official(name).verdicts)
        for name in ("python-seller", "python-seller-a2a")
    )
    every = dict.fromkeys(a2a, differences.ABSENT) | mcp
    found = differences.between("mcp-a2a", every, a2a)
    print(f"python-seller: {len(every) - len(found)} of {len(every)} steps agree over MCP and A2A")
    yield from differences.problems("mcp-a2a", found)


def _exit_code_for(claims: dict[str, str]) -> int:
    if "failed" in claims.values():
        return 1
    return 3 if "not_shown" in claims.values() else 0


def survive_the_rest() -> Iterator[str]:
    runs = [(name, COMPARED_SUITE) for name in OTHER_EXAMPLES]
    runs += [(name, suite) for suite in OTHER_SUITES for name in ON_OTHER_SUITES]
    for name, suite in runs:
        with running(name) as agent:
            result = grade(agent, suite=suite)
        counts, code = result.counts, result.process.exit_code
        print(f"{name:26} {suite:13} {counts['pass']} passed, {counts['fail']} failed, exit {code}")
        print(f"{'':26} {', '.join(f'{claim} {how}' for claim, how in result.claims.items())}")
        is_whole = result.claims and counts["pass"] and not result.cut_short
        if code != _exit_code_for(result.claims) or not is_whole:
            yield f"{name} on suite {suite} got no whole verdict: exit {code}"
