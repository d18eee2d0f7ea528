"""A seller that keeps accounts, tasks and a test controller as AdCP asks, but for one fault."""

from tests.support import Http, ScriptedAgent, error

CAPABILITIES = {
    "adcp": {"major_versions": [3], "supported_versions": ["3.1"]},
    "account": {
        "supported_billing": ["operator"],
        "require_operator_auth": False,
        "sandbox": True,
        "identity_updates": {"supported": True},
    },
    "compliance_testing": {"scenarios": ["force_account_status"]},
}
PRODUCT = {"product_id": "p", "pricing_options": [{"pricing_option_id": "o", "fixed_price": 1}]}
BLOCKED = {
    "suspended": "ACCOUNT_SUSPENDED",
    "payment_required": "ACCOUNT_PAYMENT_REQUIRED",
    "closed": "ACCOUNT_NOT_FOUND",
}
DONE = {"success": True}


def controller_error(code):
    return {"success": False, "error": code}


def failure(code):
    return {"action": "failed", "status": "rejected", "errors": [{"code": code, "message": "no"}]}


class AccountKeeper(ScriptedAgent):
    defers_only_with_webhook = False

    def __init__(self, fault=None, *, has_controller=True):
        self.fault, self.has_controller = fault, has_controller
        self.accounts, self.tasks, self.seeds, self.forced = {}, {}, {}, {}
        names = ["get_adcp_capabilities", "sync_accounts", "list_accounts", "sync_governance"]
        names += ["report_usage", "get_account_financials", "get_products", "create_media_buy"]
        names += ["get_task_status", "list_tasks", "get_signals", "list_creative_formats"]
        names += ["comply_test_controller"] if has_controller else []
        super().__init__({name: self._versioned(name) for name in names}, capabilities=CAPABILITIES)
        if not has_controller:
            del self.capabilities["compliance_testing"]

    def _result(self, method, params, headers):
        name = params.get("name")
        if method == "tools/call" and name not in self.tools:
            is_controller = name == "comply_test_controller"
            if self.fault == ("hidden-controller-served" if is_controller else "any-tool-served"):
                return {"content": [], "structuredContent": DONE}
            if is_controller and self.fault == "hidden-controller-forbidden":
                return Http(403)
        return super()._result(method, params, headers)

    def _versioned(self, name):
        def serve(request):
            major = request.get("adcp_major_version", 3)
            if self.fault == "context-read":
                major = request.get("context", {}).get("adcp_major_version", major)
            if major != 3 and self.fault != "any-version":
                return error("VERSION_UNSUPPORTED")
            is_major_alone = "adcp_major_version" in request and "adcp_version" not in request
            if self.fault == "release-required" and is_major_alone:
                return error("VERSION_UNSUPPORTED")
            if self.fault == "strict-arguments" and "field_of_a_later_release" in request:
                return error("INVALID_REQUEST")
            return getattr(self, name)(request)

        return serve

    def _account(self, ref):
        if "account_id" in ref:
            return self.accounts.get(ref["account_id"])
        return self.accounts.get(f"{ref['brand']['domain']}/{ref['operator']}")

    def get_adcp_capabilities(self, _):
        return self.capabilities

    def get_signals(self, _):
        return {"signals": []}

    def list_creative_formats(self, _):
        return {"formats": []}

    def sync_accounts(self, request):
        return {"accounts": [self._sync(entry, request) for entry in request["accounts"]]}

    def _sync(self, entry, request):
        if "account" in entry:
            return self._update(entry)
        subscribers = entry.get("notification_configs", [])
        if any(self._is_invalid(subscriber) for subscriber in subscribers):
            return failure("VALIDATION_ERROR")
        name = f"{entry['brand']['domain']}/{entry['operator']}"
        account = {"account_id": name, "status": "active", "revision": 1}
        action = "updated" if name in self.accounts else "created"
        if not request.get("dry_run"):
            account = self.accounts.setdefault(name, account)
        if subscribers or self.fault != "subscribers-never-cleared":
            account["notification_configs"] = [
                {key: value for key, value in subscriber.items() if key != "authentication"}
                for subscriber in subscribers
            ]
        return account | {"action": action}

    def _is_invalid(self, subscriber):
        flaws = {
            "any-event": "impairment" in subscriber["event_types"],
            "plain-http": subscriber["url"].startswith("http:"),
            "status-events": "account.status_changed" in subscriber["event_types"],
        }
        return any(is_flawed for name, is_flawed in flaws.items() if name != self.fault)

    def _update(self, entry):
        account = self._account(entry["account"])
        if self.fault == "update-is-invalid":
            return failure("INVALID_REQUEST")
        if not account:
            return {"action": "created"} if self.fault == "any-account" else failure("NOT_FOUND")
        if entry.get("revision", 1) != 1 and self.fault != "any-revision":
            return failure("CONFLICT")
        return account | {"action": "updated"}

    def list_accounts(self, _):
        return {"accounts": list(self.accounts.values())}

    def _knows(self, ref):
        return self._account(ref) or self.fault == "any-account"

    def sync_governance(self, request):
        is_known = self._knows(request["accounts"][0]["account"])
        return {"accounts": [{"status": "synced" if is_known else "failed"}]}

    def report_usage(self, request):
        record = request["usage"][0]
        is_whole = "vendor_cost" in record or self.fault == "any-usage"
        return {"accepted": int(bool(is_whole and self._knows(record["account"])))}

    def get_account_financials(self, request):
        return (
            {"currency": "USD"} if self._knows(request["account"]) else error("ACCOUNT_NOT_FOUND")
        )

    def _blocked(self, request, *statuses):
        status = (self._account(request["account"]) or {}).get("status")
        if status in statuses and self.fault != "status-ignored":
            return error("PERMISSION_DENIED" if self.fault == "vague-refusal" else BLOCKED[status])
        return None

    def get_products(self, request):
        return self._blocked(request, "suspended", "closed") or {"products": [PRODUCT]}

    def create_media_buy(self, request):
        if refusal := self._blocked(request, *BLOCKED):
            return refusal
        if self.defers_only_with_webhook:
            if "push_notification_config" not in request:
                return {"status": "completed"}
            if self.tasks and self.fault == "replay-refreshed":
                return {"status": "completed", "replayed": True}
        task_id = self.forced.pop(self._forced_for(request), None) or f"task-{len(self.calls)}"
        task = {"task_id": task_id, "status": "submitted"}
        if self.fault != "task-forgotten":
            self.tasks[task_id] = (self._account(request["account"]), task)
        return task

    def _tasks_of(self, request):
        own = self._account(request["account"])
        shares = self.fault == "tasks-shared"
        return {name: task for name, (owner, task) in self.tasks.items() if owner is own or shares}

    def get_task_status(self, request):
        return self._tasks_of(request).get(request["task_id"]) or error("REFERENCE_NOT_FOUND")

    def list_tasks(self, request):
        return {"tasks": list(self._tasks_of(request).values())}

    def comply_test_controller(self, request):
        scenario = getattr(self, f"_{request['scenario']}", None)
        refusal = scenario(request["params"]) if scenario else "UNKNOWN_SCENARIO"
        if scenario and self.fault == "controller-refuses-nothing":
            return DONE
        return controller_error(refusal) if refusal else DONE

    def _force_account_status(self, params):
        account = self.accounts[params["account_id"]]
        if account["status"] == "closed":
            return "INVALID_TRANSITION"
        account["status"] = params["status"]
        return None

    def _forced_for(self, request):
        return "" if self.fault == "arm-shared" else request["account"]["brand"]["domain"]

    def _force_create_media_buy_arm(self, params):
        self.forced[self._forced_for(self.calls[-1].arguments)] = params["task_id"]

    def _force_task_completion(self, params):
        if params["task_id"] not in self.tasks:
            return "NOT_FOUND"
        _, task = self.tasks[params["task_id"]]
        if not isinstance(params["result"]["packages"], list):
            return "INVALID_PARAMS"
        if task["status"] == "completed":
            return "INVALID_TRANSITION"
        if self.fault != "completion-lost":
            task.update(status="completed", result=params["result"])
        return None

    def _seed_creative(self, params):
        first = self.seeds.setdefault(params["creative_id"], params["fixture"])
        return None if first == params["fixture"] else "INVALID_PARAMS"

    def _seed_pricing_option(self, _):
        return "INVALID_PARAMS"
