"""A seller of AdCP 3.1 or 3.2 with every feature that the media-buy storyboards try.

Each duty has a name. `Seller(release, lapse="name")` neglects that one, and keeps the rest.
"""

import copy
import itertools
import json
import re
import threading

from adcp_grade.core import paths
from tests.support import ScriptedAgent, error

SIGNAL = {"signal_ref": {"scope": "product", "signal_id": "hikers"}, "value_type": "binary"}
VENDOR_METRIC = {"vendor": {"domain": "meter.example"}, "metric_id": "attention"}
SIZE = {"width": 300, "height": 250}
FORMAT = {"format_option_id": "box", "format_kind": "image", "params": SIZE}
PRICE = {"pricing_option_id": "cpm", "pricing_model": "cpm", "currency": "USD", "fixed_price": 5}
REPORTING = {"timezone": "UTC"}
PRODUCTS = [
    {"product_id": name, "pricing_options": [PRICE], "reporting_capabilities": REPORTING, **terms}
    for name, terms in {
        "plain": {"format_options": [FORMAT]},
        "optimized": {
            "metric_optimization": {"supported_metrics": ["clicks"]},
            "vendor_metric_optimization": {"supported_metrics": [VENDOR_METRIC]},
        },
        "fixed": {
            "signal_targeting_rules": {"selection_mode": "fixed"},
            "signal_targeting_options": [SIGNAL | {"default_selected": True}],
        },
        "grouped": {
            "signal_targeting_rules": {
                "selection_mode": "required",
                "selection_group_rules": [{"selection_group": "a"}],
            },
            "signal_targeting_options": [SIGNAL | {"selection_group": "a"}],
        },
    }.items()
]
EXACT = {"supported_match_types": ["exact"]}
TARGETING = {
    **dict.fromkeys(("geo_countries", "geo_regions", "language"), True),
    "geo_metros": {"nielsen_dma": True},
    "geo_postal_areas": {"US": ["zip"], "us_zip": True},
    "age_restriction": {"supported": True},
    "keyword_targets": EXACT,
    "negative_keywords": EXACT,
    "geo_proximity": {"radius": True},
}
# The duty to take each kind of targeting.
TARGETED = {
    "countries": "geo_countries",
    "regions": "geo_regions",
    "metros": "geo_metros",
    "postal_codes": "geo_postal_areas",
    "older_postal_codes": "geo_postal_areas",
    "language": "language",
    "age": "age_restriction",
    "keywords": "keyword_targets",
    "negative_keywords": "negative_keywords",
    "proximity": "geo_proximity",
}
DRAFT = {"proposal_id": "plan", "proposal_status": "draft", "terms_digest": "sha256:" + "B" * 43}
CONFIRMED = "2026-01-01T00:00:00Z"
COMMITTED = [{"scope": "standard", "metric_id": "spend", "committed_at": CONFIRMED}]
TASKS = (
    *("get_products", "create_media_buy", "update_media_buy", "get_media_buys"),
    *("get_media_buy_delivery", "provide_performance_feedback", "sync_audiences", "sync_catalogs"),
    *("sync_event_sources", "log_event", "list_products", "buy_products", "control_media_buy"),
    *("request_proposals", "refine_proposals", "decline_proposals", "accept_proposal"),
)


class RefusalError(Exception):
    pass


def repeats(values):
    return any(values.count(value) > 1 for value in values)


class Seller:
    """With `has_options`, it also declares shared budgets and item availability."""

    def __init__(self, release="3.1", lapse="", has_options=False):
        self.release, self.lapse, self.has_options = release, lapse, has_options
        self.buys, self.is_held = {}, False
        self.keeping = 0  # how often it was asked to keep its selection
        self.synced = {"audience": {}, "catalog": {}, "event_source": {}}
        self._numbers, self._lock = itertools.count(1), threading.Lock()

    def agent(self):
        options = ("seller_optimized_budget", "catalog_item_availability_updates")
        declared = {
            "buying_modes": ["brief", "wholesale", "refine"],
            "supported_optimization_metrics": ["completed_views"],
            "conversion_tracking": {"attribution_windows": []},
            "execution": {"targeting": TARGETING},
            "proposal_refinement": {"supported_dimensions": ["total_budget"]},
            "features": {"committed_metrics_supported": True}
            | dict.fromkeys(options, self.has_options),
        }
        capabilities = {
            "adcp": {"major_versions": [3], "supported_versions": [self.release]},
            "wholesale_feed_versioning": {"supported": True},
            "account": {"sandbox": True},
            "media_buy": declared,
        }
        return ScriptedAgent({task: self._tool(task) for task in TASKS}, capabilities=capabilities)

    def _tool(self, task):
        def answer(request):
            with self._lock:
                try:
                    return copy.deepcopy(getattr(self, task)(request))
                except RefusalError as refusal:
                    return error(refusal.args[0], field=self._field_at_fault(request))

        return answer

    def _field_at_fault(self, request):
        has_options = paths.resolve_all(request, "packages[*].format_option_refs")
        return "packages[0].format_option_refs[0]" if has_options and self.keeps("field") else ""

    def keeps(self, duty):
        return self.lapse != duty

    def refuse(self, duty, when, code="INVALID_REQUEST"):
        if when and self.keeps(duty):
            raise RefusalError(code)

    def serve(self, duty, when, code="UNSUPPORTED_FEATURE"):
        if when and not self.keeps(duty):
            raise RefusalError(code)

    def get_products(self, request):
        filters, asks = request.get("filters", {}), request.get("refine", [])
        actions = [ask.get("action") for ask in asks]
        self.serve("rare_metrics", "required_metrics" in filters)
        self.serve("unknown_vendor", "required_vendor_metrics" in filters)
        self.serve("include_by_default", actions == [None])
        self.keeping += actions == [None, "include"]
        self.serve("include_on_new_session", self.keeping == 2, "PRODUCT_NOT_FOUND")
        self.refuse("mixed_finalize", "finalize" in actions and len(set(actions)) > 1)
        named = {ask.get("proposal_id") for ask in asks} - {None, "plan"}
        self.refuse("finalize_with_unknown", named, "PROPOSAL_NOT_FOUND")
        is_abroad = paths.resolve(request, "targeting_overlay.geo_countries") == ["FR"]
        self.refuse("contradictory_brief", is_abroad and "US only" in request["brief"])
        channels = filters.get("channels", [])
        version = sorted(channels) if self.keeps("reordered_filters") else channels
        is_first = paths.resolve(request, "pagination") == {"max_results": 1}
        return {
            "products": PRODUCTS,
            "proposals": [] if "omit" in actions else [DRAFT],
            "wholesale_feed_version": json.dumps(version),
            "pagination": {"has_more": True, "cursor": "2"} if is_first else {"has_more": False},
        }

    def create_media_buy(self, request):
        self.refuse("buy_draft", "proposal_id" in request, "PROPOSAL_NOT_COMMITTED")
        start = request["start_time"].replace("asap", "2026")
        self.refuse("reversed_flight", start > request["end_time"])
        self.refuse("past_start", start < "2026")
        packages = [self._package(each, request) for each in request.get("packages", [])]
        total = request.get("total_budget")
        if "budget_allocation" in request:
            self.refuse("undeclared_optimization", not self.has_options, "UNSUPPORTED_FEATURE")
            self.refuse("minimum_over_total", packages[0].get("min_spend_target", 0) > 60000)
        elif total and packages:
            self.refuse("wrong_total", total["amount"] != packages[0]["budget"])
            self.refuse("other_currency", total["currency"] != "USD")
        name = f"buy{next(self._numbers)}"
        buy = {"media_buy_id": name, "revision": 1, "currency": "USD", "packages": packages}
        buy |= {"media_buy_status": "active", "confirmed_at": CONFIRMED}
        if "name" in request and self.keeps("read_named"):
            buy["name"] = request["name"]
        self.buys[name] = buy
        return buy

    def _package(self, asked, order):
        self.refuse("package_outlasts_buy", asked.get("end_time", "") > order["end_time"])
        self.refuse("catalogs_of_one_type", repeats(paths.resolve_all(asked, "catalogs[*].type")))
        self.refuse("two_ways_to_bid", "bidding" in asked and "bid_price" in asked)
        self._check_formats(asked)
        self._check_targeting(asked.get("targeting_overlay", {}))
        for goal in asked.get("optimization_goals", []):
            self._check_goal(goal)
        return asked | {"package_id": f"line{next(self._numbers)}", "committed_metrics": COMMITTED}

    def _check_formats(self, asked):
        options = paths.resolve_all(asked, "format_option_refs[*].format_option_id")
        self.refuse("unknown_format_option", set(options) - {"box"}, "UNSUPPORTED_FEATURE")
        self.refuse("bare_format_kind", "format_kind" in asked and "params" not in asked)
        self.serve("own_kind_and_params", "params" in asked)
        self.refuse("other_size", asked.get("params", SIZE) != SIZE)
        names = paths.resolve_all(asked, "format_ids[*].id")
        if not options:
            self.serve("registry_format_id", names)
            self.refuse("other_named_size", set(names) - {"display_300x250_image"})
        elif self.release == "3.1":
            self.serve("option_beside_legacy_id", "format_ids" in asked)
        else:
            self.refuse("option_beside_unknown_id", "format_ids" in asked, "UNSUPPORTED_FEATURE")

    def _check_targeting(self, overlay):
        regions = set(overlay.get("geo_regions", []))
        ages = overlay.get("demographics", {}).get("age", {"min": 0, "max": 0})
        groups = paths.resolve_all(overlay, "signal_targeting_groups.groups[*]")
        self.refuse("unknown_audience", "audience_include" in overlay)
        for duty, kind in TARGETED.items():
            self.serve(duty, kind in overlay)
        systems = paths.resolve_all(overlay, "geo_metros[*].system")
        self.refuse("undeclared_metro_system", set(systems) - {"nielsen_dma"})
        match_types = paths.resolve_all(overlay, "keyword_targets[*].match_type")
        self.refuse("undeclared_match_type", set(match_types) - {"exact"})
        self.refuse("region_both_ways", regions & set(overlay.get("geo_regions_exclude", [])))
        self.refuse("unknown_region", regions - {"US-CA"})
        self.refuse("reversed_ages", ages["min"] > ages["max"])
        self.refuse("repeated_signal_group", repeats(groups))

    def _check_goal(self, goal):
        sources = set(paths.resolve_all(goal, "event_sources[*].event_source_id"))
        self.refuse("unknown_vendor_metric", goal.get("metric_id", "attention") != "attention")
        self.refuse("odd_view_duration", "view_duration_seconds" in goal)
        self.refuse("unknown_event_source", sources - self.synced["event_source"].keys())
        self.refuse("no_value_field", goal.get("target") == {"kind": "maximize_value"})
        self.refuse("odd_window", "attribution_window" in goal)

    def update_media_buy(self, request):
        buy, changes = self.buys[request["media_buy_id"]], request.get("packages", [])
        self.refuse("cancel_again", buy["media_buy_status"] == "canceled", "NOT_CANCELLABLE")
        is_stale = request.get("revision", buy["revision"]) != buy["revision"]
        self.refuse("stale_revision", is_stale, "CONFLICT")
        if total := request.get("total_budget"):
            self.refuse("new_currency", total["currency"] != "USD")
            self.refuse("wrong_new_total", changes and total["amount"] != changes[0]["budget"])
        if request.get("canceled"):
            self.serve("cancel_alone", changes)
            buy["media_buy_status"] = "canceled"
            changes = [] if self.keeps("read_canceled") else changes
        packages = {each["package_id"]: each for each in buy["packages"]}
        has_unknown = any(change["package_id"] not in packages for change in changes)
        self.refuse("rewrite_metrics", any("committed_metrics" in change for change in changes))
        if self.keeps("read_unchanged"):
            self.refuse("half_good", has_unknown, "PACKAGE_NOT_FOUND")
        for change in changes:
            packages.get(change["package_id"], {}).update(change)
        self.serve("read_unchanged", has_unknown, "PACKAGE_NOT_FOUND")
        if "revision" not in request or self.keeps("race"):
            buy["revision"] += 1
        return buy | {"implementation_date": CONFIRMED}

    def get_media_buys(self, request):
        return {"media_buys": [self.buys[name] for name in request["media_buy_ids"]]}

    def get_media_buy_delivery(self, request):
        (name,) = request["media_buy_ids"]
        rows = [
            {"package_id": each["package_id"], "impressions": 9}
            for each in self.buys[name]["packages"]
            if self.keeps("report_after") or not each.get("canceled")
        ]
        return {"media_buy_deliveries": [{"media_buy_id": name, "by_package": rows}]}

    def provide_performance_feedback(self, _):
        self.serve("feedback", True, "MEDIA_BUY_NOT_FOUND")
        return {"success": True}

    def _sync(self, kind, request):
        stored, key = self.synced[kind], f"{kind}_id"
        if f"{kind}s" not in request:
            return {f"{kind}s": list(stored.values()) if self.keeps("discover") else []}
        results = []
        for item in request[f"{kind}s"]:
            action = "updated" if item[key] in stored else "created"
            result = {key: item[key], "action": action, "catalog_generation": "g"}
            if item.get("delete"):
                result["action"] = "deleted"
                if self.keeps("discover_after"):
                    del stored[item[key]]
            elif not request.get("dry_run") or not self.keeps("dry_run"):
                stored[item[key]] = result
            results.append(result)
        return {f"{kind}s": results}

    def sync_audiences(self, request):
        for kind in ("email", "phone"):
            values = paths.resolve_all(request, f"audiences[*].add[*].hashed_{kind}")
            self.refuse(f"clear_{kind}", not all(re.fullmatch("[0-9a-f]{64}", v) for v in values))
        return self._sync("audience", request)

    def sync_catalogs(self, request):
        updates = request.get("item_availability_updates")
        if not updates:
            return self._sync("catalog", request)
        self.refuse("undeclared", not self.has_options, "UNSUPPORTED_FEATURE")
        self.refuse("item_twice", repeats([each["item_id"] for each in updates]))
        self.refuse("wrong_revision", updates[0]["expected_overlay_revision"], "CONFLICT")
        self.refuse("past_expiry", "expires_at" in updates[0])
        return {"item_availability_updates": [each | {"status": "applied"} for each in updates]}

    def sync_event_sources(self, request):
        return self._sync("event_source", request)

    def log_event(self, request):
        is_unknown = request["event_source_id"] not in self.synced["event_source"]
        self.refuse("unknown_source", is_unknown, "REFERENCE_NOT_FOUND")
        return {"events_received": 1, "events_processed": 1}

    def list_products(self, _):
        prices = {"pricing_version": "1"} if self.has_options else {}
        return {"outcome": "listed", "products": PRODUCTS, "feed_version": "1", **prices}

    def buy_products(self, _):
        buy = {"media_buy_id": "direct", "revision": 1, "purchase_bindings": [{"package_id": "k"}]}
        return self.buys.setdefault("direct", buy | {"media_buy_status": "active", "packages": []})

    def control_media_buy(self, request):
        buy = self.buys[request["media_buy_id"]]
        self.refuse("stale_control", request["revision"] != buy["revision"], "CONFLICT")
        self.refuse("package_twice", repeats(paths.resolve_all(request, "packages[*].package_id")))
        buy["revision"] += 1
        return buy

    def request_proposals(self, request):
        self.refuse("undeclared_outcome_target", "criteria" in request, "UNSUPPORTED_FEATURE")
        return {"outcome": "proposed", "proposals": [DRAFT]}

    def refine_proposals(self, request):
        (ask,) = request["refinements"]
        self.refuse("undeclared_alternatives", "alternatives" in ask, "UNSUPPORTED_FEATURE")
        if ask["action"] != "finalize":
            return {"results": [{"source_proposal_id": "plan", "outcome": "unable"}]}
        self.refuse("finalize_again", self.is_held, "INVALID_STATE")
        self.is_held = True
        held = DRAFT | {"proposal_id": "held", "proposal_status": "committed"}
        return {
            "results": [{"source_proposal_id": "plan", "outcome": "finalized", "proposal": held}]
        }

    def decline_proposals(self, request):
        names = [each["proposal_id"] for each in request["declines"]]
        self.refuse("decline_twice", repeats(names))
        return {"results": [{"proposal_id": name, "outcome": "declined"} for name in names]}

    def accept_proposal(self, request):
        self.refuse("wrong_digest", request["proposal_terms_digest"] != DRAFT["terms_digest"])
        return {"media_buy_id": "accepted"}
