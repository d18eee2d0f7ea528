"""How release 0.1.0 named failures, in its baselines and saved results.

It named a broken rule by the words of its message. The table here is frozen: it describes stored
files, so it stays as it is however the rules are reworded.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from adcp_grade.core import defects
from adcp_grade.core.text import plain
from adcp_grade.results.misses import schema_issues
from adcp_grade.results.naming import named_checks
from adcp_grade.results.records import RULES_STORYBOARD, Defect, StepResult

_UPDATED = [("It is not as the last update left it", "updated")]
_TOOL = [(r"\S+ requires (\S+), which the agent does not offer", r"\1")]
_ECHO = [("The context is missing", "missing"), ("The context has been changed", "changed")]
_MISSING = [("The field is missing", "missing")]
# For each rule, the messages that stood for a case. Any other message stood for none.
_CASES: dict[str, list[tuple[str, str]]] = {
    "buy_id_is_new": [*_MISSING, ("An earlier order got the same id", "reused")],
    "offered_action_is_taken": [
        ("The buy just booked is not found", "not_found"),
        ("An action in valid_actions is refused", "refused"),
    ],
    "update_changes_status": [
        ("It is not canceled", "cancel"),
        ("It is not paused", "pause"),
        ("It is still paused", "resume"),
    ],
    "revision_increases": [("The reply has no revision", "missing")],
    "protocol_tools_offered": _TOOL,
    "formats_tool_offered": _TOOL,
    "feedback_tool_offered": _TOOL,
    "specialism_tools_offered": _TOOL,
    "capability_tools_offered": _TOOL,
    "protocols_declared": [(r"The agent offers (\S+)", r"\1")],
    "specialism_protocols_declared": [(r"The agent declares (\S+)", r"\1")],
    "mcp_reply_is_well_formed": [
        ("The Content-Type is another", "content_type"),
        ("The result's content is not a list of typed items", "content"),
        ("isError is no boolean", "is_error"),
    ],
    "reply_fits_schema": [(r"The schema's '(\S+)' is not met", r"\1")],
    "context_echoed": _ECHO,
    "context_echoed_on_error": _ECHO,
    "write_only_fields_withheld": [(r"The reply repeats the request's (\S+)", r"\1")],
    "error_is_well_formed": _MISSING,
    "recovery_fits_code": [(r"(\S+) has another recovery", r"\1")],
    "error_in_both_layers": [("The two layers disagree", "disagree")],
    "error_hides_internals": [(r"The error shows (?:an? )?(\w+) (\w+)", r"\1_\2")],
    "retry_gets_first_reply": [("The retry is refused", "refused")],
    "cursor_matches_has_more": [("There is more, and no cursor", "missing")],
    "counts_agree": [("It is too low", "too_low")],
    "fixed_price_filter": [(r"Only (fixed|auction)(?: price)?s were asked for", r"\1")],
    "buy_is_readable": [("A canceled buy is left out", "canceled")],
    "packages_kept": _UPDATED,
    "budget_kept": _UPDATED,
    "settings_kept": _UPDATED,
    "flight_kept": _UPDATED,
    "status_kept": [(r"The buy was (\w+)", r"\1")],
    "revision_kept": [("The buy has no revision", "missing")],
    "currency_kept": [("A package's pricing option is in another currency", "pricing_option")],
    "total_budget_adds_up": [("It is not the sum after an update", "updated")],
    "history_is_ordered": [("It is too long", "too_long")],
}


class OldName(NamedTuple):
    """An entry of format 1. That of a rule has no step, and no longer holds the rule's words."""

    step: str
    code: str

    def __str__(self) -> str:
        return f"{self.step or RULES_STORYBOARD}: {self.code}"


def read_old_name(test_id: str, check: str) -> OldName:
    if not test_id.startswith(f"{RULES_STORYBOARD}/"):
        return OldName(test_id, check)
    rule, _, words = check.partition(" ")
    return _of_rule(rule_defect(rule, words))


def rule_defect(rule: str, words: str) -> Defect:
    """`words` are a task, perhaps a path, and a message."""
    task, _, rest = words.partition(" ")
    for message, case in _CASES.get(rule, ()):
        if match := re.search(rf"(?:^| ){message}$", rest):
            return defects.name(rule, match.expand(case), task, rest[: match.start()])
    path = rest.partition(" ")[0]
    return defects.name(rule, "", task, path if path[:1].islower() else "")


def old_names(step: StepResult) -> Iterator[dict[Defect, OldName]]:
    """For each check of a step, the format 1 name of each defect that format 1 could name."""
    seen: Counter[str] = Counter()
    for check, found in named_checks(step):
        if step.is_rule:
            yield {each: _of_rule(_without_extra_field(each)) for each in found}
        elif check.missed and (issues := schema_issues(check)):
            names = {}
            for issue in issues:
                place = defects.generalised(issue.instance_path) or "/"
                words = _words(check.check, place, issue.keyword, issue.missing_field)
                for path in issue.paths:
                    defect = defects.name(check.check, issue.keyword, step.task, path)
                    names[defect] = OldName(step.test_id, words)
            yield names
        else:
            words = _words(check.check, check.id or defects.generalised(check.path or ""))
            seen[words] += 1
            repeat = f"#{seen[words]}" if seen[words] > 1 else None
            words = _words(words, repeat, check.error_code if check.missed else None)
            yield dict.fromkeys(found, OldName(step.test_id, words))


def _of_rule(defect: Defect) -> OldName:
    return OldName("", _words(defect.code, defect.task, defect.field))


def _without_extra_field(defect: Defect) -> Defect:
    """Format 1 named only the object that had a field too many."""
    if not defect.code.endswith(":additionalProperties"):
        return defect
    return Defect(defect.code, defect.task, defect.field.rpartition(".")[0])


def _words(*words: str | None) -> str:
    return " ".join(plain(" ".join(filter(None, words))).split())
