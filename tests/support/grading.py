"""Storyboards as dicts, and running them."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from adcp_grade.api import runs
from adcp_grade.core.options import Network, RunOptions, SuiteOptions


def step(id, task="get_products", *checks, **fields):
    return {"id": id, "task": task, "validations": list(checks), **fields}


def storyboard(*steps, phases=None, **fields):
    return {"id": "board", "phases": phases or [{"id": "main", "steps": list(steps)}], **fields}


def write_suite(root, *boards, schemas=None, files=None, version="3.1.0"):
    """A suite of our own making, whose storyboards are universal. `files` go under compliance/."""
    index = {"adcp_version": version, "universal": [board["id"] for board in boards]}
    contents = {
        "compliance/index.json": index,
        **{f"compliance/universal/{board['id']}.yaml": board for board in boards},
        **{f"compliance/{name}": content for name, content in (files or {}).items()},
        **{f"schemas/{name}": each for name, each in {"index.json": {}, **(schemas or {})}.items()},
    }
    for name, content in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content), encoding="utf-8")
    return root


def grade(agent, *boards, schemas=None, files=None, version="3.1.0", timeout=10, **options):
    """Grade an agent, or a list of replicas, on these storyboards as if they were official.

    It is one part of a run, which shows no claim by itself. `only=None` makes it a whole run.
    """
    urls = tuple(each.url for each in (agent if isinstance(agent, list) else [agent]))
    with tempfile.TemporaryDirectory() as folder:
        root = write_suite(Path(folder), *boards, schemas=schemas, files=files, version=version)
        defaults = {
            "urls": urls,
            "allow_writes": True,
            "max_staleness": 0,  # a script's next reply is for the next step
            "network": Network(allow_http=True, timeout=timeout),
            "suite": SuiteOptions(choice="official", directory=root),
        }
        if "suite" not in options and not any(map(_is_storyboard_file, files or ())):
            defaults["only"] = frozenset(board["id"] for board in boards)
        return runs.run(RunOptions(**{**defaults, **options}))


def _is_storyboard_file(name):
    return name.startswith(("universal/", "protocols/", "specialisms/"))


def steps_by_id(result):
    return {each.step_id: each for each in result.steps()}


def outcomes(result):
    """Each step's outcome, or its detailed reason if it was skipped."""
    return {each.step_id: each.skip_reason or each.outcome for each in result.steps()}


def cli(*arguments, env=None, **options):
    return subprocess.run(
        [sys.executable, "-m", "adcp_grade", *map(str, arguments)],
        env={**os.environ, "ADCP_GRADE_DEBUG": "1", **(env or {})},
        **{"capture_output": True, "encoding": "utf-8", "timeout": 120, "check": False, **options},
    )
