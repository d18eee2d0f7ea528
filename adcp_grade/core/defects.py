"""Naming what a check found: a code, a task and a field, and never words that may change.

Users keep these names in baselines. A code reads `kind`, or `kind:case` where one kind of check
can miss in several ways.
"""

import re

from adcp_grade.core.finding import Defect, SchemaVerdict

MAX_NAMED = 1000  # for one check or rule
UNLISTED = "unlisted"  # the case that stands for defects past that limit; no baseline accepts it

_MAX_FIELD_CHARS = 200
_INDEX = re.compile(r"(?<=[/\[.])\d+(?=[/\].]|$)")


def name(kind: str, case: str = "", task: str = "", path: str = "") -> Defect:
    code = f"{kind}:{case}" if case else kind
    return Defect(tidy(code), tidy(task), tidy(generalised(path[:_MAX_FIELD_CHARS])))


def generalised(path: str) -> str:
    """A path or pointer with `*` for each index: which item is wrong varies between runs."""
    return _INDEX.sub("*", path)


def tidy(text: str) -> str:
    """One printable line, since a name may hold an agent's keys and must survive a text editor."""
    line = " ".join(text.split())
    return line if line.isprintable() else ascii(line)[1:-1]


def kind_of(code: str) -> str:
    return re.split(r"[:# ]", code, maxsplit=1)[0]


def in_schema_verdict(verdict: SchemaVerdict) -> list[Defect]:
    names: dict[Defect, None] = {}
    for issue in verdict.issues:
        if len(names) > MAX_NAMED:
            break
        for path in issue.paths:
            names[name("response_schema", issue.keyword, path=path)] = None
    listed = list(names)[:MAX_NAMED]
    if verdict.has_more_issues or len(names) > MAX_NAMED:
        listed.append(name("response_schema", UNLISTED))
    return listed
