"""Prints docs/rules.md. `make docs` writes it, and `make lint` checks that it is current."""

from adcp_grade.rules import all_rules
from adcp_grade.spec import DOCS_URL

INTRO = """# The rules

Every rule of [the extra track](extra-track.md), by the phase of `protocol_rules` that shows it.
`make docs` writes this page from the code.
"""
HEADER = "| Rule | What must hold | Level | Releases |\n|---|---|---|---|"


def row(rule):
    level = "SHOULD" if rule.advisory else "MUST"
    if rule.side == "buyer":
        level += ", of a buyer"
    releases = f"{rule.since} to {rule.until}" if rule.until else f"from {rule.since}"
    title = rule.title.replace("|", "\\|")
    return f"| [`{rule.id}`]({DOCS_URL}/{rule.page}) | {title} | {level} | {releases} |"


def page():
    groups = {}
    for rule in sorted(all_rules().values(), key=lambda rule: (rule.group, rule.id)):
        groups.setdefault(rule.group, []).append(row(rule))
    sections = ["\n".join([f"## `{name}`", "", HEADER, *rows, ""]) for name, rows in groups.items()]
    return "\n".join([INTRO, *sections])


if __name__ == "__main__":
    print(page(), end="")
