"""A miss in labelled rows, the same in every format. All of it is safe to show."""

from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.finding import SchemaIssue
from adcp_grade.core.hints import is_about_schema
from adcp_grade.core.jsonvalue import MISSING, Json, show, strings_in
from adcp_grade.core.text import MAX_CHARS, command, plain, some, value
from adcp_grade.report.relevance import agent_words, fitting_citation, request_parts
from adcp_grade.report.roots import field_of_task_result, is_about_context, is_schema_rule
from adcp_grade.results.misses import TAGS, Miss, absent_field, by_exchange, schema_issues, seen_in
from adcp_grade.results.records import StepResult

Row = tuple[str, str]

_MAX_NOTE_LINES = 12  # a signature base has a line for each component
_MAX_ISSUES = 12
_MAX_PAYLOAD_CHARS = 2000
_MAX_SENT_CHARS, _MAX_ISSUE_CHARS = 80, 2000  # a whole enum must fit
_SAID_BY_THE_FIX = ("required", "enum")
_SELF_EVIDENT = ("field_value", "field_present", "field_absent", "error_code")


def check_rows(miss: Miss, value_limit: int = MAX_CHARS, *, with_links: bool = True) -> list[Row]:
    """What was checked, and what was found."""
    check = miss.check
    promoted = "[REQUIRED, was advisory] " if check.severity_promoted_from_advisory else ""
    rows = [("check", promoted + check.description)]
    issues = schema_issues(check)
    if in_result := field_of_task_result(miss):
        rows = [("check", f"Once the task is completed, its result has a value at {in_result}")]
        rows.append(("problem", check.error or ""))
    elif issues:
        reply = reply_of(miss.step) if miss.step else MISSING
        lines = (_issue_in_words(issue, reply) for issue in issues)
        if with_links:
            rows.append(("expected", f"a reply that fits {check.schema_id or 'its schema'}"))
        rows += [("actual", line) for line in some(dict.fromkeys(lines), _MAX_ISSUES)]
    elif is_schema_rule(miss):  # its `expected` is only a place in the schema
        rows += [("problem", check.error or ""), ("field", check.path or "")]
        rows.append(("actual", str(check.actual or "")))
    elif check.check == "any_of":
        rows += [("branch", line) for line in _branches(miss)] or [("problem", check.error or "")]
    elif check.not_applicable or check.check == "invariant":
        rows.append(("problem", check.error or ""))
    else:
        rows += _comparison(miss)
    places = [("seen in", each) for each in some(seen_in(miss), 1)]
    rows += places or [("note", line) for line in (check.note or "").split("\n")[:_MAX_NOTE_LINES]]
    rows += [("fix", check.remediation or ""), ("reason", check.known_failure or "")]
    if cited := fitting_citation(miss):
        rows.append(("requires", f"{cited.id}: {cited.text}"))
        rows.append(("spec", cited.url if with_links else ""))
    limits = {"expected": value_limit, "actual": _MAX_ISSUE_CHARS if issues else value_limit}
    return [(label, plain(text, limits.get(label, MAX_CHARS))) for label, text in rows if text]


def _branches(miss: Miss) -> list[str]:
    """How each alternative failed. Any one of them would do."""
    flags = strings_in(miss.check.expected)
    return [
        f"{step.title}: {step.error}"
        for step in miss.storyboard.steps()
        if step.alternative_for in flags and step.error
    ]


def _issue_in_words(issue: SchemaIssue, reply: Json) -> str:
    """The field, the value that the agent sent, and what to write instead."""
    field = paths.path_of_pointer(issue.instance_path) or "the reply"
    sent = paths.resolve_pointer(reply, issue.instance_path)
    if sent is not MISSING and not isinstance(sent, dict | list):
        field += f" is {value(sent, _MAX_SENT_CHARS)}"
    says_all = issue.fix and (sent is None or issue.keyword in _SAID_BY_THE_FIX)
    return f"{field}: " + "; ".join(filter(None, ("" if says_all else issue.message, issue.fix)))


def _comparison(miss: Miss) -> list[Row]:
    """The contract's `expected` and `actual` are for programs: null, say, stands for absent."""
    check, absent = miss.check, absent_field(miss)
    field = check.path or check.json_pointer or ""
    sides = check.expected, check.actual
    expected, actual = ("" if each in (MISSING, None) else show(each) for each in sides)
    if check.path and check.expected == check.path:
        expected = "a value"
    elif check.check.endswith("field_absent"):
        expected = "no such field"
    elif check.check == "error_code" and isinstance(check.expected, list):
        expected = " or ".join(map(show, check.expected))
    if absent:
        actual = "missing" if absent == field else f"missing, as the reply has no {absent}"
    elif not actual and "field_" in check.check and check.actual is None:
        actual = "null"
    # Beside both values, the message of such a check only repeats them.
    is_shown = expected and (absent or check.actual not in (MISSING, None))
    is_plain = is_shown and check.check.endswith(_SELF_EVIDENT)
    problem = "" if is_plain else check.error or ""
    rows = {"problem": problem, "field": field, "expected": expected, "actual": actual}
    return [(label, text) for label, text in rows.items() if text]


def step_rows(miss: Miss) -> list[Row]:
    """What the step as a whole adds to its checks."""
    step = miss.step
    if step is None:
        return []
    rows = [("sent", plain(part)) for part in request_parts(miss)]
    rows += [("source", plain(text)) for text in step.value_sources]
    words = agent_words(step)
    if words and words not in f"{miss.check.error} {miss.check.actual}":
        rows.append(("said", plain(words)))
    if step.narrative and not schema_issues(miss.check) and not is_about_context(miss):
        rows.append(("why", plain(step.narrative)))
    if step.alternative_for:
        rows.append(("note", "This step is in one of several branches. Any one branch will do."))
    if step.error and all(step.error != c.error for c in (miss.check, *step.validations)):
        rows.append(("error", plain(step.error)))
    if step.agent_url and len(miss.storyboard.agent_urls) > 1:
        rows.append(("replica", plain(step.agent_url)))
    shows_issues = any(check.strict and check.missed for check in step.validations)
    for hint in step.hints:
        if shows_issues and is_about_schema(hint):
            continue  # it would only repeat them
        message = hint.get("message")
        rows.append(("hint", plain(message) if isinstance(message, str) else value(hint)))
    if step.spec_url and not fitting_citation(miss):
        rows.append(("spec", plain(step.spec_url)))
    return rows + [("output", plain(line)) for line in step.agent_output.splitlines()]


def explain(misses: list[Miss]) -> list[Row]:
    """Everything to say about the misses of one step, short of its evidence."""
    rows = []
    for group in by_exchange(misses):
        rows += [row for miss in group for row in check_rows(miss)]
        rows += step_rows(group[0])
    return rows


def rerun_command(miss: Miss) -> str | None:
    """A storyboard's steps share one command, so an invariant can borrow theirs."""
    steps = [miss.step] if miss.step else miss.storyboard.steps()
    return next((step.rerun for step in steps if step.rerun), None)


def as_text(misses: list[Miss]) -> str:
    """The misses of one step as plain lines, with the commands that repeat it."""
    if not misses:
        return ""
    lines = [line for group in by_exchange(misses) for line in _lines_of_exchange(group)]
    if rerun := rerun_command(misses[0]):
        lines.append(f"rerun:\n{command(rerun)}")
    return "\n".join(lines)


def _lines_of_exchange(misses: list[Miss]) -> Iterator[str]:
    for miss in misses:
        yield f"[{TAGS[miss.kind]}] {plain(miss.check.check)}"
        yield from (f"  {label}: {text}" for label, text in check_rows(miss))
    yield from (f"{label}: {text}" for label, text in step_rows(misses[0]))
    step = misses[0].step
    if step is None:
        return
    if step.request:
        yield f"request: {value(step.request.payload, _MAX_PAYLOAD_CHARS)}"
    if reply_of(step) is not MISSING:
        yield f"reply: {value(reply_of(step), _MAX_PAYLOAD_CHARS)}"
    if step.curl:
        yield f"curl:\n{command(step.curl)}"


def reply_of(step: StepResult) -> Json:
    """The payload that was checked, or failing that whatever came back."""
    if step.response not in (MISSING, None) or step.response_record is None:
        return step.response
    return step.response_record.payload
