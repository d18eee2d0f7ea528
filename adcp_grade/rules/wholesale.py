"""What holds of both wholesale feeds, that of products and that of signals."""

from adcp_grade.rules.base import Group
from adcp_grade.rules.rows import Condition, differs, equals, field

_MODE_FIELDS = {"get_products": "buying_mode", "get_signals": "discovery_mode"}

ECHOES_VERSIONS = (
    equals("wholesale_feed_version", field("request:if_wholesale_feed_version")),
    equals("pricing_version", field("request:if_pricing_version")),
)


def is_wholesale(task: str) -> Condition:
    return equals(f"request:{_MODE_FIELDS[task]}", "wholesale")


def add_synchronous_rule(group: Group, id: str, task: str) -> None:
    """Each feed has its own id for the rule, since baselines name both."""
    group.row(
        id,
        "A wholesale read is answered at once",
        task,
        on="success",
        when=is_wholesale(task),
        then=differs("status", "submitted"),
        since="3.1",
    )
