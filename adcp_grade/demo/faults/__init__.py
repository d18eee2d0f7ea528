"""Breaches of the spec's MUSTs that the demo seller can commit, by name. One module an area."""

from adcp_grade.demo.faults import (  # noqa: F401
    auth,
    errors,
    idempotency,
    lifecycle,
    listing,
    schema,
    signing,
    webhooks,
)
from adcp_grade.demo.faults.define import FAULTS
from adcp_grade.demo.seams import Fault

__all__ = ["FAULTS", "Fault"]
