"""Rules of the AdCP spec, judged over a stream of exchanges.

The engine is at the top. `common/` and a folder for each protocol hold the rules.
"""

from adcp_grade.rules.engine import RuleEngine
from adcp_grade.rules.loading import all_rules

__all__ = ["RuleEngine", "all_rules"]
