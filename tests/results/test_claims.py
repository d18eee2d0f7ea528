"""The verdict on each claim, on small suites laid out as the official ones are."""

import json
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from adcp_grade.core.options import SuiteOptions
from adcp_grade.report import render
from adcp_grade.report.overview import overview
from adcp_grade.results import verdict
from adcp_grade.results.comparing import ClaimChange, compare
from adcp_grade.results.loading import load_result
from adcp_grade.results.merging import merge
from adcp_grade.results.records import BaselineRecord
from tests.support import Http, ScriptedAgent, error, grade, step, storyboard, write_suite

CAPABILITIES, CONTROLLER = "get_adcp_capabilities", "comply_test_controller"
OK = {"ok": True}
IS_OK = {"check": "field_value", "path": "ok", "value": True}
SELLER = {"get_products": OK, "create_media_buy": OK}
MUST_SIGN = Http(401, headers={"WWW-Authenticate": 'Signature error="request_signature_required"'})


def flow(name, *tasks, requires=(), **fields):
    steps = [step(task, task, IS_OK, sample_request={}) for task in tasks]
    hello = step("hello", CAPABILITIES)
    return storyboard(hello, *steps, id=name, required_tools=list(requires), **fields)


def index(name, *tasks, **fields):
    return flow(name, *tasks, requires=tasks, track=name, **fields)


SUITE = {
    "universal/discovery.yaml": flow("discovery", track="core"),
    "universal/retries.yaml": flow("retries", "create_media_buy", track="retries"),
    "universal/controller.yaml": flow("controller", CONTROLLER, requires=[CONTROLLER]),
    "protocols/media-buy/index.yaml": index("seller", "get_products", "create_media_buy"),
    "protocols/media-buy/scenarios/audiences.yaml": flow(
        "audiences", "get_products", "sync_audiences", requires=["get_products", "sync_audiences"]
    ),
    "protocols/creative/index.yaml": flow("creative", requires=[CAPABILITIES]),
    "protocols/signals/index.yaml": index("signals", "get_signals"),
    "protocols/governance/index.yaml": index("governance", "sync_plans", "check_governance"),
    "protocols/sponsored-intelligence/index.yaml": flow(
        "si", "si_get_offering", "si_initiate_session", requires=["si_initiate_session"]
    ),
    "specialisms/property-lists/index.yaml": index(
        "lists", "create_property_list", protocol="governance"
    ),
    "specialisms/signal-marketplace/index.yaml": index(
        "marketplace", "get_signals", "activate_signal", protocol="signals"
    ),
    "specialisms/sponsored-intelligence/index.yaml": {
        "id": "preview",
        "protocol": "sponsored-intelligence",
        "phases": [],
    },
}


def run(tools, *protocols, specialisms=(), more=None, **options):
    declared = {"supported_protocols": list(protocols), "specialisms": list(specialisms)}
    if signed := [task for task, reply in tools.items() if reply is MUST_SIGN]:
        declared["request_signing"] = {"supported": True, "required_for": signed}
    with ScriptedAgent(tools, capabilities=declared) as agent:
        return grade(agent, files=SUITE | (more or {}), **options)


def verdicts(result):
    return {claim.claim: claim.verdict for claim in result.run_summary.claims}


def claim(result, name):
    return next(each for each in result.run_summary.claims if each.claim == name)


def standings(result):
    return {each.storyboard_id: each.status for each in result.storyboards}


def test_an_agent_that_serves_all_that_applies_is_full():
    result = run(SELLER, "media_buy")
    assert verdicts(result) == {"universal": "full", "media_buy": "full"}
    assert verdict.exit_code(result) == 0
    assert "partial" not in overview(result).headline


def test_a_failure_belongs_to_its_own_claim():
    result = run({**SELLER, "get_signals": {"ok": False}}, "media_buy", "signals")
    assert verdicts(result) == {"universal": "full", "media_buy": "full", "signals": "failed"}
    assert verdict.exit_code(result) == 1


def test_a_step_that_applies_and_was_not_graded_makes_it_partial():
    more = {"protocols/media-buy/edits.yaml": flow("edits", "provide_performance_feedback")}
    result = run(SELLER, "media_buy", more=more)
    assert (verdicts(result)["media_buy"], verdict.exit_code(result)) == ("partial", 0)
    view = overview(result)
    assert "partial" in view.headline
    assert [(skip.reason, skip.steps) for skip in view.skips] == [("missing_tool", 1)]


ALL_FAILED = {"creatives": [{"creative_id": "c", "action": "failed"}]}


@pytest.mark.parametrize(
    ("task", "reply", "why"),
    [
        ("update_media_buy", OK, None),
        ("update_media_buy", None, "Not among the tools"),
        ("update_media_buy", error("POLICY_VIOLATION"), "turned down"),
        ("update_media_buy", {"status": "submitted", "task_id": "t"}, "none was seen to complete"),
        ("update_media_buy", error("SCOPE_INSUFFICIENT"), "whose scope"),
        ("get_media_buys", MUST_SIGN, "--signing-key"),
        ("sync_creatives", OK, None),
        ("sync_creatives", None, None),
        ("sync_creatives", ALL_FAILED, "turned down"),
        ("provide_performance_feedback", error("POLICY_VIOLATION"), None),
    ],
)
def test_a_protocol_takes_more_tasks_than_its_index_names(task, reply, why):
    phase = {"id": "main", "optional": True, "steps": [step("try", task, sample_request={})]}
    more = {"protocols/media-buy/more.yaml": storyboard(phases=[phase])}
    result = run(SELLER | ({task: reply} if reply else {}), "media_buy", more=more)
    assert verdict.exit_code(result) == (3 if why else 0)
    assert not why or why in claim(result, "media_buy").missing[0]


@pytest.mark.parametrize("allow_writes", [True, False])
def test_a_list_alone_does_not_show_a_keeper_of_standards(allow_writes):
    tasks = ("list_content_standards", "create_content_standards")
    board = flow("standards", *tasks, requires=tasks[:1], protocol="governance")
    result = run(
        dict.fromkeys(tasks, OK),
        "governance",
        specialisms=["content-standards"],
        more={"specialisms/content-standards/index.yaml": board},
        allow_writes=allow_writes,
    )
    assert verdict.exit_code(result) == (0 if allow_writes else 3)


def test_the_only_shard_is_a_whole_run():
    assert verdict.exit_code(run(SELLER, "media_buy", allow_writes=False, shard=(1, 1))) == 3


def test_what_is_not_claimed_is_no_skip_and_no_part_of_a_percentage():
    result = run({"get_signals": OK}, "signals")
    view = overview(result)
    assert result.run_summary.steps_skipped == result.run_summary.steps_not_applicable == 3
    assert view.skips == []
    assert "(100%)" in dict(view.totals)["Official"]
    assert [track.name for track in view.tracks["Official"]] == ["core", "signals"]
    assert verdicts(result) == {"universal": "full", "signals": "full"}


@pytest.mark.parametrize(
    ("tools", "protocol", "options", "why"),
    [
        ({**SELLER, "create_media_buy": MUST_SIGN}, "media_buy", {}, "sign"),
        (SELLER, "media_buy", {"allow_writes": False}, "--allow-writes"),
        ({"get_products": OK}, "media_buy", {}, "Not among the tools"),
        ({}, "governance", {}, "sync_plans, check_governance"),
        ({}, "measurement", {}, "Nothing of it could be tested"),
        ({}, "creative", {}, "Nothing of it could be tested"),
        ({}, "never_heard_of", {}, "Nothing of it could be tested"),
        (
            {"si_get_offering": OK, "si_initiate_session": OK},
            "sponsored_intelligence",
            {"allow_writes": False},
            "si_initiate_session",
        ),
    ],
)
def test_a_claim_that_is_not_shown_exits_3(tools, protocol, options, why):
    result = run(tools, protocol, **options)
    assert (result.status, verdict.exit_code(result)) == ("not_shown", 3)
    assert verdicts(result)[protocol] == "not_shown"
    assert why in claim(result, protocol).missing[0]
    assert protocol in overview(result).headline


@pytest.mark.parametrize(
    "reply", [error("POLICY_VIOLATION"), {"status": "rejected", "reason": "no"}]
)
def test_a_seller_that_may_decline_each_buy_has_still_served_none(reply):
    browse = {"id": "browse", "steps": [step("look", "get_products")]}
    buy = {"id": "buy", "optional": True, "steps": [step("buy", "create_media_buy")]}
    more = {
        "protocols/media-buy/index.yaml": storyboard(
            phases=[browse, buy], id="seller", required_tools=list(SELLER)
        ),
        "universal/retries.yaml": flow("retries"),
    }
    result = run({**SELLER, "create_media_buy": reply}, "media_buy", more=more)
    assert claim(result, "media_buy").tasks_not_served == ["create_media_buy"]
    assert verdict.exit_code(result) == 3


@pytest.mark.parametrize(
    ("actions", "unserved"), [(["failed"], ["sync_creatives"]), (["failed", "created"], [])]
)
def test_a_batch_of_which_every_item_failed_is_not_served(actions, unserved):
    board = storyboard(
        step("sync", "sync_creatives"), id="library", required_tools=["sync_creatives"]
    )
    tools = {"sync_creatives": {"creatives": [{"action": action} for action in actions]}}
    result = run(tools, "creative", more={"protocols/creative/index.yaml": board})
    assert claim(result, "creative").tasks_not_served == unserved


def test_a_storyboard_or_track_whose_set_up_alone_ran_has_not_passed():
    result = run(SELLER, "media_buy", allow_writes=False)
    assert standings(result)["discovery"] == "passed"
    assert standings(result)["seller"] == standings(result)["retries"] == "skipped"
    tracks = {each.track: each.status for each in result.run_summary.tracks}
    assert (tracks["core"], tracks["seller"]) == ("passed", "skipped")
    alone = run(SELLER, "media_buy", allow_writes=False, storyboards=("retries",))
    assert (alone.status, verdict.exit_code(alone)) == ("nothing_graded", 3)


def test_the_rules_judge_set_up_too_but_earn_it_no_pass(tmp_path):
    suite = SuiteOptions(directory=write_suite(tmp_path, files=SUITE))
    asked = {"suite": suite, "storyboards": ("seller", "protocol_rules"), "allow_writes": False}
    broken = run(SELLER, "media_buy", **asked)  # its replies have no envelope
    assert standings(broken) == {"seller": "skipped", "protocol_rules": "failed"}
    assert verdict.exit_code(broken) == 1
    set_up, rules = broken.storyboards
    kept = replace(rules, status="passed", phases=[])
    assert verdict.conclude(broken.run_summary.run, [set_up, kept]).status == "nothing_graded"


def test_a_specialism_requires_what_the_suite_says():
    owner = run({"get_signals": OK}, "signals", specialisms=["signal-marketplace"])
    assert (verdicts(owner)["signals"], verdict.exit_code(owner)) == ("full", 3)
    assert claim(owner, "signal-marketplace").tasks_not_served == ["activate_signal"]
    tools = {"get_signals": OK, "activate_signal": OK}
    assert verdict.exit_code(run(tools, "signals", specialisms=["signal-marketplace"])) == 0


def test_governance_is_shown_by_the_kind_that_the_agent_offers():
    result = run({"create_property_list": OK}, "governance", specialisms=["property-lists"])
    assert set(verdicts(result).values()) == {"full"}


def test_a_specialism_with_no_steps_rests_on_its_protocol():
    tools, name = {"si_get_offering": OK, "si_initiate_session": OK}, "sponsored-intelligence"
    for allowed, expected in ((True, "partial"), (False, "not_shown")):
        result = run(tools, "sponsored_intelligence", specialisms=[name], allow_writes=allowed)
        assert verdicts(result)[name] == expected


def test_the_manifest_names_tasks_that_replace_a_required_one():
    more = {"protocols/media-buy/compact.yaml": flow("compact", "buy_products")}
    manifest = {"tools": {"buy_products": {"legacy_fallback": {"tool": "create_media_buy"}}}}
    tools = {"get_products": OK, "buy_products": OK}
    assert verdict.exit_code(run(tools, "media_buy", more=more)) == 3
    result = run(tools, "media_buy", more=more, schemas={"manifest.json": manifest})
    assert verdict.exit_code(result) == 0


def test_with_no_suite_the_specification_says_what_is_required():
    with ScriptedAgent(capabilities={"supported_protocols": ["signals"]}) as agent:
        result = grade(agent, suite=SuiteOptions(choice="builtin"))
    assert claim(result, "signals").tasks_not_served == ["get_signals"]
    assert verdict.exit_code(result)


def test_a_narrowed_run_answers_only_for_what_was_asked():
    tools = {**SELLER, "get_signals": OK}
    asked = run(tools, "media_buy", "signals", tracks=("signals",), allow_writes=False)
    assert (verdicts(asked), verdict.exit_code(asked)) == ({"signals": "full"}, 0)
    assert any("only for what was asked" in text for text in overview(asked).banners)
    both = run(tools, "media_buy", "signals", tracks=("signals", "seller"), allow_writes=False)
    assert (verdicts(both)["media_buy"], verdict.exit_code(both)) == ("not_shown", 3)
    some = run(tools, "media_buy", storyboards=("seller",))
    assert verdicts(some) == {"media_buy": "partial"}


@pytest.mark.parametrize(("allowed", "code"), [(True, 0), (False, 3)])
def test_merged_shards_are_a_whole_run(tmp_path, allowed, code):
    tools, protocols = {**SELLER, "get_signals": OK}, ("media_buy", "signals")
    parts = []
    for number in (1, 2):
        shard = run(tools, *protocols, shard=(number, 2), allow_writes=allowed)
        assert set(verdicts(shard).values()) == {"partial"}
        path = tmp_path / f"{number}.json"
        path.write_text(render(shard, "json"), encoding="utf-8")
        parts.append((path, load_result(path)))
    merged, whole = merge(parts), run(tools, *protocols, allow_writes=allowed)
    assert merged.run_summary.claims == whole.run_summary.claims
    assert verdict.exit_code(merged) == code


def test_only_the_claims_that_a_baseline_accepts_may_be_not_shown():
    result = run({}, "measurement", "signals")

    def accepting(*names):
        record = BaselineRecord(file="known.yaml", accepted_claims=list(names))
        info = replace(result.run_summary.run, baseline=record)
        return verdict.conclude(info, result.storyboards)

    assert verdict.exit_code(accepting("measurement")) == 3
    accepted = accepting("measurement", "signals")
    assert verdict.exit_code(accepted) == 0
    assert "Not shown, as the baseline accepts" in overview(accepted).headline
    assert ElementTree.fromstring(render(accepted, "junit")).get("errors") == "0"


def test_a_diff_names_claims_that_changed_and_is_not_green_while_one_is_not_shown():
    shown, more = run(SELLER, "media_buy"), run(SELLER, "media_buy", "measurement")
    assert compare(shown, more).claims == [ClaimChange("measurement", "not_claimed", "not_shown")]
    pairs = [(shown, shown), (shown, more), (more, more), (more, shown)]
    assert [compare(*pair).exit_code for pair in pairs] == [0, 3, 3, 0]
    held_back = compare(shown, run(SELLER, "media_buy", allow_writes=False))
    assert ClaimChange("media_buy", "full", "not_shown") in held_back.claims
    assert held_back.exit_code == 1


def test_every_format_gives_each_verdict_and_keeps_a_claims_name_as_text():
    name = "<b>`x`|\x1b[31m"
    result = run({"get_signals": OK}, "signals", "measurement", name)
    saved = json.loads(render(result, "json"))["run_summary"]["claims"]
    assert [(each["claim"], each["verdict"]) for each in saved[1:3]] == [
        ("signals", "full"),
        ("measurement", "not_shown"),
    ]
    for kind in ("table", "markdown", "html", "junit"):
        text = render(result, kind)
        assert "not_shown" in text and "full" in text and "\x1b" not in text
    assert "<b>" not in render(result, "html")
    errors = ElementTree.fromstring(render(result, "junit")).findall(".//testcase[error]")
    assert len(errors) == 2 and errors[0].get("name") == "claims/measurement"
