"""Pasting a curl snippet into a shell."""

import json
import os
import shutil
import subprocess

import pytest


def paste(snippet, shell="sh", **variables):
    """The JSON-RPC message that the snippet prints."""
    if not (shutil.which("curl") and shutil.which(shell)):
        pytest.skip(f"needs curl and {shell} on PATH")
    done = subprocess.run(
        [shell],
        input=snippet,
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    lines = done.stdout.split("\n")
    events = [line.removeprefix("data:") for line in lines if line.startswith("data:")]
    return json.loads(events[-1] if events else done.stdout)
