"""No storyboard meets what another one, or an earlier run, left at the agent."""

import re
import shlex
import sys

import pytest

from adcp_grade.results.verdict import exit_code
from adcp_grade.spec.tasks import CONTROLLER
from tests.support import ScriptedAgent, error, grade, outcomes, step, storyboard

ACCOUNT = {"brand": {"domain": "brand.example"}, "operator": "agency.example"}
TAG = "t[0-9a-f]{10}"


class Seller:
    """Knows only the accounts that were declared, and keeps each one's governance."""

    def __init__(self, status_of=lambda entry: "active"):
        self.status_of, self.accounts, self.governed, self.creatives = status_of, {}, set(), set()
        self.tools = {
            "sync_accounts": self.sync_accounts,
            "sync_governance": self.sync_governance,
            "create_media_buy": self.create_media_buy,
            "get_media_buys": self.create_media_buy,
            "sync_creatives": self.sync_creatives,
            CONTROLLER: {"success": True},
        }

    def sync_accounts(self, request):
        entry = request["accounts"][0]
        action = "unchanged" if key(entry) in self.accounts else "created"
        self.accounts[key(entry)] = self.status_of(entry)
        return {"accounts": [{**entry, "action": action, "status": self.status_of(entry)}]}

    def sync_governance(self, request):
        self.governed.add(key(request["accounts"][0]["account"]))
        return {"accounts": []}

    def create_media_buy(self, request):
        account = key(request["account"])
        if account not in self.accounts:
            return error("ACCOUNT_NOT_FOUND")
        if self.accounts[account] != "active":
            return error("ACCOUNT_SETUP_REQUIRED")
        if account in self.governed:
            return error("PERMISSION_DENIED")
        return {"media_buy_id": "mb", "operator": request["account"]["operator"]}

    def sync_creatives(self, request):
        name = request["creatives"][0]["creative_id"]
        action = "unchanged" if name in self.creatives else "created"
        self.creatives.add(name)
        return {"creatives": [{"creative_id": name, "action": action}]}


def key(ref):
    return ref["brand"]["domain"], ref["operator"]


def equals(path, value):
    return {"check": "field_value", "path": path, "value": value}


def buy(*checks, account=ACCOUNT, id="buy", **fields):
    return step(id, "create_media_buy", *checks, sample_request={"account": account}, **fields)


def upload(*checks):
    sample = {"account": ACCOUNT, "creatives": [{"creative_id": "hero", "name": "hero"}]}
    return step("upload", "sync_creatives", *checks, sample_request=sample)


GOVERN = storyboard(
    step("govern", "sync_governance", sample_request={"accounts": [{"account": ACCOUNT}]}),
    buy(id="denied", expect_error=True),
    id="govern",
)
SEEDED = {
    "prerequisites": {"controller_seeding": True},
    "fixtures": {"products": [{"product_id": "p"}]},
}


def only_known_operator(entry):
    return "active" if entry["operator"] == ACCOUNT["operator"] else "rejected"


def test_governance_that_an_earlier_run_bound_does_not_reach_a_buy():
    with ScriptedAgent(Seller().tools) as agent:
        assert outcomes(grade(agent, GOVERN)) == {"govern": "passed", "denied": "passed"}
        assert outcomes(grade(agent, storyboard(buy()))) == {"buy": "passed"}


def test_on_an_agent_that_knows_one_operator_governance_is_bound_last():
    with ScriptedAgent(Seller(only_known_operator).tools) as agent:
        result = grade(agent, GOVERN, storyboard(buy()))
    assert list(outcomes(result).items()) == [(n, "passed") for n in ("buy", "govern", "denied")]
    operators = [each["accounts"][0]["operator"] for each in agent.requests_to("sync_accounts")]
    assert operators[1:] == ["agency.example"]  # one trial for the run, and one declaration


def test_formats_are_seeded_after_the_storyboards_that_list_the_agents_own():
    request = {"scenario": "seed_creative_format", "params": {"format_id": "f"}}
    seeds = storyboard(step("seed", "comply_test_controller", sample_request=request), id="a")
    tools = {**Seller().tools, "comply_test_controller": {"success": True}}
    with ScriptedAgent(tools) as agent:
        assert list(outcomes(grade(agent, seeds, GOVERN))) == ["govern", "denied", "seed"]


@pytest.mark.parametrize(("echoes", "outcome"), [(True, "passed"), (False, "failed")])
def test_a_creative_is_new_in_every_run_and_its_id_is_still_checked(echoes, outcome):
    checks = equals("creatives[0].action", "created"), equals("creatives[0].creative_id", "hero")
    tools = Seller().tools
    if not echoes:
        tools["sync_creatives"] = {"creatives": [{"creative_id": "hero", "action": "created"}]}
    with ScriptedAgent(tools) as agent:
        results = [outcomes(grade(agent, storyboard(upload(*checks)))) for _ in range(2)]
    assert results == [{"upload": outcome}] * 2
    assert agent.requests_to("sync_creatives")[0]["creatives"][0]["name"] == "hero"


def test_a_name_that_a_pattern_reads_stays_as_authored():
    pattern = {"check": "field_pattern", "path": "creatives[0].creative_id", "pattern": "^hero$"}
    operator = {"check": "field_pattern", "path": "operator", "pattern": "^agency.example$"}
    with ScriptedAgent(Seller().tools) as agent:
        result = grade(agent, storyboard(upload(pattern), buy(operator)))
    assert outcomes(result) == {"upload": "passed", "buy": "passed"}


def test_a_seed_gives_the_same_requests_and_no_seed_gives_new_ones():
    def sent(**options):
        with ScriptedAgent(Seller().tools) as agent:
            grade(agent, storyboard(upload()), **options)
        return agent.requests_to("sync_creatives")[0]

    assert sent(seed=1) == sent(seed=1) != sent(seed=2)
    assert sent() != sent()


@pytest.mark.parametrize(
    ("knows_any_brand", "brand"), [(True, rf"{TAG}\.brand\.example"), (False, r"brand\.example")]
)
def test_fixtures_go_to_a_brand_of_their_own_if_the_agent_takes_one(knows_any_brand, brand):
    def status_of(entry):
        return "active" if knows_any_brand or entry["brand"] == ACCOUNT["brand"] else "rejected"

    with ScriptedAgent(Seller(status_of).tools) as agent:
        result = grade(agent, storyboard(buy(), **SEEDED))
    assert outcomes(result) == {"seed_product.p": "passed", "buy": "passed"}
    account = agent.requests_to("create_media_buy")[0]["account"]
    assert re.fullmatch(brand, account["brand"]["domain"])
    assert agent.requests_to(CONTROLLER)[-1]["account"] == account


def test_an_account_that_a_step_expects_to_be_unknown_or_new_is_not_declared():
    unknown = {**ACCOUNT, "brand": {"domain": "nobody.example"}}
    not_found = {"check": "error_code", "value": "ACCOUNT_NOT_FOUND"}
    stranger = buy(not_found, account=unknown, id="stranger", expect_error=True)
    created = equals("accounts[0].action", "created")
    opening = step("open", "sync_accounts", created, sample_request={"accounts": [ACCOUNT]})
    boards = storyboard(buy(), stranger), storyboard(upload(), opening, id="opening")
    with ScriptedAgent(Seller().tools) as agent:
        assert set(outcomes(grade(agent, *boards)).values()) == {"passed"}


@pytest.mark.parametrize(
    ("status", "outcome"),
    [
        ("pending_approval", "account_not_active"),
        ("rejected", "account_not_active"),
        ("active", "failed"),
    ],
)
def test_a_refusal_of_the_account_is_excused_only_if_it_was_not_opened(status, outcome):
    tools = {**Seller(lambda _: status).tools, "create_media_buy": error("ACCOUNT_SETUP_REQUIRED")}
    with ScriptedAgent(tools) as agent:
        assert outcomes(grade(agent, storyboard(buy()))) == {"buy": outcome}


def test_an_account_that_the_seller_will_not_take_is_one_cause_and_no_failure():
    refused = {"accounts": [{"action": "failed", "errors": [{"code": "VALIDATION_ERROR"}]}]}
    own = step("sync", "sync_accounts", sample_request={"accounts": [ACCOUNT]})
    with ScriptedAgent({**Seller().tools, "sync_accounts": refused}) as agent:
        result = grade(agent, storyboard(own, buy()))
    assert outcomes(result)["buy"] == "account_not_active"


def test_an_account_that_the_storyboard_declares_is_not_declared_again():
    entry = {**ACCOUNT, "billing": "agent"}
    own = step("sync", "sync_accounts", sample_request={"accounts": [entry]})
    with ScriptedAgent(Seller().tools) as agent:
        assert outcomes(grade(agent, storyboard(own, buy())))["buy"] == "passed"
    assert agent.requests_to("sync_accounts")[-1]["accounts"][0]["billing"] == "agent"


def test_a_read_is_excused_when_its_account_may_not_be_declared():
    read = step("read", "get_media_buys", sample_request={"account": ACCOUNT})
    tools = {name: tool for name, tool in Seller().tools.items() if name != CONTROLLER}
    with ScriptedAgent(tools) as agent:
        result = grade(agent, storyboard(read), allow_writes=False)
    assert not agent.requests_to("sync_accounts")
    assert next(result.steps()).outcome == "skipped"


def test_an_account_is_declared_on_the_terms_that_the_seller_states():
    timezone = {"account_selection": "buyer_selected", "supported_timezones": ["Europe/Oslo"]}
    stated = {
        "supported_billing": ["advertiser", "agent"],
        "supported_account_currency_modes": ["fixed"],
        "timezone": timezone,
    }
    seller = Seller()

    def sync_accounts(request):
        if request["accounts"][0]["billing"] == "agent":
            return error("BILLING_NOT_PERMITTED_FOR_AGENT")
        return seller.sync_accounts(request)

    tools = {**seller.tools, "sync_accounts": sync_accounts}
    with ScriptedAgent(tools, capabilities={"account": stated}) as agent:
        assert outcomes(grade(agent, storyboard(buy()))) == {"buy": "passed"}
    account = agent.requests_to("create_media_buy")[0]["account"]
    assert (account["currency"], account["timezone"]) == ("USD", "Europe/Oslo")
    assert agent.requests_to("sync_accounts")[-1]["accounts"] == [
        {**account, "billing": "advertiser"}
    ]


def test_the_operators_own_account_is_neither_renamed_nor_declared():
    with ScriptedAgent(Seller().tools) as agent:
        grade(agent, storyboard(buy()), account=ACCOUNT)
    assert not agent.requests_to("sync_accounts")
    assert key(agent.requests_to("create_media_buy")[0]["account"]) == key(ACCOUNT)


def python(code):
    return shlex.join([sys.executable, "-I", "-S", "-c", code])


def test_reset_runs_first_and_after_each_storyboard_that_changed_something(tmp_path):
    seller, resets = Seller(only_known_operator), tmp_path / "resets"
    seen = []

    def after_any_reset(tool):
        def answer(request):
            if seen[-1:] != [resets.read_text()]:
                seen.append(resets.read_text())
                seller.accounts.clear()
                seller.governed.clear()
            return tool(request) if callable(tool) else tool

        return answer

    tools = {name: after_any_reset(tool) for name, tool in seller.tools.items()}
    read = storyboard(step("read", "get_media_buys", sample_request={"account": ACCOUNT}))
    again = storyboard(buy(), *GOVERN["phases"][0]["steps"], id="again")
    with ScriptedAgent(tools) as agent:
        command = python(f"open({str(resets)!r}, 'a').write('x')")
        result = grade(agent, read, GOVERN, again, reset=command)
    assert {each.outcome for each in result.steps()} == {"passed"}
    assert seen == ["x", "xx"]


def test_a_reset_that_fails_ends_the_run_with_no_verdict():
    with ScriptedAgent(Seller().tools) as agent:
        result = grade(agent, storyboard(buy()), reset=python("raise SystemExit('no database')"))
    assert exit_code(result) == 3
    assert "ended with status 1. no database" in result.run_summary.run.stop_detail
    assert not agent.requests_to("create_media_buy")
