"""Putting written-out traffic to the rules."""

import json
from dataclasses import replace

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange, Purpose
from adcp_grade.core.jsonvalue import MISSING
from adcp_grade.rules import RuleEngine
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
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
    "core/mcp-webhook-payload.json": {
        "type": "object",
        "properties": {"timestamp": {"format": "date-time"}},
    },
    "products.json": {
        "required": ["products"],
        "properties": {"products": {"items": {"type": "object"}}, "at": {"format": "date-time"}},
    },
}


def write_schemas(folder):
    for name, schema in SCHEMAS.items():
        (folder / name).parent.mkdir(exist_ok=True)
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
    """Edits are to the reply, but for `request:path` and `@field_of_the_exchange`."""
    reply = edited(turn.reply, {k: v for k, v in edits.items() if k[0] != "@" and ":" not in k})
    request = edited(turn.request, under("request:", edits))
    return replace(turn, request=request, reply=reply, exchange=turn.exchange | under("@", edits))


def under(prefix, edits):
    return {k.removeprefix(prefix): value for k, value in edits.items() if k.startswith(prefix)}


def exchange_of(turn, step_id="step", **purpose):
    labels = {"test_id": f"board/phase/{step_id}", "scope": "board", "has_fresh_key": True}
    fields = {"request": turn.request, "data": turn.reply, "status": 200, "url": URL}
    fields |= {"transport": "mcp", "purpose": Purpose(**labels | turn.purpose | purpose)}
    exchange = Exchange(operation=turn.task, **fields | turn.exchange)
    error = exchange.fields.get("adcp_error")
    exchange.adcp_error = error if exchange.is_error and isinstance(error, dict) else None
    return exchange


def profile(capabilities=CAPABILITIES, tools=TOOLS, url=URL):
    return AgentProfile(url=url, tools=frozenset(tools), capabilities=capabilities)


def judge(*traffic, schemas=None, version="3.1.0", mode="strict", profiles=None, **choice):
    """Each rule's step, after these turns or exchanges."""
    engine = RuleEngine(profiles or [profile()], schemas, version, mode, **choice)
    for number, each in enumerate(traffic):
        engine.observe(each if isinstance(each, Exchange) else exchange_of(each, f"s{number}"))
    return {step.step_id: step for step in engine.result(URL, "now").steps()}


def missed(step):
    return [check for check in step.validations if check.missed]
