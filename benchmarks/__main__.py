"""python -m benchmarks [PART ...] [--rounds N] [--cases N]"""

import argparse
import compileall
import signal
import sys
from pathlib import Path

import adcp_grade
from benchmarks import commands, fuzzing, library, machine, scaling, whole_runs
from tests.interop.installs import HarnessError, install
from tests.interop.isolation import isolate

PARTS = {
    "runs": whole_runs.against_the_peer,
    "commands": commands.against_the_peer,
    "tools": commands.without_a_peer,
    "api": library.calls,
    "fuzz": fuzzing.cost_of_a_case,
    "scaling": scaling.products_and_steps,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is their median; 3")
    parser.add_argument("--cases", type=int, default=fuzzing.CASES, help="to fuzz; 50,000")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts).difference(PARTS):
        parser.error(f"no part is named {', '.join(sorted(unknown))}")
    if min(arguments.rounds, arguments.cases) < 1:
        parser.error("--rounds and --cases must be 1 or more")

    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the agents are stopped
    try:
        install()
        # As pip does for an installed package, even where Python is told to write no bytecode.
        compileall.compile_dir(Path(adcp_grade.__file__).parent, quiet=1)
        isolate()
        print(f"{machine.describe()} Rounds: {arguments.rounds}.\n")
        for name in arguments.parts or PARTS:
            print(f"## {name}\n")
            PARTS[name](arguments.cases if name == "fuzz" else arguments.rounds)
    except HarnessError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
