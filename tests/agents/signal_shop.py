"""A conforming signal marketplace. Each name in `lapses` is one thing that it then gets wrong."""

from tests.support import ScriptedAgent, error

TOKEN = "signal-shop-secret"
CAPABILITIES = {
    "supported_protocols": ["signals"],
    "specialisms": ["signal-marketplace"],
    "signals": {"discovery_modes": ["brief", "wholesale"]},
    "adcp": {
        "major_versions": [3],
        "supported_versions": ["3.1"],
        "idempotency": {"supported": True},
    },
}
KEY = {"activation_key": {"type": "segment_id", "segment_id": "7"}}


class SignalShop(ScriptedAgent):
    def __init__(self, *lapses):
        self.lapses, self.is_governed, self.live = lapses, False, []
        tasks = ("get_signals", "activate_signal", "sync_governance")
        super().__init__({task: getattr(self, task) for task in tasks}, capabilities=CAPABILITIES)

    def get_signals(self, request):
        credential = self.calls[-1].headers.get("authorization")
        if credential not in (None, f"Bearer {TOKEN}") and "any_credential" not in self.lapses:
            return error("AUTH_INVALID")
        if "no_get_signals" in self.lapses:
            return error("INTERNAL_ERROR")
        key = KEY if credential or "keys_for_all" in self.lapses else {}
        signal = {
            "signal_agent_segment_id": "hikers",
            "pricing_options": [{"pricing_option_id": "cpm"}],
            "deployments": [deployment | key for deployment in self.live],
        }
        if request.get("discovery_mode") == "wholesale":
            return self.feed(request, signal)
        return {"signals": [signal]}

    def feed(self, request, signal):
        cursor = request["pagination"].get("cursor")
        for lapse, applies in (
            ("needs_account", "account" not in request),
            ("loses_cursor", cursor),
            ("no_conditions", "if_wholesale_feed_version" in request),
        ):
            if applies and lapse in self.lapses:
                return error("INVALID_REQUEST")
        kinds = request.get("filters", {}).get("catalog_types", [])
        version = "-".join(["v", *(kinds if "order_counts" in self.lapses else sorted(kinds))])
        versions = {"wholesale_feed_version": version, "pricing_version": "p"}
        matches = [
            request.get(f"if_{name}", value) == value or name in self.lapses
            for name, value in versions.items()
        ]
        if "if_wholesale_feed_version" in request and all(matches):
            return versions | {"unchanged": True}
        if cursor:
            return versions | {"signals": [], "pagination": {"has_more": False}}
        return versions | {"signals": [signal], "pagination": {"has_more": True, "cursor": "2"}}

    def sync_governance(self, _):
        self.is_governed = True
        return {"accounts": [{"status": "synced"}]}

    def activate_signal(self, request):
        excuse = "any_approval" if "governance_context" in request else "no_approval"
        if self.is_governed and excuse not in self.lapses:
            return error("PERMISSION_DENIED")
        if "platforms_only" in self.lapses and request["destinations"][0]["type"] == "agent":
            return error("UNSUPPORTED_FEATURE")
        self.live = [each | {"is_live": True} for each in request["destinations"]]
        key = {} if "no_key" in self.lapses else KEY
        return {"deployments": [deployment | key for deployment in self.live]}
