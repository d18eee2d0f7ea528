"""Invariants: properties that must hold across the steps of a storyboard."""

from adcp_grade.rules.invariants import INVARIANTS
from adcp_grade.storyboard.invariants.assertion import (
    Assertion,
    AssertionContext,
    Finding,
    as_assertion,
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
    for rule in INVARIANTS.values():
        register_assertion(as_assertion(rule))


register_default_assertions()
