"""The JSON result: the one format that is also read back."""

import msgspec

from adcp_grade.core.text import inert_json
from adcp_grade.report.overview import overview
from adcp_grade.results.records import RunResult


def render(result: RunResult) -> str:
    view = overview(result)
    replace = msgspec.structs.replace
    summary = replace(result.run_summary, headline=view.headline, banners=view.banners)
    compact = inert_json(msgspec.json.encode(replace(result, run_summary=summary)).decode())
    return msgspec.json.format(compact, indent=2) + "\n"
