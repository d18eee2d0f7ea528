"""Reads a HAR file one entry at a time, so that its size does not matter."""

import base64
import codecs
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import ijson
import msgspec
from msgspec import Meta, Struct, field

from adcp_grade.core.errors import FileError
from adcp_grade.core.exchange import Round
from adcp_grade.core.jsonvalue import Json
from adcp_grade.signing.message import combined_headers
from adcp_grade.traffic.entries import EXTENSION, Entry, Label

MAX_ENTRY_BYTES = 64 * 2**20
MAX_ENTRY_VALUES = 500_000
MAX_DEPTH = 200

_CHUNK_BYTES = 2**16
_OPENERS, _CLOSERS = ("start_map", "start_array"), ("end_map", "end_array")
_Events = Iterator[tuple[str, Any]]


class _Header(Struct):
    name: str
    value: str


class _Content(Struct):
    text: str | None = None
    encoding: str | None = None
    size: float | None = None
    mime_type: str | None = field(default=None, name="mimeType")

    def decoded(self) -> bytes:
        text = self.text or ""
        return base64.b64decode(text) if self.encoding == "base64" else text.encode()


class _Request(Struct):
    method: str
    url: str
    headers: list[_Header] = []
    body: _Content | None = field(default=None, name="postData")
    label: Label | None = field(default=None, name=EXTENSION)


class _Response(Struct):
    status: int = 0
    headers: list[_Header] = []
    content: _Content | None = None


class _Entry(Struct):
    started: str = field(name="startedDateTime")
    request: _Request
    response: _Response | None = None
    time: Annotated[float, Meta(ge=-1e10, le=1e10)] | None = None  # in milliseconds


class _BrokenError(Exception):
    pass


class _Source:
    """The file as the parser reads it. From `by_line_from` on, it gets a line at a time."""

    def __init__(self, file: BinaryIO, by_line_from: int | None) -> None:
        self._file, self._by_line_from = file, by_line_from
        self.chunk_start = self._position = self._entry_start = 0
        self.line = self._next_line = 1

    def begin_entry(self) -> None:
        self._entry_start = self._position

    def read(self, wanted: int) -> bytes:
        if not wanted:  # the parser asks for nothing, to learn the type
            return b""
        pending = self._position - self._entry_start
        if pending > MAX_ENTRY_BYTES:
            raise _BrokenError(f"an entry is larger than the limit of {MAX_ENTRY_BYTES >> 20} MiB")
        size = max(_CHUNK_BYTES, pending // 4)  # the parser reads a long string anew each time
        by_line = self._by_line_from is not None and self._position >= self._by_line_from
        chunk = self._file.readline(size) if by_line else self._file.read(size)
        if chunk:
            self.chunk_start, self.line = self._position, self._next_line
        self._position += len(chunk)
        self._next_line += chunk.count(b"\n")
        if chunk and self.chunk_start == 0:
            if chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise _BrokenError("it is in UTF-16. Save it as UTF-8")
            return chunk.removeprefix(codecs.BOM_UTF8)
        return chunk


def read_har(path: Path, by_line_from: int | None = None) -> Iterator[Entry]:
    """Raises `FileError` at the first flaw."""
    try:
        with path.open("rb") as file:
            source = _Source(file, by_line_from)
            try:
                yield from _entries(source)
                return
            except _BrokenError as error:
                problem = str(error)
            except UnicodeDecodeError:
                problem = "it is not valid UTF-8"
            except ijson.JSONError as error:
                problem = _syntax_problem(error)
            line = source.line
    except OSError as error:
        raise FileError(path, None, f"Cannot read it: {error.strerror}.") from None
    if by_line_from is not None:
        raise FileError(path, line, f"This is no usable HAR file: {problem}.")
    if path.is_file():  # once more, to find the very line. A pipe can be read only once.
        for _ in read_har(path, source.chunk_start):
            pass
    raise FileError(path, None, f"This is no usable HAR file: {problem}.")


def _syntax_problem(error: Exception) -> str:
    """Only its first line: the parser goes on to quote the file, which holds credentials."""
    said = error.args[0]
    text = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
    cause = text.partition("\n")[0].rpartition("error: ")[2].rstrip(".")
    if "EOF" in cause or "Incomplete" in cause:
        return "it is empty or cut short"
    return "it is not valid UTF-8" if "UTF8" in cause else f"it is not valid JSON ({cause})"


def _entries(source: _Source) -> Iterator[Entry]:
    events: _Events = ijson.basic_parse(source, use_float=True)
    number, has_entries = 0, False
    for _ in _members(events, "log"):
        for _ in _members(events, "entries"):
            if next(events)[0] != "start_array":
                break
            has_entries = True
            while (first := next(events))[0] != "end_array":
                number += 1
                yield _entry(_value(first, events), number)
                source.begin_entry()
    if not has_entries:
        raise _BrokenError("it has no list at log.entries")
    next(events, None)  # the parser objects to anything after the end


def _members(events: _Events, wanted: str) -> Iterator[None]:
    """Passes over an object, and stops before the value of each member of that name."""
    if next(events)[0] != "start_map":
        return
    for kind, name in events:
        if kind != "map_key":
            return
        if name == wanted:
            yield None
        else:
            _value(next(events), events)


def _value(first: tuple[str, Any], events: _Events) -> Json:
    builder = ijson.ObjectBuilder()
    builder.event(*first)
    depth, values = int(first[0] in _OPENERS), 0
    while depth:
        kind, value = next(events)
        builder.event(kind, value)
        depth += (kind in _OPENERS) - (kind in _CLOSERS)
        values += 1
        if depth > MAX_DEPTH:
            raise _BrokenError(f"it is nested more than {MAX_DEPTH} levels deep")
        if values > MAX_ENTRY_VALUES:
            raise _BrokenError(f"an entry has more than {MAX_ENTRY_VALUES:,} keys and values")
    return builder.value


def _entry(value: Json, number: int) -> Entry:
    try:
        entry = msgspec.convert(value, _Entry, strict=False)
        return Entry(_round(entry), entry.request.label)
    except msgspec.ValidationError as error:
        raise _BrokenError(f"in entry {number:,}, {error}") from None
    except ValueError:
        raise _BrokenError(f"a body in entry {number:,} is not the base64 it claims") from None


def _round(entry: _Entry) -> Round:
    request, response = entry.request, entry.response or _Response()
    content = response.content or _Content()
    headers = _headers(response.headers)
    if content.mime_type:
        headers.setdefault("content-type", content.mime_type)
    body = content.decoded()
    # Recorders leave out a body that they streamed, and cut short one that is large.
    is_whole = content.text is not None and (content.size or 0) <= len(body)
    return Round(
        method=request.method.upper(),
        url=request.url,
        request_headers=_headers(request.headers),
        request_body=request.body.decoded() if request.body else b"",
        started_at=_unix_time(entry.started),
        duration_ms=max(entry.time or 0.0, 0.0),
        status=response.status if response.status >= 200 else None,
        headers=headers,
        body=body if is_whole or _looks_whole(body) else None,
    )


def _looks_whole(body: bytes) -> bool:
    """The stated size may be that of the bytes on the wire, or before some were masked."""
    try:
        msgspec.json.decode(body, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return body.endswith((b"\n\n", b"\r\n\r\n"))
    return True


def _headers(lines: list[_Header]) -> dict[str, str]:
    """Less HTTP/2's own, such as `:path`."""
    return combined_headers((each.name, each.value) for each in lines if each.name[:1] != ":")


def _unix_time(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        raise msgspec.ValidationError("startedDateTime is not an ISO 8601 time") from None
