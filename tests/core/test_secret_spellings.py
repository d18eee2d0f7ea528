"""Secrets that come back encoded, and secrets inside the operator's URL."""

import base64
import json
import random
from types import SimpleNamespace
from urllib.parse import quote, quote_plus

import pytest

from adcp_grade import Credential, render
from adcp_grade.core.redaction import MASK, Redactor
from tests.support import ScriptedAgent, grade, outcomes, step, storyboard

KEY = "sk-live/0123+456789??>>~~é x"
SPELLINGS = {
    "percent": quote,
    "form": quote_plus,
    "lower case": lambda text: quote(text, safe="").replace("%2F", "%2f"),
    "twice": lambda text: quote(quote(text, safe="")),
    "every byte": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "php": lambda text: json.dumps(text)[1:-1].replace("/", r"\/"),
    "go": lambda text: text.replace(">", r"\u003e").replace("+", r"\u002B"),
}


def masked(text, secret=KEY):
    redactor = Redactor()
    redactor.add_secret(secret)
    return redactor.text(text)


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_an_escaped_secret_is_masked(spell):
    assert masked(f"<{spell(KEY)}>") == f"<{MASK}>"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("escape", [str, quote_plus, SPELLINGS["php"]])
def test_a_secret_inside_base64_is_masked_at_any_alignment(encode, escape):
    chance = random.Random(1)
    for offset in range(6):
        secret = "".join(chance.choices("abcXYZ019/+?>~_-", k=chance.randint(8, 24)))
        text = escape(encode(b"x" * offset + secret.encode() + b"tail").decode())
        before, mask, after = masked(text, secret).partition(MASK)
        assert mask
        assert len(before) <= len(escape(encode(b"x" * offset + secret[0].encode()).decode()))
        assert len(after) <= 16  # the tail and its padding


@pytest.mark.parametrize(
    "echo",
    [base64.b64encode(b"Bearer tok/0123456789+abcdef").decode(), "tok%2F0123456789%2Babcdef"],
)
def test_an_encoded_echo_fails_the_agent_and_reaches_no_report(echo):
    with ScriptedAgent({"get_products": {"debug": echo}}) as agent:
        credential = Credential(secret="tok/0123456789+abcdef")
        result = grade(agent, storyboard(step("s")), credential=credential)
    assert outcomes(result) == {"s": "failed"}
    assert echo[10:-4] not in render(result, "json")


@pytest.mark.parametrize(
    ("tail", "secret"),
    [
        ("/mcp?k=hunter", "hunter"),
        ("/mcp?tenant=a&x=Zx81%2FkQp0", "kQp0"),
        ("/mcp?Zx81kQp0aa", "Zx81kQp0aa"),
        ("/s/Zx81kQp0aa/mcp", "Zx81kQp0aa"),
        ("/0b9e6f0c-52f1-4c7e-9d55-0c1f6f2e8a11/mcp", "0c1f6f2e8a11"),
        ("/token/opensesame/mcp", "opensesame"),
    ],
)
def test_a_secret_in_the_url_reaches_no_report(tail, secret):
    class Anywhere(ScriptedAgent):
        def answer(self, method, path, headers, body):
            return super().answer(method, "/mcp" if path == tail else path, headers, body)

    miss = step("s", "get_products", {"check": "field_present", "path": "absent"})
    with Anywhere({"get_products": {"you_called": tail}}) as agent:
        result = grade(SimpleNamespace(url=agent.origin + tail), storyboard(miss))
    (only,) = result.steps()
    assert only.curl and only.rerun
    for kind in ("json", "junit", "html", "markdown"):
        assert secret not in render(result, kind)


@pytest.mark.parametrize(
    "tail",
    ["/sales-agent/mcp", "/api/v1beta1/creative_builder/a2a", "/.well-known/agent-card.json"],
)
def test_an_ordinary_url_stays_whole(tail):
    redactor, url = Redactor(), f"https://agent.example{tail}?v=2"
    redactor.add_url(url)
    assert redactor.text(url) == url


def test_an_ordinary_query_value_is_masked_in_the_url_alone():
    redactor, url = Redactor(), "https://agent.example/mcp?tenant=acme-outdoor"
    redactor.add_url(url)
    assert redactor.text(f"acme-outdoor at {url}").startswith("acme-outdoor at")
    assert redactor.text(url).endswith(f"?tenant={MASK}")
