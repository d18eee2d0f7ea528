"""A conforming brand agent of AdCP 3.1, which is also a governed seller, with faults."""

import time
from datetime import date

from tests.agents.signer import TOKEN, SigningAgent, hashed
from tests.support import Http, error

BRAND = {"brand_id": "climber", "house": {"domain": "climber.example", "name": "Climber"}}
OPTIONS = [
    {"pricing_option_id": model, "model": model, "price": 5, "currency": "USD", "uses": ["voice"]}
    for model in ("flat_rate", "cpm")
]
OFFER = {"rights_id": "r", "brand_id": "climber", "name": "Voice", "available_uses": ["voice"]}
ESTIMATE = "campaign.estimated_impressions"


class BrandAgent(SigningAgent):
    TOOLS = (
        *("get_brand_identity", "get_rights", "acquire_rights", "update_rights"),
        *("verify_brand_claim", "verify_brand_claims", "sync_accounts", "sync_governance"),
        *("get_products", "create_media_buy", "get_media_buy_artifacts", "search_brands"),
    )
    PURPOSE = "response-signing"

    def __init__(self, *faults):
        enforced = {"task": "acquire_rights", "modes": ["signed_context"]}
        capabilities = {
            "supported_protocols": ["brand"],
            "specialisms": ["governance-aware-seller"],
            "experimental_features": ["brand.rights_lifecycle", "governance.campaign"],
            "adcp": {
                "major_versions": [3],
                "supported_versions": ["3.1"],
                "governance_enforcement": {"tasks": [enforced]},
            },
        }
        super().__init__(faults, capabilities)
        self.governed, self.terms = [], {}

    def get_brand_identity(self, request):
        if self.bearer != TOKEN and self.has("identity-is-private"):
            return Http(401, headers={"WWW-Authenticate": "Bearer"})
        if request["brand_id"] != BRAND["brand_id"]:
            return error("REFERENCE_NOT_FOUND")
        if "fields" in request and self.has("core-left-out"):
            return {"brand_id": BRAND["brand_id"], "logos": []}
        return {**BRAND, "names": [{"en": "Climber"}], "available_fields": ["tone"]}

    def search_brands(self, _):
        return {"brands": [BRAND]}

    def get_rights(self, _):
        return {"rights": [{**OFFER, "pricing_options": OPTIONS}]}

    def acquire_rights(self, request):
        if "account" not in request and not self.has("account-guessed"):
            return error("ACCOUNT_REQUIRED")
        campaign, model = request["campaign"], request["pricing_option_id"]
        if campaign["end_date"] < date.today().isoformat() and not self.has("elapsed-accepted"):
            field = "campaign" if self.has("vague-field") else "campaign.end_date"
            return error("INVALID_REQUEST", field=field)
        if model not in ("cpm", "flat_rate") and not self.has("any-pricing"):
            return error("INVALID_REQUEST", field="pricing_option_id")
        needs_estimate = model == "cpm" or self.has("estimate-always-needed")
        lacks_estimate = needs_estimate and not campaign.get("estimated_impressions")
        if self._is_governed(request) and lacks_estimate and not self.has("estimate-assumed"):
            return error(
                "INVALID_REQUEST", field="campaign" if self.has("vague-field") else ESTIMATE
            )
        if self._is_governed(request) and not self.has("governance-ignored"):
            return error("PERMISSION_DENIED")  # no token of the grader's is valid
        self.terms = {"pricing_option_id": model, "amount": 5, "currency": "USD"}
        self.terms |= {"uses": campaign["uses"], "end_date": campaign["end_date"]}
        grant = {"rights_id": "r", "rights_status": "acquired", "brand_id": BRAND["brand_id"]}
        return {**grant, "terms": self.terms, "rights_constraint": {"rights_id": "r"}}

    def update_rights(self, request):
        is_earlier = request.get("end_date", "9") < self.terms["end_date"]
        if is_earlier and not self.has("grant-shortened"):
            return error("INVALID_REQUEST", field="end_date")
        self.terms |= {
            key: request[key] for key in ("end_date", "impression_cap") if key in request
        }
        return {"rights_id": "r", "terms": self.terms, "paused": request.get("paused", False)}

    def verify_brand_claim(self, request):
        if not self.bearer and self.has("claims-are-private"):
            return Http(401, headers={"WWW-Authenticate": "Bearer"})
        return self._signed("verify_brand_claim", request, self._answer(request))

    def verify_brand_claims(self, request):
        results = [self._answer(claim) for claim in request["claims"]]
        return self._signed("verify_brand_claims", request, {"results": results})

    def _answer(self, claim):
        return {"claim_type": claim["claim_type"], "verification_status": "not_ours"}

    def _signed(self, task, request, body):
        binding = {"task": task, "brand_domain": "climber.example", "agent_url": self.url}
        is_known = self.bearer or self.has("anonymous-has-identity")
        name = "buyer" if self.has("callers-alike") else hashed(self.bearer)
        caller = f"api-client-id:{name}" if is_known and not self.has("caller-left-out") else None
        typ, now = "adcp-response-payload+jws", int(time.time())
        digest = hashed({**binding, "caller_identity": caller, "request": request})
        payload = {**binding, "typ": typ, "request_hash": f"sha256:{digest}", "response": body}
        payload |= {"iat": now, "exp": now + 600}
        protected, _, signature = self.sign({"typ": typ}, payload)
        envelope = {"protected": protected, "payload": payload, "signature": signature}
        return {**body, "signed_response": envelope}

    def sync_accounts(self, request):
        opened = {"action": "created", "status": "active"}
        return {"accounts": [{**each, **opened} for each in request["accounts"]]}

    def sync_governance(self, request):
        accounts = [each["account"] for each in request["accounts"]]
        self.governed += accounts
        return {"accounts": [{"account": each, "status": "synced"} for each in accounts]}

    def _is_governed(self, request):
        return request.get("account") in self.governed or "governance_context" in request

    def get_products(self, _):
        return {"products": [{"product_id": "p", "pricing_options": [{"pricing_option_id": "o"}]}]}

    def create_media_buy(self, request):
        is_trusted = "governance_context" in request and self.has("any-token")
        if self._is_governed(request) and not is_trusted and not self.has("governance-ignored"):
            return error("PERMISSION_DENIED")
        return {"media_buy_id": request["idempotency_key"]}

    def get_media_buy_artifacts(self, request):
        return {"media_buy_id": request["media_buy_id"], "artifacts": []}
