"""What the rules would say of a read, asked before the read is final. Nothing is recorded."""

from collections.abc import Iterator, Sequence

from adcp_grade.core.exchange import Exchange
from adcp_grade.rules import buy_reads
from adcp_grade.rules.base import RULES, Call, Subject
from adcp_grade.rules.memory import Memory
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.storyboard.observation import Observation


def writes_not_shown(
    read: Observation, writes: Sequence[Exchange], profile: AgentProfile, version: str
) -> Iterator[str]:
    """The id of each rule by which the read disagrees with its storyboard's earlier writes."""
    exchange = read.exchange
    if exchange is None or exchange.operation != buy_reads.READ or not exchange.succeeded:
        return
    subject = Subject(profile, version, None, "strict", Memory())
    for write in writes:
        subject.memory.note(read.result.storyboard_id, write)
    call = Call(subject, read, exchange, exchange.operation, read.request, exchange.fields)
    for rule in RULES.values():
        is_due = rule.group == buy_reads.rule.id and subject.speaks(rule.since)
        if is_due and not rule.advisory and any(rule.judge(call)):
            yield rule.id
