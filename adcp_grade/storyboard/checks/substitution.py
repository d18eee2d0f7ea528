"""Whether the tracker URLs in a preview carry catalog values safely percent-encoded."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import quote, unquote

from adcp_grade.results.records import ValidationResult
from adcp_grade.storyboard.checks.base import failed, not_graded, passed

_URL_ATTRIBUTES = {
    "a": ("href",),
    "link": ("href",),
    "img": ("src", "srcset"),
    "source": ("src", "srcset"),
    "iframe": ("src",),
    "meta": ("content",),
}
_TRACKER_ATTRIBUTES = ("data-impression-url", "data-click-url", "data-tracker-url", "data-vast-url")
_ENCODED = re.compile(r"(?:[A-Za-z0-9._~-]|%[0-9A-F]{2})*")
_MACRO = re.compile(r"\{[A-Z_]+\}")
_REFRESH = re.compile(r"^\s*[0-9]+\s*;\s*url=", re.IGNORECASE)


class Binding(NamedTuple):
    macro: str
    item_id: str
    raw: str
    expected: str
    is_custom: bool  # the storyboard's own value, which reports show only as a digest


class _Sighting(NamedTuple):
    url: str
    value: str  # what stands where the template has the macro


def encoded(raw: str) -> str:
    return quote(unicodedata.normalize("NFC", raw), safe="")


class _Trackers(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.urls: dict[str, None] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in (*_URL_ATTRIBUTES.get(tag, ()), *_TRACKER_ATTRIBUTES):
                words = [word.strip(",") for word in value.split()]
                found = words if name == "srcset" else [_REFRESH.sub("", value).strip()]
                self.urls.update(dict.fromkeys(found))


def tracker_urls(html: str) -> list[str]:
    parser = _Trackers()
    parser.feed(html)
    return list(parser.urls)


def _positions(url: str) -> dict[str, str]:
    """A URL's parts as written, by place. A URL parser would repair what is being graded."""
    location, _, query = url.partition("#")[0].partition("?")
    places = {f"/{index}": segment for index, segment in enumerate(location.split("/"))}
    repeats: dict[str, int] = {}
    for pair in query.split("&"):
        key, _, value = pair.partition("=")
        repeats[key] = repeats.get(key, 0) + 1
        places[f"?{unquote(key)}#{repeats[key]}"] = value
    return places


def _sightings(urls: list[str], template: str, macro: str) -> Iterator[_Sighting]:
    if template == macro:
        yield from (_Sighting(url, url) for url in urls)
        return
    places = _positions(template)
    fixed = {k: v.lower() for k, v in places.items() if k[0] == "/" and not _MACRO.search(v)}
    for url in urls:
        observed = _positions(url)
        if any(observed.get(place, "").lower() != text for place, text in fixed.items()):
            continue
        for place, text in places.items():
            before, found, after = text.partition(macro)
            value = observed.get(place, "").removeprefix(before).removesuffix(after)
            if found and value not in ("", macro):
                yield _Sighting(url, _upper_hex(value))


def _upper_hex(text: str) -> str:
    return re.sub("%[0-9a-fA-F]{2}", lambda triplet: triplet[0].upper(), text)


def judge_binding(
    binding: Binding, bindings: list[Binding], urls: list[str], template: str, *, required: bool
) -> ValidationResult:
    seen = list(_sightings(urls, template, binding.macro))
    rightful = {_upper_hex(each.expected) for each in bindings}
    expected = _upper_hex(binding.expected)
    is_present = any(sighting.value == expected for sighting in seen)
    for stray in (sighting for sighting in seen if sighting.value not in rightful):
        leaks = binding.raw != expected and binding.raw in stray.url
        # A preview may show other items too, so only a stray that resembles this one is its.
        resembles = _shared(stray.value, expected) >= min(3, len(expected))
        is_unsafe = not _ENCODED.fullmatch(stray.value)
        if leaks or (resembles and (is_unsafe or not is_present)):
            return _violation(binding, stray, is_whole_url=template == binding.macro)
    if is_present:
        return passed()
    if not required:
        return not_graded("The preview does not show this item.")
    return failed(
        f"No tracker URL carries the value of {binding.macro} for this item.",
        expected=_shown(binding, expected),
        error_code="substitution_binding_missing",
    )


def _shared(left: str, right: str) -> int:
    differing = (i for i, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(differing, min(len(left), len(right)))


def _violation(binding: Binding, stray: _Sighting, *, is_whole_url: bool) -> ValidationResult:
    expected, nested = _upper_hex(binding.expected), _MACRO.search(binding.raw)
    offset = _shared(stray.value, expected)
    code, what = "substitution_encoding_violation", f"is misencoded from byte {offset}"
    if nested and nested[0] not in unquote(stray.value):
        code, what = "nested_macro_re_expansion", "had a macro inside it expanded"
    elif is_whole_url and re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", stray.value):
        code, what = "substitution_scheme_injection", "became the scheme of a URL"
    return failed(
        f"The value of {binding.macro} {what}.",
        expected=_shown(binding, expected),
        actual=_shown(binding, stray.url),
        error_code=code,
        remediation="Normalise to NFC, then percent-encode all but RFC 3986's unreserved set.",
    )


def _shown(binding: Binding, text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}" if binding.is_custom else text
