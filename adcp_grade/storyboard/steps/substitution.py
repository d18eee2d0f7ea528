"""`expect_substitution_safe`: read the preview that the step before returned."""

from adcp_grade.core import paths
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import as_object, as_text, objects_in
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import SkipStep
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.checks.media_types import media_type
from adcp_grade.storyboard.checks.substitution import Binding, encoded, judge_binding, tracker_urls
from adcp_grade.storyboard.plan.excuses import Excuses
from adcp_grade.storyboard.steps.base import STEPS, StepOutcome
from adcp_grade.storyboard.steps.fetching import fetch_page
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.suite.model import CatalogBinding
from adcp_grade.wire.http import HttpFault, parse_json

_KIND = "expect_substitution_safe"
_VECTORS = "test-vectors/catalog-macro-substitution.json"
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_FAULTS = {"blocked": "ssrf_blocked", "too_large": "size_exceeded", "timeout": "fetch_timeout"}


@STEPS.register(_KIND)
async def expect_substitution_safe(turn: Turn) -> StepOutcome:
    step, reply = turn.step, _previous_reply(turn)
    if not step.macro_template or not step.catalog_bindings:
        raise UsageError(f"{turn.test_id}: the step needs `macro_template` and `catalog_bindings`.")
    vectors = _vectors(turn)
    bindings = [_binding(turn, authored, vectors) for authored in step.catalog_bindings]
    is_inline = step.source == "html_inline"
    pointer = step.source_path or ("/preview_html" if is_inline else "/preview_url")
    excuses = Excuses(turn.run.planned.errata, turn.phase, step, reply)
    authored = paths.path_of_pointer(pointer)
    if (moved := excuses.path_to_read(authored)) != authored:
        pointer = paths.pointer(paths.parse(moved))
    preview = as_text(paths.resolve_pointer(reply.data, pointer))
    if not preview:
        why = f"The reply to {reply.operation} has no preview at {pointer}."
        return StepOutcome(reply, findings=[_no_preview("preview_source_unavailable", why)])
    if not is_inline:
        reply = await fetch_page(turn, preview, accept=", ".join(_HTML_TYPES))
        if reason := _unusable(reply):
            why = f"{reason}: {reply.fault_or_status}"
            return StepOutcome(reply, findings=[_no_preview("preview_url_unusable", why, reason)])
        preview = as_text(reply.data)
    urls, required = tracker_urls(preview), step.require_every_binding_observed
    findings = []
    for binding in bindings:
        finding = judge_binding(binding, bindings, urls, step.macro_template, required=required)
        finding.check, finding.json_pointer = _KIND, pointer if is_inline else None
        finding.description = f"{binding.macro} of {binding.item_id or 'the item'} is encoded"
        findings.append(finding)
    return StepOutcome(reply, findings=findings)


def _previous_reply(turn: Turn) -> Exchange:
    previous = next(reversed(turn.run.history.values()), None)
    if not previous or not previous.result.passed or not turn.run.last_exchange:
        raise SkipStep("prerequisite_failed", "The step before it gave no preview to read.")
    return turn.run.last_exchange


def _vectors(turn: Turn) -> dict[str, str]:
    """The suite's catalog values by name; none if it does not ship them."""
    suite = turn.env.suite
    if not suite or not (file := suite.compliance_dir / _VECTORS).is_file():
        return {}
    try:
        listed = objects_in(as_object(parse_json(file.read_bytes())).get("vectors"))
    except (OSError, HttpFault):
        raise UsageError(f"{file} cannot be read as JSON.") from None
    return {as_text(vector.get("name")): as_text(vector.get("value")) for vector in listed}


def _binding(turn: Turn, authored: CatalogBinding, vectors: dict[str, str]) -> Binding:
    raw = authored.raw_value or vectors.get(authored.vector_name or "") or _synced(turn, authored)
    if not raw:
        detail = f"No value is known for {authored.macro} of '{authored.catalog_item_id}'."
        raise SkipStep("fixture_unavailable", detail)
    expected = authored.expected_encoded or encoded(raw)
    return Binding(
        authored.macro, authored.catalog_item_id, raw, expected, bool(authored.raw_value)
    )


def _synced(turn: Turn, authored: CatalogBinding) -> str:
    """The value that the storyboard gave the item: `sku` for `{SKU}`."""
    for trace in reversed(turn.run.history.values()):
        for item in objects_in(paths.resolve_all(trace.request, "catalogs[*].items[*]")):
            if item.get("item_id") == authored.catalog_item_id:
                return as_text(item.get(authored.macro.strip("{}").lower()))
    return ""


def _unusable(page: Exchange) -> str | None:
    if page.fault:
        return _FAULTS.get(page.fault.kind, "http_status")
    if page.status != 200:
        return "redirect_returned" if (page.status or 0) // 100 == 3 else "http_status"
    return None if media_type(page.headers.get("content-type")) in _HTML_TYPES else "content_type"


def _no_preview(code: str, why: str, reason: str | None = None) -> ValidationResult:
    return failed(
        why,
        check=_KIND,
        description="There is a preview to read",
        expected="an HTML preview",
        actual=reason,
        error_code=code,
        json_pointer=None,
    )
