"""Names of a storyboard's own, so that it never meets what another one, or an earlier run, left.

Names are replaced in requests and in the checks that compare with them: the ids of what the
storyboard itself creates, and the domains in its accounts' natural keys. Seeded products and
formats keep their ids: seeding one again changes nothing, whereas new ids would add to the catalog
on every run.
"""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import Json, as_text, show, strings_in, walk
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard import templates
from adcp_grade.suite.model import Step, Storyboard, Validation

# Where a request gives its own id to something new: by task, or by the controller's scenario.
_CHOSEN_IDS = {
    "sync_creatives": ("creatives[*].creative_id",),
    "create_media_buy": ("packages[*].creatives[*].creative_id",),
    "update_media_buy": (
        "packages[*].creatives[*].creative_id",
        "new_packages[*].creatives[*].creative_id",
    ),
    "sync_audiences": ("audiences[*].audience_id",),
    "sync_catalogs": ("catalogs[*].catalog_id",),
    "sync_event_sources": ("event_sources[*].event_source_id",),
    "log_event": ("events[*].event_id",),
    "sync_plans": ("plans[*].plan_id",),
    "seed_account": ("params.account_id",),
    "seed_creative": ("params.creative_id",),
    "seed_media_buy": ("params.media_buy_id",),
    "seed_plan": ("params.plan_id",),
    "force_create_media_buy_arm": ("params.task_id",),
    "force_get_products_arm": ("params.task_id",),
    "force_get_signals_arm": ("params.task_id",),
    "force_task_completion": ("params.result.media_buy_id",),
}
_FIXTURE_IDS = {
    "accounts": "account_id",
    "creatives": "creative_id",
    "media_buys": "media_buy_id",
    "plans": "plan_id",
}
_ID_FIELD = re.compile(r"(^|_)(ids?|key)$|^(audience_(in|ex)clude|creative_assignments)$")


class Names(Struct, frozen=True):
    """What stands for each authored name. Empty, it changes nothing."""

    ids: dict[str, str] = {}
    operators: dict[str, str] = {}
    brands: dict[str, str] = {}  # by domain

    def __bool__(self) -> bool:
        return bool(self.ids or self.operators or self.brands)

    def in_value(self, value: Json, field: str = "") -> Json:
        """A copy with the names replaced, in the fields that hold such names."""
        if isinstance(value, dict):
            return {key: self.in_value(child, key) for key, child in value.items()}
        if isinstance(value, list):
            return [self.in_value(item, field) for item in value]
        if not isinstance(value, str):
            return value
        if field == "operator":
            return self.operators.get(value, value)
        if field == "domain":
            return self.brands.get(value, value)
        if value in self.ids and _ID_FIELD.search(field):
            return self.ids[value]
        return value

    def in_check(self, check: Validation) -> Validation:
        field = (check.path or "").rpartition(".")[2].partition("[")[0]
        value, allowed = self.in_value([check.value, check.allowed_values], field)
        return replace(check, value=value, allowed_values=allowed)

    def in_step(self, step: Step) -> Step:
        step = replace(
            step,
            sample_request=self.in_value(step.sample_request),
            validations=[self.in_check(check) for check in step.validations],
        )
        if step.filter:
            # Its keys are paths, whose last part says what kind of field each is.
            body = step.filter.body.items()
            renamed = {path: self.in_value(value, path.rpartition(".")[2]) for path, value in body}
            step.filter = replace(step.filter, body=renamed)
        if trip := step.rate_limit_trip:
            sample = self.in_value(trip.trip_target_sample_request)
            step.rate_limit_trip = replace(trip, trip_target_sample_request=sample)
        return step

    def in_storyboard(self, storyboard: Storyboard) -> Storyboard:
        phases = [
            replace(phase, steps=[self.in_step(step) for step in phase.steps])
            for phase in storyboard.phases
        ]
        return replace(
            storyboard,
            phases=phases,
            context=self.in_value(storyboard.context),
            fixtures=self.in_value(storyboard.fixtures),
        )

    def authored(self, own_id: str) -> str:
        return next((name for name, own in self.ids.items() if own == own_id), own_id)


def own_names(storyboard: Storyboard, tag: str, operators: set[str], brands: set[str]) -> Names:
    """Names that carry `tag`, for all of the storyboard's that no check needs as authored."""
    ids = set(_chosen_ids(storyboard))
    if not (ids or operators or brands):
        return Names()
    blanks = Names(dict.fromkeys(ids, ""), dict.fromkeys(operators, ""), dict.fromkeys(brands, ""))
    still_read = _text_of_checks(blanks.in_storyboard(storyboard))
    return Names(
        {name: f"{name}_{tag}" for name in ids if name not in still_read},
        {name: f"{tag}.{name}" for name in operators if name not in still_read},
        {name: f"{tag}.{name}" for name in brands if name not in still_read},
    )


def operators_in(storyboard: Storyboard) -> set[str]:
    """Of every account that the storyboard names by a brand and an operator."""
    samples = [step.sample_request for _, step in storyboard.steps()]
    return {
        node["operator"]
        for _, node in walk([samples, storyboard.fixtures])
        if isinstance(node, dict) and "brand" in node and _is_literal(node.get("operator"))
    }


def action_of(step: Step) -> str:
    """The step's task or, for a call to the test controller, its scenario."""
    if step.task == CONTROLLER:
        return as_text((step.sample_request or {}).get("scenario"))
    return step.task


def _chosen_ids(storyboard: Storyboard) -> Iterator[str]:
    found: list[Json] = []
    if storyboard.prerequisites.controller_seeding:
        for kind, field in _FIXTURE_IDS.items():
            found += [entry.get(field) for entry in storyboard.fixtures.get(kind, ())]
    for _, step in storyboard.steps():
        if not step.expect_error:  # the id itself may be what is wrong with such a request
            for path in ("idempotency_key", *_CHOSEN_IDS.get(action_of(step), ())):
                found += paths.resolve_all(step.sample_request, path)
    return filter(_is_literal, strings_in(found))


def _is_literal(value: Json) -> bool:
    return bool(as_text(value)) and not any(templates.placeholders(value))


def _text_of_checks(storyboard: Storyboard) -> str:
    """All that the checks compare with, such as patterns and parts of longer texts."""
    parts: list[Json] = []
    for _, step in storyboard.steps():
        parts += [step.filter, step.catalog_bindings, step.macro_template]
        for check in step.validations:
            if check.path != "context.correlation_id":  # made of the step's name
                parts += [check.candidates, check.pattern, check.params]
                parts += [check.endpoint_pattern, check.payload_must_contain]
    return show(parts)
