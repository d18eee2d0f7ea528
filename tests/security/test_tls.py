"""Handshakes with servers on loopback that are set up well, and badly."""

import ssl

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from adcp_grade.core.options import Network
from tests.security.grading import not_passed, run
from tests.support import ScriptedAgent
from tests.wire.certificates import Authority

STRONG = "ECDHE+AESGCM:ECDHE+CHACHA20"


def graded(folder, *, ciphers=STRONG, oldest=ssl.TLSVersion.TLSv1_2, curve=None):
    authority = Authority(folder, curve)
    context = authority.server_context(ssl.CERT_NONE)
    context.set_ciphers(ciphers)
    context.minimum_version = oldest
    agent = ScriptedAgent()
    agent._server.socket = context.wrap_socket(agent._server.socket, server_side=True)
    agent._server.handle_error = lambda *_: None  # a handshake is followed by no request
    agent.url = agent.url.replace("http:", "https:")
    return run(agent, "extra_transport_security", network=Network(**authority.trust))


def misses(result):
    steps = [step for step in result.steps() if step.storyboard_id == "extra_transport_security"]
    return {s.step_id: check.severity for s in steps for check in s.validations if check.missed}


def test_a_strict_server_passes(tmp_path):
    result = graded(tmp_path)
    assert (not_passed(result), misses(result)) == ({}, {})


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_old_version_fails(tmp_path):
    result = graded(tmp_path, ciphers="ALL:@SECLEVEL=0", oldest=ssl.TLSVersion.TLSv1)
    assert not_passed(result) == {"old_versions": "failed"}


@pytest.mark.parametrize(("is_local", "severity"), [(True, "advisory"), (False, "required")])
def test_a_cbc_suite_fails_a_deployment(tmp_path, monkeypatch, is_local, severity):
    monkeypatch.setattr("adcp_grade.storyboard.steps.tls.is_loopback", lambda _: is_local)
    result = graded(tmp_path, ciphers=f"{STRONG}:ECDHE-ECDSA-AES128-SHA256")
    assert misses(result) == {"weak_suites": severity}


def test_a_key_on_another_curve_fails(tmp_path):
    assert not_passed(graded(tmp_path, curve=ec.SECP521R1())) == {"certificate_key": "failed"}


def test_plain_http_has_no_handshake_to_grade():
    assert set(not_passed(run(ScriptedAgent(), "extra_transport_security")).values()) == {
        "not_applicable"
    }
