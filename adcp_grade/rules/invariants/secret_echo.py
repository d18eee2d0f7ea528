"""`context.no_secret_echo`: no reply carries a credential."""

import re
from collections import deque
from collections.abc import Collection, Iterator

import msgspec

from adcp_grade.core import paths, spellings
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import Json, show, walk
from adcp_grade.core.recent import Recent
from adcp_grade.core.redaction import is_secret_key
from adcp_grade.rules.base import Breach, Call, Findings, invariant

_CREDENTIAL_KEYS = frozenset({"authorization", "api_key", "apikey", "bearer", "x-api-key"})
_TELLTALES = (b"bearer", *(f'"{key}":"'.encode() for key in _CREDENTIAL_KEYS))
_BEARER = re.compile(r"\bbearer\s{1,8}([\w.~+/-]{10,})", re.IGNORECASE | re.ASCII)
_MASKED = re.compile(r"\*\*\*|redacted|^[*x•.…\s]*$", re.IGNORECASE)
_UNMISTAKABLE = 16  # a secret this long cannot be part of another word by chance
_LONGER_THAN_WORDS = 24
_MAX_REQUESTS, _MAX_CHARS = 5000, 16 * 2**20


class _Sent:
    """The latest requests, as JSON text. The newest is the likeliest to be echoed."""

    def __init__(self) -> None:
        self.requests: deque[str] = deque()
        self._chars = 0
        self._found: Recent[str, None] = Recent()

    def add(self, request: str) -> None:
        while self._chars > _MAX_CHARS or len(self.requests) >= _MAX_REQUESTS:
            self._chars -= len(self.requests.popleft())
        self.requests.append(request)
        self._chars += len(request)

    def __contains__(self, text: str) -> bool:
        if text not in self._found and any(text in each for each in reversed(self.requests)):
            self._found[text] = None
        return text in self._found


def _judge(call: Call) -> Findings:
    exchange, secrets = call.exchange, call.subject.secrets
    if exchange.fault:
        return
    # What the caller itself put in a payload, the agent may be bound to return.
    sent = call.state(_Sent)
    sent.add(show(exchange.request))
    yield None
    parts = _parts_of(exchange)
    needles = {needle.encode() for secret in secrets for needle in _needles(secret)}
    is_in_message = exchange.extraction == "structured_content" and exchange.transport == "mcp"
    if _is_suspect({**parts, "payload": None} if is_in_message else parts, needles):
        for problem in _first_leak(parts, secrets, sent):
            yield Breach("", problem)


def _needles(secret: str) -> tuple[str, ...]:
    return spellings.anchors(secret) if len(secret) >= _UNMISTAKABLE else (_escaped(secret),)


def _is_suspect(parts: dict[str, Json], needles: set[bytes]) -> bool:
    """Few replies hold anything suspect, and searching their bytes is far cheaper than a walk."""
    raw = msgspec.json.encode(parts)
    # In overlapping slices, since a whole copy in lower case may be 64 MiB.
    lowered = (raw[at : at + 2**20 + 100].lower() for at in range(0, len(raw), 2**20))
    has_telltale = any(each in piece for piece in lowered for each in _TELLTALES)
    return has_telltale or any(each in raw for each in needles)


def _parts_of(exchange: Exchange) -> dict[str, Json]:
    return {
        "payload": exchange.data,
        "message": exchange.envelope,
        "error text": exchange.error_text,
        "headers": exchange.headers,
    }


def _first_leak(parts: dict[str, Json], secrets: Collection[str], sent: _Sent) -> Iterator[str]:
    for part, document in parts.items():
        for trail, value in walk(document):
            key = str(trail[-1]) if trail else ""
            text = value if isinstance(value, str) else ""
            if any(_holds(key, text, s) and _escaped(s) not in sent for s in secrets):
                what = "one of the run's own credentials"
            elif text and part != "headers" and _looks_like_credential(key, text, sent):
                what = "what looks like a credential"
            else:
                continue
            yield f"The reply holds {what} in its {part}, at {paths.pointer(trail) or '/'}."
            return


def _holds(key: str, text: str, secret: str) -> bool:
    if len(secret) >= _UNMISTAKABLE:
        both = f"{key}\n{text}"
        is_suspect = any(anchor in both for anchor in spellings.anchors(secret))
        return is_suspect and spellings.pattern(secret).search(both) is not None
    if len(secret) >= (8 if secret.isalpha() else 6):
        return re.search(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", text) is not None
    # A secret such as `test` is also an ordinary word.
    return (text == secret and is_secret_key(key)) or text == f"Bearer {secret}"


def _looks_like_credential(key: str, text: str, sent: _Sent) -> bool:
    if key.lower() in _CREDENTIAL_KEYS and not _MASKED.search(text):
        return _escaped(text) not in sent
    return any(_is_token(word) and word not in sent for word in _BEARER.findall(text))


def _is_token(word: str) -> bool:
    """Prose such as "Bearer authentication" is not a token."""
    return len(word) >= _LONGER_THAN_WORDS or any(character.isdigit() for character in word)


def _escaped(text: str) -> str:
    return show(text)[1:-1]


RULE = invariant(
    "context.no_secret_echo",
    "No reply carries a credential",
    "building/by-layer/L1/security",
    _judge,
)
