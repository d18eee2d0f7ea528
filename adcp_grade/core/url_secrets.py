"""The parts of an operator's URL that could be a credential, whatever they are called."""

import re
from collections.abc import Iterator

_SHORTEST_VALUE, _SHORTEST_SEGMENT = 4, 8
# What people write in an ordinary path: short words, versions and dates, joined by punctuation.
_WORD = re.compile(r"[A-Z]?[a-z]{1,15}|[0-9]{1,4}|v[0-9]{1,2}(?:[a-z]{4,5}[0-9]?)?|\w{0,3}")
_MOST_WORDS = 4
_ANNOUNCES_SECRET = re.compile(r"(?:^|[^a-z])(?:sk|(?:api)?key|token|secret)s?(?:$|[^a-z])", re.I)


def query_members(url: str) -> Iterator[tuple[str, str]]:
    """Each name, with its `=`, and value that is long enough to be a key. The name may be empty."""
    query = url.partition("#")[0].partition("?")[2]
    for member in query.split("&"):
        name, equals, value = member.partition("=")
        if not value.strip("="):  # a bare key, perhaps with the padding of base64
            name, equals, value = "", "", member
        if len(value) >= _SHORTEST_VALUE:
            yield name + equals, value


def path_keys(url: str) -> Iterator[str]:
    """Each segment of the path that reads as a key, or follows a word such as `token`."""
    segments = re.split(r"[?#]", url)[0].partition("://")[2].split("/")[1:]
    for before, segment in zip(["", *segments], segments, strict=False):
        is_announced = _ANNOUNCES_SECRET.search(f"{before}/{segment}")
        if len(segment) >= _SHORTEST_SEGMENT and (is_announced or not is_ordinary(segment)):
            yield segment


def is_ordinary(text: str) -> bool:
    words = re.split(r"[-_.]", text)
    return len(words) <= _MOST_WORDS and all(map(_WORD.fullmatch, words))
