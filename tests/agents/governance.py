"""A conforming campaign governance agent of any release, with faults to switch on."""

import hashlib
import time
import uuid
from datetime import UTC, datetime, timedelta

import rfc8785

from adcp_grade.core import paths
from tests.agents.signer import TOKEN, SigningAgent, hashed
from tests.support import Http, error

STRANGER = "second-buyer-token-0123456789"
BUYER = "https://pinnacle-agency.example"
REGULATED = {"fair_housing", "fair_lending", "fair_employment", "pharmaceutical_advertising"}
DETAILS = {"completed": "seller_response", "failed": "error", "delivery": "delivery"}


def in_minutes(minutes):
    return (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()


class GovernanceAgent(SigningAgent):
    TOOLS = ("sync_plans", "check_governance", "report_plan_outcome", "get_plan_audit_logs")
    PURPOSE = "governance-signing"

    def __init__(self, *faults, release="3.1"):
        capabilities = {
            "adcp": {"major_versions": [3], "supported_versions": [release]},
            "supported_protocols": ["governance"],
            "experimental_features": ["governance.campaign"],
            "governance": {"aggregation_window_days": 30},
        }
        super().__init__(faults, capabilities)
        self.routes["/.well-known/governance-revocations.json"] = self._revocations
        self.release, self.is_3_2 = release, release == "3.2"
        self.plans, self.approvals, self.spent = {}, {}, {}

    def sync_plans(self, request):
        results = []
        for plan in request["plans"]:
            blank = {"version": 0, "entries": [], "committed": 0, "status": "active"}
            state = self.plans.setdefault(plan["plan_id"], blank)
            state.update(plan=plan, version=state["version"] + 1)
            policies = [
                {"policy_id": name, "source": "explicit", "enforcement": "must"}
                for name in plan.get("policy_ids", [])
            ]
            result = {"plan_id": plan["plan_id"], "status": "active", "version": state["version"]}
            results.append({**result, "resolved_policies": policies})
        return {"plans": results}

    @property
    def keeps_out(self):
        return self.bearer == STRANGER and not self.has("stranger-let-in")

    def check_governance(self, request):
        if self.keeps_out:
            return error("PLAN_NOT_FOUND")
        if self.bearer not in (TOKEN, STRANGER) and not self.has("any-caller"):
            return Http(401, headers={"WWW-Authenticate": "Bearer"})
        state = self.plans.get(request["plan_id"])
        if state is None and self.has("unknown-plan-approved"):
            state = next(iter(self.plans.values()))
        if state is None:
            return error("PLAN_NOT_FOUND")
        if self.release == "3.0" and "target_agent" in request:
            return error("VALIDATION_ERROR")  # its schema is closed
        if "account" in request and not self.has("account-accepted"):
            return error("INVALID_REQUEST")
        if state["status"] == "suspended" and not self.has("suspension-ignored"):
            return error("CAMPAIGN_SUSPENDED")
        objections = [
            name for name, holds in self._objections(request, state["plan"]).items() if holds
        ]
        objections = [name for name in objections if not self.has(f"allows-{name}")]
        if "flag" in objections:
            state["status"] = "suspended"
        reply = {"check_id": str(uuid.uuid4()), "plan_id": request["plan_id"], "explanation": "."}
        if objections:
            is_mild = self.has("findings-are-mild")
            finding = {"severity": "info" if is_mild else "critical", "explanation": "."}
            findings = [{**finding, "category_id": name} for name in objections]
            reply |= {"verdict": "denied", "findings": findings}
        else:
            token = self._token(request, reply["check_id"], state["plan"])
            reply |= {
                "verdict": "approved",
                "expires_at": in_minutes(9),
                "governance_context": token,
            }
        if self.has("audit-mode"):
            reply |= {"verdict": "approved", "mode": "audit"}
        entry = {"id": reply["check_id"], "type": "check", "timestamp": in_minutes(0)}
        entry |= {"verdict": reply["verdict"], "plan_hash": hashed(state["plan"])}
        entry |= {name: request[name] for name in ("tool",) if name in request}
        entry |= {name: reply[name] for name in ("governance_context",) if name in reply}
        state["entries"].append(entry)
        return reply

    def _objections(self, request, plan):
        payload, delivery = request.get("payload", {}), request.get("planned_delivery", {})
        amount = self._amount(request)
        markets = {
            "country": paths.resolve_all(payload, "packages[*].targeting_overlay.geo_countries[*]"),
            "rights-country": paths.resolve_all(payload, "campaign.countries[*]"),
            "delivery-country": paths.resolve_all(delivery, "geo.countries[*]"),
        }
        found = {
            name: set(countries) - set(plan.get("countries", countries))
            for name, countries in markets.items()
        }
        spent = self.spent.get(str(payload.get("account")), 0)
        threshold = plan["budget"]["reallocation_threshold"]
        found |= {
            "overspend": amount > threshold,
            "split-spend": amount <= threshold < amount + spent,
            "region": "regions" in plan and "regions" not in delivery.get("geo", {}),
            "dates": payload.get("end_time", "") > plan["flight"]["end"],
            "no-metrics": request.get("phase") == "delivery" and "delivery_metrics" not in request,
            "flag": plan.get("human_review_required") and "policy_categories" not in plan,
            "category": REGULATED.intersection(plan.get("policy_categories", [])),
            "policy": paths.resolve_all(plan, "custom_policies[*].requires_human_review")
            or "eu_ai_act_annex_iii" in plan.get("policy_ids", []),
            "industry": "mortgage" in plan["brand"].get("industries", []),
        }
        if self.is_3_2:
            intent = self.approvals.get(request.get("governance_context"), request)
            found |= {
                "other-caller": request["caller"] != BUYER,
                "unknown-consultation": "consultation_context" in request,
                "more": amount > self._amount(intent),
                "other-currency": delivery.get("currency", "USD") != "USD",
                "other-plan": intent["plan_id"] != request["plan_id"],
                "other-audience": delivery and intent["target_agent"] != request["caller"],
            }
        return found

    def _amount(self, request):
        places = ("payload.packages[*].budget", "planned_delivery.total_budget")
        amounts = [each for path in places for each in paths.resolve_all(request, path)]
        return sum(amounts) or request.get("proposed_commitment", {}).get("amount", 0)

    def _token(self, request, check_id, plan):
        intent = self.approvals.get(request.get("governance_context"), request)
        header, now = {"typ": "adcp-gov+jws"}, int(time.time())
        claims = {
            "iss": self.url,
            "sub": hashed(intent) if self.is_3_2 else plan["plan_id"],
            "aud": intent.get("target_agent", BUYER),
            "plan_hash": hashed(plan),
            "iat": now,
            "exp": now + 600,
            "jti": str(uuid.uuid4()),
            "phase": request.get("phase", "intent"),
            "caller": request["caller"],
            "check_id": check_id,
            "policy_decisions": [],
        }
        if "planned_delivery" in request:
            claims["media_buy_id"] = request["planned_delivery"]["media_buy_id"]
        elif self.is_3_2:
            limits = {
                "authorized_task": request["tool"],
                "authorized_payload_hash": hashed(request["payload"]),
                "authorized_commitment": {"amount": self._amount(request), "currency": "USD"},
            }
            claims |= limits
            header |= {"crit": list(limits), **dict.fromkeys(limits, True)}
        token = ".".join(self.sign(header, claims))
        self.approvals[token] = intent
        self.approvals[check_id] = request
        return token

    def report_plan_outcome(self, request):
        if self.keeps_out:
            return error("PLAN_NOT_FOUND")
        approval = self.approvals.get(request.get("check_id"))
        amount = request.get("seller_response", {}).get("committed_budget", 0)
        is_incomplete = "check_id" not in request or DETAILS[request["outcome"]] not in request
        if not self.has("any-outcome"):
            if is_incomplete or amount < 0:
                return error("INVALID_REQUEST")
            if approval is None:
                return error("REFERENCE_NOT_FOUND", field="check_id")
        self.plans[request["plan_id"]]["committed"] += amount
        account = str(paths.resolve(approval, "payload.account"))
        self.spent[account] = self.spent.get(account, 0) + amount
        reply = {"outcome_id": str(uuid.uuid4()), "outcome_state": "accepted"}
        return {**reply, "committed_budget": amount}

    def get_plan_audit_logs(self, request):
        asked = [*request.get("plan_ids", []), *request.get("portfolio_plan_ids", [])]
        asked += [
            self.approvals[each]["plan_id"] for each in request.get("governance_contexts", [])
        ]
        known = [name for name in asked if name in self.plans]
        if self.keeps_out or (known != asked and not self.has("unknown-plan-skipped")):
            return error("PLAN_NOT_FOUND")
        return {"plans": [self._log(name, request.get("include_entries")) for name in known]}

    def _log(self, name, with_entries):
        state = self.plans[name]
        total, committed = state["plan"]["budget"]["total"], state["committed"]
        return {
            "plan_id": name,
            "plan_version": state["version"],
            "status": state["status"],
            "budget": {"authorized": total, "committed": committed, "remaining": total - committed},
            "summary": {"checks_performed": len(state["entries"])},
            "governed_actions": [],
            **({"entries": state["entries"]} if with_entries else {}),
        }

    def _revocations(self, *_):
        listing = {
            "issuer": "https://other.example" if self.has("list-of-other-issuer") else self.origin,
            "next_update": in_minutes(60 if self.has("list-updated-rarely") else 15),
            "revoked_kids": [self.key.keyid] if self.has("key-revoked") else [],
        }
        typ = "JWT" if self.has("list-mistyped") else "adcp-gov-revocation+jws"
        protected, payload, signature = self.sign({"typ": typ}, listing)
        if self.has("no-list"):
            return Http(404)
        if self.has("list-unsigned"):
            return Http(body=listing)
        if self.has("list-is-compact"):
            return Http(body=f"{protected}.{payload}.{signature}\n".encode())
        signatures = [{"protected": protected, "signature": signature}]
        return Http(body={"payload": payload, "signatures": signatures})


class ReconcilingAgent(GovernanceAgent):
    """Of AdCP 3.2. It keeps the evidence of one buy's delivery."""

    TOOLS = (*GovernanceAgent.TOOLS, "report_plan_adjustment")

    def __init__(self, *faults):
        super().__init__(*faults, release="3.2")
        self.stated, self.observed, self.standing = {"sequence": 0}, 0, "unmatched"

    def check_governance(self, request):
        metrics = dict(request.get("delivery_metrics", {}))
        if not metrics:
            return super().check_governance(request)
        buy, digest = request["planned_delivery"]["media_buy_id"], metrics.pop("statement_digest")
        statement = rfc8785.dumps({"seller_reference": buy, "delivery_metrics": metrics})
        if digest != f"sha256:{hashlib.sha256(statement).hexdigest()}":
            return error("VALIDATION_ERROR")
        if metrics["sequence"] > self.stated["sequence"]:
            self.stated = request["delivery_metrics"]
        elif not self.has("any-sequence"):
            return error("CONFLICT")
        return {**super().check_governance(request), "delivery_statement": self.stated}

    def report_plan_outcome(self, request):
        seen = request.get("delivery")
        if seen is None:
            return super().report_plan_outcome(request)
        if seen["source"] == "buyer_measurement":
            self.observed, self.standing = seen["cumulative_spend"], "measurement_variance"
        elif seen["seller_statement_digest"] != self.stated["statement_digest"]:
            self.standing = "disputed"
        elif not self.has("any-copy"):
            return error("VALIDATION_ERROR")
        standing = "consistent" if self.has("always-consistent") else self.standing
        return {"outcome_id": str(uuid.uuid4()), "delivery_reconciliation_status": standing}

    def report_plan_adjustment(self, request):
        is_blocked = request["action"] == "review" and self.standing == "disputed"
        is_too_much = request.get("amount", {}).get("amount", 0) > 1000
        if (is_blocked or is_too_much) and not self.has("any-adjustment"):
            return error("CONFLICT" if is_blocked else "VALIDATION_ERROR")
        return {"adjustment_id": str(uuid.uuid4())}

    def _log(self, name, with_entries):
        choose = min if self.has("lower-figure-taken") else max
        exposure = choose(self.observed, self.stated["cumulative_spend"])
        actions = [{"conservative_exposure": exposure}]
        return {**super()._log(name, with_entries), "governed_actions": actions}
