"""Reading a body as it arrives: decompression within the size limit, and event streams."""

import asyncio
import codecs
import io
import re
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator

from adcp_grade.core.jsonvalue import (
    Json,
    JsonObject,
    as_object,
    one_or_more_objects,
    same,
)
from adcp_grade.wire.http.reply import Bookmark, HttpFault, HttpReply, parse_json

_PIECE_BYTES = 2**16
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_FIELD = re.compile(rb"(data|event|id|retry)(?:: ?|$)")
_OPENS_A_MESSAGE = re.compile(rb"\s*(\[\s*)?\{")  # or a batch of them

# Given a JSON-RPC request that the server sent, and the reply whose stream it came on.
OnRequest = Callable[[JsonObject, HttpReply], Awaitable[None]]


class Decoder:
    """Undoes `Content-Encoding` in small pieces, so that a bomb is stopped before it unfolds."""

    def __init__(self, encoding: str, limit: int) -> None:
        encoding = encoding.strip().lower()
        if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
            raise HttpFault("malformed", f"the reply has an encoding not asked for: {encoding}")
        self._inflater = None if encoding in ("", "identity") else zlib.decompressobj(_GZIP_OR_ZLIB)
        self._limit = limit
        self._received = 0
        self._decoded = 0

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        self._received += len(chunk)
        for piece in self._pieces(chunk):
            self._decoded += len(piece)
            if max(self._received, self._decoded) > self._limit:
                raise too_large(self._limit)
            yield piece

    def _pieces(self, chunk: bytes) -> Iterator[bytes]:
        if self._inflater is None:
            yield chunk
            return
        while True:
            if self._inflater.eof and chunk:  # gzip allows several members in a row
                self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                piece = self._inflater.decompress(chunk, _PIECE_BYTES)
            except zlib.error as error:
                raise HttpFault("malformed", f"the reply does not decompress: {error}") from None
            yield piece
            inflater = self._inflater
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if not chunk and len(piece) < _PIECE_BYTES:
                return


def too_large(limit: int) -> HttpFault:
    return HttpFault("too_large", f"the reply is larger than the limit of {limit / 2**20:g} MiB")


class EventParser:
    """Server-sent events, split on bytes: text splitters also break lines at U+2028."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data = io.BytesIO()
        self._kind = b""
        self._after_cr = False
        self._at_start = True
        self._id = self._last_complete_id = b""
        self._wait_seconds: float | None = None

    @property
    def bookmark(self) -> Bookmark | None:
        fits_a_header = re.fullmatch(rb"[!-~]{1,1024}", self._last_complete_id)
        return Bookmark(fits_a_header[0].decode(), self._wait_seconds) if fits_a_header else None

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        """The data of each `message` event that this chunk completes."""
        if not chunk:
            return
        lines = (chunk.removeprefix(b"\n") if self._after_cr else chunk).splitlines(keepends=True)
        self._after_cr = chunk.endswith(b"\r")
        for line in lines:
            self._line += line.rstrip(b"\r\n")
            if line.endswith((b"\r", b"\n")) and (data := self._end_line()):
                yield data

    def _end_line(self) -> bytes:
        line, self._line = self._line, bytearray()
        if self._at_start:
            self._at_start = False
            if line.startswith(codecs.BOM_UTF8):
                del line[: len(codecs.BOM_UTF8)]
        if not line:
            return self._end_event()
        if field := _FIELD.match(line):
            self._set(bytes(field[1]), memoryview(line)[field.end() :])  # a line may be megabytes
        return b""

    def _set(self, name: bytes, value: memoryview) -> None:
        if name == b"data":
            self._data.writelines((value, b"\n"))
        elif name == b"event":
            self._kind = bytes(value)
        elif name == b"id":
            self._id = bytes(value)
        elif bytes(value).isdigit():
            self._wait_seconds = float(value) / 1000

    def _end_event(self) -> bytes:
        data, kind = self._data, self._kind
        self._data, self._kind, self._last_complete_id = io.BytesIO(), b"", self._id
        data.truncate(max(data.tell() - 1, 0))  # the last line's break
        return data.getvalue() if kind in (b"", b"message") else b""


def answers(message: Json, rpc_id: int | None) -> bool:
    """Whether a JSON-RPC message is the response to `rpc_id`, or to anything if that is None."""
    fields = as_object(message)
    if fields.get("error") is not None and fields.get("id") is None:
        return True  # an error raised before the server had read the id
    is_response = "result" in fields or "error" in fields
    return is_response and (rpc_id is None or same(fields.get("id"), rpc_id))


async def read_whole(chunks: AsyncIterator[bytes], decoder: Decoder, reply: HttpReply) -> None:
    body = io.BytesIO()  # which hands over its buffer without a copy
    async for chunk in chunks:
        for piece in decoder.feed(chunk):
            body.write(piece)
    reply.body = body.getvalue()


async def read_answer(
    chunks: AsyncIterator[bytes],
    decoder: Decoder,
    reply: HttpReply,
    rpc_id: int | None,
    on_request: OnRequest | None = None,
) -> None:
    """Read an event stream as far as the answer, which becomes the body."""
    events = EventParser()
    async for chunk in chunks:
        for piece in decoder.feed(chunk):
            for data in events.feed(piece):
                if await _holds_answer(data, reply, rpc_id, on_request):
                    return
            if len(piece) == _PIECE_BYTES:
                await asyncio.sleep(0)  # one chunk can unfold into millions of events
    reply.bookmark = events.bookmark
    if reply.status < 300:
        raise HttpFault("malformed", "the event stream ended without an answer to the request")


async def _holds_answer(
    data: bytes, reply: HttpReply, rpc_id: int | None, on_request: OnRequest | None
) -> bool:
    if not _OPENS_A_MESSAGE.match(data):  # a keep-alive, such as `ping`
        return False
    parsed = parse_json(data)
    messages = one_or_more_objects(parsed)
    for message in messages:
        if on_request and "method" in message and "id" in message:
            await on_request(message, reply)
    if not any(answers(message, rpc_id) for message in messages):
        return False
    reply.body, reply.parsed = data, parsed
    return True
