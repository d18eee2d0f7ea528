"""Of all that a result holds about a miss, the parts that bear on it."""

import re
from collections.abc import Iterator

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, Json, as_object, as_text, objects_in, show
from adcp_grade.report.roots import is_about_context, is_bare_error
from adcp_grade.results.misses import Miss, is_rule, schema_issues
from adcp_grade.results.records import Citation, StepResult

# Nearly every request has these, so they are shown only when a miss names them.
_ROUTINE = ("context", "idempotency_key", "account", "brand", "adcp_version", "adcp_major_version")
_COMMON_WORDS = frozenset({"a", "an", "the", "is", "of", "and", "or", "to", "in", "it", "id"})
_MAX_PARTS = 3
_MAX_DEPTH = 4


def fitting_citation(miss: Miss) -> Citation | None:
    """A step's requirements are cited on each of its checks, even one about another field."""
    check = miss.check
    if check.check == "task_success" or is_bare_error(miss):
        return None  # the call never got as far as what the step is there to test
    field = _words((check.path or "").rpartition(".")[2])
    about = field | _words(f"{check.description} {check.error or ''}")
    cited = check.requirements
    if field and not is_rule(miss) and miss.storyboard.origin == "official":
        cited = [each for each in cited if field & _words(each.text)]

    def fit(citation: Citation) -> tuple[int, int]:
        words = _words(citation.text)
        return len(words & field), len(words & about)

    return max(cited, key=fit, default=None)


def request_parts(miss: Miss) -> list[str]:
    """The fields of the request that the miss is about, each with its value."""
    check, step = miss.check, miss.step
    record = check.request or (step.request if step else None)
    if record is None or step is None or schema_issues(check):
        return []
    request = as_object(record.payload)
    blamed = _blamed_field(step, request)
    if is_about_context(miss):
        blamed = "context"
    if blamed and (sent := paths.resolve(request, blamed)) is not MISSING:
        return [f"{blamed} = {show(sent)}"]
    text = f"{step.title} {check.description} {check.path} {check.error} {step.narrative}".replace(
        " ID", "_id"
    )
    named = set(re.findall(r"\w+", text.lower()))
    own = {name: item for name, item in request.items() if name not in _ROUTINE or name in named}
    own.pop("context", None)
    parts = [f"{path} = {show(item)}" for path, item in _named_in(own, named, [])]
    return parts[:_MAX_PARTS] or ([show(own)] if own else [])


def agent_words(step: StepResult) -> str:
    """What the agent said of its own refusal."""
    error = _error_of(step)
    said = ": ".join(filter(None, (as_text(error.get("code")), as_text(error.get("message")))))
    message = as_object(step.response_record.payload if step.response_record else None)
    if not said and message.get("isError"):
        said = " ".join(as_text(part.get("text")) for part in objects_in(message.get("content")))
    return said or as_text(as_object(message.get("error")).get("message"))


def _error_of(step: StepResult) -> dict[str, Json]:
    reply = as_object(step.response)
    items = [item for value in reply.values() for item in objects_in(value)]
    listed = (error for each in (reply, *items) for error in objects_in(each.get("errors")))
    return as_object(reply.get("adcp_error")) or next(listed, {})


def _blamed_field(step: StepResult, request: Json) -> str:
    field = as_text(_error_of(step).get("field"))
    try:
        paths.resolve(request, field)
    except paths.PathError:
        return ""
    return field


def _named_in(node: Json, named: set[str], at: list[str]) -> Iterator[tuple[str, Json]]:
    """The innermost fields whose names are among `named`."""
    if len(at) >= _MAX_DEPTH:
        return
    members = enumerate(node) if isinstance(node, list) else as_object(node).items()
    for name, item in members:
        here = [*at, str(name)]
        if inner := list(_named_in(item, named, here)):
            yield from inner
        elif name in named:
            yield paths.path_of(here), item


def _words(text: str) -> set[str]:
    words = set(re.findall(r"[a-z]+", text.lower())) - _COMMON_WORDS
    return {word.removesuffix("s") for word in words}
