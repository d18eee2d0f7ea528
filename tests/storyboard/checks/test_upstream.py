import hashlib
from datetime import UTC, datetime

import pytest

from tests.support import error, step
from tests.support.playing import CONTROLLER, OK, check, last_step, misses, play

EMAIL = "5f4dcc3b5aa765d61d8327deb882cf99"
UPLOAD = {
    "endpoint": "POST https://platform.invalid/audiences?v=[2]",
    "content_type": "application/json",
    "payload": {"users": [{"hash": EMAIL, "tags": ["a", "b"]}]},
}
FORM = UPLOAD | {"content_type": "application/x-www-form-urlencoded", "payload": f"u={EMAIL}"}
FACADE = UPLOAD | {"payload": {"users": [{"hash": "placeholder"}]}}
FORWARDS = {"identifier_paths": ["members[*].email"]}


class Adapter:
    """Makes its upstream calls on `sync_audiences`, and lists them through its controller."""

    def __init__(self, calls, *, digests_only=False, reply=None, lists=True):
        self.calls, self.log = calls, []
        self.digests_only, self.reply, self.lists = digests_only, reply or {}, lists
        self.tools = {"sync_audiences": self.sync, "get_signals": OK, CONTROLLER: self.control}

    def sync(self, _):
        self.log += [call | {"timestamp": datetime.now(UTC).isoformat()} for call in self.calls]
        return OK

    def control(self, request):
        if request["scenario"] == "list_scenarios":
            return {"success": True, "scenarios": ["query_upstream_traffic"] * self.lists}
        # The whole log, as when every step falls within the allowance for clock skew.
        calls = [self.digest(c, request["params"]) if self.digests_only else c for c in self.log]
        return {"success": True, "recorded_calls": calls, **self.reply}

    def digest(self, call, params):
        held = hashlib.sha256(call["payload"]["users"][0]["hash"].encode()).hexdigest()
        proofs = [
            {"identifier_value_sha256": asked, "found": asked == held}
            for asked in params.get("identifier_value_digests", [])
        ]
        kept = {key: value for key, value in call.items() if key != "payload"}
        return kept | {"attestation_mode": "digest", "identifier_match_proofs": proofs}


def sync(*checks):
    return step("sync", "sync_audiences", *checks, sample_request={"members": [{"email": EMAIL}]})


def judged(adapter, *earlier, task=sync, **arguments):
    result = last_step(
        play(adapter.tools, *earlier, task(check("upstream_traffic", **arguments)))[1]
    )
    return result.skip_reason or result.outcome


def must_contain(path, match, **fields):
    return {"payload_must_contain": [{"path": path, "match": match, **fields}]}


@pytest.mark.parametrize(
    ("arguments", "conforming", "faulty"),
    [
        ({}, [UPLOAD], []),
        ({"min_count": 2}, [UPLOAD, UPLOAD], [UPLOAD]),
        ({"min_count": 0}, [], [UPLOAD]),
        ({"endpoint_pattern": "POST *?v=[2]"}, [UPLOAD], [UPLOAD | {"endpoint": "POST /av=2"}]),
        ({"purpose_filter": ["identity"]}, [UPLOAD | {"purpose": "identity"}], [UPLOAD]),
        (FORWARDS, [UPLOAD], [FACADE]),
        (FORWARDS, [FORM], [FORM | {"payload": "u=x"}]),
        (must_contain("users[*].tags", "present"), [UPLOAD], [FACADE]),
        (must_contain("$.users.[0].hash", "equals", value=EMAIL), [UPLOAD], [FACADE]),
        (must_contain("users[*].tags", "contains_any", allowed_values=["b"]), [UPLOAD], [FACADE]),
    ],
)
def test_upstream_traffic(arguments, conforming, faulty):
    assert judged(Adapter(conforming), **arguments) == "passed"
    assert judged(Adapter(faulty), **arguments) == "failed"


def test_a_failure_says_what_is_missing_and_shows_the_recorded_calls():
    _, result = play(Adapter([FACADE]).tools, sync(check("upstream_traffic", **FORWARDS)))
    (miss,) = misses(last_step(result))
    assert miss.expected == {"min_count": 1, **FORWARDS}
    assert miss.actual == {
        "matched_count": 1,
        "total_calls": 1,
        "missing_payload_paths": [],
        "missing_identifier_values": [EMAIL],
    }
    assert miss.response.payload["recorded_calls"][0]["payload"] == FACADE["payload"]


def test_an_earlier_steps_traffic_counts_only_with_since():
    def read(*checks):
        return step("read", "get_signals", *checks)

    assert judged(Adapter([UPLOAD]), sync(), task=read) == "failed"
    assert judged(Adapter([UPLOAD]), sync(), task=read, min_count=0) == "passed"
    assert judged(Adapter([UPLOAD]), sync(), task=read, since="sync") == "passed"


def test_identifiers_are_proved_by_digest_when_payloads_are_withheld():
    assert judged(Adapter([UPLOAD], digests_only=True), **FORWARDS) == "passed"
    assert judged(Adapter([FACADE], digests_only=True), **FORWARDS) == "failed"


def test_a_query_that_fails_is_a_failure():
    assert judged(Adapter([UPLOAD], reply=error("INTERNAL_ERROR"))) == "failed"


@pytest.mark.parametrize(
    ("calls", "options", "arguments"),
    [
        ([], {"lists": False}, {}),
        ([FORM], {}, must_contain("u", "present")),
        ([UPLOAD], {"digests_only": True}, must_contain("users", "present")),
        ([UPLOAD], {"digests_only": True}, {"attestation_mode_required": "raw"}),
        ([], {"reply": {"truncated": True}}, {"min_count": 0}),
        ([], {"reply": {"success": False, "error": "JCS_NON_FINITE_NUMBER"}}, {}),
    ],
)
def test_what_cannot_be_seen_is_not_graded(calls, options, arguments):
    assert judged(Adapter(calls, **options), **arguments) == "checks_not_graded"
