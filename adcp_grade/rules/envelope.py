"""Rules on the envelope of every reply."""

from collections.abc import Iterator

from adcp_grade.jsonvalue import same
from adcp_grade.rules.base import RULES, Breach, Call, Rule


def context_echo(call: Call) -> Iterator[Breach | None]:
    if "context" in call.request and call.exchange.succeeded:
        echoed = same(call.reply.get("context"), call.request["context"])
        yield None if echoed else Breach("/context", "The reply does not echo the context.")


RULES.add("context_echo", Rule("A reply echoes the request's context", context_echo))
