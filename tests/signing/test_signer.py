"""`grade signer`, and the usual mistakes that a failed signature is tried for."""

import base64
import hashlib
import json
import time

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from joserfc.jwk import JWKRegistry
from msgspec.structs import replace

from adcp_grade.signing.diagnosis import diagnose
from adcp_grade.signing.keys import SigningKey
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import REQUEST, REQUEST_3_2, WEBHOOK_3_2
from adcp_grade.signing.sign import conforming_input, sign
from tests.support.agent import Http, ScriptedAgent

ALG = "ecdsa-p256-sha256"
USE = {"alg": "ES256", "use": "sig", "key_ops": ["verify"], "adcp_use": "request-signing"}
PRIVATE = JWKRegistry.generate_key("EC", "P-256").as_dict(private=True) | USE | {"kid": "one"}
KEY, OTHER = SigningKey(PRIVATE), SigningKey.generate("two", ALG)
KEYS = [OTHER.public_jwk, KEY.public_jwk]
SERVICE_SECRET = "kms-secret-Zx81-0042"
URL = "https://seller.example/api/mcp"


def as_der(signature):
    return encode_dss_signature(*(int.from_bytes(signature[at : at + 32]) for at in (0, 32)))


def site(sign_with=KEY.sign):
    """An agent with its documents, and a service that signs."""

    def service(_method, headers, body):
        if headers.get("authorization") != f"Bearer {SERVICE_SECRET}":
            return Http(401)
        signature = sign_with(base64.b64decode(json.loads(body)["payload_b64"]))
        return Http(body={"signature_b64": base64.b64encode(signature).decode()})

    agent = ScriptedAgent(routes={"/sign": service, "/keys": Http(body={"keys": KEYS})})
    brand = {"agents": [{"url": agent.url, "jwks_uri": f"{agent.origin}/keys"}]}
    agent.routes["/brand.json"] = Http(body=brand)
    agent.capabilities["identity"] = {"brand_json_url": f"{agent.origin}/brand.json"}
    return agent


@pytest.fixture
def graded(command, tmp_path):
    def graded(agent, *options, key=None, secret=SERVICE_SECRET):
        source = ["--signer-url", f"{agent.origin}/sign", "--kid", "one", "--alg", ALG]
        source += ["--signer-auth", f"Bearer {secret}"]
        if key:
            (tmp_path / "key.jwk").write_text(json.dumps(key))
            source = ["--key-file", tmp_path / "key.jwk"]
        reports = [tmp_path / f"report.{kind}" for kind in ("json", "html", "xml", "md")]
        options += tuple(word for report in reports for word in ("--report", report))
        done = command("grade", "signer", agent.url, "--allow-http", *source, *options)
        written = [report.read_text() for report in reports if report.exists()]
        shown = " ".join([done.out, done.err, *written])
        assert (key or PRIVATE)["d"] not in shown and secret not in shown
        return done.code, " ".join(f"{done.err} {done.out}".split())

    return graded


def test_a_key_file_passes_and_each_hop_is_shown(graded):
    with site() as agent:
        code, said = graded(agent, key=PRIVATE)
    assert code == 0
    assert all(f"from {agent.origin}/{page}" in said for page in ("mcp", "brand.json", "keys"))


def test_a_service_passes_and_with_the_keys_given_the_agent_is_not_called(graded):
    with site() as agent:
        assert graded(agent, "--jwks-url", f"{agent.origin}/keys")[0] == 0
    assert agent.calls == []


@pytest.mark.parametrize(
    ("signer", "says"),
    [
        (lambda base: as_der(KEY.sign(base)), "DER"),
        (lambda base: base64.b64encode(KEY.sign(base)), "base64 twice"),
        (lambda base: KEY.sign(base).hex().encode(), "hex text"),
        (lambda base: KEY.sign(hashlib.sha256(base).digest()), "A hash of the base"),
        (lambda base: KEY.sign(base + b"\n"), "line break"),
        (OTHER.sign, 'the key "two"'),
    ],
)
def test_a_services_mistake_is_named(graded, signer, says):
    with site(signer) as agent:
        code, said = graded(agent)
    assert code == 1 and says in said
    assert "step 10 fails with request_signature_invalid" in said and '"@method": POST' in said


@pytest.mark.parametrize(
    ("key", "options", "says"),
    [
        (
            PRIVATE | JWKRegistry.generate_key("EC", "P-256").as_dict(private=True),
            (),
            "not the one",
        ),
        (PRIVATE, ("--kid", "three"), "step 7 fails with request_signature_key_unknown"),
        (PRIVATE, ("--alg", "ed25519"), "step 8"),
    ],
    ids=["unpublished", "kid", "alg"],
)
def test_a_key_files_mistake_is_named(graded, key, options, says):
    with site() as agent:
        code, said = graded(agent, *options, key=key)
    assert code == 1 and says in said


def test_a_broken_chain_fails_and_a_refused_service_is_no_verdict(graded):
    with site() as agent:
        assert graded(agent, secret="a-wrong-secret-0042")[0] == 3
        agent.routes["/brand.json"] = Http(body={"agents": []})
        code, said = graded(agent)
    assert code == 1 and "has no agents[] entry" in said


def signed(profile=REQUEST, **changes):
    message = Message("POST", URL, {"content-type": "application/json"}, b'{"b":"\xc3\xa9","a":1}')
    headers = sign(message, KEY, profile, conforming_input(KEY, profile, cover_digest=True)).headers
    return replace(message, headers=headers | changes.pop("headers", {}), **changes)


BEHIND_A_PROXY = {"url": "http://10.0.0.5:8080/mcp"}
FORWARDED = {"x-forwarded-host": "seller.example", "x-forwarded-prefix": "/api"}


@pytest.mark.parametrize(
    ("message", "profile", "step", "says"),
    [
        (lambda: signed(body=b'{"b": "\\u00e9", "a": 1}'), REQUEST, 11, "serialised again"),
        (lambda: signed(url=f"{URL}/"), REQUEST, 10, f"signed for {URL},"),
        (lambda: signed(**BEHIND_A_PROXY, headers=FORWARDED), REQUEST, 10, f"signed for {URL},"),
        (signed, REQUEST_3_2, 1, "padded standard base64"),
        (lambda: signed(replace(WEBHOOK_3_2, encoding="base64")), WEBHOOK_3_2, 1, "base64url"),
    ],
)
def test_a_mistake_in_transit_is_named(message, profile, step, says):
    found = diagnose(message(), KEYS, profile, time.time())
    assert found.step == step and says in found.cause


def test_no_cause_is_guessed():
    assert diagnose(signed(), KEYS, REQUEST, time.time()) is None
    for changed in (signed(body=b'{"b":"e","a":1}'), signed(url="https://other.example/x")):
        assert diagnose(changed, KEYS, REQUEST, time.time()).cause == ""
