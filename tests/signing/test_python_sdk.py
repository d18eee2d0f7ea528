"""Our signatures verify in the PyPI `adcp` SDK, and its signatures verify in ours."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest
from joserfc.jwk import JWKRegistry

from adcp_grade.signing.keys import ALGORITHMS, SigningKey
from adcp_grade.signing.message import Message, combined_headers
from adcp_grade.signing.profiles import WEBHOOK, request_profile
from adcp_grade.signing.sign import conforming_input, sign
from adcp_grade.signing.verify import Verifier

URL = "https://Seller.Example:443/a/./%7eb//c?z=1&a=%2f"
BODY = '{"name":"Zoë"}'


def signed_case(algorithm, version):
    _, kty, crv = ALGORITHMS[algorithm]
    material = JWKRegistry.generate_key(kty, crv).as_dict(private=True)
    jwk = SigningKey.generate("ours", algorithm).public_jwk | material
    key, profile = SigningKey(jwk), request_profile(version) if version else WEBHOOK
    message = Message("POST", URL, {"content-type": "application/json"}, BODY.encode())
    signed = sign(message, key, profile, conforming_input(key, profile, cover_digest=True))
    case = {"url": URL, "body": BODY, "jwk": jwk, "algorithm": algorithm, "version": version}
    return case | {"headers": signed.headers}, Verifier(profile, [key.public_jwk])


@pytest.mark.official
def test_each_implementation_accepts_the_others_signatures():
    python = os.environ.get("ADCP_GRADE_TEST_SDK_PYTHON")
    if not python:
        pytest.skip("set ADCP_GRADE_TEST_SDK_PYTHON to an interpreter that has the adcp SDK")
    pairs = list(
        itertools.starmap(signed_case, itertools.product(ALGORITHMS, [None, "3.1", "3.2"]))
    )
    peer = subprocess.run(
        [python, "-I", Path(__file__).with_name("sdk_peer.py")],
        input=json.dumps([case for case, _ in pairs]),
        capture_output=True,
        text=True,
    )
    assert peer.returncode == 0, peer.stderr
    for (_, verifier), answer in zip(pairs, json.loads(peer.stdout), strict=True):
        assert answer["verified"] == "ours"
        headers = combined_headers(answer["headers"].items())
        assert verifier.verify(Message("POST", URL, headers, BODY.encode())) == "ours"
