import pytest

from adcp_grade.storyboard.checks import CHECKS
from adcp_grade.storyboard.invariants.assertion import ASSERTIONS


@pytest.fixture(autouse=True)
def registries_restored():
    """What a test registers or clears does not reach the next one."""
    before = [(registry, dict(registry)) for registry in (ASSERTIONS, CHECKS)]
    yield
    for registry, entries in before:
        registry.clear()
        for name, entry in entries.items():
            registry.add(name, entry)
