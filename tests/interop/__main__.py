"""python -m tests.interop [--quick] [PART ...]"""

import argparse
import signal
import sys
import time
from collections.abc import Callable, Iterator

from tests.interop import (
    buyers,
    faults,
    fresh_start,
    no_controller,
    official_tests,
    repeats,
    side_by_side,
    signatures,
    verdicts,
)
from tests.interop.installs import HarnessError, install
from tests.interop.isolation import isolate

Part = Callable[[], Iterator[str]]  # prints what it finds, and yields each problem

# These run none of the third parties' code, and need the package registries.
ONLINE: dict[str, Part] = {
    "wheel": fresh_start.install_wheel,
    "git-url": fresh_start.install_from_git,
    "fetch": fresh_start.fetch_from_npm,
}
ISOLATED: dict[str, Part] = {
    "first-run": fresh_start.first_run,
    "tests": official_tests.run_marked_tests,
    "compare": verdicts.compare_a_few,
    "compare-more": verdicts.compare_the_rest,
    "protocols": verdicts.compare_protocols,
    "examples": verdicts.survive_the_rest,
    "no-controller": no_controller.required_tasks_are_served,
    "repeats": repeats.same_verdicts,
    "side-by-side": side_by_side.same_verdicts,
    "signing": signatures.request_signing,
    "webhooks": signatures.webhooks,
    "buyers": buyers.no_false_fail,
    "faults": faults.score,
}
QUICK = {"wheel", "first-run", "tests", "compare", "signing"}  # what CI runs
ONLY_IF_NAMED = {"side-by-side"}  # some eighty whole runs


def run_parts(parts: dict[str, Part], chosen: set[str]) -> list[str]:
    """Run the chosen parts, and name those that had a problem."""
    failed = []
    for name in filter(chosen.__contains__, parts):
        print(f"\n== {name}")
        started = time.monotonic()
        try:
            problems = list(parts[name]())
        except HarnessError as error:
            problems = [str(error)]
        for problem in problems:
            print(f"PROBLEM {problem}")
        print(f"{'FAILED' if problems else 'ok'} in {time.monotonic() - started:.0f} s")
        failed += [name] if problems else []
    return failed


def main() -> None:
    names = [*ONLINE, *ISOLATED]
    parser = argparse.ArgumentParser(prog="python -m tests.interop")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(names)}; all")
    parser.add_argument("--quick", action="store_true", help=f"run {', '.join(sorted(QUICK))}")
    arguments = parser.parse_args()
    chosen = set(arguments.parts)
    if arguments.quick:
        chosen |= QUICK
    chosen = chosen or set(names) - ONLY_IF_NAMED
    if unknown := chosen.difference(names):
        parser.error(f"no part is named {', '.join(sorted(unknown))}")
    if "first-run" in chosen:
        chosen.add("fetch")

    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the agents are stopped
    try:
        install()
        failed = run_parts(ONLINE, chosen)
        isolate()
    except HarnessError as error:
        sys.exit(str(error))
    failed += run_parts(ISOLATED, chosen)
    sys.exit(f"\nFailed. To repeat: {parser.prog} {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
