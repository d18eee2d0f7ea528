"""Finds the rules. Each module in a folder of this package registers its own when imported."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from adcp_grade.rules.base import RULES, Rule
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile


@cache
def areas() -> tuple[str, ...]:
    found = pkgutil.iter_modules([str(Path(__file__).parent)])
    return tuple(module.name for module in found if module.ispkg)


def areas_for(profiles: Iterable[AgentProfile]) -> list[str]:
    """A protocol's folder if an agent declares it or has one of its tasks, and every other."""
    offered: set[str] = set()
    for profile in profiles:
        offered.update(profile.protocols)
        offered.update(tasks.protocol_of(tool) for tool in profile.tools)
    return [area for area in areas() if area in offered or area not in tasks.PROTOCOLS]


@cache
def rules_of(area: str) -> tuple[Rule, ...]:
    package = import_module(f"{__package__}.{area}")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return tuple(rule for rule in RULES.values() if rule.area == area)


def all_rules() -> dict[str, Rule]:
    return {rule.id: rule for area in areas() for rule in rules_of(area)}
