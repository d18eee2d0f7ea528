"""What a result keeps of an exchange and of the context, within bounds."""

from collections.abc import Collection
from typing import NamedTuple

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING, JsonObject
from adcp_grade.results.clipping import clipped, records
from adcp_grade.results.naming import named_checks
from adcp_grade.results.records import Provenance, StepResult
from adcp_grade.spec import DOCS_URL
from adcp_grade.storyboard.runner.value_sources import value_sources
from adcp_grade.storyboard.steps.agent_output import printed_since
from adcp_grade.storyboard.steps.state import StoryboardRun, Turn

MAX_CONTEXT_VALUES = 30
MAX_CONTEXT_KEYS = 100
# The output contract wants these on a missed check, even when they are null.
_REQUIRED_ON_FAILURE = ("json_pointer", "expected", "actual", "schema_id", "schema_url")


class ContextView(NamedTuple):
    """The context as results show it. Steps that capture nothing share one view."""

    values: JsonObject
    provenance: dict[str, Provenance]

    def updated(self, run: StoryboardRun, keys: Collection[str]) -> "ContextView":
        """Past a limit it holds only the new keys, or results would grow with the square."""
        if not keys:
            return self
        values = dict(self.values) if len(run.context) <= MAX_CONTEXT_KEYS else {}
        values |= {key: clipped(run.context[key], MAX_CONTEXT_VALUES) for key in keys}
        return ContextView(values, {k: run.provenance[k] for k in values if k in run.provenance})


def curl_for(turn: Turn, exchange: Exchange) -> str | None:
    if exchange.transport == "http" or not isinstance(exchange.request, dict):
        return None
    return turn.transport.curl(exchange.operation, exchange.request)


def _opening_of(narrative: str) -> str:
    return " ".join(narrative.strip().partition("\n\n")[0].split())


def attach_evidence(result: StepResult, turn: Turn, exchange: Exchange | None) -> None:
    doc_ref = turn.step.doc_ref
    if doc_ref:
        result.spec_url = DOCS_URL + doc_ref.removeprefix("/docs") if doc_ref[0] == "/" else doc_ref
    for check, found in named_checks(result):
        check.defects = found if check.missed else []
        check.expected, check.actual = clipped(check.expected), clipped(check.actual)
        if check.missed:
            for name in _REQUIRED_ON_FAILURE:
                if getattr(check, name) is MISSING:
                    setattr(check, name, None)
    result.narrative = _opening_of(turn.step.narrative)
    if exchange is None:
        return
    result.value_sources = value_sources(turn.run, result.validations, exchange)
    result.agent_output = clipped(printed_since(exchange.started_at))
    result.request, result.response_record = records(exchange)
    result.response = clipped(exchange.data)
    result.curl = curl_for(turn, exchange)
    for check in result.validations:
        if check.missed and check.request is None:
            check.request, check.response = result.request, result.response_record
