"""The exchanges of the grader's own recordings, as the rules saw them during the run."""

from collections.abc import Iterator

from adcp_grade.core.exchange import Exchange, Round
from adcp_grade.core.jsonvalue import as_object
from adcp_grade.core.recent import Recent
from adcp_grade.spec import tasks
from adcp_grade.traffic.calls import (
    CARD,
    TOOL_LIST,
    Calls,
    as_plain_http,
    as_turned_away,
    as_webhook,
)
from adcp_grade.traffic.entries import Label

_MAX_HELD = 50


class Labelled:
    def __init__(self) -> None:
        self.is_unbroken = True  # no exchange of the run has been taken out so far
        self._calls = Calls()
        self._number = 0
        self._latest: Exchange | None = None  # of the rounds of one exchange, the last counts
        self._reads: dict[str, Exchange] = {}  # by scope
        self._scopes: Recent[str, None] = Recent()

    def carried_by(self, round: Round, label: Label) -> Iterator[Exchange]:
        if label.exchange != self._number:
            self.is_unbroken = self.is_unbroken and label.exchange == self._number + 1
            self._number, self._latest = label.exchange, None
        for found in self._found_in(round, label):
            found.agent = label.agent
            if found.operation in (TOOL_LIST, CARD):
                yield found
            else:
                self._latest = found
        if not label.is_last:
            return
        if not self._latest and label.operation in tasks.TASKS and (round.status or 0) >= 400:
            self._latest = as_turned_away(round, label.transport, label.operation)
        if exchange := next(iter(self._calls.unanswered()), self._latest):
            exchange.agent, exchange.caller = label.agent, label.caller
            exchange.purpose, exchange.fault = label.purpose, label.fault or exchange.fault
            yield from self._unless_read_again(exchange)

    def held(self) -> list[Exchange]:
        reads, self._reads = self._reads, {}
        return list(reads.values())

    def _found_in(self, round: Round, label: Label) -> Iterator[Exchange]:
        if label.transport != "http":
            yield from self._calls.carried_by(round)
        elif label.caller == "agent":
            yield as_webhook(round)
        else:
            yield as_plain_http(round, label.operation)

    def _unless_read_again(self, exchange: Exchange) -> Iterator[Exchange]:
        """A step repeats a read that may be stale, and only the last one is judged."""
        purpose, request = exchange.purpose, as_object(exchange.request)
        if purpose.is_aside or exchange.transport == "http":
            yield exchange
            return
        if purpose.scope not in self._scopes:  # a storyboard has ended, and its last read stands
            self._scopes[purpose.scope] = None
            yield from self.held()
        earlier = self._reads.pop(purpose.scope, None)
        if earlier and (earlier.purpose, earlier.request) != (purpose, exchange.request):
            yield earlier
        if purpose.probe or tasks.is_write(exchange.operation, request):
            yield exchange
            return
        self._reads[purpose.scope] = exchange
        if len(self._reads) > _MAX_HELD:
            yield self._reads.pop(next(iter(self._reads)))
