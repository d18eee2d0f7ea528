"""Step handlers: all of a run's I/O. Importing a module here registers its steps."""

from adcp_grade.storyboard.steps import (  # noqa: F401
    attestations,
    contribution,
    oauth,
    probing,
    published_keys,
    rate_limit,
    served_urls,
    substitution,
    tls,
    trusted_match,
    unlisted_tools,
)
from adcp_grade.storyboard.steps.base import GATHERERS, STEPS, StepOutcome
from adcp_grade.storyboard.steps.signing import entry  # noqa: F401
from adcp_grade.storyboard.steps.webhooks import challenges, keys, refusals, replay, waits  # noqa: F401

__all__ = ["GATHERERS", "STEPS", "StepOutcome"]
