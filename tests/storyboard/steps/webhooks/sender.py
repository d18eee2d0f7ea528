"""A seller that delivers webhooks over real sockets, and storyboards that ask it to."""

import http.client
import json
import socket
import uuid
from urllib.parse import urlsplit

from adcp_grade.core.options import WebhookOptions
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import WEBHOOK
from adcp_grade.signing.sign import conforming_input, sign
from tests.support import Http, ScriptedAgent, grade, step, steps_by_id, storyboard

KEY = SigningKey.generate("seller-key")
# A step that sits out LONG is cut short by LIMIT, so a finished run shows that none did.
BRIEF, LONG, LIMIT = 0.05, 300, 60
PAYLOAD_SCHEMA = {"type": "object", "required": ["task_id"]}


def post(url, body, headers=None, *, method="POST", tls=None, via=None):
    """The status and body of the answer. `via` is the URL that a proxy would pass it on to."""
    parts = urlsplit(via or url)
    assert parts.hostname == "127.0.0.1"
    if tls:
        connection = http.client.HTTPSConnection(parts.netloc, timeout=LIMIT, context=tls)
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=LIMIT)
    try:
        connection.request(method, f"{parts.path}?{parts.query}".rstrip("?"), body, headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def event(**fields):
    """A field given as None is left out."""
    usual = {"idempotency_key": str(uuid.uuid4()), "operation_id": "op", "task_id": "task"}
    fields = usual | {"status": "completed"} | fields
    return {name: value for name, value in fields.items() if value is not None}


def signed(url, payload, *, key=KEY, uncovered=None, **params):
    """The body and headers of a delivery. A parameter given as None is left out."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    usual = conforming_input(key, WEBHOOK, cover_digest=True)
    signature_input = usual._replace(
        components=tuple(name for name in usual.components if name != uncovered),
        params={k: v for k, v in (usual.params | params).items() if v is not None},
    )
    message = Message("POST", url, {"content-type": "application/json"}, body)
    return body, sign(message, key, WEBHOOK, signature_input).headers


def send(url, payload=None, *, headers=None, body=None, tls=None, via=None, **signing):
    """`headers` and `body` replace what was signed."""
    own_body, own_headers = signed(url, event() if payload is None else payload, **signing)
    return post(url, body or own_body, own_headers | (headers or {}), tls=tls, via=via)[0]


def conforming(url):
    payload = event()
    while send(url, payload) in (429, 500, 502, 503, 504):
        pass


def silent(url):
    pass


class Seller(ScriptedAgent):
    """Calls `deliver` with the registered URL before it answers create_media_buy."""

    def __init__(self, deliver=conforming, *, keys=(KEY.public_jwk,), reply=None, tools=None):
        def create_media_buy(arguments):
            if "push_notification_config" in arguments:
                deliver(arguments["push_notification_config"]["url"])
            return reply or {"status": "submitted", "task_id": "task"}

        super().__init__({"create_media_buy": create_media_buy, **(tools or {})})
        self.capabilities |= {
            "webhook_signing": {"supported": True},
            "identity": {"brand_json_url": f"{self.origin}/brand.json"},
        }
        entry = {"url": self.url, "jwks_uri": f"{self.origin}/jwks"}
        self.routes |= {
            "/brand.json": Http(body={"agents": [entry]}),
            "/jwks": Http(body={"keys": list(keys)}),
        }


def trigger(id="buy", task="create_media_buy", *, suffix="", **fields):
    config = {"url": f"{{{{runner.webhook_url:{id}}}}}{suffix}", "operation_id": "op"}
    return step(id, task, sample_request={"push_notification_config": config}, **fields)


def wait(task="expect_webhook", seconds=LONG, *, id="wait", after="buy", **fields):
    fields = {"filter": {"body": {"operation_id": "op"}}, **fields}
    return step(id, task, triggered_by=after, timeout_seconds=seconds, **fields)


def run(agent, *steps, boards=(), options=None, **webhooks):
    """`webhooks` are the receiver's options."""
    result = grade(
        agent,
        *(boards or [storyboard(*steps)]),
        schemas={"payload.json": PAYLOAD_SCHEMA},
        webhooks=WebhookOptions(**webhooks),
        **{"max_time": LIMIT, **(options or {})},
    )
    assert result.run_summary.run.stopped is None
    return result


def waited(deliver, waiting, *, keys=(KEY.public_jwk,), **webhooks):
    """The result of one waiting step, after a trigger to a seller that delivers so."""
    with Seller(deliver, keys=keys) as seller:
        steps = steps_by_id(run(seller, trigger(), waiting, **webhooks))
    assert steps["buy"].passed, steps["buy"].error
    return steps["wait"]


def verdict(result):
    """The error code of a step that failed, the reason for a skip, or "passed"."""
    codes = [check.error_code for check in result.validations if check.missed]
    return result.skip_reason or ("passed" if result.passed else codes[0])
