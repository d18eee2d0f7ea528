"""The terminal report's limit, its ranking of causes, and its roadmap for skips."""

from io import StringIO

import pytest
from rich.console import Console

from adcp_grade.report.overview import overview
from adcp_grade.report.table import MAX_LINES, print_report
from adcp_grade.results.records import (
    Citation,
    CleanUpRecord,
    FuzzRecord,
    Leftover,
    RequestRecord,
    TaskReach,
)
from tests.report.test_formats import assert_inert, missing
from tests.support.results import check, hostile, run, run_of, schema_miss, step, storyboard


def printed(result, width=80, **options):
    screen = StringIO()
    print_report(result, Console(file=screen, width=width, color_system=None), **options)
    return screen.getvalue()


def skipped(name, reason, detail, **fields):
    result = step(name, skip=reason, **fields)
    result.skip.detail = detail
    return result


def many_faults(number, **info):
    names = [chr(97 + n % 26) * (1 + n // 26) for n in range(number)]
    return run_of(*(missing(f"s{name}/ask", f"field_{name}", {}) for name in names), **info)


@pytest.mark.parametrize("width", [40, 80, 120])
@pytest.mark.parametrize("number", [1, 17, 18, 30, 200])
def test_the_report_keeps_to_its_limit_and_accounts_for_every_cause(number, width):
    text = printed(many_faults(number), width)
    assert len(text.splitlines()) <= MAX_LINES
    listed = [n for n in range(1, number + 1) if f"\n{n:>2}. " in text]
    assert listed[0] == 1
    assert len(listed) == number or f"and {number - len(listed)} more cause" in text


def test_full_shows_every_cause_and_cause_shows_one():
    result = many_faults(60)
    assert printed(result, full=True).count(" is missing (") == 60
    one = printed(result, cause=26)
    assert (one.count(" is missing ("), "field_z is missing" in one) == (1, True)
    assert "There is no cause 61: this run has 60 causes." in printed(result, cause=61)


def test_agent_text_stays_inert_at_every_depth():
    result = hostile()
    failed = next(result.steps())
    failed.agent_output = failed.narrative = failed.error
    failed.value_sources = [failed.error]
    for options in ({}, {"full": True}, {"cause": 1}, {"cause": 2}):
        assert_inert(printed(result, **options))


def test_the_short_report_of_a_fuzz_run_keeps_each_tasks_coverage():
    counts = {"valid_cases": 5, "served_cases": 4, "invalid_cases": 3, "fields": 9}
    tasks = [TaskReach(task=f"task{n}", fields_sent=7, fields_served=6, **counts) for n in range(9)]
    text = printed(many_faults(60, fuzz=FuzzRecord(seed=1, tasks=tasks)))
    assert len(text.splitlines()) <= MAX_LINES
    assert text.count("7 of 9 sent, 6 served") == 9


def test_a_fault_that_blocks_many_steps_outranks_a_wider_one():
    result = run_of(
        missing("a/one", "wide", {}),
        missing("b/one", "wide", {}),
        missing("c/book", "id", {}),
        skipped("c/read", "prerequisite_failed", "p/book failed."),
        skipped("c/edit", "prerequisite_failed", "p/read was skipped (prerequisite_failed)."),
    )
    found = overview(result).sections["failure"]
    assert [(each.title, each.unlocks) for each in found] == [
        ("get_products: id is missing", 2),
        ("get_products: wide is missing", 0),
    ]


def test_a_rule_that_demands_a_tool_is_worth_that_tools_steps():
    demand = check("tools_offered", None, error="media_buy requires get_b, which is not offered.")
    result = run_of(
        missing("a/one", "name", {}),
        skipped("b/one", "missing_tool", "The agent does not advertise get_b."),
        step("protocol_rules/tools_offered", demand, task=""),
    )
    first, second = overview(result).sections["failure"]
    assert ("requires get_b" in first.title, first.unlocks, second.unlocks) == (True, 1, 0)


def test_one_root_is_one_cause_across_official_steps_built_in_steps_and_rules():
    call = RequestRecord(transport="mcp", operation="get_products", payload={})
    rule = check("reply_fits_schema", "products[3].name", request=call)
    result = run(
        storyboard(step("a/one", schema_miss("name", at="/products/0"))),
        storyboard(missing("b/two", "products[0].name", {"products": [{}]}), origin="builtin"),
        storyboard(step("protocol_rules/reply_fits_schema", rule), origin="builtin"),
    )
    (cause,) = overview(result).sections["failure"]
    assert cause.extent == "3 steps, official and built-in"


def test_a_merged_cause_still_names_what_only_its_other_steps_found():
    result = run_of(
        step("a/one", schema_miss("name", "price", "size")),
        step("b/two", schema_miss("name", "colour")),
    )
    assert len(overview(result).sections["failure"]) == 1
    assert "related  colour is missing" in printed(result, full=True)


def test_the_roadmap_names_what_is_missing_and_counts_the_steps_behind_it():
    gate = "The capability media_buy.audiences must be true; the agent declares nothing."
    result = run_of(
        step("a/fine"),
        skipped("a/sync", "missing_tool", "The agent does not advertise sync_plans."),
        skipped("a/next", "prerequisite_failed", "p/sync was skipped (missing_tool)."),
        skipped("b/one", "fixture_seed_unsupported", "The controller has no seed_a, seed_b."),
        skipped("c/one", "capability_unsupported", gate, applies=False),
        skipped("d/one", "missing_tool", "The agent does not advertise other.", applies=False),
        skipped("e/one", "receiver_required", "webhook_receiver"),
    )
    assert overview(result).roadmap == [
        ("tool", "sync_plans", 2),
        ("scenario", "seed_a", 1),
        ("scenario", "seed_b", 1),
        ("capability", "media_buy.audiences (true)", 1),
        ("setting", "pass --webhook-receiver", 1),
    ]


def test_only_the_requirement_that_fits_is_cited():
    texts = {"tools": "An agent offers its tasks.", "status": "Every reply has a status."}
    cited = [Citation(id=f"r.{name}", text=text, url="https://x") for name, text in texts.items()]
    text = printed(run_of(step("a/one", check(requirements=cited))))
    assert ("r.status" in text, "r.tools" in text) == (True, False)
    assert "requires" not in printed(run_of(step("a/one", check(path="id_x", requirements=cited))))


@pytest.mark.parametrize(("second_id", "number"), [("x", 1), (5, 2)])
def test_two_rules_share_a_cause_only_if_one_request_broke_both(second_id, number):
    def broken(rule, sent):
        call = RequestRecord(transport="mcp", operation="get_products", payload={"id": sent})
        miss = check(rule, "id", request=call, observations=["probes/p/many"])
        return step(f"protocol_rules/{rule}", miss)

    result = run_of(broken("unknown_id", "x"), broken("no_crash", second_id))
    assert len(overview(result).sections["failure"]) == number


@pytest.mark.parametrize(("full", "tools"), [(False, "abc"), (True, "abcdefgh")])
def test_the_other_findings_of_a_rule_are_named(full, tools):
    misses = [check("tools_offered", None, error=f"It lacks get_{each}.") for each in tools]
    text = printed(run_of(step("protocol_rules/tools_offered", *misses, task="")), full=full)
    assert all(f"It lacks get_{each}" in text for each in tools)


def test_a_long_list_of_things_left_is_not_cut_short():
    left = [
        Leftover(agent_url="u", kind="account", name=f"{n:032}", why="no call removes it" * 3)
        for n in range(34)
    ]
    result = run_of(step("a/fine"), clean_up=CleanUpRecord(undone=0, left=left))
    assert "and 29 more " in " ".join(printed(result).split())
