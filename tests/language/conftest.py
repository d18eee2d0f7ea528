import pytest

from adcp_grade.checks import CHECKS
from adcp_grade.invariants.assertion import ASSERTIONS


@pytest.fixture(autouse=True)
def registries_restored():
    """What a test registers or clears does not reach the next one."""
    before = [(registry, dict(registry)) for registry in (ASSERTIONS, CHECKS)]
    yield
    for registry, entries in before:
        registry.clear()
        for name, entry in entries.items():
            registry.add(name, entry)
