"""Undoing what a run made on one agent, and saying what is left."""

import asyncio
import uuid
from collections.abc import Callable, Iterator

from adcp_grade.client.agents import Agent, close_all
from adcp_grade.client.ledger import Made, Sent
from adcp_grade.client.undoing import KINDS, Way
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.results.records import CleanUpRecord, Leftover
from adcp_grade.spec import tasks
from adcp_grade.storyboard.checks.dispatches import RATE_LIMITED
from adcp_grade.wire.transport import Transport

_AT_ONCE = 4
_ATTEMPTS = 4  # at a call that the agent asks us to send again later
_DEFAULT_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_MAX_UNANSWERED = 3  # in a row; then the agent is taken to be gone
_TRY_LATER = (RATE_LIMITED, "IDEMPOTENCY_IN_FLIGHT")
_VERSION_FIELDS = ("adcp_major_version", "adcp_version")
_UNDOABLE_TASKS = {task: kind for kind in reversed(KINDS) if kind.ways for task in kind.made.tasks}


class CleanUp:
    """Its calls pass no gate: each names only what the ledger shows that this run made."""

    def __init__(self, agent: Agent, on_exchange: Callable[[Exchange], None]) -> None:
        self._agent, self._ledger, self._on_exchange = agent, agent.ledger, on_exchange
        self._transports: dict[tuple[int, str | None], Transport] = {}
        self._undone: set[Made] = set()
        self._why_left: dict[Made, str] = {}
        self._unanswered = 0

    async def run(self) -> None:
        """It may be cancelled at any point, and `record` is still true."""
        await self._undo_what_is_known()
        for call in self._ledger.unsettled:
            await self._find_out(call)
        await self._undo_what_is_known()
        await close_all(list(self._transports.values()))

    def record(self) -> CleanUpRecord:
        url = self._agent.urls[0]
        left = [
            Leftover(agent_url=url, kind=made.kind.name, name=made.name, why=self._why(made))
            for made in self._ledger.open
            if made not in self._undone
        ]
        for call in self._ledger.unsettled:
            why = "it is still in progress" if call.task_id else "no reply said what it made"
            name = call.task_id or call.key
            left.append(Leftover(agent_url=url, kind=f"{call.task} call", name=name, why=why))
        return CleanUpRecord(undone=len(self._undone), left=left)

    def _why(self, made: Made) -> str:
        if not made.kind.ways:
            return made.kind.kept_because
        if made.is_replay:
            return "the agent replayed it, so it may be from another run"
        if not self._ways(made):
            return f"the agent has no {made.kind.ways[0].task}"
        unreached = "the agent stopped answering" if self._is_gone else "time ran out"
        return self._why_left.get(made, unreached)

    @property
    def _is_gone(self) -> bool:
        return self._unanswered >= _MAX_UNANSWERED

    def _ways(self, made: Made) -> list[Way]:
        ways = [way for way in made.kind.ways if way.task in self._agent.profile.tools]
        return ways if any(tasks.is_write(way.task, {}) for way in ways) else []

    async def _find_out(self, call: Sent) -> None:
        """Ask after a write that was submitted, or send again one whose reply was lost."""
        agent, kind = self._agent, _UNDOABLE_TASKS.get(call.task)
        if self._is_gone or not kind or kind.ways[0].task not in agent.profile.tools:
            return
        # Only an agent that replays can be asked twice without acting twice.
        replays = call.key and agent.profile.capability("adcp.idempotency.supported") is True
        as_operator = call.credential is None
        may_send = not agent.gate.check(call.task, call.request, as_operator=as_operator)
        if not call.task_id and replays and may_send:
            await self._ask(call, call.task, call.request)
        poll = next((name for name in tasks.POLLING_TASKS if name in agent.profile.tools), None)
        if call.task_id and poll:
            request = {"task_id": call.task_id, "include_result": True}
            await self._ask(call, poll, _fields_of(call, "account", *_VERSION_FIELDS) | request)

    async def _ask(self, about: Sent, task: str, request: JsonObject) -> None:
        call = self._ledger.sending(task, request, about.credential, about.replica)
        exchange = await self._call(about, task, request)
        self._ledger.answered(call, exchange)
        about.task_id = about.task_id or call.task_id

    async def _undo_what_is_known(self) -> None:
        tried = self._undone | self._why_left.keys()
        waiting = [made for made in self._ledger.open if made not in tried and not made.is_replay]
        for kind in KINDS:
            queue = iter([made for made in waiting if made.kind is kind and self._ways(made)])
            await asyncio.gather(*(self._work(queue) for _ in range(_AT_ONCE)))

    async def _work(self, queue: Iterator[Made]) -> None:
        for made in queue:
            if not self._is_gone:
                await self._undo(made)

    async def _undo(self, made: Made) -> None:
        replies: JsonObject = {}
        for way in self._ways(made):
            request = _fields_of(made.call, *_VERSION_FIELDS) | way.arguments(made.entry, replies)
            if tasks.needs_idempotency_key(way.task, request):
                request["idempotency_key"] = str(uuid.uuid4())
            exchange = await self._call(made.call, way.task, request)
            replies[way.task] = exchange.fields
            worked = exchange.succeeded and way.worked(exchange.fields)
            if (worked and not way.only) or _says_it_is_gone(exchange):
                self._undone.add(made)
                return
            self._why_left.setdefault(made, _trouble(exchange))
            if worked:
                self._why_left[made] += f", so it is only {way.only}"
            if exchange.fault:
                return

    async def _call(self, about: Sent, task: str, request: JsonObject) -> Exchange:
        """As the principal that made the thing, and on the replica that made it."""
        credential = about.credential
        slot = (about.replica, None if credential is None else credential.secret or "")
        if slot not in self._transports:
            self._transports[slot] = self._agent.replicas[about.replica].fork(credential)
        for attempts_left in range(_ATTEMPTS - 1, -1, -1):
            exchange = await self._agent.call(self._transports[slot], task, request)
            self._on_exchange(exchange)
            pause = exchange.retry_after or _DEFAULT_PAUSE
            if exchange.error_code not in _TRY_LATER or not attempts_left or pause > _LONGEST_PAUSE:
                break
            await asyncio.sleep(pause)
        self._unanswered = self._unanswered + 1 if exchange.fault else 0
        return exchange


def _fields_of(call: Sent, *names: str) -> JsonObject:
    return {name: call.request[name] for name in names if name in call.request}


def _says_it_is_gone(exchange: Exchange) -> bool:
    code = exchange.error_code or ""
    is_missing = code.endswith("NOT_FOUND") and code != "ACCOUNT_NOT_FOUND"
    return is_missing or code == "SESSION_TERMINATED"


def _trouble(exchange: Exchange) -> str:
    if exchange.fault:
        return f"{exchange.operation} got no answer"
    if exchange.succeeded:
        return f"the reply to {exchange.operation} does not show that it worked"
    code = exchange.error_code
    return f"{exchange.operation} was refused" + (f" with {code[:60]}" if code else "")
