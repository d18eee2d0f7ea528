"""Rules of the AdCP spec that are judged over every exchange of a run. They send nothing.

Importing a module here registers its rules.
"""

from adcp_grade.rules import (  # noqa: F401
    booking,
    buy_reads,
    declarations,
    delivery,
    discovery,
    envelope,
    errors,
    idempotency,
    listing,
    products,
    syncing,
)
from adcp_grade.rules.base import RULES
from adcp_grade.rules.book import RuleBook

__all__ = ["RULES", "RuleBook"]
