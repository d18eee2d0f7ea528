import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from adcp_grade.suite import builtin_storyboards

pytest_plugins = ["tests.support.fixtures", "tests.step_cases"]

# Thousands of collected tests make each search for cycles slow, and they live to the end anyway.
gc.set_threshold(20_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def warm_home(tmp_path_factory):
    """With the built-in storyboards in its cache, since parsing them for each test is slow."""
    home = tmp_path_factory.mktemp("homes") / "warm"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ADCP_GRADE_HOME", str(home))
        builtin_storyboards()
    return home


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch, warm_home, request):
    """No test touches the user's store, credentials or proxies, or downloads from the internet."""
    for name in list(os.environ):
        ours = name.startswith("ADCP_") and not name.startswith("ADCP_GRADE_TEST_")
        if ours or name.upper().endswith("_PROXY") or name.startswith("GITHUB_"):
            monkeypatch.delenv(name)
    # A numbered folder would cost a listing of all the earlier tests' folders.
    home = Path(tempfile.mkdtemp(dir=warm_home.parent))
    if request.path.parent.name != "suite":  # those test the cache itself
        shutil.copytree(warm_home, home, copy_function=os.link, dirs_exist_ok=True)
    monkeypatch.setenv("ADCP_GRADE_HOME", str(home))
    monkeypatch.setenv("ADCP_GRADE_SUITE_URL", "http://127.0.0.1:9/protocol/")
    monkeypatch.setenv("npm_config_registry", "http://127.0.0.1:9/")
    monkeypatch.setenv("npm_config_fetch_retries", "0")
    monkeypatch.setenv("npm_config_cache", str(tmp_path_factory.getbasetemp() / "npm"))


def _folder_from(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a folder of {holding}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def official_suite():
    """Maps a version to a folder that holds its compliance/ and schemas/."""
    root = _folder_from("ADCP_GRADE_TEST_SUITES", "official suites, as `make interop` does")
    return lambda version: root / version


@pytest.fixture(scope="session")
def spec_vectors():
    return _folder_from("ADCP_GRADE_TEST_VECTORS", "the AdCP repository's test vectors")
