"""Built-in steps that no lapse of a whole agent reaches: set-up, fallbacks and second pages."""

from functools import cache, partial

import pytest

from adcp_grade.api import runs
from tests.agents import signal_shop, signer
from tests.agents.brand import BrandAgent
from tests.agents.governance import GovernanceAgent
from tests.agents.studio import FORMATS, Studio
from tests.agents.suitability import SuitabilityAgent
from tests.rules.test_fallbacks import BOOKED, IDEMPOTENT, only_if
from tests.rules.test_storyboards import OFFER, options, shared_store  # noqa: F401
from tests.support import ScriptedAgent, error, steps_by_id

UNKNOWN_ACCOUNT = error("ACCOUNT_NOT_FOUND")
CRASH = error("INTERNAL_ERROR")
NOT_TAKEN = {"creatives": [{"creative_id": "c", "action": "failed"}] * 2}
NOT_OPENED = {"accounts": [{"action": "created", "status": "pending_approval"}]}
NOT_SYNCED = {"accounts": [{"status": "failed"}]}
PAGE = {"pagination": {"has_more": True, "cursor": "next"}}
ADCP = IDEMPOTENT["adcp"] | {"supported_versions": ["3.1"]}
SELLER = {
    "get_products": {"products": [OFFER]} | PAGE,
    "list_accounts": {"accounts": [{"account_id": "a"}]} | PAGE,
    "sync_accounts": {"accounts": [{"action": "created", "status": "active"}]},
    "list_creative_formats": {"formats": FORMATS[:1]} | PAGE,
    "create_media_buy": BOOKED,
    "update_media_buy": lambda request: (
        error("INVALID_REQUEST")
        if request.get("end_time", "2099") < "2021"
        else BOOKED | {"revision": 2, "implementation_date": "2020-01-01T00:00:00Z"}
    ),
    "get_media_buys": {"media_buys": [BOOKED]} | PAGE,
    "get_media_buy_delivery": {"media_buy_deliveries": [BOOKED]},
}


def seller(**tools):
    return ScriptedAgent(SELLER | tools, capabilities={"adcp": ADCP}, token=signer.TOKEN)


def changed(kind, **tools):
    def make():
        agent = kind()
        agent.tools |= tools
        return agent

    return make


def is_later_page(request):
    return "cursor" in request.get("pagination", {})


def is_plain(request):
    return "ext" not in request


def always(_):
    return True


def has(text):
    return lambda request: text in str(request)


def unpaged(task):
    return changed(seller, **{task: only_if(lambda r: "pagination" not in r, SELLER[task])})


def pauses_only(request):
    if request.get("revision") == 1 and request.get("paused") is False:
        return error("CONFLICT")
    return BOOKED if "paused" in request else error("UNSUPPORTED_FEATURE")


LATER_STUDIO = partial(Studio, version="3.2")
STRICT_STUDIO = partial(Studio, demands_provenance=True)
NO_PRODUCTS = changed(Studio, get_products={"products": []})
ONE_PACKAGE = changed(seller, create_media_buy=only_if(lambda r: len(r["packages"]) == 1, BOOKED))
RECORDER = changed(seller, comply_test_controller={"success": True, "recorded_calls": []})
PAUSER = changed(
    seller,
    update_media_buy=pauses_only,
    get_media_buys=[{"media_buys": [BOOKED | {"revision": number}]} for number in (1, 2)],
)
OFFERER = changed(seller, create_media_buy=BOOKED | {"available_actions": [{"action": "cancel"}]})
CANCELER = changed(seller, update_media_buy=BOOKED | {"media_buy_status": "canceled"})
SEEDER = changed(
    seller,
    comply_test_controller={"success": True, "scenarios": ["seed_media_buy"]},
    get_media_buys=lambda request: {
        "media_buys": [{"media_buy_id": request.get("media_buy_ids", ["b"])[0], "status": "paused"}]
    },
)
READS = ("get_signals", "get_media_buys", "get_media_buy_delivery", "list_creatives")
STRANGER = changed(seller, **dict.fromkeys(READS, UNKNOWN_ACCOUNT))

# A step, an agent that passes it, the calls of the step's task to spoil, and their new reply.
CASES = [
    ("extra_accounts/second_page", seller, is_later_page, {"accounts": []}),
    ("extra_canonical_creatives/validate", LATER_STUDIO, always, {"results": []}),
    ("extra_canonical_creatives/with_rights", LATER_STUDIO, has("rights"), NOT_TAKEN),
    ("extra_changes/book_one", ONE_PACKAGE, always, error("UNSUPPORTED_FEATURE")),
    ("extra_collection_lists/delete", SuitabilityAgent, always, {"deleted": False}),
    ("extra_controller/traffic", RECORDER, has("query_upstream_traffic"), CRASH),
    ("extra_creatives/all_formats", unpaged("list_creative_formats"), always, CRASH),
    ("extra_creatives/by_id", seller, has("format_ids"), {"formats": []}),
    ("extra_creatives/second_page", seller, is_later_page, {"formats": []}),
    ("extra_credentials/served", seller, always, CRASH),
    ("extra_envelope/plain_signals", STRANGER, is_plain, {"signals": []}),
    ("extra_governed_buys/open_account", BrandAgent, always, NOT_OPENED),
    ("extra_governed_buys/register", BrandAgent, always, NOT_SYNCED),
    ("extra_governed_rights/open_account", BrandAgent, always, NOT_OPENED),
    ("extra_governed_rights/register", BrandAgent, always, NOT_SYNCED),
    ("extra_governed_signals/govern", signal_shop.SignalShop, always, NOT_SYNCED),
    ("extra_lifecycle/end_before_start", seller, has("2020-01-01"), BOOKED),
    ("extra_lifecycle/read_canceled", seller, always, {"media_buys": []}),
    ("extra_lifecycle/report", seller, always, CRASH),
    ("extra_lifecycle/stale_resumption", PAUSER, has("paused"), BOOKED),
    ("extra_offered_actions/book", OFFERER, always, CRASH),
    ("extra_offered_actions/change_pacing", OFFERER, has("pacing"), CRASH),
    ("extra_offered_actions/lower_budget", OFFERER, has("budget"), CRASH),
    ("extra_offered_actions/shorten_flight", OFFERER, has("end_time"), CRASH),
    ("extra_outside_buys/list_paused", SEEDER, has("paused"), {"media_buys": []}),
    ("extra_outside_buys/read", SEEDER, has("media_buy_ids"), {"media_buys": []}),
    ("extra_outside_buys/seed", SEEDER, has("seed_media_buy"), {"success": "no"}),
    ("extra_packages/list_canceled", CANCELER, has("['canceled']"), {"media_buys": []}),
    ("extra_packages/second_page", seller, is_later_page, {"media_buys": []}),
    ("extra_products/all_products", unpaged("get_products"), always, CRASH),
    ("extra_products/second_page", seller, is_later_page, {"products": []}),
    ("extra_property_lists/delete", SuitabilityAgent, always, {"deleted": False}),
    ("extra_provenance/complete", STRICT_STUDIO, always, NOT_TAKEN),
    ("extra_read_keys/read", seller, always, CRASH),
    ("extra_rejected_creatives/formats", NO_PRODUCTS, always, CRASH),
    ("extra_rejected_creatives/reject", Studio, has("force_creative"), {"success": "no"}),
    ("extra_rejected_creatives/suspend", Studio, has("suspended"), {"success": "no"}),
    ("extra_rejected_creatives/sync", Studio, always, NOT_TAKEN),
    ("extra_split_spend/sync", GovernanceAgent, always, {"plans": []}),
    ("extra_vast/sync", LATER_STUDIO, always, NOT_TAKEN),
    ("extra_wrappers/plain_buys", STRANGER, is_plain, {"media_buys": []}),
    ("extra_wrappers/plain_creatives", STRANGER, is_plain, {"creatives": []}),
    ("extra_wrappers/plain_delivery", STRANGER, is_plain, {"currency": "EUR"}),
    ("smoke_discovery/accept_extensions", seller, has("fernhill"), error("INVALID_REQUEST")),
]


def graded(agent, storyboard):
    token = signal_shop.TOKEN if isinstance(agent, signal_shop.SignalShop) else signer.TOKEN
    with agent:
        return steps_by_id(runs.run(options(agent.url, token, storyboards=(storyboard,))))


@cache
def conforming(kind, storyboard):
    return graded(kind(), storyboard)


@pytest.mark.parametrize(("name", "kind", "is_spoilt", "reply"), CASES, ids=[c[0] for c in CASES])
def test_a_step_holds_and_misses(name, kind, is_spoilt, reply):
    storyboard, step_id = name.split("/")
    good = conforming(kind, storyboard)[step_id]
    assert (good.outcome, [each for each in good.validations if each.missed]) == ("passed", [])

    agent = kind()
    usual = agent.tools[good.task]
    serve = usual if callable(usual) else lambda _: usual
    agent.tools[good.task] = lambda request: reply if is_spoilt(request) else serve(request)
    bad = graded(agent, storyboard)[step_id]
    assert not bad.skipped
    assert not bad.passed or any(each.missed for each in bad.validations)
