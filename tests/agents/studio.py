"""A conforming creative agent. Each name in `lapses` is one thing that it then gets wrong."""

from xml.etree import ElementTree

from tests.support import Http, ScriptedAgent, error

OWNER = "https://studio.example"
VERIFIER = "https://verifier.example"


def slot(name, kind, required=True, **limits):
    described = {"item_type": "individual", "asset_id": name, "asset_type": kind}
    return described | {"required": required, "requirements": limits}


def described(name, *slots, **fields):
    return {
        "format_id": {"agent_url": OWNER, "id": name},
        "name": name,
        "assets": [*slots],
    } | fields


FORMATS = [
    described(
        "banner",
        slot("picture", "image", min_width=320, max_width=320, min_height=50, max_height=50),
        slot("headline", "text", max_length=8),
        slot("button", "text", required=False, allowed_values=["Shop"]),
        slot("landing", "url"),
    ),
    described("spot", slot("film", "video", min_duration_ms=30_000, max_duration_ms=30_000)),
    described("from_brief", slot("brief", "brief"), supported_disclosure_positions=["footer"]),
    described(
        "any_size", slot("picture", "image", max_width=999), accepts_parameters=["dimensions"]
    ),
]
CANONICAL = {
    "image": [slot("image_main", "image")],
    "video_vast": [slot("vast_tag", "vast")],
    "native_in_feed": [slot("title", "text")],
    "sponsored_placement": [slot("source_catalog", "catalog")],
}
TRANSFORMER = {
    "transformer_id": "painter",
    "output_format_ids": [FORMATS[0]["format_id"]],
    "params": [
        {"field": "gloss", "value_source": "range", "minimum": 0, "maximum": 1, "required": True},
        {"field": "style", "type": "string", "value_source": "enumerable"},
    ],
}
PRICES = [{"pricing_option_id": "each", "model": "per_unit"}]
RECEIPT = {"pricing_option_id": "each", "vendor_cost": 1, "currency": "EUR"}
PARTS = {
    "digital_source_type": "PROVENANCE_DIGITAL_SOURCE_TYPE_MISSING",
    "disclosure": "PROVENANCE_DISCLOSURE_MISSING",
    "embedded_provenance": "PROVENANCE_EMBEDDED_MISSING",
}
POLICY = {
    "provenance_required": True,
    "provenance_requirements": {
        f"require_{part}": True
        for part in ("digital_source_type", "disclosure_metadata", "embedded_provenance")
    },
    "accepted_verifiers": [{"agent_url": VERIFIER}],
}
CAPABILITIES = {
    "supported_protocols": ["creative"],
    "media_buy": {"execution": {"creative_specs": {"vast_validation": "document"}}},
    "creative": {
        "has_creative_library": True,
        "supports_generation": False,
        "bills_through_adcp": True,
        "supports_spend_controls": True,
        "supports_evaluator": True,
        "multiplicity": {"supports_variants": True, "supports_signal_fanout": True},
        "supported_formats": [
            {
                "capability_id": "box",
                "operations": ["build", "preview"],
                "format": {"format_kind": "image", "params": {"width": 300, "height": 250}},
            }
        ],
    },
}
TASKS = (
    *("list_creative_formats", "list_transformers", "list_creatives", "get_creative_delivery"),
    *("sync_creatives", "preview_creative", "build_creative", "validate_input", "get_products"),
    *("comply_test_controller", "create_media_buy", "update_media_buy", "get_media_buys"),
)


class RefusalError(Exception):
    def __init__(self, code, **fields):
        self.error = error(code, recovery="correctable", **fields)["adcp_error"]


class Studio(ScriptedAgent):
    def __init__(self, *lapses, demands_provenance=False, version="3.1"):
        self.lapses, self.demands_provenance, self.library = lapses, demands_provenance, {}
        self.has_canceled = False
        super().__init__(
            {task: self._serving(getattr(self, task)) for task in TASKS},
            capabilities=CAPABILITIES
            | {"adcp": {"major_versions": [3], "supported_versions": [version]}},
            routes={
                "/preview": Http(404 if "preview_gone" in lapses else 200),
                "/first": Http(404 if "first_preview_gone" in lapses else 200),
            },
        )

    def _serving(self, handler):
        def serve(request):
            try:
                self.insist(f"no_{handler.__name__}" not in self.lapses, None, "INTERNAL_ERROR")
                return {"status": "completed"} | handler(request)
            except RefusalError as refusal:
                return {"adcp_error": refusal.error}

        return serve

    def insist(self, holds, lapse, code="VALIDATION_ERROR", **fields):
        """Refuses the request, unless overlooking this is one of the lapses."""
        if not holds and lapse not in self.lapses:
            raise RefusalError(code, **{} if "vague" in self.lapses else fields)

    def balk(self, is_present, lapse):
        """Refuses something valid, if that is one of the lapses."""
        self.insist(not (is_present and lapse in self.lapses), None)

    def slots_of(self, format_id, field="format_id"):
        self.insist(isinstance(format_id, dict), "string_id")
        name = format_id["id"] if isinstance(format_id, dict) else "banner"
        found = [each for each in FORMATS if each["format_id"]["id"] == name]
        self.insist(found, "unknown_format", field=field, details={"format_id": name})
        return (found or FORMATS)[0]["assets"]

    def validate(self, manifest):
        assets = manifest["assets"]
        slots = CANONICAL.get(manifest.get("format_kind")) or self.slots_of(manifest["format_id"])
        if "format_id" in manifest:
            self.insist(assets.keys() <= {each["asset_id"] for each in slots}, "unknown_asset")
        self.balk("{CACHEBUSTER}" in str(assets), "macros")
        self.balk("custom_event_name" in str(assets), "custom_event")
        for each in slots:
            name = each["asset_id"]
            self.insist(name in assets or not each["required"], "missing_asset", field=name)
            if name in assets:
                self.validate_asset(assets[name], each)

    def validate_asset(self, asset, slot):
        limits, text = slot["requirements"], asset.get("content", "")
        if asset["asset_type"] != slot["asset_type"]:
            return self.insist(False, "wrong_type")
        if asset["asset_type"] == "vast":
            return self.validate_vast(asset)
        for measure in ("width", "height", "duration_ms"):
            value = asset.get(measure, 0)
            fits = limits.get(f"min_{measure}", 0) <= value <= limits.get(f"max_{measure}", value)
            self.insist(fits, measure)
        self.insist(len(text) <= limits.get("max_length", 999), "length")
        allowed = limits.get("allowed_values", [text])
        where = {"field": slot["asset_id"], "details": {"allowed_values": allowed}}
        is_open = "{{" in text and "reads_templates" not in self.lapses
        self.insist(is_open or text in allowed, "value", "CREATIVE_VALUE_NOT_ALLOWED", **where)
        disclosures = asset.get("compliance", {}).get("required_disclosures", [])
        return self.insist(all(each["position"] == "footer" for each in disclosures), "disclosure")

    def validate_vast(self, asset):
        try:
            root = ElementTree.fromstring(asset["content"])
        except ElementTree.ParseError:
            return self.insist(False, "xml", "VAST_PARSE_FAILED", details={"reason": "not_xml"})
        if root.tag != "VAST":
            return self.insist(
                False, "root", "VAST_PARSE_FAILED", details={"reason": "no_vast_root"}
            )
        is_as_stated = root.get("version") == asset["vast_version"]
        return self.insist(is_as_stated, "vast_version", "VAST_VERSION_MISMATCH")

    def validate_provenance(self, claim):
        if claim is None:
            return self.insist(False, "provenance", "PROVENANCE_REQUIRED", field="provenance")
        for part, code in PARTS.items():
            self.insist(part in claim, f"provenance.{part}", code, field="provenance")
        for mark in claim.get("embedded_provenance", []):
            is_listed = mark.get("verify_agent", {"agent_url": VERIFIER})["agent_url"] == VERIFIER
            self.insist(
                is_listed, "verifier", "PROVENANCE_VERIFIER_NOT_ACCEPTED", field="provenance"
            )
        return None

    def list_creative_formats(self, request):
        named = request.get("format_ids", [])
        self.insist(all(isinstance(each, dict) for each in named), "string_id")
        asked = [each["id"] for each in named if isinstance(each, dict)]
        formats = [each for each in FORMATS if not asked or each["format_id"]["id"] in asked]
        if not formats and "made_up_format" in self.lapses:
            formats = [described(asked[0])]
        return {"formats": formats}

    def get_products(self, _):
        size = {} if "bare_template" in self.lapses else {"width": 1, "height": 1}
        format_ids = [FORMATS[0]["format_id"], FORMATS[3]["format_id"] | size]
        policy = POLICY if self.demands_provenance else {}
        return {
            "products": [
                {
                    "product_id": "news",
                    "format_ids": format_ids,
                    "placements": [{"format_ids": format_ids}],
                    "creative_policy": policy,
                }
            ]
        }

    def list_transformers(self, request):
        self.balk("expand_params" in request, "expanding")
        prices = [] if "unpriced" in self.lapses else PRICES
        gloss, style = TRANSFORMER["params"]
        params = [gloss, style | {"options": [{"value": "oil"}]}]
        return {"transformers": [TRANSFORMER | {"params": params, "pricing_options": prices}]}

    def list_creatives(self, request):
        self.balk("asset_types" in request.get("filters", {}), "asset_types")
        asked = request.get("filters", {}).get("creative_ids", self.library)
        names = [name for name in self.library if name in asked]
        rows = [{"status": "approved"} | self.library[name] for name in names]
        return {"creatives": [row | {"pricing_options": PRICES} for row in rows]}

    def comply_test_controller(self, request):
        if request["scenario"] == "force_creative_status":
            params = request["params"]
            self.library[params["creative_id"]]["status"] = params["status"]
            if "rejection_reason" in params and "no_reason" not in self.lapses:
                self.library[params["creative_id"]]["rejection_reason"] = params["rejection_reason"]
        return {"success": True, "scenarios": ["force_creative_status"]}

    def assign(self, request):
        for package in request.get("packages", []):
            for assignment in package.get("creative_assignments", []):
                self.balk("id" in assignment, "reads_alias")
                creative = self.library.get(assignment["creative_id"])
                is_spent = self.has_canceled and "single_use" in self.lapses
                self.insist(creative and not is_spent, None, "CREATIVE_NOT_FOUND")
                is_fit = creative.get("status") != "rejected"
                self.insist(is_fit, "assigns_rejected", "CREATIVE_REJECTED")

    def create_media_buy(self, request):
        self.assign(request)
        return {"media_buy_id": "b1", "packages": [{"package_id": "k1"}]}

    def update_media_buy(self, request):
        self.assign(request)
        self.has_canceled |= request.get("canceled", False)
        if self.has_canceled and "dies_with_buy" in self.lapses:
            self.library.clear()
        return {"media_buy_id": "b1"}

    def get_media_buys(self, _):
        lost = [name for name, each in self.library.items() if each.get("status") == "suspended"]
        package = {"package_id": "k1", "creative_assignments": [{"creative_id": n} for n in lost]}
        buy = {"media_buy_id": "b1", "status": "pending_start", "packages": [package]}
        if lost and "overlooks_suspension" not in self.lapses:
            impairment = {"resource_type": "creative", "resource_id": lost[0]}
            buy |= {"health": "impaired", "impairments": [impairment | {"package_ids": ["k1"]}]}
        return {"media_buys": [buy]}

    def get_creative_delivery(self, _):
        return {"creatives": []}

    def sync_creatives(self, request):
        self.insist(not (request.get("delete_missing") and "creative_ids" in request), "deleting")
        rows = []
        for creative in request["creatives"]:
            row = {"creative_id": creative["creative_id"], "action": "created"}
            try:
                self.validate(creative)
                for name in creative.get("placement_ids", []):
                    self.insist("placement_ids" not in self.lapses, None, details={"id": name})
                if self.demands_provenance:
                    self.validate_provenance(creative.get("provenance"))
                if "drops_rights" in self.lapses:
                    creative.pop("rights", None)
                if not request.get("dry_run") or "dry_run" in self.lapses:
                    self.library[creative["creative_id"]] = creative
            except RefusalError as refusal:
                row |= {"action": "failed", "errors": [refusal.error]}
            rows.append(row)
        return {"creatives": rows}

    def validate_input(self, request):
        try:
            self.validate(request["manifest"])
        except RefusalError:
            return {"results": [{"result_kind": "validated_fail"}]}
        return {"results": [{"result_kind": "validated_pass"}]}

    def preview_creative(self, request):
        if request.get("request_type") == "batch":
            return {"results": [self.batch_item(item) for item in request["requests"]]}
        self.insist(request.get("target_capability_id", "box") == "box", "unknown_capability")
        self.validate(request["creative_manifest"])
        page = "first" if len(self.requests_to("preview_creative")) == 1 else "preview"
        renders = [{"preview_url": f"{self.origin}/{page}"}]
        return {"previews": [{"renders": renders}], "quality_used": "draft"}

    def batch_item(self, item):
        try:
            return {"success": True, "response": self.preview_creative(item)}
        except RefusalError as refusal:
            return {"success": False, "errors": [refusal.error]}

    def build_creative(self, request):
        self.check_options(request)
        if "push_notification_config" in request and "defers" in self.lapses:
            return {"status": "submitted", "task_id": "later"}
        if "transformer_id" in request:
            self.check_transformer(request)
            return RECEIPT | {"creative_manifest": {"format_id": request["target_format_id"]}}
        manifest = request.get("creative_manifest")
        if "creative_id" in request:
            manifest = (
                None if "forgets" in self.lapses else self.library.get(request["creative_id"])
            )
            self.insist(manifest, None, "CREATIVE_NOT_FOUND")
        self.validate(manifest)
        if "drops_assets" in self.lapses:
            manifest = manifest | {"assets": {}}
        for key in ("target_format_id", "target_capability_id"):
            if key in request:
                self.check_target(request[key], key)
                return RECEIPT | {"creative_manifest": manifest}
        key = "target_format_ids" if "target_format_ids" in request else "target_capability_ids"
        for index, target in enumerate(request[key]):
            self.check_target(target, f"{key}[{index}]")
        return RECEIPT | {"creative_manifests": [{"format_id": each} for each in request[key]]}

    def check_target(self, target, field):
        if "capability" in field:
            self.insist(target == "box", "unknown_capability", field=field)
        else:
            self.slots_of(target, field)

    def check_options(self, request):
        for option in ("macro_values", "signal_conditions"):
            self.balk(option in request, option)
        self.balk("provenance" in request.get("creative_manifest", {}), "blocks_on_provenance")
        self.balk("rights" in request.get("creative_manifest", {}), "blocks_on_rights")
        code = "EVALUATOR_AGENT_NOT_ACCEPTED"
        self.insist("evaluator" not in request, "evaluator", code, field="evaluator.agent_url")
        currency = request.get("max_spend", RECEIPT)["currency"]
        self.insist(currency == "EUR", "currency", "INVALID_REQUEST", field="max_spend.currency")

    def check_transformer(self, request):
        config = request["config"]
        self.insist(request["target_format_id"] in TRANSFORMER["output_format_ids"], "target")
        for key in config:
            self.insist(key in ("gloss", "style"), "config_key", field=f"config.{key}")
        self.insist(0 <= config["gloss"] <= 1, "config_range", field="config.gloss")
        self.insist(config.get("style", "oil") == "oil", "config_value", field="config.style")
