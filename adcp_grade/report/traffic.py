"""What reports say of a result that was graded on traffic."""

from adcp_grade.core.text import count, plain
from adcp_grade.results.records import TrafficRecord

_SIDES = {"agent": "the agent", "buyer": "the buyer", "both": "the agent and the buyer"}


def extent(traffic: TrafficRecord) -> str:
    seen = f"{count(traffic.calls, 'call')} and {count(traffic.webhooks, 'webhook')}"
    return f"{seen}, judging {_SIDES.get(traffic.side, traffic.side)}"


def banners(traffic: TrafficRecord) -> list[str]:
    lines = ["This answers only for the traffic that was seen. Other rules are untested."]
    if traffic.calls and not traffic.version:
        lines.append(
            "The traffic names no AdCP version, so no schema and no rule of one release was"
            " used. Pass --compliance-version."
        )
    if traffic.unanswered:
        lines.append(f"No readable answer is on record for {count(traffic.unanswered, 'call')}.")
    for reason, number in traffic.left_out.items():
        lines.append(f"Left out: {count(number, 'call')} {reason}.")
    if traffic.unproven:
        lines.append(
            f"Not counted, since a missing call or a stale read could explain it:"
            f" {', '.join(traffic.unproven)}. See --complete and --max-staleness."
        )
    return [plain(line, 1000) for line in lines]
