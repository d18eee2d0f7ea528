"""Reading a JWS that an agent supplied."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.signing import jws
from tests.agents.signer import b64

quick = settings(max_examples=40, derandomize=True, deadline=None)
objects = st.dictionaries(st.text(max_size=5), st.text(max_size=5) | st.booleans(), max_size=3)
parts = st.text("e30_-=+/. é", max_size=8)


@quick
@given(objects, objects, st.binary(max_size=70))
def test_each_form_reads_back(header, claims, signature):
    protected, payload = (b64(json.dumps(each).encode()) for each in (header, claims))
    signer = {"protected": protected, "signature": b64(signature)}
    wanted = jws.Jws(header, claims, f"{protected}.{payload}".encode(), signature)

    assert jws.from_document(f"{protected}.{payload}.{b64(signature)}") == wanted
    assert jws.from_document({"payload": payload, **signer}) == wanted
    assert jws.from_document({"payload": payload, "signatures": [signer]}) == wanted
    assert jws.from_signed_response({"payload": claims, **signer}).claims == claims


@quick
@given(st.lists(parts | st.just("e30"), max_size=4))
def test_only_three_parts_of_base64url_are_a_token(pieces):
    text = ".".join(pieces)
    if jws.from_compact(text):
        assert text.count(".") == 2
        assert not set(text) & set("=+/ é")


def test_what_is_too_large_too_deep_or_not_canonical_is_no_jws():
    assert jws.from_compact("e30.e30." + "A" * (jws.MAX_CHARACTERS + 4)) is None
    assert jws.from_compact(f"e30.{b64(b'[' * 5000 + b']' * 5000)}.") is None
    assert jws.from_signed_response({"protected": "e30", "payload": {"n": 2**60}}) is None
