"""`replay_webhook_vector`, which grades a buyer's receiver."""

import json

import pytest

from adcp_grade.core.errors import UsageError
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import WEBHOOK
from adcp_grade.signing.verify import Verifier
from tests.signing.vectors import KEYS, PUBLIC_KEYS
from tests.storyboard.steps.webhooks.sender import Seller, event, run
from tests.support import Http, outcomes, step

FILES = {
    "test-vectors/webhook-signing/keys.json": KEYS,
    "test-vectors/envelopes.json": {
        "positive": [{"id": "whole", "payload": event()}],
        "negative": [{"id": "keyless", "payload": event(idempotency_key=None)}],
    },
}


def replay(id, ref, **fields):
    return step(id, "replay_webhook_vector", vector_ref=ref, **fields)


STEPS = [
    replay("good", "static/test-vectors/envelopes.json#positive/whole"),
    replay("bad", "test-vectors/envelopes.json#negative/keyless", expect_error=True),
]


def graded(answer, steps=STEPS):
    with Seller() as buyer:
        url = f"{buyer.origin}/hook"

        def receive(method, headers, body):
            Verifier(WEBHOOK, PUBLIC_KEYS).verify(Message(method, url, headers, body))
            return Http(answer(json.loads(body)))

        buyer.routes["/hook"] = receive
        return outcomes(run(buyer, *steps, options={"files": FILES}, replay_url=url))


@pytest.mark.parametrize(
    ("answer", "good", "bad"),
    [
        (lambda payload: 200 if "idempotency_key" in payload else 400, "passed", "passed"),
        (lambda _: 200, "passed", "failed"),
        (lambda _: 400, "failed", "passed"),
        (lambda _: 401, "failed", "probe_skipped"),
    ],
)
def test_a_receiver_must_take_whole_envelopes_only(answer, good, bad):
    assert graded(answer) == {"good": good, "bad": bad}


def test_it_does_not_apply_without_a_receiver_to_grade():
    with Seller() as seller:
        assert set(outcomes(run(seller, *STEPS)).values()) == {"not_applicable"}


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("test-vectors/envelopes.json#positive/absent", "no vector"),
        ("../x#a/b", "inside the suite"),
    ],
)
def test_a_wrong_reference_is_a_usage_error(ref, message):
    with pytest.raises(UsageError, match=message):
        graded(lambda _: 200, [replay("good", ref)])
