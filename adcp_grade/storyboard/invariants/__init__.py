"""Invariants: properties that must hold across the steps of a storyboard."""

from adcp_grade.storyboard.invariants import (
    governance,
    idempotency,
    impairment,
    monotonic,
    secret_echo,
)
from adcp_grade.storyboard.invariants.assertion import (
    Assertion,
    AssertionContext,
    Finding,
    clear_assertion_registry,
    get_assertion,
    list_assertions,
    register_assertion,
    resolve_assertions,
)
from adcp_grade.storyboard.invariants.watch import InvariantSet

__all__ = [
    "Assertion",
    "AssertionContext",
    "Finding",
    "InvariantSet",
    "clear_assertion_registry",
    "get_assertion",
    "list_assertions",
    "register_assertion",
    "register_default_assertions",
    "resolve_assertions",
]


def register_default_assertions() -> None:
    """Done on import. Call it again to bring the defaults back after clearing the registry."""
    for module in (monotonic, idempotency, secret_echo, governance, impairment):
        register_assertion(module.ASSERTION)


register_default_assertions()
