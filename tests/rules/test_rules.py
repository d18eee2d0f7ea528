"""Each rule holds for conforming traffic and breaks for faulty traffic."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adcp_grade.core import paths
from adcp_grade.core.exchange import Fault
from adcp_grade.core.jsonvalue import MISSING, walk
from adcp_grade.rules import all_rules
from adcp_grade.rules.notices import notices_for
from adcp_grade.rules.values import digest
from tests.rules import cases
from tests.rules.cases import CAPABILITIES, CASES, DECLARATIONS, TOOLS, Turn, book, read, update
from tests.rules.judging import broken, edited, exchange_of, judge, missed, profile, write_schemas

RULES = all_rules()


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    return write_schemas(tmp_path_factory.mktemp("schemas"))


def assert_broken(step):
    assert missed(step)
    assert step.outcome == ("passed" if RULES[step.step_id].advisory else "failed")
    assert step.spec_url.endswith(RULES[step.step_id].page)


@pytest.mark.parametrize(("name", "fault"), DECLARATIONS.items())
def test_a_rule_on_declarations(name, fault, schemas):
    is_tool = isinstance(fault, str)
    faulty = profile(tools=TOOLS - {fault}) if is_tool else profile(edited(CAPABILITIES, fault))

    assert judge(schemas=schemas)[name].outcome == "passed"
    assert_broken(judge(schemas=schemas, profiles=[faulty])[name])


SEED = Turn("comply_test_controller", {"params": {"media_buy_id": "b1"}}, {"success": True})
CHANGE = {"packages": [{"package_id": "k0", "budget": 200}]}
NEW_TOTAL = {"total_budget": {"amount": 200, "currency": "USD"}}
RAISED = read(packages=[cases.RAISED])
TIMED_OUT = replace(update(CHANGE), exchange={"fault": Fault("timeout", "late"), "data": None})
FAILED_TASK = {"task_type": "create_media_buy", "status": "failed", "error": {"code": "X"}}
FAILED_SYNC = Turn("sync_accounts", {"idempotency_key": "k"}, {"accounts": [{"action": "failed"}]})
FIRST = book(context=cases.CONTEXT)
NOW = {"@started_at": 1.8e9}
ELSEWHERE = {"account": {"account_id": "other"}}

LEGAL = {
    "an update awaits approval": (
        "budget_kept",
        book(),
        update(CHANGE, implementation_date=None),
        read(),
    ),
    "an update was submitted": ("budget_kept", book(), update(CHANGE, status="submitted"), RAISED),
    "a new total rescales the packages": ("budget_kept", book(), update(NEW_TOTAL), RAISED),
    "a package's cap is lifted": (
        "budget_kept",
        book(),
        update({"packages": [{"package_id": "k0", "budget": None}]}),
        RAISED,
    ),
    "an update timed out": ("budget_kept", book(), TIMED_OUT, RAISED),
    "an update was refused": (
        "budget_kept",
        book(),
        cases.refusal(request=update(CHANGE).request, task="update_media_buy"),
        read(),
    ),
    "the controller changed the buy": ("status_kept", book(), cases.PAUSE, SEED, read()),
    "the status is cached": ("status_kept", book(), cases.PAUSE, read(status_as_of=cases.START)),
    "a pending buy stays pending": (
        "update_changes_status",
        update({"paused": True}, media_buy_status="pending_start"),
    ),
    "an update changed nothing": (
        "revision_increases",
        book(),
        update({"paused": False}, revision=3),
    ),
    "racing updates are answered in another order": (
        "revision_increases",
        book(),
        update(CHANGE, revision=5),
        Turn(**vars(update(CHANGE)) | {"purpose": {"is_racing": True}}),
    ),
    "a batch that failed whole is run again": ("retry_is_marked", FAILED_SYNC, FAILED_SYNC),
    "a product never allows the action": (
        "recovery_fits_code",
        cases.refusal("ACTION_NOT_ALLOWED", recovery="terminal"),
    ),
    "a replay is not a second buy": ("buy_id_is_new", book(), cases.RETRY),
    "another account reuses a key": ("key_reuse_is_refused", book(), book(request=ELSEWHERE)),
    "another account sees nothing": (
        "buy_is_readable",
        book(),
        broken(read(ELSEWHERE | {"media_buy_ids": ["b1"]}), {"media_buys": []}),
    ),
    "delivery is simulated": (
        "totals_add_up",
        SEED,
        broken(cases.REPORT, {f"{cases.DELIVERY}.totals.spend": 9}),
    ),
    "a poll reports a failed task": (
        "error_is_structured",
        Turn("get_task_status", {}, FAILED_TASK),
    ),
    "a gateway refuses": (
        "context_echoed_on_error",
        broken(cases.refusal(), {"context": MISSING, "@status": 429}),
    ),
    "a replay is marked in MCP metadata": (
        "retry_is_marked",
        book(),
        broken(book(), {"@envelope": {"result": {"_meta": {"replayed": True}}}}),
    ),
    "a storyboard spells its key out": (
        "first_reply_is_unmarked",
        exchange_of(book(replayed=True), has_fresh_key=False),
    ),
    "an action that was not offered is refused": (
        "offered_action_is_taken",
        book(valid_actions=["pause"]),
        cases.refusal("INVALID_STATE", cases.RAISE.request, "update_media_buy"),
    ),
    "an action is no longer offered": (
        "offered_action_is_taken",
        book(valid_actions=["pause"]),
        cases.CANCEL,
        cases.refusal("INVALID_STATE", cases.PAUSE.request, "update_media_buy"),
    ),
    "a question is not stored under its key": (
        "retry_is_marked",
        book(status="input-required"),
        book(),
    ),
    "a flight in the past is moved": (
        "flight_as_ordered",
        broken(book(request={"start_time": "2020-01-01T00:00:00Z"}, start_time=cases.START), NOW),
    ),
    "canceling a package adds a note": (
        "context_not_invented",
        update({"packages": [{"package_id": "k0", "canceled": True}]}, context={"notes": "last"}),
    ),
    "accounts are not paged at all": (
        "page_size_honoured",
        broken(cases.page("", "a", "b", "c"), {"pagination": MISSING}),
    ),
    "a write moves a list under its cursor": (
        "cursor_advances",
        cases.page("", "a", cursor="c"),
        book(),
        cases.page("c", "a"),
    ),
    "packages spend in another currency": (
        "aggregate_adds_up",
        broken(
            cases.REPORT,
            {f"{cases.DELIVERY}.by_package[0].currency": "JPY", "aggregated_totals.spend": 9},
        ),
    ),
    "another storyboard reads the buy": (
        "budget_kept",
        book(),
        exchange_of(RAISED, scope="other"),
    ),
}


@pytest.mark.parametrize("situation", LEGAL)
def test_what_the_spec_allows_is_no_breach(situation, schemas):
    name, *traffic = LEGAL[situation]

    assert missed(judge(*traffic, schemas=schemas)[name]) == []


def test_a_rescaled_budget_is_the_one_that_the_update_gave():
    rescaled = update(NEW_TOTAL, affected_packages=[cases.RAISED])

    assert judge(book(), rescaled, RAISED)["budget_kept"].outcome == "passed"
    assert judge(book(), rescaled, read())["budget_kept"].outcome == "failed"


def test_an_agent_that_promises_no_idempotency_is_not_held_to_it():
    agent = profile(edited(CAPABILITIES, {"adcp.idempotency.supported": False}))

    steps = judge(book(), book(media_buy_id="b2"), profiles=[agent])

    assert steps["retry_gets_first_reply"].skipped


@pytest.mark.parametrize("is_malformed", [False, True])
def test_a_retry_that_lacks_a_required_token_may_be_refused(is_malformed):
    first = book(request={"governance_context": "token"})
    again = cases.refusal(request=book().request, task="create_media_buy")

    steps = judge(first, replace(again, purpose={"is_malformed": is_malformed}))

    assert ("retry_gets_first_reply" in failing(steps)) is not is_malformed


def failing(steps):
    return {name for name, step in steps.items() if step.outcome == "failed"}


def test_only_a_buy_of_this_run_is_known_not_to_be_simulated():
    agent = profile(tools=TOOLS | {"comply_test_controller"})
    report = broken(cases.REPORT, {f"{cases.DELIVERY}.by_package": []})

    assert "delivery_by_package" not in failing(judge(report, profiles=[agent]))
    assert "delivery_by_package" in failing(judge(book(), report, profiles=[agent]))


@pytest.mark.parametrize(
    ("name", "traffic"),
    [
        ("revision_kept", (book(), broken(read(), {f"{cases.BUY}.revision": MISSING}))),
        ("context_echoed", (FIRST, broken(cases.RETRY, {"context": cases.CONTEXT}))),
    ],
)
def test_what_only_3_1_demands(name, traffic):
    assert name in failing(judge(*traffic))
    assert name not in failing(judge(*traffic, version="3.0.0"))


def test_an_agent_with_no_sandbox_may_say_so():
    agent = profile(edited(CAPABILITIES, {"account": MISSING}))

    assert judge(book(sandbox=False), profiles=[agent])["sandbox_acknowledged"].skipped


def test_an_agent_with_none_of_a_sellers_tools_has_one_defect_unless_it_only_syncs():
    declared = {"supported_protocols": ["media_buy"]}
    tools = {"get_adcp_capabilities", "sync_audiences"}

    steps = judge(profiles=[profile(declared, tools)])
    social = judge(profiles=[profile(declared | {"specialisms": ["sales-social"]}, tools)])

    assert [len(missed(steps[name])) for name in failing(steps)] == [1]
    assert failing(social) == set()


def test_a_seller_of_3_2_chooses_its_lifecycle_tools():
    declared = edited(CAPABILITIES, {"media_buy.lifecycle_tools": ["buy_products"]})
    tools = TOOLS - {"create_media_buy", "get_products"}

    for offered, failed in (({"buy_products"}, set()), (set(), {"protocol_tools_offered"})):
        agent = profile(declared, tools | offered)
        assert failing(judge(profiles=[agent], version="3.2.0")) == failed


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["", "b1", "k0", "²", "0001-01-01T00:00:00+23:00", "2099-01-01T00:00:00"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "code"]), inner)
    ),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(data=st.data(), value=JSON)
def test_no_reply_of_any_shape_crashes_a_rule(data, value):
    turns = list(data.draw(st.sampled_from([each["turns"] for each in CASES.values()])))
    at = data.draw(st.integers(0, len(turns) - 1))
    trail = data.draw(st.sampled_from([trail for trail, _ in walk(turns[at].reply) if trail]))
    reply = paths.assign(turns[at].reply, paths.path_of(list(map(str, trail))), value)
    turns[at] = replace(turns[at], reply=reply)

    assert not any(c.grader_fault for step in judge(*turns).values() for c in step.validations)


def test_a_digest_ignores_spelling_and_nothing_else():
    assert digest({"a": 1, "b": [2.0, 10**30]}) == digest({"b": [2, 10**30], "a": 1.0})
    assert len({digest(each) for each in (1, True, "1", 1.5, None, [1], {"a": None}, {})}) == 8


@pytest.mark.parametrize(("declared", "is_told"), [("3.1", False), ("3.1-rc.2", True)])
def test_an_agent_that_has_only_a_pre_release_is_told_so_and_held_to_the_schemas(
    declared, is_told, tmp_path
):
    schemas = write_schemas(tmp_path)
    agent = profile(cases.CAPABILITIES | {"adcp": {"supported_versions": [declared]}})
    reply = Turn("get_products", {"adcp_version": declared}, {"products": [1]})

    assert judge(reply, schemas=schemas, profiles=[agent])["reply_fits_schema"].outcome == "failed"
    codes = [notice.code for notice in notices_for(agent, schemas)]
    assert ("suite_release_not_declared" in codes) == is_told


@pytest.mark.parametrize(("offered", "is_fault"), [("resume", False), ("cancel", True)])
def test_a_buy_that_is_held_may_be_paused_again(offered, is_fault):
    booked = book(available_actions=[{"action": offered}])
    failed = failing(judge(booked, update({"paused": True})))
    assert ("unoffered_action_is_refused" in failed) == is_fault


def test_a_request_that_names_no_release_may_be_refused_for_a_newer_task():
    turn = cases.refusal("VERSION_UNSUPPORTED", {"adcp_major_version": 3}, "list_tasks")
    rule = "declared_version_is_served"
    assert missed(judge(turn, only=[rule])[rule]) == []
    assert missed(judge(replace(turn, task="get_products"), only=[rule])[rule])
