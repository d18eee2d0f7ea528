"""`replay_webhook_vector`: a recorded webhook, signed afresh and sent to a buyer's receiver."""

from pathlib import Path

import orjson

from adcp_grade.core.errors import UsageError
from adcp_grade.core.jsonvalue import JsonObject, objects_in
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing.profiles import webhook_profile
from adcp_grade.storyboard.checks import failed, passed
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.call import unanswered
from adcp_grade.storyboard.steps.state import Turn

_KEYS = "test-vectors/webhook-signing/keys.json"
_NEVER_READ = (401, 403, 404, 405)  # the request was turned away before its envelope mattered


@STEPS.register("replay_webhook_vector")
async def replay_webhook_vector(turn: Turn) -> StepOutcome:
    env, url = turn.env, turn.env.options.webhooks.replay_url
    if not url or not env.suite:
        raise SkipStep("not_applicable", "It grades a buyer's receiver; see --webhook-replay-url.")
    env.http.check(url)
    body = orjson.dumps(_vector(turn, env.suite.compliance_dir).get("payload"))
    headers = _signed_headers(url, body, env.suite.compliance_dir, env.facts.version)
    exchange = await env.http.probe(
        turn.task, "POST", url, headers=headers, body=body, purpose=turn.purpose
    )
    if exchange.fault:
        return unanswered(exchange)
    status, must_refuse = exchange.status or 0, turn.step.expect_error
    if must_refuse and status in _NEVER_READ:
        raise SkipStep("probe_skipped", f"HTTP {status} says nothing about the envelope.")
    verb, expected = ("refuses", "anything but 2xx") if must_refuse else ("accepts", "2xx")
    check = {"check": "webhook_replay", "description": f"The receiver {verb} the webhook"}
    if (200 <= status < 300) != must_refuse:
        return StepOutcome(exchange, findings=[passed(**check)])
    finding = failed(f"It answered HTTP {status}.", expected=expected, actual=status, **check)
    if status == 401:
        finding.remediation = f"A receiver under test must trust the keys in the suite's {_KEYS}."
    return StepOutcome(exchange, findings=[finding])


def _vector(turn: Turn, compliance_dir: Path) -> JsonObject:
    from adcp_grade.signing.vectors import read_json, suite_file

    file, _, fragment = (turn.step.vector_ref or "").removeprefix("static/").partition("#")
    section, _, name = fragment.partition("/")
    for vector in objects_in(read_json(suite_file(compliance_dir, file), dict).get(section)):
        if vector.get("id") == name:
            return vector
    raise UsageError(f"{turn.test_id}: {file} has no vector '{fragment}'.")


def _signed_headers(url: str, body: bytes, compliance_dir: Path, version: str) -> dict[str, str]:
    from adcp_grade.signing.message import Message
    from adcp_grade.signing.resign import published_key
    from adcp_grade.signing.sign import sign
    from adcp_grade.signing.vectors import read_test_keys

    key = published_key(read_test_keys(compliance_dir / _KEYS), preferred=())
    message = Message("POST", url, {"content-type": "application/json"}, body)
    return sign(message, key, webhook_profile(version)).headers
