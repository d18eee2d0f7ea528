"""A keeper of lists and creatives with named lapses, and a suite of our own that describes it."""

import copy
import itertools
import threading

import jsonschema_rs

from tests.fuzz.shop import CRASH, TEXT, listed, shape
from tests.support.agent import Http, ScriptedAgent, error
from tests.support.grading import step, storyboard, write_suite

FIRST, SECOND = "first-principal-token", "second-principal-token"
OBJECT = {"type": "object"}
PAGE = shape(max_results={"type": "integer"}, cursor=TEXT)
WORDS = {"name": TEXT, "description": TEXT}
KEY = {"type": "string", "minLength": 16}
TIME = {"type": "string", "format": "date-time"}
STATUS = {"enum": ["open", "closed"]}


def write(required, **fields):
    return shape(["idempotency_key", *required], idempotency_key=KEY, account=OBJECT, **fields)


CREATIVES = listed(shape(["creative_id"], creative_id=TEXT), minItems=1, maxItems=20)
REQUESTS = {
    "sync_accounts": write(["accounts"], accounts=listed(shape(["brand"], brand=OBJECT))),
    "create_property_list": write(
        ["name", "size", "due"], size={"type": "number"}, due=TIME, **WORDS
    ),
    "get_property_list": shape(["list_id"], account=OBJECT, list_id=TEXT),
    "update_property_list": write(["list_id"], list_id=TEXT, **WORDS),
    "delete_property_list": write(["list_id"], list_id=TEXT),
    "list_property_lists": shape(account=OBJECT, pagination=PAGE, status=STATUS),
    "sync_creatives": write(["creatives"], creatives=CREATIVES, dry_run={"type": "boolean"}),
}


def write_keepers_suite(root):
    tools = {
        task: {"request_schema": f"{task}.json", "response_schema": "reply.json"}
        for task in REQUESTS
    }
    schemas = {f"{task}.json": schema for task, schema in REQUESTS.items()}
    schemas |= {"manifest.json": {"tools": tools}, "reply.json": OBJECT}
    return write_suite(root, storyboard(step("browse")), schemas=schemas)


def refusal(code, **fields):
    return error(code, recovery="correctable", **fields)


class Keeper(ScriptedAgent):
    def __init__(self, *lapses, sandbox=False):
        idempotency = {"supported": True, "replay_ttl_seconds": 3600}
        declared = {
            "adcp": {"major_versions": [3], "idempotency": idempotency},
            "supported_protocols": ["governance"],
            "account": {"sandbox": sandbox, "supported_billing": ["operator"]},
        }
        super().__init__({task: self._served(task) for task in REQUESTS}, capabilities=declared)
        self.lapses, self.lists, self.keys, self.owners = lapses, {}, {}, {}
        self.failed_keys = set()
        self._numbers, self._lock = itertools.count(), threading.Lock()

    def answer(self, method, path, headers, body):
        with self._lock:
            self.caller = headers.get("authorization", "").removeprefix("Bearer ")
            is_open = "open" in self.lapses or b"tools/call" not in body
            if self.caller not in (FIRST, SECOND) and not is_open:
                return Http(401, headers={"WWW-Authenticate": 'Bearer realm="test"'})
            return super().answer(method, path, headers, body)

    def _served(self, task):
        validator = jsonschema_rs.Draft7Validator(REQUESTS[task])

        def serve(request):
            reply = self._refusal(request, validator.is_valid(request)) or self._once(task, request)
            if "drops_context" in self.lapses and task == "update_property_list":
                return reply
            if "context" in request and not isinstance(reply, Http):
                return reply | {"context": request["context"]}
            return reply

        return serve

    def _refusal(self, request, is_valid):
        if request.get("size") == "lots" and "crashes" in self.lapses:
            return CRASH
        if request.get("creatives") == [] and "takes_empty" in self.lapses:
            return None
        key = request.get("idempotency_key")
        if request.get("adcp_major_version", 3) != 3 and "any_version" not in self.lapses:
            self.failed_keys.add(key)
            return refusal("VERSION_UNSUPPORTED")
        if key and key in self.failed_keys and "stores_failures" in self.lapses:
            return refusal("IDEMPOTENCY_CONFLICT")
        if not is_valid and (key, self.caller) in self.keys and "key_first" in self.lapses:
            return refusal("IDEMPOTENCY_CONFLICT")
        if len(str(request.get("due"))) == len("2030-01-01T00:00:00") and "odd_code" in self.lapses:
            return refusal("POLICY_VIOLATION")
        is_strict = "strict" in self.lapses and "governance_context" in request
        if request.get("status") == "closed" and "old_enum" in self.lapses:
            return refusal("INVALID_REQUEST", message="status must be one of: open")
        return refusal("INVALID_REQUEST") if is_strict or not is_valid else None

    def _once(self, task, request):
        if "idempotency_key" not in REQUESTS[task]["required"]:
            return copy.deepcopy(getattr(self, task)(request))
        slot = request["idempotency_key"], "shares_keys" in self.lapses or self.caller
        if slot in self.keys and "forgets_keys" not in self.lapses:
            first, reply = self.keys[slot]
            if first | {"context": None} == request | {"context": None}:
                return reply | {"replayed": True}
            if "no_conflict" not in self.lapses:
                return refusal("IDEMPOTENCY_CONFLICT")
        reply = copy.deepcopy(getattr(self, task)(request))
        if "adcp_error" not in reply:
            self.keys[slot] = request, reply
        return reply

    def _owner(self, request):
        account = "shares_accounts" in self.lapses or request["account"].get("operator")
        return "shares_principals" in self.lapses or self.caller, account

    def _own(self, request):
        name = request["list_id"]
        return self.lists.get(name) if self.owners.get(name) == self._owner(request) else None

    def _missing(self, request):
        if request["list_id"] in self.lists and "tells" in self.lapses:
            return refusal("PERMISSION_DENIED")
        return refusal("REFERENCE_NOT_FOUND")

    def sync_accounts(self, request):
        rows = [each | {"account_id": each.get("operator")} for each in request["accounts"]]
        return {"accounts": [row | {"action": "created", "status": "active"} for row in rows]}

    def create_property_list(self, request):
        name = f"list_{next(self._numbers)}"
        self.lists[name] = {"list_id": name} | {k: request[k] for k in WORDS if k in request}
        self.owners[name] = self._owner(request)
        return {"list": self.lists[name], "auth_token": f"token-of-{name}"}

    def get_property_list(self, request):
        found = self._own(request)
        if found and "description" in found and "loses" in self.lapses:
            found = None
        return {"list": found} if found else self._missing(request)

    def update_property_list(self, request):
        found = self._own(request)
        if not found and request["list_id"] not in self.lists and "upserts" in self.lapses:
            found = {"list_id": request["list_id"]}
        if not found:
            return self._missing(request)
        if "replaces" in self.lapses:
            found.pop("description", None)
        found |= {key: request[key] for key in WORDS if key in request}
        return {"list": found}

    def delete_property_list(self, request):
        if not self._own(request):
            return self._missing(request)
        if "keeps_deleted" not in self.lapses:
            del self.lists[request["list_id"]]
        return {"deleted": True, "list_id": request["list_id"]}

    def list_property_lists(self, request):
        found = [each for each in self.lists.values() if self._own(request | each)]
        page = request.get("pagination", {})
        start = int(page.get("cursor", 0))
        end = start + page.get("max_results", 50)
        more = {"cursor": str(end + ("skips" in self.lapses))} if end < len(found) else {}
        return {"lists": found[start:end], "pagination": {"has_more": bool(more), **more}}

    def sync_creatives(self, request):
        items = request["creatives"][: 10 if "short_batch" in self.lapses else None]
        return {"creatives": [each | {"action": "created"} for each in items]}
