"""Values that code often mishandles, by kind. Every host is a name reserved for examples."""

from datetime import timedelta

from adcp_grade.core.jsonvalue import Json, JsonObject
from adcp_grade.spec.samples import URL

LONG_LIST = 101  # past a round limit
LONG_TEXT = 5000
UNLISTED_TEXT = "not_a_listed_value"

NUMBERS = (0, -1, 1234.567, 2**31, 0.001, 2.0, 10**15, 1e300, 100, 0.5, 1001, 1e-7, 2**53 - 1)
# Near the working value, so that an agent with limits of its own still serves them.
FACTORS = {"twice as much": 2, "half as much": 0.5, "1,000 times as much": 1000}
SMALL_STEP = 0.015  # less than a cent is left over

# These follow the plain text.
ENDINGS = {
    "accents and emoji": "Café 広告 \U0001f3d4",
    "quotes and markup": 'O\'Neil "x" <b>&amp;</b> \\ ; -- `',
    "line breaks": " a\tb\r\nc ",
    "format marks": "%s %d {0} {name} ${x} {{y}} (a[b*",
    "a NUL": "a\x00b",
    "slashes": "a/../b:c,d|e?f#g=h+i@j",
    "capitals and dots": "_ABC.d-e:1",
    "unseen characters": "e\u0301\u200b\u00a0\u202e\u05d0\u0639\u2028\ufeff\x1b\u0130\u00df",
}
# These stand alone, so they are not for ids: one might be a stranger's.
TEXTS = {
    "a space": " ",
    "digits": "12345",
    "text between spaces": "  example  ",
    "one letter": "x",
    "capitals": "EXAMPLE",
    "only emoji": "\U0001f3d4\U0001f469\u200d\U0001f4bb",
    "the word null": "null",
    "the word __proto__": "__proto__",
    "JSON in text": '{"a": [1]}',
    "a URL in text": URL,
    "a formula": "=-1+1",
    "many words": "example word " * 25,
}

ADDRESSES = {
    "a URL with a query": URL + "?a=1&b=%20&a=2#top",
    "a URL with escapes": URL + "/caf%C3%A9/%2F/../a;b",
    "a URL with accents": URL + "/café",
    "a URL with a macro": URL + "/{MACRO}",
    "a plain HTTP URL": "http://example.com/example",
    "a URL with a port": "https://example.com:8443/example/",
    "a URL with a user": "https://someone@example.com/example",
    "a URL with no path": "https://example.com",
    "a URL in capitals": "https://WWW.EXAMPLE.COM/Example.PNG",
    "a long URL": URL.ljust(2100, "x"),
}
DOMAINS = {
    "a subdomain": "www.a-1.b.example.com",
    "a punycode domain": "xn--caf-dma.example.com",
    "a long domain": f"{'a' * 63}.{'b' * 63}.example.com",
    "a domain in capitals": "WWW.EXAMPLE.COM",
}
EMAILS = {
    "an address with a tag": "some.one+tag@mail.example.com",
    "an address in capitals": "O'NEIL@EXAMPLE.COM",
}
# Other real codes and unassigned ones, by the plain value that they stand in for.
CODES = {
    "US": ("GB", "DE", "JP", "ZZ"),
    "USD": ("EUR", "JPY", "KWD", "XXX"),
    "US-CA": ("US-NY", "GB-SCT", "JP-13"),
    "en": ("de", "pt-BR", "zh-Hant-TW", "fil", "zz"),
    "en-US": ("de-DE", "es-419"),
    "UTC": ("America/New_York", "Asia/Kolkata", "Etc/GMT+12", "Nowhere/Example"),
    "12:30": ("00:00", "23:59"),
    "#336699": ("#FFFFFF", "#abcdef"),
    "P1D": ("PT0S", "P1Y2M3DT4H"),
}

OFFSETS = (timedelta(hours=5, minutes=30), timedelta(hours=-8), timedelta(hours=14), timedelta())
# A plain start and a plain end are 30 days apart.
SHIFTS = {
    "a week later": timedelta(days=7),
    "a week earlier": timedelta(days=-7),
    "30 days earlier": timedelta(days=-30),
    "30 days later": timedelta(days=30),
    "30 days earlier, less an hour": timedelta(days=-30, hours=1),
    "60 days earlier": timedelta(days=-60),
    "400 days later": timedelta(days=400),
}
# The changes that buyers make every day.
MILD = ("twice as much", "half as much", "a week later", "a week earlier")
DAYS = ("2032-02-29", "1969-12-31", "9999-12-31", "1970-01-01", "2038-01-20", "0001-01-01")
MOMENTS = {
    "midnight at New Year": "2033-01-01T00:00:00Z",
    "the epoch": "1970-01-01T00:00:00Z",
    "a leap second": "2032-12-31T23:59:60Z",
}
NO_DAY = "2031-02-30"  # it fits a pattern, but no `format`


def _nested(depth: int) -> Json:
    return {"a": _nested(depth - 1)} if depth else 1


UNLISTED: dict[str, JsonObject] = {
    "unlisted fields": {"a": None, "b": [1, "two", {"c": [[]]}], "": 0.5, "é": {"d": True}},
    "deeply nested fields": _nested(24),
    "fields with odd names": {"constructor": {}, "$ref": "#", "a.b": "", "0": False},
    "many unlisted fields": {f"field_{number}": number for number in range(LONG_LIST)},
}
