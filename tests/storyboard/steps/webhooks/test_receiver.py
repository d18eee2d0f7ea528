"""The listener: when it is on, what it answers, its limits, and set-ups that cannot work."""

import datetime
import ipaddress
import json
import socket
import ssl
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from adcp_grade import report
from adcp_grade.core.errors import UsageError
from adcp_grade.wire.listener import receiver
from tests.storyboard.steps.webhooks.sender import (
    BRIEF,
    LIMIT,
    Seller,
    conforming,
    event,
    free_port,
    post,
    run,
    send,
    silent,
    trigger,
    verdict,
    wait,
    waited,
)
from tests.support import ScriptedAgent, error, outcomes, step, steps_by_id, storyboard

SIGNED = wait("expect_webhook_signature_valid")
OPTION = "--webhook-receiver-public-url"
RATE_LIMIT_TRIP = {
    "trip_target_task": "create_media_buy",
    "trip_target_sample_request": trigger()["sample_request"],
    "max_attempts": 50,
}


@pytest.mark.parametrize(
    "first",
    [trigger(), step("buy", "expect_rate_limit_not_replayed", rate_limit_trip=RATE_LIMIT_TRIP)],
)
def test_with_no_receiver_the_agent_never_sees_a_placeholder(first):
    with Seller() as seller:
        del seller.capabilities["webhook_signing"]
        skip = steps_by_id(run(seller, first, wait()))["wait"].skip
    assert (skip.reason, skip.detail) == ("requirement_unmet", "webhook_receiver")
    assert not any("push_notification_config" in each.arguments for each in seller.calls)


@pytest.mark.parametrize(
    ("declares", "options", "outcome"),
    [
        (True, {}, "passed"),
        (True, {"receiver": False}, "receiver_required"),
        (False, {"receiver": True}, "passed"),
        (False, {"host": "127.0.0.1"}, "passed"),
    ],
)
def test_when_the_receiver_is_on(declares, options, outcome):
    with Seller() as seller:
        seller.capabilities["webhook_signing"]["supported"] = declares
        assert outcomes(run(seller, trigger(), wait(), **options))["wait"] == outcome


@pytest.mark.parametrize(
    ("then", "code"), [(conforming, "passed"), (silent, "no_webhook_received")]
)
def test_a_challenge_is_echoed_and_is_not_the_event(then, code):
    answers = []

    def deliver(url):
        answers.append(post(url, json.dumps(event(type="webhook.challenge", challenge="é-1"))))
        then(url)

    assert verdict(waited(deliver, wait(seconds=BRIEF))) == code
    assert [(status, json.loads(body)) for status, body in answers] == [(200, {"challenge": "é-1"})]


def test_other_paths_and_methods_are_turned_away():
    statuses = []

    def deliver(url):
        statuses.append(post(url, b"{}", method="PUT")[0])
        statuses.append(send(url.replace(urlsplit(url).path.split("/")[1], "guess")))

    assert verdict(waited(deliver, wait(seconds=BRIEF))) == "no_webhook_received"
    assert statuses == [405, 404]


def test_a_sender_that_asks_leave_to_send_its_body_is_given_it():
    lines = []

    def deliver(url):
        parts, body = urlsplit(url), json.dumps(event()).encode()
        head = f"POST {parts.path} HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n"
        with socket.create_connection((parts.hostname, parts.port), LIMIT) as connection:
            connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            lines.append(connection.recv(100))
            connection.sendall(body)
            lines.append(connection.recv(100))

    assert waited(deliver, wait()).passed
    assert [line.split()[1] for line in lines] == [b"100", b"204"]


def test_header_bytes_that_are_not_text_reach_every_report():
    with Seller(lambda url: send(url, headers={"signature": b"sig1=\xff\xfe"})) as seller:
        result = run(seller, trigger(), SIGNED)
    for name in ("table", "json", "junit", "html", "markdown"):
        assert "signature_header_malformed" in report.render(result, name).encode().decode()


def test_a_body_is_taken_up_to_the_limit():
    body, statuses = json.dumps(event()).encode().ljust(receiver.MAX_BODY_BYTES), []
    assert waited(lambda url: send(url, body), wait()).passed
    result = waited(lambda url: statuses.append(send(url, body + b" ")), wait(seconds=BRIEF))
    assert statuses == [413]
    assert "over 1 MiB" in result.error


@pytest.mark.parametrize(("limit", "value"), [("MAX_DELIVERIES", 2), ("MAX_KEPT_BYTES", 25_000)])
def test_what_was_turned_away_unread_is_not_silence(monkeypatch, limit, value):
    monkeypatch.setattr(receiver, limit, value)
    statuses, other = [], event(operation_id="other", padding="x" * 10_000)

    def deliver(url):
        statuses.extend(send(url, other) for _ in range(3))

    result = waited(deliver, wait("expect_no_webhook", BRIEF))
    assert statuses == [204, 204, 429]
    assert verdict(result) == "unexpected_webhook_received"


@pytest.fixture
def certificate(tmp_path):
    """A self-signed certificate for 127.0.0.1, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "receiver")])
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    day, pem = datetime.timedelta(days=1), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    issued = builder.add_extension(x509.SubjectAlternativeName([address]), critical=False)
    (tmp_path / "cert.pem").write_bytes(issued.sign(key, hashes.SHA256()).public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return {"tls_cert": tmp_path / "cert.pem", "tls_key": tmp_path / "key.pem"}


def test_the_receiver_can_end_tls_itself(certificate):
    trusting = ssl.create_default_context(cafile=certificate["tls_cert"])

    def deliver(url):
        assert url.startswith("https://127.0.0.1:")
        send(url, tls=trusting)

    assert verdict(waited(deliver, SIGNED, **certificate)) == "passed"


@pytest.mark.parametrize("inner_prefix", ["", "/hooks", "/other/prefix"])
@pytest.mark.parametrize(("signs", "code"), [("public", "passed"), ("inner", "signature_invalid")])
def test_behind_a_proxy_the_advertised_url_is_what_is_signed(inner_prefix, signs, code):
    port, public = free_port(), "https://tunnel.example/hooks"

    def deliver(url):
        inner = url.replace(public, f"http://127.0.0.1:{port}{inner_prefix}")
        send(url if signs == "public" else inner, via=inner)

    assert verdict(waited(deliver, SIGNED, port=port, public_url=f"{public}/")) == code


@pytest.mark.parametrize("waiting", [wait(seconds=BRIEF), wait("expect_no_webhook")])
@pytest.mark.parametrize("fault", ["wrong port", "no TLS"])
def test_a_public_url_that_leads_nowhere_is_a_setup_problem(waiting, fault):
    port = free_port()
    with ScriptedAgent() as elsewhere:
        url = f"https://127.0.0.1:{port}" if fault == "no TLS" else elsewhere.origin
        result = waited(silent, waiting, port=port, public_url=url)
    assert verdict(result) == "receiver_unusable"
    assert OPTION in result.skip.detail and f"http://127.0.0.1:{port}" in result.skip.detail


def test_with_a_public_url_that_works_silence_is_the_agents_fault():
    port = free_port()
    result = waited(silent, wait(seconds=BRIEF), port=port, public_url=f"http://127.0.0.1:{port}")
    assert verdict(result) == "no_webhook_received"


def test_silence_on_loopback_names_the_option_for_an_agent_in_a_container():
    assert OPTION in waited(silent, wait(seconds=BRIEF)).validations[0].remediation


def test_a_remote_agent_is_not_given_a_loopback_url():
    with Seller() as seller:
        # The resolver reads this short form as 127.0.0.1; the grader takes it for a name.
        remote = SimpleNamespace(url=seller.url.replace("127.0.0.1", "127.1"))
        assert outcomes(run(remote, trigger(), wait()))["wait"] == "receiver_required"
        result = steps_by_id(run(remote, trigger(), wait(), receiver=True))["wait"]
    assert verdict(result) == "receiver_unusable" and OPTION in result.skip.detail
    assert not any("push_notification_config" in each.arguments for each in seller.calls)


@pytest.mark.parametrize(
    ("refusal", "outcome"),
    [
        ({"field": "push_notification_config.url"}, "receiver_unusable"),
        ({"message": "The webhook must not be at a private address"}, "receiver_unusable"),
        ({"message": "Callback URLs must use HTTPS"}, "receiver_unusable"),
        ({"message": "The budget is too low; see https://docs.example/url"}, "failed"),
    ],
)
def test_refusing_a_local_url_is_a_setup_problem(refusal, outcome):
    board = storyboard(trigger(), wait(), requires=["webhook_receiver"])
    with Seller(silent, reply=error("INVALID_REQUEST", **refusal)) as seller:
        result = steps_by_id(run(seller, boards=[board]))["buy"]
    assert (result.skip_reason or result.outcome) == outcome
    assert outcome == "failed" or OPTION in result.skip.detail


def test_refusing_a_public_https_url_is_a_failure():
    refusal = error("INVALID_REQUEST", field="push_notification_config.url")
    with Seller(silent, reply=refusal) as seller:
        result = run(seller, trigger(), port=free_port(), public_url="https://tunnel.example")
    assert outcomes(result) == {"buy": "failed"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"public_url": "tunnel.example", "port": 1}, "must be an ASCII HTTP URL"),
        ({"public_url": "https://a:b@tunnel.example", "port": 1}, "no query, fragment or password"),
        ({"public_url": "https://tunnel.example"}, "needs --webhook-receiver-port"),
        ({"tls_key": "key.pem"}, "no certificate"),
        ({"tls_cert": "absent.pem"}, "absent.pem: the webhook receiver cannot use"),
        ({"jwks": "absent.json"}, "absent.json: cannot be read"),
    ],
)
def test_a_wrong_option_stops_the_run_before_any_step(options, message):
    with Seller() as seller, pytest.raises(UsageError, match=message):
        run(seller, trigger(), wait(), **options)
    assert not seller.requests_to("create_media_buy")


def test_a_port_in_use_is_named():
    with Seller() as seller, pytest.raises(UsageError, match="--webhook-receiver-port"):
        run(seller, trigger(), wait(), port=urlsplit(seller.url).port)
