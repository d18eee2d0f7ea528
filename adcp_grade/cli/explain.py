"""`adcp-grade explain`."""

import json as json_text
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from adcp_grade.cli.commands import AsJson, takes
from adcp_grade.cli.printing import print_json, print_note, write_out
from adcp_grade.core.option_table import OFFICIAL_SUITE
from adcp_grade.core.options import Job
from adcp_grade.core.text import plain

if TYPE_CHECKING:
    from adcp_grade.api.explaining import Explanation

_WIDTH = 100
_MAX_CHARS = 4000


@takes(OFFICIAL_SUITE)
def explain(
    job: Job,
    name: Annotated[str, Argument(help="Any name from a report.")],
    json: AsJson = False,
) -> None:
    """Say what a task, field, error, specialism, scenario, requirement, rule or step needs.

    \b
    Examples:
      adcp-grade explain get_products
      adcp-grade explain get_products.products.pricing_options
      adcp-grade explain errors
      adcp-grade explain sales-guaranteed
      adcp-grade explain seed_product
    """
    from adcp_grade.api import explaining
    from adcp_grade.suite.obtain import suite_to_browse

    found = explaining.explain(name, suite_to_browse(job.options.suite, print_note))
    if json:
        print_json(found)
    else:
        write_out("\n\n".join("\n".join(_lines(each)) for each in found) + "\n")


def _lines(explanation: "Explanation") -> Iterator[str]:
    yield plain(f"{explanation.name} ({explanation.kind})")
    yield _wrapped(explanation.summary, "")
    for section in explanation.sections:
        yield f"\n{plain(section.heading)}"
        if section.example is not None:
            yield textwrap.indent(json_text.dumps(section.example, indent=2), "  ")
        yield from (_wrapped(line, "  - ") for line in section.lines)


def _wrapped(text: str, lead: str) -> str:
    return textwrap.fill(
        plain(" ".join(text.split()), _MAX_CHARS),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
