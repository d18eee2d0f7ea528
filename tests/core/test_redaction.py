"""No secret in a result, whether the operator's or the agent's."""

import base64

import pytest

from adcp_grade import Credential, render
from adcp_grade.core.redaction import MASK, Redactor
from tests.support import Http, ScriptedAgent, grade, step, steps_by_id, storyboard

KEY = "sk-live/0123+456789"
MISS = {"check": "field_present", "path": "absent"}


def test_a_recorded_exchange_holds_no_secret():
    reply = {
        "echo": f"you sent {KEY}",
        "deep": [{"credentials": {"token": "agents-own-token", "kind": "kept"}}],
        "copy": "agents-own-token",
        "link": "https://user:hunter2@host.example/?api_key=in-a-query",
        "text": '{"password": "in-json-text"}',
    }
    probe = step("s", "get_products", MISS, auth={"type": "api_key", "from_test_kit": True})
    with ScriptedAgent({"get_products": reply}) as agent:
        result = grade(agent, storyboard(probe), credential=Credential(secret=KEY))
    saved = render(result, "json")
    for secret in (KEY, "agents-own-token", "hunter2", "in-a-query", "in-json-text"):
        assert secret not in saved
    assert steps_by_id(result)["s"].response["deep"] == [
        {"credentials": {"token": MASK, "kind": "kept"}}
    ]


def test_only_allowed_headers_are_kept():
    headers = {"Set-Cookie": "id=1", "X-Internal": "1", "X-Request-Id": "r1"}
    with ScriptedAgent({"get_products": Http(500, headers=headers)}) as agent:
        (only,) = grade(agent, storyboard(step("s"))).steps()
    assert only.response_record.headers.keys() == {"content-type", "content-length", "x-request-id"}


def test_checks_see_the_real_value_that_the_report_masks():
    checks = [{"check": "field_value", "path": "token", "value": each} for each in ("real", "else")]
    with ScriptedAgent({"get_products": {"token": "real"}}) as agent:
        (only,) = grade(agent, storyboard(step("s", "get_products", *checks))).steps()
    assert [each.passed for each in only.validations] == [True, False]
    assert only.validations[1].actual == MASK


@pytest.mark.parametrize(
    "form", ["p@ss word", "p%40ss%20word", base64.b64encode(b"ann:p@ss word").decode()]
)
def test_each_form_of_a_password_is_masked(form):
    redactor = Redactor()
    redactor.add_credential(Credential(scheme="basic", secret="ann:p@ss word"))
    assert redactor.clean({form: [f"<{form}>"]}) == {MASK: [f"<{MASK}>"]}


def test_a_short_secret_is_masked_only_where_it_stands_alone():
    redactor = Redactor()
    redactor.add_secret("test")
    assert redactor.text("Bearer test, latest") == f"Bearer {MASK}, latest"


def test_a_scheme_with_no_token_is_no_secret():
    redactor = Redactor()
    redactor.add_credential(Credential(headers={"authorization": "Bearer"}))
    line = '-H "authorization: Bearer $ADCP_AUTH_TOKEN"'
    assert redactor.text(line) == line
