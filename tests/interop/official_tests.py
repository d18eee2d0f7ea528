"""The tests that plain `make test` skips: the slow, and those that need AdCP's data or SDK."""

import os
import subprocess
import sys
from collections.abc import Iterator

from tests.interop.installs import CHECKOUT, SDK_PYTHON, SUITES


def run_marked_tests() -> Iterator[str]:
    # No pinned package ships the extraction vectors, so ADCP_GRADE_TEST_VECTORS is the caller's.
    found = {"ADCP_GRADE_TEST_SUITES": str(SUITES), "ADCP_GRADE_TEST_SDK_PYTHON": str(SDK_PYTHON)}
    command = [sys.executable, "-m", "pytest", "-m", "official or slow", "-n", "auto", "-rsfE"]
    if code := subprocess.call(command, cwd=CHECKOUT, env=os.environ | found):
        yield f"pytest exited {code}"
