"""Places that a suite can come from, all on this machine, and the command line in-process."""

import hashlib
import io
import json
import sys
import tarfile
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from adcp_grade.cli import main
from adcp_grade.core.files import data_home
from tests.support import Http, ScriptedAgent, step, storyboard

BOARD = storyboard(step("ask", "get_adcp_capabilities", {"check": "field_present", "path": "adcp"}))


class Ran(NamedTuple):
    code: int
    out: str
    err: str


def command(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    code = 0
    argv = ["adcp-grade", *map(str, arguments)]
    with patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    return Ran(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def suite_files(version, board=BOARD):
    return {
        "compliance/index.json": json.dumps({"adcp_version": version}),
        "compliance/universal/board.yaml": json.dumps(board),
        "schemas/index.json": json.dumps({"adcp_version": version}),
    }


def tarball(files, *other_entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
        for entry in other_entries:
            tar.addfile(entry)
    return buffer.getvalue()


def site_files(version, board=BOARD):
    return {f"adcp-{version}/{name}": text for name, text in suite_files(version, board).items()}


def npm_tarball(schema_folders):
    """Laid out as the package is. The argument maps each version to the folder of its schemas."""
    files = {"package/package.json": "{}", "package/dist/lib/index.js": "process.exit(1)"}
    for version, folder in schema_folders.items():
        for name, text in suite_files(version).items():
            name = name.replace("compliance/", f"package/compliance/cache/{version}/")
            files[name.replace("schemas/", f"package/dist/lib/schemas-data/{folder}/")] = text
    return tarball(files)


class Site(ScriptedAgent):
    def __init__(self):
        super().__init__()
        self.asked, self._versions = [], {}

    def publish(self, *versions, archive=None, **marks):
        for version in versions:
            content = archive or tarball(site_files(version))
            checksum = f"{hashlib.sha256(content).hexdigest()}  {version}.tgz\n".encode()
            self.routes[f"/protocol/{version}.tgz"] = Http(body=content)
            self.routes[f"/protocol/{version}.tgz.sha256"] = Http(body=checksum)
            self._versions[version] = {"version": version, **marks}
        self.routes["/protocol/"] = Http(body={"versions": list(self._versions.values())})

    def answer(self, method, path, headers, body):
        self.asked.append((path, headers))
        return super().answer(method, path, headers, body)


def stored():
    """Everything under the home but the cache, with its content."""
    paths = (path for path in data_home().rglob("*") if "cache" not in path.parts[-2:])
    return {path: path.is_file() and path.read_bytes() for path in paths}
