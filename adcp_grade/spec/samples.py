"""A plain string or number that fits a shape. Every host is a name reserved for examples."""

import math
from datetime import datetime, timedelta

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.redaction import is_secret_key
from adcp_grade.spec.shapes import Shape

WORD = "example"  # every name that the grader makes up starts with it
URL = "https://example.com/example"
# Every JSON type, values that a serialiser may drop or retype, and words that look like arguments.
CONTEXT: JsonObject = {
    "correlation_id": WORD,
    "Mixed Case.key": " Zoë's <b> ",
    "digits": "007",
    "trail": [3, 1, 1, {"ratio": 0.25, "flag": False, "nothing": None, "list": []}],
    "adcp_major_version": 99,
    "dry_run": True,
}

_BY_FORMAT = {
    "uri": URL,
    "uri-reference": URL,
    "uri-template": URL,
    "email": "someone@example.com",
    "hostname": "example.com",
    "uuid": "8f14e45f-ceea-467a-9575-0d1c8f0e4a11",
    "duration": "P1D",
}
# The schemas leave these as free text, and their descriptions say what is meant.
_BY_ENDING = {
    "url": URL,
    "urls": URL,
    "uri": URL,
    "endpoint": URL,
    "origin": "https://example.com",
    "host": "example.com",
    "email": "someone@example.com",
    "domain": "example.com",
    "domains": "example.com",
    "operator": "example.com",
    "currency": "USD",
    "timezone": "UTC",
    "language": "en",
    "country": "US",
}
# Tried in turn against a `pattern`.
_CANDIDATES = (
    *(WORD, "US", "USD", "US-CA", "en", "en-US", "example.com", URL),
    *("#336699", "2030-01-15", "12:30", "00:00:05", "16:9", "3.1", "1.0.0", "12345678", "P1D"),
    *("example/example", "custom:example", "exam", "image/png", "urn:example:example", "/example"),
    *("a" * 64, "a" * 43, "sha256:" + "a" * 64, "sha256:" + "a" * 43, "a" * 86, "x_example"),
    *("DE123456789", "DE02120300000000202051", "EXAMDEFF", "EXAMPLE", "{EXAMPLE}", "300x250"),
    "https://example.com",
)
_LATER_WORDS = ("end", "until", "before", "expir", "deadline", "_to")


def text_for(shape: Shape, name: str, clock: datetime) -> str:
    """Where no candidate fits the pattern, the result is only the nearest guess."""
    kind = shape.get("format")
    if kind in ("date-time", "date"):
        days = 31 if any(word in name for word in _LATER_WORDS) else 1
        moment = f"{clock + timedelta(days=days):%Y-%m-%dT%H:%M:%SZ}"
        return moment if kind == "date-time" else moment.partition("T")[0]
    preferred = _preferred(shape, name)
    for candidate in (preferred, *_CANDIDATES):
        text = candidate.ljust(shape.get("minLength", 0), "0")[: shape.get("maxLength")]
        if shape.admits(text):
            return text
    return preferred


def names_a_host(shape: Shape, name: str) -> bool:
    return "example.com" in _preferred(shape, name)


def _preferred(shape: Shape, name: str) -> str:
    if is_secret_key(name):  # reports mask its value wherever it stands, so no other field has it
        return f"{WORD}_secret"
    return _BY_FORMAT.get(shape.get("format")) or _BY_ENDING.get(name.rpartition("_")[2]) or WORD


def number_for(shape: Shape) -> float:
    """One, or else the allowed number that is nearest to it."""
    low, high = range_of(shape)
    return min(max(1, low), high)


def range_of(shape: Shape) -> tuple[float, float]:
    """The least and the greatest allowed number. An open bound is moved inwards a little."""
    step = 1 if "number" not in shape.types else 0.01
    low = max(shape.get("minimum", -math.inf), shape.get("exclusiveMinimum", -math.inf) + step)
    high = min(shape.get("maximum", math.inf), shape.get("exclusiveMaximum", math.inf) - step)
    return low, high
