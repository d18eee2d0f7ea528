"""Step handlers: all of a run's I/O. Importing a module here registers its steps."""

from adcp_grade.steps import (  # noqa: F401
    contribution,
    oauth,
    rate_limit,
    signing,
    substitution,
    trusted_match,
    webhook_keys,
    webhook_replay,
    webhooks,
)
from adcp_grade.steps.base import GATHERERS, STEPS, StepOutcome

__all__ = ["GATHERERS", "STEPS", "StepOutcome"]
