"""Suites from the reference SDK's npm package. Only its data is read; none of its code runs."""

import asyncio
import shutil
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

from adcp_grade.suite.adding import add_download, staging
from adcp_grade.suite.store import StoredSuite

PACKAGE = "@adcp/sdk@14.0.0-beta.7"
VERSIONS_IN_PACKAGE = ("3.0.25", "3.1.18", "3.2.0-beta.5")

_OPTIONS = ("--ignore-scripts", "--prefer-offline", "--fetch-retries=0", "--loglevel=error")
_SECONDS = 300


class NpmError(Exception):
    """npm is missing, or gave no package."""


async def fetch_from_npm(version: str) -> StoredSuite:
    source = f"npm:{PACKAGE}"
    with staging(source) as scratch:
        return add_download(await _pack(scratch), scratch, source, version, among_others=True)


async def _pack(folder: Path) -> Path:
    npm = shutil.which("npm")
    if not npm:
        raise NpmError("npm is not on PATH")
    try:
        process = await asyncio.create_subprocess_exec(
            npm, "pack", PACKAGE, *_OPTIONS, cwd=folder, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE
        )
    except OSError as error:
        raise NpmError(f"npm did not start: {error.strerror}") from None
    try:
        _, complaint = await asyncio.wait_for(process.communicate(), _SECONDS)
    except TimeoutError:
        raise NpmError(f"`npm pack {PACKAGE}` took over {_SECONDS} s") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    archive = next(folder.glob("*.tgz"), None)
    if process.returncode or not archive:
        # Only the first line, which is npm's error code: later ones may quote a registry's URL.
        reason = complaint.decode(errors="replace").strip().partition("\n")[0]
        raise NpmError(f"`npm pack {PACKAGE}` failed: {reason or 'it wrote no archive'}")
    return archive
