"""Rules on previews, whether asked for alone, in a batch or with a build."""

from adcp_grade.core import paths
from adcp_grade.rules.base import Call, Findings, Group, expect
from adcp_grade.rules.rows import any_of, differs, equals, not_empty, present, required
from adcp_grade.rules.values import entries, is_past

rule = Group("previews", "creative/task-reference/preview_creative")
_PREVIEW = "preview_creative"
_CLOCK_SKEW = 300  # seconds

rule.row(
    "preview_has_content",
    "Each render of a preview has a URL or HTML",
    _PREVIEW,
    each=["previews[*].renders[*]", "results[*].response.previews[*].renders[*]"],
    then=any_of(not_empty("preview_url"), not_empty("preview_html")),
    page="creative/specification",
)


@rule.on("result", "A new preview has not expired", _PREVIEW, since="3.1")
def preview_has_not_expired(call: Call) -> Findings:
    if call.request.get("request_type") == "variant":  # it may be of an ad that ran long ago
        return
    batch = [f"{at}.response.expires_at" for at, _ in entries(call.reply, "results")]
    for path in ("expires_at", *batch):
        if expiry := paths.resolve(call.reply, path):
            has_expired = is_past(expiry, call.exchange.started_at - _CLOCK_SKEW)
            yield expect(not has_expired, path, "It is in the past.", "a later time", expiry)


rule.row(
    "preview_is_synchronous",
    "A preview is handed off to a task only with allow_async",
    _PREVIEW,
    on="success",
    unless=equals("request:allow_async", True),
    then=differs("status", "submitted"),
    since="3.2",
)
rule.row(
    "preview_states_quality",
    "A preview that was asked for in some quality says which it has",
    _PREVIEW,
    each=["", "results[*]"],
    when=[
        present("request:quality"),
        any_of(equals("response_type", "single"), present("response")),
    ],
    then=required("quality_used"),
    since="3.2",
)
