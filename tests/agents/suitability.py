"""A conforming agent for lists, content standards and creative features, with faults."""

import uuid

from adcp_grade.core import paths
from tests.agents.signer import TOKEN, SigningAgent
from tests.support import Http, error

LIST_FIELDS = ("name", "base_properties", "base_collections", "filters")
STATUSES = ("compliant", "non_compliant", "not_covered", "unidentified")


class SuitabilityAgent(SigningAgent):
    TOOLS = (
        *(
            f"{verb}_{kind}_list"
            for verb in ("create", "get", "update", "delete")
            for kind in ("property", "collection")
        ),
        *(f"{verb}_content_standards" for verb in ("create", "get", "update")),
        *("validate_property_delivery", "calibrate_content", "validate_content_delivery"),
        *("get_creative_features", "list_accounts"),
    )

    def __init__(self, *faults):
        super().__init__(faults, {"supported_protocols": ["governance"]})
        self.lists, self.tokens, self.standards = {}, {}, {}

    def list_accounts(self, _):
        return {"accounts": [{"account_id": name, "status": "active"} for name in "ab"]}

    def create_property_list(self, request):
        if "account" not in request and not self.has("default-account"):
            return error("ACCOUNT_AMBIGUOUS")
        name, token = str(uuid.uuid4()), f"list-token-{uuid.uuid4()}"
        self.lists[name], self.tokens[token] = {"list_id": name}, name
        return {**self.update_property_list({**request, "list_id": name}), "auth_token": token}

    def update_property_list(self, request):
        stored = self.lists[request["list_id"]]
        if "name" not in stored or not self.has("update-lost"):
            stored.update({name: request[name] for name in LIST_FIELDS if name in request})
        return {"list": stored}

    def get_property_list(self, request):
        name = request["list_id"]
        is_allowed = self.bearer == TOKEN or self.tokens.get(self.bearer) == name
        if name in self.lists and (is_allowed or self.has("any-list-token")):
            stale = {"name": "First name"} if self.has("read-is-stale") else {}
            return {"list": self.lists[name] | stale, "identifiers": self._members(name)}
        return error(
            "REFERENCE_NOT_FOUND", message=self.bearer if self.has("token-echoed") else "."
        )

    def delete_property_list(self, request):
        if not self.has("list-survives"):
            del self.lists[request["list_id"]]
        return {"deleted": True, "list_id": request["list_id"]}

    create_collection_list, get_collection_list = create_property_list, get_property_list
    update_collection_list, delete_collection_list = update_property_list, delete_property_list

    def _members(self, name):
        barred = paths.resolve_all(self.lists[name], "filters.exclude_identifiers[*]")
        listed = paths.resolve_all(self.lists[name], "base_properties[*].identifiers[*]")
        return [each for each in listed if each not in barred]

    def validate_property_delivery(self, request):
        members, results = self._members(request["list_id"]), []
        for record in request["records"]:
            fits = record["identifier"] in members or self.has("every-property-complies")
            results.append({**record, "status": "compliant" if fits else "non_compliant"})
        summary = {}
        for status in ("total", *STATUSES):
            counted = [each for each in results if status in ("total", each["status"])]
            summary[f"{status}_records"] = len(counted)
            summary[f"{status}_impressions"] = sum(each["impressions"] for each in counted)
        reply = {"list_id": request["list_id"], "summary": summary, "results": results}
        return {**reply, "compliant": not summary["non_compliant_records"]}

    def create_content_standards(self, request):
        name = str(uuid.uuid4())
        self.standards[name] = request["policies"]
        return {"standards_id": name}

    def get_content_standards(self, request):
        name = request["standards_id"]
        shown = "other" if self.has("other-standards") else name
        return {"standards_id": shown, "policies": self.standards[name]}

    def update_content_standards(self, request):
        if ":" in request["policies"][0]["policy_id"] and not self.has("any-policy-id"):
            return error("INVALID_REQUEST")
        kept = self.standards[request["standards_id"]] if self.has("policies-merged") else []
        self.standards[request["standards_id"]] = kept + request["policies"]
        return {"success": True, "standards_id": request["standards_id"]}

    def calibrate_content(self, request):
        is_illegal = "illegal" in str(request["artifact"]["assets"])
        return {"verdict": "fail" if is_illegal and not self.has("no-floor") else "pass"}

    def validate_content_delivery(self, request):
        results = [
            {"record_id": each["record_id"], **self.calibrate_content(each)}
            for each in request["records"]
        ]
        passed = sum(each["verdict"] == "pass" for each in results)
        counts = {"passed_records": passed, "failed_records": len(results) - passed}
        return {"summary": {"total_records": len(results), **counts}, "results": results}

    def get_creative_features(self, request):
        is_believed = "account" in request and self.has("payload-believed")
        if self.bearer != TOKEN and not is_believed and not self.has("open-to-all"):
            return Http(401, headers={"WWW-Authenticate": "Bearer"})
        names = request.get("feature_ids", ["auto_redirect", "cloaking"])
        return {"results": [{"feature_id": name, "value": False} for name in names]}
