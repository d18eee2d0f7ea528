"""What each step of a storyboard touches at the agent, and so which steps may not overlap.

An account of its own is not trusted to hide a storyboard's records from a list or a catalog, since
many agents keep one of each for all accounts. It only makes a record safe to use by its id.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import JsonObject, show, strings_in
from adcp_grade.spec import tasks
from adcp_grade.spec.tasks import CAPABILITIES, CONTROLLER
from adcp_grade.storyboard.plan import footprint
from adcp_grade.storyboard.plan.footprint import Reach
from adcp_grade.storyboard.plan.identity import action_of
from adcp_grade.storyboard.plan.planned import Planned
from adcp_grade.suite.model import Step

# Two additions may come in either order. Two changes may not.
Use = Literal["reads", "adds", "changes"]
Touch = tuple[Use, str]
Touches = frozenset[Touch]

_AGENT = "agent"  # every step reads it, so one that changes it runs alone
_TERMS = "terms"  # what an account may do, and the formats that it can use
_ACCOUNT = "account"  # the records of the account that storyboards share if they have no other
ACCOUNTS, _BUYS, _CREATIVES, _CATALOG, _REST = "accounts", "buys", "creatives", "catalog", "rest"
_CREATIVES_IN_USE = "creatives in use"  # by their ids, until the storyboard that made them ends
_RECORDS = (ACCOUNTS, _BUYS, _CREATIVES, _REST)

ON_SHARED_ACCOUNT: Touches = frozenset({("reads", _ACCOUNT), ("changes", _ACCOUNT)})
DECLARING: Touches = frozenset({("reads", _AGENT), ("adds", ACCOUNTS)})
_ALONE: Touches = frozenset({("changes", _AGENT)})

_CLASHES: dict[Use, tuple[Use, ...]] = {
    "reads": ("adds", "changes"),
    "adds": ("reads", "changes"),
    "changes": ("reads", "adds", "changes"),
}
# The records that a read shows, and the field of its request that narrows it to known ids.
_LISTS = {
    "get_media_buys": ((_BUYS,), "media_buy_ids"),
    "get_media_buy_delivery": ((_BUYS,), "media_buy_ids"),
    "get_account_financials": ((_BUYS, _REST), ""),
    "list_creatives": ((_CREATIVES,), "filters.creative_ids"),
    "list_accounts": ((ACCOUNTS,), ""),
    "list_tasks": (_RECORDS, ""),
    **dict.fromkeys(tasks.POLLING_TASKS, (_RECORDS, "task_id")),
}
_TAKE_AN_ACCOUNT = (*tasks.ACCOUNT_TASKS, CONTROLLER)
_ORDERS = ("create_media_buy", "buy_products", "request_proposals", "accept_proposal")
# The records that a write adds to, by task or by the controller's scenario.
_ADDS = {
    **dict.fromkeys(("sync_accounts", "seed_account"), ACCOUNTS),
    **dict.fromkeys(("sync_creatives", "seed_creative", "force_creative_status"), _CREATIVES),
    **dict.fromkeys((*_ORDERS, "update_media_buy", "control_media_buy"), _BUYS),
    **dict.fromkeys(("seed_media_buy", "force_media_buy_status", "force_task_completion"), _BUYS),
    **dict.fromkeys(("simulate_delivery", "simulate_budget_spend"), _BUYS),
    "signed_request_variant": _BUYS,
}


@cache
def clashing_with(touches: Touches) -> Touches:
    return frozenset((other, what) for use, what in touches for other in _CLASHES[use])


@cache
def makes_records(touches: Touches) -> bool:
    """Of the kinds that have a life of their own, as a buy or a task has."""
    return any(use != "reads" and what in (_BUYS, _CREATIVES, _REST) for use, what in touches)


@cache
def lists_records(touches: Touches) -> bool:
    return any(use != "adds" and what in (ACCOUNTS, _BUYS, _CREATIVES) for use, what in touches)


def touches_of(planned: Planned, seeds: list[Step], authored: list[Step | None]) -> list[Touches]:
    """Of the seeding as a whole, and then of each step. None stands for one that is not sent."""
    storyboard, steps = planned.storyboard, [*seeds, *authored]
    sent = [step for step in steps if step]
    products = {name for step in sent for name in _seeded_products(step)}
    by_step: dict[int, set[Touch]] = {}
    for step in sent:
        by_step[id(step)] = {("reads", _AGENT), *_touched_by(step, products)}
    for step in _declaring(sent):
        by_step[id(step)] |= DECLARING
    if any(("adds", _CREATIVES) in found for found in by_step.values()):
        by_step[id(sent[-1])].add(("reads", _CREATIVES_IN_USE))
    for step in _lonely(sent, is_users=planned.loaded.origin == "file"):
        by_step[id(step)] |= _ALONE
    touches = [frozenset(by_step.get(id(step), ())) for step in steps]
    seeding = frozenset[Touch]().union(*touches[: len(seeds)])
    if seeds and storyboard.fixture_resolution:  # it may look through the seller's own products
        seeding |= {("reads", _AGENT), ("reads", _CATALOG)}
    return [seeding, *touches[len(seeds) :]]


def _declaring(steps: list[Step]) -> Iterator[Step]:
    """The steps that may be the first to name an account, which is then declared."""
    named = [_request_of(step).get("account") or {} for step in steps]
    keys = {show(account) for account in named if account}
    seen: set[str] = set()
    for step, account in zip(steps, named, strict=True):
        # One that spells out no account gets the main one, if its task takes any.
        key = "main" if len(keys) <= 1 else show(account)
        if (account or step.task in _TAKE_AN_ACCOUNT) and key not in seen:
            yield step
            seen.add(key)


def _lonely(steps: list[Step], *, is_users: bool) -> Iterator[Step]:
    """The steps that nothing else may come between."""
    for at, step in enumerate(steps):
        reach, shared = footprint.effect_of(step)
        # Nobody knows what a user's own storyboards expect of one another.
        if reach in (Reach.NEXT_CALL, Reach.AGENT) or (is_users and reach):
            yield from steps[at:]
            break
        if shared == footprint.AGENT:
            yield step
    watching = [at for at, step in enumerate(steps) if footprint.watches_upstream(step)]
    yield from steps[: max(watching, default=-1) + 1]


def _touched_by(step: Step, products: set[str]) -> Iterator[Touch]:
    if step.task == CAPABILITIES:
        return
    yield from (("reads", _TERMS), ("reads", _ACCOUNT))
    request, action = _request_of(step), action_of(step)
    reach, _ = footprint.effect_of(step)
    if step.probes:
        yield from _touched_by_probes(step)
    elif reach is Reach.NOTHING:
        yield from _all("reads", _shown_by(step))
    elif reach is Reach.CATALOG:
        yield "changes", _CATALOG
        yield from _all("changes", _seeded_products(step))
    elif action == "sync_creatives" and request.get("delete_missing"):
        yield from _all("changes", (_CREATIVES, _CREATIVES_IN_USE))
    elif reach is Reach.RECORDS and not request.get("delete_missing"):
        yield ("adds", _ADDS[action]) if action in _ADDS else ("changes", _REST)
    else:
        yield "changes", _TERMS
    if reach:
        yield "changes", _ACCOUNT
    if action in _ORDERS or "new_packages" in request or (reach and action in tasks.CATALOG_TASKS):
        yield from _all("reads", products or [_CATALOG])
    if '"creatives"' in show([request.get("packages"), request.get("new_packages")]):
        yield "adds", _CREATIVES


def _touched_by_probes(step: Step) -> Iterator[Touch]:
    """They make whatever the task acts on, and an account for a stranger."""
    yield from (("changes", _ACCOUNT), ("reads", _CATALOG))
    if probes_a_list(step):
        yield from _all("changes", _RECORDS)
        return
    yield from _all("adds", (ACCOUNTS, _BUYS, _CREATIVES))
    if step.task not in (*_ADDS, *tasks.CATALOG_TASKS):
        yield "changes", _REST


def probes_a_list(step: Step) -> bool:
    from adcp_grade.probes.battery import PROBES

    return step.task in _LISTS or any(PROBES[name].lists for name in step.probes if name in PROBES)


def _shown_by(step: Step) -> Iterable[str]:
    if step.task in tasks.CATALOG_TASKS:
        return [_CATALOG]
    if step.task in _LISTS or step.sample_request is None:
        return listed_by(step)
    return [_REST, _CATALOG]


def listed_by(step: Step) -> Iterable[str]:
    """The kinds of record of which the step may be shown other storyboards' too."""
    records, ids_field = _LISTS.get(step.task, ((), ""))
    is_narrowed = ids_field and paths.resolve(_request_of(step), ids_field)
    return [] if is_narrowed or step.expect_error else records


def _seeded_products(step: Step) -> list[str]:
    """Storyboards give the same id to different products."""
    if step.task != CONTROLLER or not action_of(step).startswith("seed_"):
        return []
    names = strings_in(paths.resolve_all(_request_of(step), "params.product_id"))
    return [f"product {name}" for name in names]


def _request_of(step: Step) -> JsonObject:
    return step.sample_request or {}


def _all(use: Use, things: Iterable[str]) -> list[Touch]:
    return [(use, what) for what in things]
