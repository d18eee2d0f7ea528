"""Which deliveries a step is about, when its wait ends, and what goes on meanwhile."""

import threading

import pytest

from tests.storyboard.steps.webhooks.sender import (
    BRIEF,
    Seller,
    conforming,
    event,
    run,
    send,
    silent,
    trigger,
    verdict,
    wait,
    waited,
)
from tests.support import error, outcomes, step, steps_by_id, storyboard

RETRIED, SIGNED = "expect_webhook_retry_keys_stable", "expect_webhook_signature_valid"


def test_a_webhook_that_comes_during_the_wait_ends_it():
    def later(url):
        threading.Timer(0.1, send, [url]).start()

    assert verdict(waited(later, wait())) == "passed"


def test_a_filter_passes_over_other_events_and_says_how_they_differ():
    def deliver(url):
        send(url, event(operation_id="other"))

    result = waited(deliver, wait(seconds=BRIEF))
    assert verdict(result) == "no_webhook_received"
    assert 'the last had "other" at operation_id' in result.error
    assert verdict(waited(lambda url: [deliver(url), send(url)], wait())) == "passed"


def test_a_filter_may_name_the_id_in_the_url():
    by_id = {"operation_id": "{{prior_step.buy.operation_id}}"}
    assert verdict(waited(conforming, wait(filter=by_id))) == "passed"
    other = wait(seconds=BRIEF, filter={"operation_id": "other"})
    assert verdict(waited(conforming, other)) == "no_webhook_received"


def test_authored_checks_read_the_payload():
    check = {"check": "field_value", "path": "status", "value": "completed"}
    assert waited(conforming, wait(validations=[check])).passed
    assert not waited(conforming, wait(validations=[check | {"value": "failed"}])).passed


@pytest.mark.parametrize("body", [b"not json", b"\xff\xfe", b"[" * 5000])
def test_a_body_that_is_not_json_fails_at_once(body):
    assert verdict(waited(lambda url: send(url, body), wait())) == "schema_violation"


def test_a_delivery_to_another_steps_url_does_not_count():
    given = []

    def always_to_the_first(url):
        given.append(url)
        send(given[0])

    with Seller(always_to_the_first) as seller:
        result = run(seller, trigger("first"), trigger(), wait(seconds=BRIEF))
    assert verdict(steps_by_id(result)["wait"]) == "no_webhook_received"


def test_a_url_that_the_sender_altered_is_named():
    result = waited(lambda url: send(f"{url}/task"), wait(seconds=BRIEF))
    assert "/task, which is not the URL that was given" in result.error


def test_a_storyboard_may_add_to_a_steps_url():
    with Seller() as seller:
        result = run(seller, trigger(suffix="/hook?b=2&a=%2f"), wait(RETRIED))
    assert outcomes(result) == {"buy": "passed", "wait": "passed"}


def test_a_subscription_counts_only_deliveries_since_the_trigger():
    given = []
    tools = {"update_media_buy": [{"status": "active"}, lambda _: send(given[0]) and {"ok": 1}]}
    with Seller(lambda url: [given.append(url), send(url)], tools=tools) as seller:
        result = run(
            seller,
            trigger(),
            step("quiet", "update_media_buy"),
            wait(seconds=BRIEF, id="stale", after="quiet"),
            step("loud", "update_media_buy"),
            wait(id="fresh", after="loud"),
        )
    assert [outcomes(result)[name] for name in ("stale", "fresh")] == ["failed", "passed"]


def test_nothing_is_awaited_after_a_failed_trigger():
    with Seller(silent, reply=error("INVALID_REQUEST")) as seller:
        result = run(seller, trigger(), wait("expect_no_webhook"))
    assert outcomes(result) == {"buy": "failed", "wait": "prerequisite_failed"}


def test_a_wait_in_a_branch_not_taken_holds_nothing_up():
    quiet = wait("expect_no_webhook", id="quiet", after="read", stateful=True)
    phases = [
        {"id": "branch", "optional": True, "steps": [trigger("read", "get_products"), quiet]},
        {"id": "main", "steps": [trigger(), wait(SIGNED, stateful=True)]},
    ]
    with Seller(tools={"get_products": error("INVALID_REQUEST")}) as seller:
        found = outcomes(run(seller, boards=[storyboard(phases=phases)]))
    assert (found["quiet"], found["wait"]) == ("prerequisite_failed", "passed")


def test_silence_passes_and_a_webhook_fails_at_once():
    assert verdict(waited(silent, wait("expect_no_webhook", BRIEF))) == "passed"
    assert verdict(waited(conforming, wait("expect_no_webhook"))) == "unexpected_webhook_received"


@pytest.mark.parametrize(
    ("waiting", "at_first", "code"),
    [
        (wait("expect_no_webhook"), silent, "unexpected_webhook_received"),
        (wait(expect_max_deliveries_per_logical_event=1), send, "duplicate_webhook_on_replay"),
        (wait(RETRIED), send, "idempotency_key_rotated"),
    ],
)
def test_a_window_stays_open_behind_the_next_storyboard(waiting, at_first, code):
    given = []
    tools = {"update_media_buy": lambda _: send(given[0]) and {"status": "active"}}
    write = step("next", "update_media_buy", sample_request={})  # a read would be run first
    boards = [storyboard(trigger(), waiting, id="a"), storyboard(write, id="b")]
    with Seller(lambda url: [given.append(url), at_first(url)], tools=tools) as seller:
        steps = steps_by_id(run(seller, boards=boards))
    assert (verdict(steps["wait"]), verdict(steps["next"])) == (code, "passed")


def test_a_window_closes_before_a_write_that_may_rightly_cause_a_webhook():
    given = []
    tools = {"update_media_buy": lambda _: send(given[0]) and {"status": "active"}}
    steps = [trigger(), wait("expect_no_webhook", 0.3), step("change", "update_media_buy")]
    with Seller(given.append, tools=tools) as seller:
        assert set(outcomes(run(seller, *steps)).values()) == {"passed"}


def test_retries_are_not_duplicates():
    payload = event()
    waiting = wait(seconds=BRIEF, expect_max_deliveries_per_logical_event=1)
    assert waited(lambda url: [send(url, payload), send(url, payload)], waiting).passed


def test_the_receiver_refuses_as_the_step_asks():
    statuses, payload = [], event()
    waiting = wait(RETRIED, retry_trigger={"count": 2, "http_status": 429})
    assert waited(lambda url: statuses.extend(send(url, payload) for _ in "123"), waiting).passed
    assert statuses == [429, 429, 204]


def test_a_progress_event_that_is_dropped_is_not_a_rotated_key():
    def deliver(url):
        send(url, event(status="working"))
        conforming(url)

    assert verdict(waited(deliver, wait(RETRIED))) == "passed"


def test_a_key_that_rotates_on_the_last_retry_is_caught():
    payloads = [*[event()] * 3, event()]
    result = waited(lambda url: [send(url, each) for each in payloads], wait(RETRIED))
    assert verdict(result) == "idempotency_key_rotated"


def test_steps_share_their_memory_of_nonces():
    steps = [trigger(), wait(SIGNED), wait(SIGNED, id="same_delivery")]
    steps += [trigger("second"), wait(SIGNED, id="same_nonce", after="second")]
    with Seller(lambda url: send(url, nonce="A" * 22)) as seller:
        found = steps_by_id(run(seller, *steps))
    verdicts = [verdict(found[name]) for name in ("wait", "same_delivery", "same_nonce")]
    assert verdicts == ["passed", "passed", "signature_replayed"]


def from_kit(id):
    return trigger(id, "$test_kit.operations.emitter", task_default="create_media_buy")


INLINE = {"status": "completed", "media_buy_id": "buy"}


def test_no_webhook_is_due_after_an_inline_result_and_one_window_shows_it():
    steps = [from_kit("buy"), wait(seconds=BRIEF), from_kit("more"), wait(id="next", after="more")]
    with Seller(silent, reply=INLINE) as seller:
        found = steps_by_id(run(seller, *steps))
    assert (verdict(found["wait"]), verdict(found["next"])) == ("probe_skipped", "probe_skipped")
    assert "finished buy inline" in found["wait"].skip.detail


@pytest.mark.parametrize(
    ("first", "reply"),
    [(from_kit("buy"), None), (from_kit("buy"), {"task_id": "task"}), (trigger(), INLINE)],
)
def test_a_webhook_is_due_if_the_task_is_open_or_the_author_chose_it(first, reply):
    with Seller(silent, reply=reply) as seller:
        found = steps_by_id(run(seller, first, wait(seconds=BRIEF)))
    assert verdict(found["wait"]) == "no_webhook_received"


@pytest.mark.parametrize("strategy", ["round-robin", "multi-pass"])
@pytest.mark.parametrize("deliver", [conforming, lambda url: send(url, keyid="own")])
def test_each_replica_is_graded_on_its_own_webhooks(strategy, deliver):
    steps = [trigger(), wait(SIGNED), step("shift", "get_adcp_capabilities")]
    steps += [trigger("more"), wait(SIGNED, id="next", after="more")]
    with Seller() as first, Seller(deliver) as second:
        result = run([first, second], *steps, options={"strategy": strategy})
    assert second.requests_to("create_media_buy") and first.requests_to("create_media_buy")
    assert result.status == ("passing" if deliver is conforming else "failing")
