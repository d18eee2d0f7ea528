"""What the rules would say of a read, asked before the read is final. Nothing is recorded."""

from collections.abc import Iterator, Sequence

from adcp_grade.core.exchange import Exchange
from adcp_grade.rules.base import Call, Subject
from adcp_grade.rules.loading import rules_of
from adcp_grade.spec.profile import AgentProfile


def writes_not_shown(
    read: Exchange, writes: Sequence[Exchange], profile: AgentProfile, version: str
) -> Iterator[str]:
    """The id of each rule by which the read disagrees with its storyboard's earlier writes."""
    if read.operation != "get_media_buys" or not read.succeeded:
        return
    subject = Subject(profile, version, None, "strict")
    for write in writes:
        subject.memory.note(write, version)
    for rule in rules_of("media_buy"):
        is_due = rule.group == "reading" and read.operation in rule.tasks and rule.holds_in(version)
        if is_due and not rule.advisory and any(rule.judge(Call.of(subject, read))):
            yield rule.id
