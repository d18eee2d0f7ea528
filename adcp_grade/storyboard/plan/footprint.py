"""What a storyboard touches at the agent, read from its steps."""

from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

from adcp_grade.spec import tasks
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.plan.identity import action_of
from adcp_grade.suite.model import Step, Storyboard


class Reach(IntEnum):
    """How far a storyboard's changes can disturb those that run after it."""

    NOTHING = 0
    RECORDS = 1  # it adds buys, creatives and the like to its account
    CATALOG = 2  # it leaves fixtures, which many agents show to every account
    NEXT_CALL = 3  # it forces the outcome of a later call, which it may never get to make
    ACCOUNT = 4  # it changes what the account is allowed to do
    FORMATS = 5  # it seeds formats, which some agents then list in place of their own
    AGENT = 6  # it floods the agent, or changes it for every account


# What storyboards can share. RECORDS is shared only by those with no account of their own.
RECORDS, CATALOG, ACCOUNT_LIST, AGENT = "records", "catalog", "account_list", "agent"

# By task, or by the controller's scenario. Any other write adds records.
_CHANGES = {
    "sync_accounts": (Reach.RECORDS, ACCOUNT_LIST),
    "seed_account": (Reach.RECORDS, ACCOUNT_LIST),
    "seed_product": (Reach.CATALOG, CATALOG),
    "seed_pricing_option": (Reach.CATALOG, CATALOG),
    "seed_creative_format": (Reach.FORMATS, CATALOG),
    "seed_measurement_catalog": (Reach.CATALOG, CATALOG),
    "compact_product_lifecycle_probe": (Reach.CATALOG, CATALOG),
    "compact_direct_buy_lifecycle_probe": (Reach.CATALOG, CATALOG),
    # Some agents keep a forced outcome for the credential's next call, on whichever account.
    "force_create_media_buy_arm": (Reach.NEXT_CALL, AGENT),
    "force_get_products_arm": (Reach.NEXT_CALL, AGENT),
    "force_get_signals_arm": (Reach.NEXT_CALL, AGENT),
    "force_upstream_unavailable": (Reach.NEXT_CALL, AGENT),
    "sync_governance": (Reach.ACCOUNT, RECORDS),
    "force_account_status": (Reach.ACCOUNT, AGENT),  # of any account that the agent lists
    "seed_buyer_agent": (Reach.AGENT, AGENT),
    "sync_agent_notification_configs": (Reach.AGENT, AGENT),
    "expect_rate_limit_not_replayed": (Reach.AGENT, AGENT),
    "request_signing_probe": (Reach.AGENT, AGENT),  # they fill the verifier's store of nonces
    "signed_request_variant": (Reach.RECORDS, RECORDS),
}
_CATALOG_READS = (*tasks.CATALOG_TASKS, "request_proposals", "create_media_buy", "buy_products")


class Footprint(Struct, frozen=True):
    reach: Reach
    reads: frozenset[str]
    changes: frozenset[str]


def footprint_of(storyboard: Storyboard) -> Footprint:
    steps = [step for _, step in storyboard.steps()]
    actions = [action_of(step) for step in steps if _changes_state(step)]
    if storyboard.prerequisites.controller_seeding:
        seeded = [kind for kind, entries in storyboard.fixtures.items() if entries]
        actions += [f"seed_{kind.removesuffix('s')}" for kind in seeded]
    effects = [_CHANGES.get(action, (Reach.RECORDS, RECORDS)) for action in actions]
    changes = {what for _, what in effects}
    if effects:
        changes |= {RECORDS, ACCOUNT_LIST}  # its account is declared for it
    return Footprint(
        reach=max((reach for reach, _ in effects), default=Reach.NOTHING),
        reads=frozenset(what for step in steps for what in _read_by(step)),
        changes=frozenset(changes),
    )


def effect_of(step: Step) -> tuple[Reach, str]:
    """How far the step's change reaches, and what it changes."""
    if not _changes_state(step):
        return Reach.NOTHING, ""
    return _CHANGES.get(action_of(step), (Reach.RECORDS, RECORDS))


def watches_upstream(step: Step) -> bool:
    """The agent's record of its upstream calls is one for all accounts."""
    return bool(step.checks_of("upstream_traffic"))


def _changes_state(step: Step) -> bool:
    if step.probes:
        return False  # they open accounts of their own
    if action_of(step) in _CHANGES:
        return True
    if step.task.startswith("$test_kit."):
        return not step.task.startswith("$test_kit.auth.")
    # The grader's own kinds of step, such as a wait for a webhook, have no request.
    return step.sample_request is not None and tasks.is_write(step.task, step.sample_request)


def _read_by(step: Step) -> Iterator[str]:
    request = step.sample_request or {}
    if step.task in _CATALOG_READS:
        yield CATALOG
    elif step.task == "list_accounts" and "account" not in request:
        yield ACCOUNT_LIST
    elif step.task in tasks.ACCOUNT_TASKS or step.task == CONTROLLER or "account" in request:
        yield RECORDS
