"""What a run has made on one agent and not yet undone, from the calls that it is shown."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from adcp_grade.client.undoing import KINDS, Entry, Kind, Where
from adcp_grade.core import paths
from adcp_grade.core.exchange import INTERIM_STATUSES, Exchange
from adcp_grade.core.jsonvalue import (
    JsonObject,
    as_text,
    one_or_more_objects,
)
from adcp_grade.core.options import Credential
from adcp_grade.spec import tasks

_MAKING_TASKS = {task for kind in KINDS for task in kind.made.tasks}
_ENDED_WITHOUT_RESULT = ("failed", "rejected", "canceled")


@dataclass(eq=False)
class Sent:
    """A call, and who must come back to undo it."""

    task: str
    request: JsonObject
    credential: Credential | None  # None is the operator's
    replica: int
    scope: str
    number: int  # of the ledger's events
    task_id: str = ""  # if the agent works on it still
    was_polled: bool = False

    @property
    def key(self) -> str:
        return as_text(self.request.get("idempotency_key"))

    @property
    def poll_request(self) -> JsonObject:
        kept = ("account", "adcp_major_version", "adcp_version")
        request = {name: self.request[name] for name in kept if name in self.request}
        return request | {"task_id": self.task_id, "include_result": True}


@dataclass(eq=False)
class Made:
    kind: Kind
    name: str
    entry: Entry
    call: Sent
    is_replay: bool  # of a key that we sent only once, so another run may have made it
    is_undone: bool = False
    why_left: str = ""  # if undoing it has been tried


class Ledger:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self.undone = 0  # how many things
        self._keys_sent: dict[str, Counter[str]] = defaultdict(Counter)  # by scope
        self._unsettled: dict[int, Sent] = {}  # writes whose outcome we do not know, by number
        self._first_listed: dict[tuple[str, str], int] = {}
        self._ever_made: dict[tuple[str, str], str] = {}  # the scope of each
        self._open: dict[tuple[str, str, str], Made] = {}

    def forget(self) -> None:
        """The agent has been emptied: nothing is left to undo, and its ids may come again."""
        for record in (self._unsettled, self._first_listed, self._ever_made, self._open):
            record.clear()

    def note_undone(self, made: Made) -> None:
        made.is_undone = True
        self.undone += 1

    def forget_undone(self, scope: str) -> None:
        """Keep of a scope only what is still on the agent, so that a long run does not grow."""
        self._open = {slot: made for slot, made in self._open.items() if not made.is_undone}
        for made in self._open.values():
            if made.why_left and made.call.request:  # it will not be tried again
                made.entry, made.call = Entry({}, {}, {}, {}, 0), replace(made.call, request={})
        left = {(made.kind.name, made.name) for made in self._open.values()}
        for thing, maker in list(self._ever_made.items()):
            if maker == scope and thing not in left:
                del self._ever_made[thing]
                self._first_listed.pop(thing, None)
        if all(call.scope != scope for call in self._unsettled.values()):
            self._keys_sent.pop(scope, None)

    @property
    def open(self) -> list[Made]:
        return [made for made in self._open.values() if not made.is_undone]

    @property
    def unsettled(self) -> list[Sent]:
        """The writes that may have made something that no reply has named, each key once."""
        return list({call.key or call.number: call for call in self._unsettled.values()}.values())

    def has_made(self, row: JsonObject) -> bool:
        return any((kind.name, _name(kind, row)) in self._ever_made for kind in KINDS)

    def names_only_our_own(self, task: str, request: JsonObject) -> bool:
        return any(
            (kind.name, _name(kind, request)) in self._ever_made
            for kind in KINDS
            if task in kind.used_by
        )

    def sending(
        self,
        task: str,
        request: JsonObject,
        credential: Credential | None,
        replica: int,
        scope: str,
    ) -> Sent:
        """Call this before the request goes out, since the wait for its reply may be cut."""
        call = Sent(task, request, credential, replica, scope, next(self._numbers))
        if task in _MAKING_TASKS and tasks.is_write(task, request) and not request.get("dry_run"):
            self._unsettled[call.number] = call
            self._keys_sent[call.scope][call.key] += 1
        return call

    def answered(self, call: Sent, exchange: Exchange) -> None:
        reply = exchange.fields
        if call.task in tasks.POLLING_TASKS:
            self._polled(as_text(call.request.get("task_id")), reply)
        elif exchange.succeeded:
            self._served(call, reply)
        elif not _may_have_acted(exchange):
            self._unsettled.pop(call.number, None)

    def _polled(self, task_id: str, reply: JsonObject) -> None:
        for call in [each for each in self._unsettled.values() if each.task_id == task_id != ""]:
            if reply.get("status") == "completed" and isinstance(reply.get("result"), dict):
                self._served(call, reply["result"])
            elif reply.get("status") in _ENDED_WITHOUT_RESULT:
                self._settle(call)

    def _served(self, call: Sent, reply: JsonObject) -> None:
        if call.request.get("dry_run"):
            return
        named_any = False
        for kind in KINDS:
            for name, _ in _entries(kind, kind.listed, call, reply):
                self._first_listed.setdefault((kind.name, name), next(self._numbers))
            for name, _ in _entries(kind, kind.ended, call, reply):
                self._open.pop(_slot(kind, name, call), None)
            for name, entry in _entries(kind, kind.made, call, reply):
                named_any = True
                self._note(kind, name, entry, call)
        if reply.get("status") in INTERIM_STATUSES and not named_any:
            call.task_id = as_text(reply.get("task_id"))
        else:
            self._settle(call)

    def _settle(self, call: Sent) -> None:
        """A reply speaks for every copy of the request, as they share one key."""
        self._unsettled.pop(call.number, None)
        for other in list(self._unsettled.values()):
            if call.key and (other.key, other.request) == (call.key, call.request):
                del self._unsettled[other.number]

    def _note(self, kind: Kind, name: str, entry: Entry, call: Sent) -> None:
        is_known = (kind.name, name) in self._ever_made
        replayed = entry.reply.get("replayed") is True
        if is_known and replayed:
            return
        copies = (each.number for each in self._unsettled.values() if each.key == call.key != "")
        first_sent = min(copies, default=call.number)
        if not is_known and self._first_listed.get((kind.name, name), first_sent) < first_sent:
            return
        is_replay = replayed and self._keys_sent[call.scope][call.key] == 1
        if not is_replay:
            self._ever_made[kind.name, name] = call.scope
        self._open.setdefault(_slot(kind, name, call), Made(kind, name, entry, call, is_replay))


def _may_have_acted(exchange: Exchange) -> bool:
    if exchange.fault:
        return exchange.fault.kind not in ("blocked", "certificate")
    return (exchange.status or 0) >= 500 and not exchange.error_code


def _slot(kind: Kind, name: str, call: Sent) -> tuple[str, str, str]:
    """An id that the buyer chose names another thing on each account."""
    is_agents_id = kind.made.path in ("reply", "reply.list")
    return kind.name, name, "" if is_agents_id else repr(call.request.get("account"))


def _name(kind: Kind, fields: JsonObject) -> str:
    parts = (as_text(paths.resolve(fields, path)) for path in kind.id_paths)
    return " ".join(filter(None, parts))


def _entries(
    kind: Kind, where: Where | None, call: Sent, reply: JsonObject
) -> Iterator[tuple[str, Entry]]:
    if where is None or call.task not in where.tasks:
        return
    side, *keys = where.path.split(".")
    root = call.request if side == "request" else reply
    entries = [Entry(root, root, call.request, reply, 0)]
    for key in keys:
        entries = [inner for entry in entries for inner in _inside(entry, key)]
    for entry in entries:
        if where.when(entry) and (name := _name(kind, entry.fields)):
            yield name, entry


def _inside(entry: Entry, key: str) -> Iterator[Entry]:
    value = entry.own.get(key)
    for position, own in enumerate(one_or_more_objects(value)):
        if own:
            yield entry._replace(own=own, fields=entry.fields | own, position=position)
