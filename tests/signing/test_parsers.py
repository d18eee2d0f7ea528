"""Properties of URL canonicalisation and of the parsers for signature headers and challenges."""

from urllib.parse import urljoin, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.client.signed_calls import signature_error
from adcp_grade.core.exchange import Exchange
from adcp_grade.signing.canonical import canonical_target
from adcp_grade.signing.fields import (
    SignatureInput,
    byte_sequence,
    parse_byte_members,
    parse_signature_input,
)
from adcp_grade.signing.profiles import SignatureError

QUICK = settings(max_examples=80, derandomize=True, deadline=None, database=None)
PRINTABLE = st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=12)
WORDS = st.text("abz", min_size=1, max_size=4)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=10).map("".join)


@pytest.mark.parametrize(
    ("url", "canonical"),
    [
        ("HTTP://u:p@Grüße.Example.:80?", "http://xn--gre-6ka8l.example/?"),
        ("https://[::A]:444/x//../y/..#z", "https://[::a]:444/x/"),
        ("https://agent_1/%7e%2f?b=%7e&a", "https://agent_1/~%2F?b=%7e&a"),
        ("https://a:65535/%2e%2E/b", "https://a:65535/../b"),  # dots are removed before decoding
    ],
)
def test_canonical_urls(url, canonical):
    assert canonical_target(url).uri == canonical


@pytest.mark.parametrize(
    "url",
    ["httpſ://a", "https://ݼ111:99999", "https://a:65536", "https://a../", "https://a/\udcff"],
)
def test_urls_with_no_canonical_form(url):
    with pytest.raises(SignatureError) as refusal:
        canonical_target(url)
    assert refusal.value.reason == "target_uri_malformed"


@QUICK
@given(joined(*"aB1./:@[]?#é \n", "%2f", "[::1]", ":443", "/..", "a.b"))
def test_a_url_is_refused_or_has_a_stable_canonical_form(rest):
    try:
        target = canonical_target(f"https://{rest}")
    except SignatureError as error:
        assert error.reason == "target_uri_malformed"
    else:
        assert canonical_target(target.uri) == target
        assert target.uri.isascii() and urlsplit(target.uri).netloc == target.authority


@QUICK
@given(WORDS, WORDS, joined(*"aZ=&+?/.", "%7e", "%2F"))
def test_spellings_of_one_url_agree_and_keep_the_query(host, segment, query):
    escaped = "".join(f"%{ord(character):02x}" for character in segment)
    spelled = f"HTTPS://user@{host.upper()}.:443/x/.././{escaped}?{query}#part"
    assert canonical_target(spelled) == (f"https://{host}/{segment}?{query}", host)


@QUICK
@given(joined("/a", "/b.", "/.", "/..", "/..."))
def test_dot_segments_go_as_the_standard_library_removes_them(path):
    assert canonical_target(f"https://a/x{path}").uri == urljoin("https://a/", f"x{path}")


@QUICK
@given(st.binary(max_size=70), st.sampled_from(["base64", "base64url"]))
def test_byte_sequences_round_trip(value, encoding):
    header = f"sig1={byte_sequence(value, encoding)}"
    assert parse_byte_members("Signature", header, encoding) == {"sig1": value}


@pytest.mark.parametrize(("value", "encoding"), [(":A+-A:", "base64url"), (":AA-_:", "base64")])
def test_the_wrong_alphabet_is_malformed(value, encoding):
    with pytest.raises(SignatureError, match="not a structured field"):
        parse_byte_members("Signature", f"sig1={value}", encoding)


@QUICK
@given(
    st.lists(PRINTABLE, unique=True, max_size=4),
    st.dictionaries(WORDS, PRINTABLE | st.integers(-(10**14), 10**14), max_size=4),
)
def test_signature_input_round_trips_beside_another_label(components, params):
    written = SignatureInput(tuple(components), params)
    label, read = parse_signature_input(f'other=("x"), sig1={written.serialise()}')
    assert (label, read, list(read.params)) == ("sig1", written, list(params))


@QUICK
@given(joined(*'()=;,: "\\é', '"@method"', "sig1", ";a=1", "@1", '%"%ff"', "?1", ":AA:"))
def test_signature_input_is_refused_or_can_be_written_again(rest):
    try:
        label, read = parse_signature_input(f"sig1=({rest}")
    except SignatureError as error:
        assert error.reason == "signature_header_malformed"
    else:
        assert parse_signature_input(f"{label}={read.serialise()}") == (label, read)


@QUICK
@given(joined("Signature ", "error=", "x", ", ", '\\"'), st.sampled_from(['"code"', "code"]))
def test_only_the_signature_schemes_own_error_is_read(quoted, value):
    def read(header):
        headers = {"www-authenticate": header}
        return signature_error(Exchange(transport="http", operation="", url="", headers=headers))

    other = f'Bearer error="other", realm="{quoted}"'
    assert read(other) is None
    assert read(f'{other}, signature realm="{quoted}", error={value}, {other}') == "code"
