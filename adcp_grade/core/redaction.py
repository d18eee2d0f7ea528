"""The one gate that results, events and messages pass through before anyone sees them."""

import base64
import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec

from adcp_grade.core import spellings, urls
from adcp_grade.core.jsonvalue import Json, is_number
from adcp_grade.core.option_rows import Row
from adcp_grade.core.option_table import OPTIONS
from adcp_grade.core.options import Credential, Job, RunOptions, TrustedMatchOptions
from adcp_grade.core.spellings import WORD_SIZED

T = TypeVar("T")

MASK = "[redacted]"
STAND_IN = "redacted-"  # begins what a recording has in place of one secret
MAX_MESSAGE_CHARS = 2000

# The contract's list, and `session_id`, which is a bearer of an SI session.
_SECRET_NAME = (
    r"authorization|credentials?|token|(?:x-)?api[_-]?key|password|secret|client[_-]secret"
    r"|(?:refresh|access|session|offering|auth)[_-]token|bearer|session_id|cookie|set[_-]cookie"
)
_SECRET_KEY = re.compile(_SECRET_NAME, re.IGNORECASE)
_SECRET_MEMBER = re.compile(rf'"(?:{_SECRET_NAME})":"((?:[^"\\]|\\.){{12,512}})"'.encode())
_SECRET_IN_TEXT = re.compile(
    rf'(?P<keep>"(?:{_SECRET_NAME})"\s*:\s*")(?:[^"\\]|\\.)+'  # JSON inside a text part
    rf"|(?P<query>[?&](?:{_SECRET_NAME})=)[^&#\s\"']+"
    r"|(?P<user>://[^/\s:@]{0,256}:)[^/\s]{1,512}(?=@)",
    re.IGNORECASE,
)
# Fields that only the grader or the storyboard writes. Masking one would break stable ids.
_TRUSTED_FIELDS = frozenset(
    {"storyboard_id", "phase_id", "step_id", "assertion_id", "source_step_id", "check", "id"}
    | {"status", "origin", "track", "severity", "scope", "reason", "skip_reason", "transport"}
    | {"path", "source_kind", "stopped", "rules_applied", "task", "variant", "keyword"}
    | {"title", "phase_title", "storyboard_title", "schema_id", "schema_url", "tested_at"}
    | {"response_path", "source_task", "started_at"}
)
_MESSAGE_FIELDS = frozenset({"error", "message", "detail", "note", "stop_detail"})
_CONTAINERS = (list, dict, msgspec.Struct)
_MAX_LEARNED = 256
_SCHEMES = ("bearer", "basic")


class Sensitive:
    """A record that knows of secrets in itself which no search of its text would find."""

    __slots__ = ()

    def hide_more(self, masked: Callable[[Any], Any]) -> None:
        """Called on the redactor's own copy, which it may change."""
        raise NotImplementedError


class Redactor:
    def __init__(self) -> None:
        self.secrets: set[str] = set()  # the operator's own, in every form that is sent
        self._learned: dict[str, None] = {}
        self._query_members: dict[str, str] = {}  # of the operator's URLs, and each one masked
        self._anchors: list[tuple[str, str]] | None = None  # each with its secret

    @classmethod
    def for_run(cls, options: RunOptions) -> "Redactor":
        """One that knows every secret in the options, those inside URLs too."""
        redactor, job = cls(), Job(options=options)
        for row in OPTIONS.values():
            if row.secret == "in_url":
                for url in _each_of(row.value_in(job)):
                    redactor.add_url(url)
            elif row.secret == "whole":
                for credential in _credentials_in(row, job):
                    redactor.add_credential(credential)
        return redactor

    def add_url(self, url: str) -> None:
        """Only a part that is named as a credential counts against an agent that echoes it."""
        named = [
            found[0].removeprefix(found["query"] or found["user"] or "")
            for found in _SECRET_IN_TEXT.finditer(url)
        ]
        suspected = list(urls.path_keys(url))
        for name, value in urls.query_members(url):
            self._query_members[name + value] = name + MASK
            is_named_so = is_secret_header(name) or name == "code="  # as in Azure Functions
            if is_named_so and len(value) >= WORD_SIZED:
                named.append(value)
            elif not urls.is_ordinary(value):
                suspected.append(value)
        for secret in (*named, *map(unquote, named)):
            self.add_secret(secret)
        for secret in (*suspected, *map(unquote, suspected)):
            self._remember(secret)

    def add_secret(self, secret: str) -> None:
        if secret:
            self.secrets.add(secret)
            self._anchors = None

    def add_credential(self, credential: Credential) -> None:
        if credential.token_url:
            self.add_url(credential.token_url)
        secret = credential.secret or ""
        self.add_secret(secret)
        if secret and credential.scheme != "bearer":
            pair = secret if credential.scheme == "basic" else f"{credential.client_id}:{secret}"
            self.add_secret(pair.partition(":")[2])
            self.add_secret(base64.b64encode(pair.encode()).decode())
        for name, value in credential.headers.items():
            if value.strip().lower() in _SCHEMES:
                continue  # a scheme with no token, as the probe of an empty token sends
            if is_secret_header(name):
                self.add_secret(value)
                self.add_secret(value.partition(" ")[2])  # less `Bearer`
            else:
                self._remember(value)  # may be a secret, but an agent may rightly echo it

    def learn(self, payload: Json) -> None:
        """Note the values under secret-named keys, so that a copy elsewhere is masked too."""
        for found in _SECRET_MEMBER.findall(msgspec.json.encode(payload)):
            self._remember(msgspec.json.decode(b'"' + found + b'"'))

    def _remember(self, value: str) -> None:
        is_new = len(value) >= WORD_SIZED and value not in self._learned
        if is_new and len(self._learned) < _MAX_LEARNED:
            self._learned[value] = None
            self._anchors = None

    def text(self, text: str) -> str:
        for secret in self._secrets_suspected_in(text):
            text = spellings.pattern(secret).sub(MASK, text)
        for member, masked in self._query_members.items():
            if member in text:
                text = re.sub(rf"(?<=[?&]){re.escape(member)}(?![\w-])", _literal(masked), text)
        if '"' not in text and "=" not in text and "@" not in text:  # most text; spares a slow scan
            return text
        return _SECRET_IN_TEXT.sub(lambda m: (m["keep"] or m["query"] or m["user"]) + MASK, text)

    def _secrets_suspected_in(self, text: str) -> list[str]:
        """The longest first, since one secret may hold another."""
        if self._anchors is None:
            known = {*self.secrets, *self._learned}
            pairs = [(anchor, each) for each in known for anchor in spellings.anchors(each)]
            self._anchors = sorted(pairs, key=_secret_length)
        fitting = self._anchors[: bisect_right(self._anchors, len(text), key=_secret_length)]
        if "%" in text:
            text += unquote(unquote(text))
        found = [secret for anchor, secret in reversed(fitting) if anchor in text]
        return list(dict.fromkeys(found))

    def clean(self, value: T) -> T:
        """A copy of a result, an event or a JSON value that is safe to print and to save."""
        cleaned: T = _Cleaning(self).of(value)
        return cleaned


def _each_of(value: Any) -> list[Any]:
    """An option's values, whether it has none, one, several, or one for each name."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, tuple):
        return list(value)
    return [value] if value else []


def _credentials_in(row: Row, job: Job) -> list[Credential]:
    holder = row.holder_in(job)
    if isinstance(holder, Credential):  # its scheme says in which forms the secret is sent
        return [holder]
    if isinstance(holder, TrustedMatchOptions):
        return [Credential(headers=holder.headers)]
    values = _each_of(row.value_in(job))
    return [each if isinstance(each, Credential) else Credential(secret=each) for each in values]


class _Cleaning:
    """One pass over a value. Steps and checks share evidence, which is cleaned only once."""

    def __init__(self, redactor: Redactor) -> None:
        self._text, self._is_secret = cache(redactor.text), cache(is_secret_key)
        self._copies: dict[int, Any] = {}

    def of(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if not isinstance(value, _CONTAINERS):
            return value
        copy = self._copies.get(id(value))
        if copy is None:
            copy = self._copies[id(value)] = self._copy(value)
        return copy

    def _copy(self, value: list[Any] | dict[str, Any] | msgspec.Struct) -> Any:
        if isinstance(value, list):
            return [self.of(item) for item in value]
        if isinstance(value, dict):
            return {
                self._text(key): self._masked(item) if self._is_secret(key) else self.of(item)
                for key, item in value.items()
            }
        return self._record(value)

    def _masked(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._masked(item) for item in value]
        return MASK if isinstance(value, str) or is_number(value) else self.of(value)

    def _record(self, record: msgspec.Struct) -> msgspec.Struct:
        changes: dict[str, Any] = {}
        for name in _untrusted_fields(record.__struct_fields__):
            if value := getattr(record, name):
                value = self.of(value)
                too_long = name in _MESSAGE_FIELDS and len(value) > MAX_MESSAGE_CHARS
                changes[name] = f"{value[:MAX_MESSAGE_CHARS]}…" if too_long else value
        cleaned = msgspec.structs.replace(record, **changes)
        if isinstance(cleaned, Sensitive):
            cleaned.hide_more(self._masked)
        return cleaned


@cache
def _untrusted_fields(fields: tuple[str, ...]) -> list[str]:
    return [name for name in fields if name not in _TRUSTED_FIELDS]


def is_masked(text: str) -> bool:
    return text.startswith((MASK, STAND_IN))


def is_secret_key(key: str) -> bool:
    return _SECRET_KEY.fullmatch(key) is not None


def is_secret_header(name: str) -> bool:
    """Whether an operator's extra header could authenticate, to judge by its name."""
    words = "auth|key|token|secret|cookie|pass|cred|sig|jwt|bearer|session|access"
    return re.search(words, name, re.IGNORECASE) is not None


def _secret_length(anchored: tuple[str, str]) -> int:
    return len(anchored[1])


def _literal(replacement: str) -> str:
    return replacement.replace("\\", "\\\\")
