"""The published packages that the harness runs, and the official suites laid out from them."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
HOME = Path(os.environ.get("ADCP_GRADE_INTEROP_HOME") or CHECKOUT / ".interop").resolve()
OURS = Path(sys.executable).with_name("adcp-grade")

PEER_PACKAGE = "@adcp/sdk@14.0.0-beta.7"
NPM_PINS = (
    PEER_PACKAGE,
    "@a2a-js/sdk@0.3.14",
    "@modelcontextprotocol/sdk@1.32.3",
    "express@5.3.0",
    "tsx@4.23.18",
    "zod@4.6.7",
)
PYPI_PINS = ("adcp==9.3.0", "a2a-sdk==1.0.1", "mcp==2.4.1", "pydantic==2.13.5")

NODE_MODULES = HOME / "npm/node_modules"
NPM_SDK = NODE_MODULES / "@adcp/sdk"
NPM_CACHE = HOME / "npm-cache"
SDK_PYTHON = HOME / "pypi/bin/python"
SUITES = HOME / "suites"

COMPARED_SUITE = "3.1.18"
# The folder of each suite's schemas in the npm package.
SCHEMA_FOLDERS = {"3.0.25": "3.0", COMPARED_SUITE: "3.1", "3.2.0-beta.5": "3.2.0-beta.5"}
# The npm package has no schemas for the test controller; the PyPI one has a close release's.
CONTROLLER_SCHEMAS = "lib/python*/site-packages/adcp/_schemas/3.1.15/compliance"


class HarnessError(Exception):
    """The harness could not do its job, which says nothing about the grader."""


def install() -> None:
    """Bring HOME up to date with the pins. Needs the registries only when a pin has changed."""
    for program in ("node", "npm"):
        if not shutil.which(program):
            raise HarnessError(f"{program} is not on PATH; Node.js 20 or later is needed")
    _build_once(HOME / "npm", NPM_PINS, _install_npm)
    _build_once(HOME / "pypi", PYPI_PINS, _install_pypi)
    _build_once(SUITES, NPM_PINS + PYPI_PINS, _lay_out_suites)


def call(*command: str | Path, **popen_options) -> None:
    """Run a set-up command that has to succeed."""
    done = subprocess.run(command, capture_output=True, text=True, **popen_options)
    if done.returncode:
        line = " ".join(map(str, command))
        raise HarnessError(f"`{line}` exited {done.returncode}:\n{done.stdout}{done.stderr}")


def _build_once(folder: Path, pins: Sequence[str], build: Callable[[Path], None]) -> None:
    receipt, wanted = folder / "installed.txt", "\n".join(pins)
    if receipt.exists() and receipt.read_text() == wanted:
        return
    print(f"Setting up {folder}", flush=True)
    if receipt.exists():
        shutil.rmtree(folder)
    elif folder.exists():
        raise HarnessError(f"{folder} was not made by this harness; move it away")
    folder.mkdir(parents=True)
    receipt.touch()  # marks the folder as ours, should the build stop half way
    build(folder)
    receipt.write_text(wanted)


def _install_npm(folder: Path) -> None:
    quiet = ("--no-audit", "--no-fund", "--no-package-lock")
    # Nothing that was downloaded runs until the network is gone.
    call("npm", "install", "--ignore-scripts", "--prefix", folder, *quiet, *NPM_PINS)


def _install_pypi(folder: Path) -> None:
    call(sys.executable, "-m", "venv", folder)
    call(SDK_PYTHON, "-m", "pip", "install", *PYPI_PINS)


def _lay_out_suites(folder: Path) -> None:
    for version, schemas in SCHEMA_FOLDERS.items():
        shutil.copytree(NPM_SDK / "compliance/cache" / version, folder / version / "compliance")
        shutil.copytree(NPM_SDK / "dist/lib/schemas-data" / schemas, folder / version / "schemas")
    [controller] = (HOME / "pypi").glob(CONTROLLER_SCHEMAS)
    shutil.copytree(controller, folder / COMPARED_SUITE / "schemas/compliance")
