"""A storyboard's `fixtures`, as a first phase of calls to the agent's test controller."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from adcp_grade.core.jsonvalue import JsonObject, as_text
from adcp_grade.results.records import StepResult
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.plan.identity import Names
from adcp_grade.storyboard.steps.sending import controller_scenarios
from adcp_grade.storyboard.steps.state import StoryboardRun, Turn
from adcp_grade.suite.model import Phase, Step, Storyboard, Validation

PHASE_ID = "__controller_seeding__"

# Each kind of fixture, in dependency order: its scenario, and the fields that identify one.
SEEDS = {
    "accounts": ("seed_account", ("account_id",)),
    "buyer_agents": ("seed_buyer_agent", ("agent_url",)),
    "products": ("seed_product", ("product_id",)),
    "pricing_options": ("seed_pricing_option", ("product_id", "pricing_option_id")),
    "creative_formats": ("seed_creative_format", ("format_id",)),
    "creatives": ("seed_creative", ("creative_id",)),
    "plans": ("seed_plan", ("plan_id",)),
    "media_buys": ("seed_media_buy", ("media_buy_id",)),
}
_SUCCEEDS = Validation(check="field_value", path="success", value=True, description="It is seeded")


Grade = Callable[[Phase, Step], Awaitable[StepResult]]


class Seed(NamedTuple):
    scenario: str
    ids: dict[str, str]
    step: Step

    @property
    def fixture_type(self) -> str:
        return self.scenario.removeprefix("seed_")


def seeding_phase(run: StoryboardRun) -> Phase:
    steps = [seed.step for seed in seeds_of(run)]
    return Phase(id=PHASE_ID, title="Seed the fixtures", steps=steps)


def seeds_of(run: StoryboardRun) -> Iterator[Seed]:
    return _seeds(run.storyboard, run.names)


def authored_seeds(storyboard: Storyboard) -> list[Step]:
    return [seed.step for seed in _seeds(storyboard, Names())]


def _seeds(storyboard: Storyboard, names: Names) -> Iterator[Seed]:
    for kind, (scenario, id_keys) in SEEDS.items():
        for entry in storyboard.fixtures.get(kind, ()):
            ids = {key: entry.get(key) for key in id_keys}
            rest = {key: value for key, value in entry.items() if key not in id_keys}
            stays_flat = scenario == "seed_buyer_agent" or rest.keys() == {"fixture"}
            # A step has the same id in every run, whatever the fixture is called in this one.
            authored = [names.authored(str(each)) for each in ids.values()]
            step = Step(
                id=".".join((scenario, *authored)),
                title=f"Seed {' '.join(authored)}",
                task=CONTROLLER,
                sample_request={
                    "scenario": scenario,
                    "params": ids | (rest if stays_flat else {"fixture": rest}),
                    "context": {"correlation_id": f"{storyboard.id}--__seeding__"},
                },
                validations=[_SUCCEEDS],
            )
            yield Seed(scenario, {key: str(value) for key, value in ids.items()}, step)


async def listed_scenarios(run: StoryboardRun, phase: Phase) -> set[str]:
    return await controller_scenarios(_first_turn(run, phase))


async def unsupported_seed(run: StoryboardRun, phase: Phase) -> Skip | None:
    """Asked before anything is seeded, so that a storyboard is never left half set up."""
    listed = await listed_scenarios(run, phase)
    wanted = dict.fromkeys(as_text((s.sample_request or {}).get("scenario")) for s in phase.steps)
    lacking = [scenario for scenario in wanted if listed and scenario not in listed]
    if lacking:
        return Skip("fixture_seed_unsupported", f"The controller has no {', '.join(lacking)}.")
    return None


async def declare_ahead(run: StoryboardRun, phase: Phase) -> None:
    """Storyboards take turns to seed, so the account that the seeds name is opened beforehand."""
    has_own_account = run.names.operators and not run.intent.expects_new_account
    if not has_own_account or run.storyboard.fixture_resolution:
        return
    with suppress(SkipStep):  # the seeding itself will meet the same obstacle, and report it
        if not await unsupported_seed(run, phase):
            turn = _first_turn(run, phase)
            await turn.client.declare(turn.client.account, turn.purpose)


def _first_turn(run: StoryboardRun, phase: Phase) -> Turn:
    return Turn(run, phase, phase.steps[0], CONTROLLER, run.planned.home)


def seeding_failure(results: list[StepResult]) -> Skip | None:
    """What the seeds' results mean for the storyboard's own steps."""
    for result in results:
        if result.outcome == "failed":
            return Skip("controller_seeding_failed", f"{PHASE_ID}/{result.step_id} failed.")
    for result in results:
        if result.skip and result.why_skipped == "force_scenario_unsupported":
            return Skip("fixture_seed_unsupported", result.skip.detail)
        if result.skip and result.why_skipped:
            return Skip(result.why_skipped, result.skip.detail)
    return None


def seeded_products(
    storyboard: Storyboard, resolutions: Sequence[JsonObject] = ()
) -> list[JsonObject]:
    """The fixtures that now exist at the agent under their authored ids."""
    discovered = {
        record["handle"]
        for record in resolutions
        if record["fixture_type"] == "product" and record.get("strategy") != "seed"
    }
    options: dict[str, list[JsonObject]] = {}
    for option in storyboard.fixtures.get("pricing_options", ()):
        options.setdefault(as_text(option.get("product_id")), []).append(option)
    return [
        {"pricing_options": options.get(as_text(product.get("product_id")), []), **product}
        for product in storyboard.fixtures.get("products", ())
        if as_text(product.get("product_id")) not in discovered
    ]
