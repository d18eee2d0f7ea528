"""What a run undid on the agents, and what it had to leave there."""

from adcp_grade.core.text import count, plain, some
from adcp_grade.results.records import RunInfo

_MAX_IDS = 10  # of one kind; the JSON result has them all


def clean_up_total(run: RunInfo) -> list[tuple[str, str]]:
    if run.clean_up is None:
        return []
    undone, left = count(run.clean_up.undone, "thing"), len(run.clean_up.left)
    return [("Clean-up", f"{undone} undone, {left:,} left on the agent")]


def left_behind(run: RunInfo) -> list[str]:
    """A line for each kind of thing and cause."""
    left = run.clean_up.left if run.clean_up else []
    several_agents = len({each.agent_url for each in left}) > 1
    groups: dict[str, list[str]] = {}
    for each in left:
        where = f" on {each.agent_url}" if several_agents else ""
        groups.setdefault(f"{each.kind}{where} ({each.why})", []).append(plain(each.name, 80))
    return [
        f"{title}: {', '.join(some(dict.fromkeys(ids), _MAX_IDS))}" for title, ids in groups.items()
    ]
