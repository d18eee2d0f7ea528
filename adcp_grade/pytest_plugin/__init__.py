"""Each storyboard as a pytest test. Pytest loads this in every project, so it imports nothing."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("adcp-grade")
    group.addoption(
        "--adcp",
        action="store_true",
        help="Grade the AdCP agent of adcp-grade.toml, with one test for each storyboard.",
    )
    group.addoption(
        "--adcp-args",
        metavar="'URL ...'",
        help="The same, with these arguments of `adcp-grade run`.",
    )


def pytest_configure(config: "pytest.Config") -> None:
    arguments = config.getoption("adcp_args")
    if config.getoption("adcp") or arguments is not None:
        from adcp_grade.pytest_plugin.session import Grading

        config.addinivalue_line("markers", "adcp: a storyboard graded by adcp-grade")
        config.pluginmanager.register(Grading(arguments or ""), "adcp-grade-session")
