"""A small seller and a suite of our own that describes it, for planting faults in."""

import copy

import jsonschema_rs

from tests.support.agent import Http, error
from tests.support.grading import step, storyboard, write_suite

TEXT, FLAG = {"type": "string"}, {"type": "boolean"}
ACCOUNT = {"type": "object"}
BUY_ID = {"type": "string", "x-entity": "media_buy"}


def shape(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def listed(items, **limits):
    return {"type": "array", "items": items, **limits}


BUDGET = {"type": "number", "minimum": 0}
PACKAGE = shape(
    ["product_id", "budget"], product_id=TEXT, budget=BUDGET, pacing={"enum": ["even", "asap"]}
)
REQUESTS = {
    "get_products": shape(
        brief=TEXT, exclusive=FLAG, channel={"enum": ["ctv", "radio"]}, limit={"type": "integer"}
    ),
    "create_media_buy": shape(
        ["account", "packages"], account=ACCOUNT, packages=listed(PACKAGE, minItems=1), note=TEXT
    ),
    "update_media_buy": shape(
        ["account", "media_buy_id"], account=ACCOUNT, media_buy_id=BUY_ID, paused=FLAG, note=TEXT
    ),
    "get_media_buys": shape(account=ACCOUNT, media_buy_ids=listed(BUY_ID)),
    "sync_creatives": shape(
        ["account", "creatives"],
        account=ACCOUNT,
        creatives=listed(shape(["creative_id"], creative_id=TEXT), minItems=1),
        delete_missing=FLAG,
    ),
}
STRANGERS_BUY = "mb_of_a_stranger"
CRASH = Http(500, b"Internal Server Error")


def write_shop_suite(root, requests=REQUESTS):
    tools = {
        task: {"request_schema": f"{task}-request.json", "response_schema": "reply.json"}
        for task in requests
    }
    schemas = {f"{task}-request.json": schema for task, schema in requests.items()}
    schemas |= {"manifest.json": {"tools": tools}, "reply.json": {"type": "object"}}
    return write_suite(root, storyboard(step("browse")), schemas=schemas)


class Shop:
    """`faults` maps a task to a function of the shop and the request, which may give the reply."""

    def __init__(self, **faults):
        self.faults, self.count = faults, 0
        self.buys = {STRANGERS_BUY: {"media_buy_id": STRANGERS_BUY, "note": ""}}
        self.history = {}
        self.tools = {task: self._served(task) for task in REQUESTS}

    def _served(self, task):
        validator = jsonschema_rs.Draft7Validator(REQUESTS[task])

        def serve(request):
            if task in self.faults and (reply := self.faults[task](self, request)):
                return reply
            if not validator.is_valid(request):
                return error("INVALID_REQUEST", recovery="correctable")
            return copy.deepcopy(getattr(self, task)(request))

        return serve

    def get_products(self, _):
        return {"products": [{"product_id": "billboard"}]}

    def create_media_buy(self, request):
        self.count += 1
        name = f"mb_{self.count}"
        self.buys[name] = {"media_buy_id": name, "note": request.get("note", "")}
        return self.buys[name]

    def update_media_buy(self, request):
        buy = self.buys.get(request["media_buy_id"])
        if buy is None:
            return error("MEDIA_BUY_NOT_FOUND", recovery="correctable")
        self.history.setdefault(buy["media_buy_id"], []).append(request.get("paused"))
        buy |= {key: request[key] for key in ("note", "canceled") if key in request}
        return buy

    def get_media_buys(self, request):
        names = request.get("media_buy_ids") or [STRANGERS_BUY]
        return {
            "media_buys": [self.buys[name] for name in dict.fromkeys(names) if name in self.buys]
        }

    def sync_creatives(self, request):
        return {"creatives": [each | {"action": "created"} for each in request["creatives"]]}
