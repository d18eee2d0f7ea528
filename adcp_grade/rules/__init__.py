"""Rules of the AdCP spec that are judged over every exchange of a run. They send nothing."""

from adcp_grade.rules import envelope
from adcp_grade.rules.base import RULES
from adcp_grade.rules.book import STORYBOARD_ID, RuleBook

__all__ = ["RULES", "STORYBOARD_ID", "RuleBook", "envelope"]
