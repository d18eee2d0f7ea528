"""Every other command, each as a whole process."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.figures import COST_COLUMNS, RATIO_COLUMNS, print_table, warm_cost
from tests.interop.agents import Running, running
from tests.interop.graders import add_suite, ours, peer, peer_command, target
from tests.interop.installs import COMPARED_SUITE, SUITES
from tests.interop.processes import Finished, scratch
from tests.support.distance import at_a_distance

Timed = Callable[[], Finished]

SUITE = SUITES / COMPARED_SUITE
VERSION = ("--compliance-version", COMPARED_SUITE)
STORYBOARD, STEP = "capability_discovery", "get_capabilities"
STORYBOARD_FILE = SUITE / "compliance/universal/capability-discovery.yaml"
FORMATS = ("table", "json", "junit", "html", "markdown")
STRATEGIES = ("round-robin", "multi-pass", "dependency-aware")
# The demo seller sends webhooks, and a run would spend its time waiting for them.
NO_WAITING = "--no-webhook-receiver"


def saved_result(agent: Running) -> Path:
    path = scratch("result.json")
    path.write_text(ours("run", *target(agent), NO_WAITING, "--json").stdout, "utf-8")
    return path


def _with_empty_cache(agent: Running) -> Finished:
    options = ("--suite", "official", "--compliance-dir", SUITE, "--json")
    return ours("run", *target(agent), *options, env={"ADCP_GRADE_HOME": scratch("store")})


def _on_a_fresh_verifier(grader: Callable[..., Finished], *more: str) -> Finished:
    """A verifier keeps only so many nonces for a key, so a used one would refuse a later round."""
    with running("signing-raw") as agent:
        options = ("--transport", "raw", "--allow-http", "--allow-live-side-effects", "--json")
        policy = ("--covers-content-digest", "either")
        return grader("grade", "request-signing", agent.url, *options, *policy, *more)


def _pairs() -> Iterator[tuple[str, Timed, Timed]]:
    """A name, our command and the peer's. An agent stays up while its pairs are measured."""
    yield "`--help`", partial(ours, "--help"), partial(peer, "--help")
    for command in (("list",), ("show", "media_buy_seller")):
        words = (*command, *VERSION)
        yield f"`{command[0]}`", partial(ours, *words), partial(peer, "storyboard", *words)
    with running("demo") as agent:
        url, *options = target(agent)
        step = ("step", url, STORYBOARD, STEP, *options)
        yield "`step`", partial(ours, *step), partial(peer, "storyboard", *step, "--json")
        one = ("--storyboards", STORYBOARD)
        yield (
            "one storyboard on the demo seller",
            partial(ours, "run", url, *options, *one, "--json"),
            partial(peer, *peer_command(agent, *one)),
        )
    with running("signals") as agent:
        theirs = partial(peer, *peer_command(agent))
        yield "signals, with a cold cache", partial(_with_empty_cache, agent), theirs
    with running("signals-a2a") as agent:
        yield (
            "signals over A2A",
            partial(ours, "run", *target(agent), "--suite", "official", "--json"),
            partial(peer, *peer_command(agent)),
        )
    yield (
        "`grade request-signing`",
        partial(_on_a_fresh_verifier, ours, *VERSION),
        partial(
            _on_a_fresh_verifier, partial(peer, env={"ADCP_COMPLIANCE_DIR": SUITE / "compliance"})
        ),
    )


def against_the_peer(rounds: int) -> None:
    add_suite(COMPARED_SUITE)
    rows = []
    for name, *commands in _pairs():
        mine, theirs = (warm_cost(command, rounds) for command in commands)
        rows.append((name, *mine.cells(), *theirs.cells(), *theirs.times(mine).ratio_cells()))
    print_table(
        ("Command", *COST_COLUMNS, *(f"Peer: {c}" for c in COST_COLUMNS), *RATIO_COLUMNS), rows
    )


def _ours_alone() -> Iterator[tuple[str, tuple[str | Path, ...]]]:
    yield "`demo`", ("demo",)
    yield "`lint`, one file", ("lint", STORYBOARD_FILE)
    yield "`lint`, the whole suite", ("lint", SUITE / "compliance")
    # Replicas share their state, so the second is another way to the same seller.
    with running("demo") as agent, at_a_distance(agent.url, 0) as replica:
        run = ("run", *target(agent), NO_WAITING, "--json")
        yield "the demo seller", run
        for strategy in STRATEGIES:
            choice = ("--multi-instance-strategy", strategy)
            yield f"two replicas of it, {strategy}", (*run, replica, *choice)
        result = saved_result(agent)
    for name in FORMATS:
        yield f"`report --format {name}`", ("report", result, "--format", name)
    yield "`diff`", ("diff", result, result)


def without_a_peer(rounds: int) -> None:
    add_suite(COMPARED_SUITE)
    rows = [
        (name, *warm_cost(partial(ours, *arguments), rounds).cells())
        for name, arguments in _ours_alone()
    ]
    print_table(("Command", *COST_COLUMNS), rows)
