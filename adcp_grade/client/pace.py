"""How many calls the agents are given at once: more while they keep up, fewer when they do not."""

from adcp_grade.core.exchange import RATE_LIMITED, Exchange, Round

_OVERLOADED = (429, 503)
_LARGE_BYTES, _HUGE_BYTES = 2**20, 2**23
# A reply is late if it takes this much longer than the quickest to the same task.
_LATE_FACTOR, _LATE_SECONDS = 4, 1.0


class Pace:
    def __init__(self, most: int, timeout: float) -> None:
        self.limit = 1
        # Tasks that have had a large reply. Each takes many times its size in memory.
        self.bulky: set[str] = set()
        self._most, self._timeout = most, timeout
        self._quickest: dict[str, float] = {}  # by task

    def note(self, exchange: Exchange) -> None:
        statuses = [each.status for each in exchange.rounds]
        if exchange.error_code == RATE_LIMITED or any(each in _OVERLOADED for each in statuses):
            self._most = 1
        if any(map(_is_large, exchange.rounds)):
            self.bulky.add(exchange.operation)
        if _is_huge(exchange):
            self._most = 1
        seconds = exchange.duration_ms / 1000
        # Even an agent that serves one call at a time must get to the last before its deadline.
        while self._most > 1 and self._most * seconds > self._timeout / 2:
            self._most -= 1
        quickest = min(seconds, self._quickest.get(exchange.operation, seconds))
        self._quickest[exchange.operation] = quickest
        if seconds > quickest * _LATE_FACTOR + _LATE_SECONDS:
            self.limit = max(1, self.limit // 2)
        else:
            self.limit += 1
        self.limit = min(self.limit, self._most)


def _is_huge(exchange: Exchange) -> bool:
    """So large that there is no room for another such reply beside it, to whichever task."""
    if exchange.fault and exchange.fault.kind == "too_large":
        return True
    return any(len(each.body or b"") > _HUGE_BYTES for each in exchange.rounds)


def _is_large(round: Round) -> bool:
    if round.body is None:  # the largest are not kept
        return round.status is not None
    return len(round.body) > _LARGE_BYTES
