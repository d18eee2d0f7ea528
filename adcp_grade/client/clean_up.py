"""Undoing what a run made on one agent, and saying what is left."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from adcp_grade.client.agents import Agent, Conversations, Route
from adcp_grade.client.ledger import Made, Sent
from adcp_grade.client.undoing import KINDS, Way
from adcp_grade.core.exchange import ASIDE, RATE_LIMITED, Exchange
from adcp_grade.core.jsonvalue import JsonObject, show
from adcp_grade.results.records import CleanUpRecord, Leftover
from adcp_grade.spec import tasks
from adcp_grade.wire.patience import Patience

_DEFAULT_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_MAX_UNANSWERED = 3  # in a row; then the agent is taken to be gone
_TRY_LATER = (RATE_LIMITED, "IDEMPOTENCY_IN_FLIGHT")
_VERSION_FIELDS = ("adcp_major_version", "adcp_version")
_UNDOABLE_TASKS = {task: kind for kind in reversed(KINDS) if kind.ways for task in kind.made.tasks}


class CleanUp:
    """Its calls pass no gate: each names only what the ledger shows that this run made."""

    def __init__(self, agent: Agent, scope: str | None = None) -> None:
        """Without a scope, it undoes what any made."""
        self._agent, self._ledger, self._scope = agent, agent.ledger, scope
        self._conversations = Conversations(agent)
        self._unanswered = 0

    async def run(self) -> None:
        """It may be cancelled at any point, and `record` is still true."""
        await self._undo_what_is_known()
        for call in filter(self._is_in_scope, self._ledger.unsettled):
            # While a run goes on, a write that crashed or hung the agent is not sent again.
            if self._scope is None or (call.task_id and not call.was_polled):
                call.was_polled = True
                await self._find_out(call)
        await self._undo_what_is_known()
        if self._scope is not None:
            self._ledger.forget_undone(self._scope)
        await self._conversations.close()

    def _is_in_scope(self, call: Sent) -> bool:
        return self._scope in (None, call.scope)

    def record(self) -> CleanUpRecord:
        url = self._agent.urls[0]
        left = [
            Leftover(agent_url=url, kind=made.kind.name, name=made.name, why=self._why(made))
            for made in self._ledger.open
        ]
        for call in self._ledger.unsettled:
            why = "it is still in progress" if call.task_id else "no reply said what it made"
            name = call.task_id or call.key
            left.append(Leftover(agent_url=url, kind=f"{call.task} call", name=name, why=why))
        return CleanUpRecord(undone=self._ledger.undone, left=left)

    def _why(self, made: Made) -> str:
        if not made.kind.ways:
            return made.kind.kept_because
        if made.is_replay:
            return "the agent replayed it, so it may be from another run"
        if not self._ways(made):
            return f"the agent has no {made.kind.ways[0].task}"
        unreached = "the agent stopped answering" if self._is_gone else "time ran out"
        return made.why_left or unreached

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
        replays = call.key and agent.profile.replays_writes
        as_operator = call.credential is None
        may_send = not agent.gate.check(call.task, call.request, as_operator=as_operator)
        if not call.task_id and replays and may_send:
            await self._ask(call, call.task, call.request)
        poll = agent.profile.polling_task
        if call.task_id and poll:
            await self._ask(call, poll, call.poll_request)

    async def _ask(self, about: Sent, task: str, request: JsonObject) -> None:
        call = self._ledger.sending(task, request, about.credential, about.replica, about.scope)
        exchange = await self._call(about, task, request)
        self._ledger.answered(call, exchange)
        about.task_id = about.task_id or call.task_id

    async def _undo_what_is_known(self) -> None:
        untried = [made for made in self._ledger.open if not (made.why_left or made.is_replay)]
        waiting = [made for made in untried if self._is_in_scope(made.call)]
        at_once = min(self._agent.shared.pace.limit, len(waiting))
        for kind in KINDS:
            queue = iter([made for made in waiting if made.kind is kind and self._ways(made)])
            await asyncio.gather(*(self._work(queue) for _ in range(at_once)))

    async def _work(self, queue: Iterator[Made]) -> None:
        for made in queue:
            if not self._is_gone:
                await self._undo(made)

    async def _undo(self, made: Made) -> None:
        replies: JsonObject = {}
        for way in self._ways(made):
            request = _fields_of(made.call, *_VERSION_FIELDS) | way.arguments(made.entry, replies)
            if tasks.needs_idempotency_key(way.task, request):
                ids = self._agent.shared.ids.branch(show([made.call.key, way.task, request]))
                request["idempotency_key"] = ids.uuid()
            exchange = await self._call(made.call, way.task, request)
            replies[way.task] = exchange.fields
            worked = exchange.succeeded and way.worked(exchange.fields)
            if (worked and not way.only) or _says_it_is_gone(exchange):
                self._ledger.note_undone(made)
                return
            made.why_left = made.why_left or _trouble(exchange)
            if worked:
                made.why_left += f", so it is only {way.only}"
            if exchange.fault:
                return

    async def _call(self, about: Sent, task: str, request: JsonObject) -> Exchange:
        """As the principal that made the thing, and on the replica that made it."""
        agent, route = self._agent, Route(credential=about.credential, replica=about.replica)
        purpose = replace(ASIDE, test_id="clean-up", scope=about.scope)

        async def attempt() -> Exchange:
            reply = await agent.call(self._conversations.transport(route), task, request)
            with suppress(OSError):  # after SIGHUP there is no terminal to show it on
                agent.record(reply, purpose, route.caller)
            return reply

        exchange = await Patience().wait_out(attempt, _asked_wait, deadline=math.inf)
        self._unanswered = self._unanswered + 1 if exchange.fault else 0
        return exchange


def _asked_wait(exchange: Exchange) -> float | None:
    pause = exchange.retry_after or _DEFAULT_PAUSE
    if exchange.error_code in _TRY_LATER and pause <= _LONGEST_PAUSE:
        return pause
    return None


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
