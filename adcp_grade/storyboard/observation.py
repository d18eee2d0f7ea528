"""What invariants and hints are shown of a step: the real exchange, not a redacted one."""

from msgspec import Struct

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.results.records import Origin, StepResult
from adcp_grade.suite.model import Step


class Observation(Struct, kw_only=True, frozen=True):
    step: Step  # as authored
    result: StepResult  # as graded by its own checks
    exchange: Exchange | None  # None when the step sent nothing
    origin: Origin

    @property
    def request(self) -> JsonObject:
        return as_object(self.exchange.request) if self.exchange else {}

    @property
    def response(self) -> JsonObject:
        return self.exchange.fields if self.exchange else {}
