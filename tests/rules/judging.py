"""Putting written-out traffic to the rules."""

import json
from dataclasses import replace

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.results.records import Extraction, StepResult
from adcp_grade.rules import RuleBook
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.storyboard.observation import Observation
from adcp_grade.suite.model import Step
from tests.rules.cases import CAPABILITIES, TOOLS

URL = "https://seller.example/mcp"
SCHEMAS = {
    "manifest.json": {
        "tools": {"get_products": {"response_schema": "products.json"}},
        "error_codes": {
            code: {"recovery": "correctable"} for code in ("INVALID_REQUEST", "ACTION_NOT_ALLOWED")
        },
        "specialisms": {"signal_marketplace": {"protocol": "signals"}},
    },
    "products.json": {
        "required": ["products"],
        "properties": {"products": {"items": {"type": "object"}}, "at": {"format": "date-time"}},
    },
}


def write_schemas(folder):
    for name, schema in SCHEMAS.items():
        (folder / name).write_text(json.dumps(schema))
    return Schemas(folder, "3.1.0")


def edited(document, edits):
    for path, value in edits.items():
        document = paths.assign(document, path, value)
    return _without_missing(document)


def _without_missing(value):
    if isinstance(value, dict):
        return {key: _without_missing(each) for key, each in value.items() if each is not MISSING}
    return [_without_missing(each) for each in value] if isinstance(value, list) else value


def broken(turn, edits):
    on_exchange = {name[1:]: value for name, value in edits.items() if name[0] == "@"}
    reply = edited(turn.reply, {name: value for name, value in edits.items() if name[0] != "@"})
    return replace(turn, reply=reply, exchange=turn.exchange | on_exchange)


def observation(turn, step_id="step", storyboard="board", **step):
    fields = {"request": turn.request, "data": turn.reply, "status": 200, "url": URL}
    exchange = Exchange(transport="mcp", operation=turn.task, **fields | turn.exchange)
    error = exchange.fields.get("adcp_error")
    exchange.adcp_error = error if exchange.is_error and isinstance(error, dict) else None
    result = StepResult(
        storyboard_id=storyboard,
        phase_id="phase",
        step_id=step_id,
        title="",
        task=turn.task,
        passed=True,
        skipped=False,
        duration_ms=0,
        validations=[],
        extraction=Extraction(path="none"),
        context={},
    )
    step = Step(id=step_id, task=turn.task, **step)
    return Observation(step=step, result=result, exchange=exchange, origin="official")


def profile(capabilities=CAPABILITIES, tools=TOOLS, url=URL):
    return AgentProfile(url=url, tools=frozenset(tools), capabilities=capabilities)


def judge(*traffic, schemas=None, version="3.1.0", mode="strict", profiles=None):
    """Each rule's step, after these turns or observations."""
    book = RuleBook(profiles or [profile()], schemas, version, mode)
    for number, each in enumerate(traffic):
        book.observe(each if isinstance(each, Observation) else observation(each, f"s{number}"))
    return {step.step_id: step for step in book.result(URL, "now").steps()}


def missed(step):
    return [check for check in step.validations if not check.passed]
