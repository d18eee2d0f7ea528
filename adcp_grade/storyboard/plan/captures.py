"""What a reply adds to the context: the step's `context_outputs`, and each task's conventions."""

from collections.abc import Iterator
from typing import NamedTuple

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, Json
from adcp_grade.core.paths import COMPLETION_PREFIX
from adcp_grade.results.records import Provenance
from adcp_grade.storyboard.plan.derivations import DERIVATIONS
from adcp_grade.storyboard.plan.handles import matches
from adcp_grade.suite.model import ContextOutput, Step


def _keys(prefix: str, *names: str) -> dict[str, tuple[str, ...]]:
    return {name: (prefix + name,) for name in names}


def _listing(name: str, id_key: str) -> dict[str, tuple[str, ...]]:
    return _keys("", name) | _keys(f"{name}[0].", id_key)


def _buy(at: str) -> dict[str, tuple[str, ...]]:
    return {
        "media_buy_id": (f"{at}media_buy_id", "media_buy_id"),
        "media_buy_status": (f"{at}media_buy_status", "media_buy_status", f"{at}status"),
        "media_buy_revision": (f"{at}revision", "revision"),
        "revision": (f"{at}revision", "revision"),
        "available_actions": (f"{at}available_actions", "available_actions"),
    }


_PROPOSAL = _keys(
    "proposals[0].", "proposal_id", "proposal_status", "proposal_kind", "terms_digest"
)

# The official suites use these keys without capturing them. The first path that resolves wins.
CONVENTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "sync_accounts": _keys("accounts[0].", "account_id")
    | {"account_status": ("accounts[0].status",)},
    "list_accounts": _keys("accounts[0].", "account_id"),
    "get_products": _listing("products", "product_id") | _keys("proposals[0].", "proposal_id"),
    "list_products": _listing("products", "product_id")
    | _keys("products[0].pricing_options[0].", "pricing_option_id")
    | _keys("", "feed_version", "pricing_version"),
    "request_proposals": _PROPOSAL,
    "refine_proposals": _PROPOSAL,
    **dict.fromkeys(
        ("create_media_buy", "update_media_buy", "buy_products", "accept_proposal"),
        _buy("media_buy."),
    ),
    "control_media_buy": _buy("media_buy."),
    "get_media_buys": _buy("media_buys[0]."),
    "list_creative_formats": _listing("formats", "format_id"),
    "build_creative": _keys("", "creative_manifest", "creative_manifests", "creatives")
    | _keys("creative_manifest.", "format_id")
    | _keys("creatives[0].", "variants")
    | _keys("creatives[0].variants[0].", "build_variant_id"),
    "sync_creatives": {"creative_results": ("creatives",)},
    "list_creatives": _listing("creatives", "creative_id"),
    "preview_creative": _keys("", "previews"),
    "get_signals": _listing("signals", "signal_id"),
    "activate_signal": _listing("deployments", "activation_key")
    | {"deployment_type": ("deployments[0].type",)},
    "sync_catalogs": _listing("catalogs", "catalog_id"),
    "sync_audiences": _listing("audiences", "audience_id"),
    "sync_event_sources": _listing("event_sources", "event_source_id"),
    "sync_plans": _keys("plans[0].", "plan_id"),
    "check_governance": _keys("", "governance_context", "check_id", "plan_id")
    | {"governance_status": ("verdict", "status")},
    "report_plan_outcome": _keys("", "outcome_id")
    | {"outcome_status": ("outcome_state", "status")},
    "create_property_list": {
        "property_list_id": ("list.list_id",),
        "property_list_name": ("list.name",),
    },
    "create_content_standards": {"content_standards_id": ("standards_id",)},
    "get_rights": _keys("rights[0].", "rights_id"),
    "acquire_rights": _keys("", "rights_id", "rights_grant_id"),
    "si_initiate_session": _keys("", "session_id"),
    "si_get_offering": {"offering_id": ("offering.offering_id", "offering_id")},
}


class Capture(NamedTuple):
    key: str
    value: Json
    provenance: Provenance

    @property
    def usable(self) -> bool:
        return self.value is not MISSING and self.value is not None and self.value != ""


def conventional(step: Step, task: str, data: Json) -> Iterator[Capture]:
    provenance = Provenance(source_step_id=step.id, source_kind="convention", source_task=task)
    for key, candidates in CONVENTIONS.get(task, {}).items():
        captures = (Capture(key, paths.resolve(data, path), provenance) for path in candidates)
        if found := next((each for each in captures if each.usable and each.value != []), None):
            yield found


def explicit(step: Step, task: str, data: Json, completion: Json) -> Iterator[Capture]:
    """One capture for each `context_outputs` path, usable or not, unless its `where` finds none."""
    for output in step.context_outputs:
        if output.path is not None:
            provenance = Provenance(
                source_step_id=step.id,
                source_kind="context_outputs",
                response_path=output.path,
                source_task=task,
            )
            root = completion if awaits_completion(output) else data
            path = output.path.removeprefix(COMPLETION_PREFIX)
            if output.derive:
                derived = DERIVATIONS[output.derive](paths.resolve(root, path))
                yield Capture(output.target, derived, provenance)
            elif output.where:
                found = [v for v in paths.resolve_all(root, path) if matches(v, output.where)]
                if found:
                    yield Capture(output.target, found[0], provenance)
            elif paths.has_wildcard(path):
                yield Capture(output.target, paths.resolve_all(root, path), provenance)
            else:
                yield Capture(output.target, paths.resolve(root, path), provenance)


def awaits_completion(output: ContextOutput) -> bool:
    return (output.path or "").startswith(COMPLETION_PREFIX)
