"""Where a credential travels, and reads that carry an idempotency key."""

import json

import pytest
from msgspec.structs import replace

from adcp_grade.rules.values import digest
from tests.rules.judging import judge, missed, profile
from tests.security.grading import TOKEN, failed_steps, not_passed, run
from tests.support import Http, ScriptedAgent, error, steps_by_id


class Library(ScriptedAgent):
    def __init__(self, lapse=""):
        adcp = {"major_versions": [3], "idempotency": {"supported": True}}
        super().__init__({"list_creatives": self.read}, capabilities={"adcp": adcp})
        self.lapse, self.payloads = lapse, {}

    def answer(self, method, path, headers, body):
        is_aliased = "x-adcp-auth" in headers or self.lapse != "discovery_without_alias"
        lacks_alias = b"get_adcp_capabilities" in body and not is_aliased
        if lacks_alias or (b"list_creatives" in body and not self.admits(headers, body)):
            return Http(401, headers={"WWW-Authenticate": "Bearer"})
        return super().answer(method, path, headers, body)

    def admits(self, headers, body):
        given = headers.get("authorization")
        if self.lapse == "empty_token" and given:
            return TOKEN.startswith(given.removeprefix("Bearer").strip())
        if self.lapse == "asserted_identity" and b"buyer_agent_url" in body:
            return True
        if self.lapse == "authorization_alone":
            return headers.get("x-adcp-auth") == TOKEN
        return given == f"Bearer {TOKEN}"

    def read(self, request):
        if "client_secret" in json.dumps(request) and self.lapse != "credential_in_arguments":
            return error("CREDENTIAL_IN_ARGS")
        key, reply = request.get("idempotency_key"), {"creatives": []}
        payload = json.dumps(request) if self.lapse == "retry" else digest(request)
        if key not in self.payloads or key is None:
            self.payloads[key] = payload
            return reply
        if payload != self.payloads[key] and self.lapse != "other_payload":
            return error("IDEMPOTENCY_CONFLICT")
        return reply | {"replayed": self.lapse != "keyed_read_is_replayed"}


@pytest.mark.parametrize("name", ["extra_credentials", "extra_read_keys"])
def test_a_conforming_agent_passes(name):
    result = run(Library(), name)
    assert (not_passed(result), failed_steps(result)) == ({}, set())


@pytest.mark.parametrize(
    ("name", "lapse"),
    [
        ("extra_credentials", "empty_token"),
        ("extra_credentials", "asserted_identity"),
        ("extra_credentials", "authorization_alone"),
        ("extra_credentials", "discovery_without_alias"),
        ("extra_read_keys", "retry"),
        ("extra_read_keys", "keyed_read_is_replayed"),
        ("extra_read_keys", "other_payload"),
    ],
)
def test_a_lapse_is_caught(name, lapse):
    assert failed_steps(run(Library(lapse), name)) == {lapse}


@pytest.mark.parametrize(("lapse", "misses"), [("", 0), ("credential_in_arguments", 1)])
def test_a_credential_in_the_arguments_is_advisory(lapse, misses):
    step = steps_by_id(run(Library(lapse), "extra_credentials"))["credential_in_arguments"]
    assert (step.passed, len(missed(step))) == (True, misses)


@pytest.mark.parametrize(
    ("scheme", "outcome"),
    [
        ({"type": "http", "scheme": "bearer"}, "passed"),
        ({"type": "apiKey", "in": "header", "name": "X-ADCP-Auth"}, "failed"),
        ({"apiKeySecurityScheme": {"location": "header", "name": "x-adcp-auth"}}, "failed"),
    ],
)
def test_an_agent_card_names_no_alias(scheme, outcome):
    agent = replace(profile(), card={"securitySchemes": {"own": scheme}})
    assert judge(profiles=[agent])["card_names_no_alias_header"].outcome == outcome
