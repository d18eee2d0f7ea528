"""What the figures were taken on."""

import os
import platform
import re
from pathlib import Path

from tests.interop.graders import node
from tests.interop.installs import COMPARED_SUITE, PEER_PACKAGE


def describe() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor}, load {os.getloadavg()[0]:.1f}. "
        f"Python {platform.python_version()}, Node {node('--version').stdout.strip()}. "
        f"The peer is {PEER_PACKAGE}, and the suite {COMPARED_SUITE}."
    )
