"""Writes exchanges to a HAR 1.2 file as they happen, redacted."""

import base64
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import responses
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import harfile
import msgspec
from msgspec.structs import replace

from adcp_grade.core.exchange import Exchange, Round
from adcp_grade.core.files import Draft
from adcp_grade.core.redaction import Redactor
from adcp_grade.traffic.entries import EXTENSION, Entry, Label, is_stream, messages_in
from adcp_grade.traffic.masking import Masking
from adcp_grade.version import VERSION

_HTTP = "HTTP/1.1"


@dataclass
class _Request(harfile.Request):
    label: Label | None = None

    def asdict(self) -> dict[str, Any]:
        fields = super().asdict()
        if self.label:
            fields[EXTENSION] = msgspec.to_builtins(self.label, order="deterministic")
        return fields


class Recorder:
    """A `client.tap.Tap`. The files take their names only at `finish`."""

    def __init__(self, paths: list[Path]) -> None:
        self._draft = Draft(paths)
        creator = harfile.Creator("adcp-grade", VERSION)
        self._har = harfile.open(self._draft.file, creator=creator)
        self._masking = Masking()
        self._exchanges = self._resets = 0

    def add(self, exchange: Exchange, redactor: Redactor, version: str) -> None:
        if not exchange.rounds:  # it was never sent
            return
        self._exchanges += 1
        fault = exchange.fault
        label = Label(
            exchange=self._exchanges,
            transport=exchange.transport,
            operation=exchange.operation,
            agent=exchange.agent,
            caller=exchange.caller,
            purpose=exchange.purpose,
            fault=fault and replace(fault, message=redactor.text(fault.message)),
            version=version,
            resets=self._resets,
        )
        for each in exchange.rounds:
            is_last = each is exchange.rounds[-1]
            self.write(Entry(each, replace(label, is_last=is_last)), redactor)

    def note_reset(self) -> None:
        self._resets += 1

    def write(self, entry: Entry, redactor: Redactor) -> None:
        round, self._masking.redactor = entry.round, redactor
        started = datetime.fromtimestamp(round.started_at, UTC)
        with self._draft.writing():
            self._har.add_entry(
                startedDateTime=started.isoformat(timespec="milliseconds"),
                time=round.duration_ms,
                request=self._request(round, entry.label),
                response=self._response(round),
                timings=harfile.Timings(send=0, wait=round.duration_ms, receive=0),
            )

    def finish(self) -> None:
        """Raises `UsageError` if any of it could not be written."""
        with self._draft.writing():
            self._har.close()
        self._draft.publish()

    def close(self) -> None:
        self._draft.file.close()

    def _request(self, round: Round, label: Label | None) -> _Request:
        url = self._masking.text(round.url)
        request = _Request(round.method, url, _HTTP, label=label)
        request.headers = self._headers(round.request_headers)
        request.queryString = [harfile.Record(*pair) for pair in parse_qsl(url.partition("?")[2])]
        request.bodySize = len(round.request_body)
        if round.request_body:
            text = self._masking.body(round.request_body).decode(errors="replace")
            kind = self._masking.text(round.request_headers.get("content-type", ""))
            request.postData = harfile.PostData(kind, text=text)
        return request

    def _response(self, round: Round) -> harfile.Response:
        status = round.status or 0
        response = harfile.Response(status, responses.get(status, ""), _HTTP)
        response.headers = self._headers(round.headers)
        response.redirectURL = self._masking.text(round.headers.get("location", ""))
        kind = self._masking.text(round.headers.get("content-type", ""))
        content = response.content = harfile.Content(mimeType=kind)
        if round.body is None:
            content.comment = "The body was not kept."
            return response
        messages = map(self._masking.body, messages_in(round))
        body = b"".join(map(_event, messages) if is_stream(round) else messages)
        content.size = len(body)
        try:
            content.text = body.decode()
        except UnicodeDecodeError:
            content.text, content.encoding = base64.b64encode(body).decode(), "base64"
        return response

    def _headers(self, headers: dict[str, str]) -> list[harfile.Record]:
        masking = self._masking
        return [harfile.Record(masking.text(n), masking.header(n, v)) for n, v in headers.items()]


def _event(data: bytes) -> bytes:
    return b"".join(b"data: " + line + b"\n" for line in data.splitlines()) + b"\n"
