import sys

import pytest

from tests.suite.sources import Site, npm_tarball


@pytest.fixture(autouse=True)
def bin_folder(tmp_path_factory, monkeypatch):
    """An empty PATH, so that no test here runs the machine's own npm."""
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def site(isolated_environment, monkeypatch):
    with Site() as server:
        monkeypatch.setenv("ADCP_GRADE_SUITE_URL", f"{server.origin}/protocol/")
        yield server


@pytest.fixture
def npm(bin_folder):
    """Installs an `npm` that records its arguments in `calls`, then packs or runs `script`."""
    folders = {"3.0.25": "3.0", "3.1.18": "3.1", "3.2.0-beta.5": "3.2.0-beta.5"}

    def install(script="shutil.copy(here / 'package', 'sdk.tgz')", package=None):
        (bin_folder / "package").write_bytes(package or npm_tarball(folders))
        (bin_folder / "npm.py").write_text(
            "import pathlib, shutil, sys\n"
            "here = pathlib.Path(__file__).parent\n"
            "with open(here / 'calls', 'a') as calls: print(*sys.argv[1:], file=calls)\n"
            f"{script}\n"
        )
        program = bin_folder / "npm"
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$0.py" "$@"\n')
        program.chmod(0o755)
        return bin_folder / "calls"

    return install
