"""GitHub Actions workflow commands, which put the verdict and its causes on a job's page."""

from adcp_grade.core.text import plain
from adcp_grade.report.miss_rows import explain
from adcp_grade.report.overview import overview
from adcp_grade.results.records import RunResult

_MAX_CAUSES = 9  # GitHub shows ten errors of a step, and one is the verdict
_MAX_ROWS = 12
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(result: RunResult) -> str:
    view = overview(result)
    level = "notice" if view.tone == "passed" else "error"
    commands = [_command(level, f"AdCP compliance: {view.verdict}", view.explanation)]
    for cause in view.sections.get("failure", [])[:_MAX_CAUSES]:
        rows = [("step", plain(cause.test_ids[0])), *explain(cause.misses[:1])]
        lines = (f"{label}: {text}" for label, text in rows[:_MAX_ROWS])
        commands.append(_command("error", cause.title, "\n".join(lines)))
    return "".join(commands)


def _command(level: str, title: str, message: str) -> str:
    return f"::{level} title={title.translate(_IN_PROPERTY)}::{message.translate(_IN_MESSAGE)}\n"
