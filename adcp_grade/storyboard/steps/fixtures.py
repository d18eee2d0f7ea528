"""`fixture_resolution`: binding each fixture's handle to an entity, seeded or the seller's own."""

from typing import NamedTuple

import msgspec

from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in, strings_in
from adcp_grade.results.records import StepResult
from adcp_grade.results.skips import Skip
from adcp_grade.spec.tasks import CONTROLLER
from adcp_grade.storyboard.checks import failed
from adcp_grade.storyboard.plan.gates import seeding_gate
from adcp_grade.storyboard.plan.handles import matches
from adcp_grade.storyboard.steps.seeding import (
    Grade,
    Seed,
    listed_scenarios,
    seeding_failure,
    seeds_of,
    unsupported_seed,
)
from adcp_grade.storyboard.steps.state import StoryboardRun
from adcp_grade.suite.model import FixtureResolution, FixtureRule, Phase, Step, Validation

MAX_PAGES = 100
_PAGE_CHECKS = [
    Validation(check="response_schema", description="The catalog page fits its schema"),
    Validation(check="field_present", path="products", description="The page lists products"),
]


class Attempt(NamedTuple):
    disposition: str  # resolved, unavailable or failed
    detail: str
    seller_ids: JsonObject | None = None


async def set_up(
    run: StoryboardRun, phase: Phase, grade: Grade, results: list[StepResult]
) -> Skip | None:
    """Put the fixtures in place, adding each call to `results`, or say why they are not."""
    if run.storyboard.fixture_resolution:
        return await _Resolver(run, phase, grade, results).resolve(list(seeds_of(run)))
    if skip := await unsupported_seed(run, phase):
        return skip
    for step in phase.steps:
        results.append(await grade(phase, step))
    return seeding_failure(results)


class _Resolver:
    def __init__(
        self, run: StoryboardRun, phase: Phase, grade: Grade, results: list[StepResult]
    ) -> None:
        self._run, self._phase, self._grade, self._results = run, phase, grade, results
        rules = run.storyboard.fixture_resolution or FixtureResolution()
        self._rules: dict[tuple[str | None, ...], FixtureRule] = {
            **{("product", rule.handle): rule for rule in rules.products},
            **{("pricing_option", r.product_handle, r.handle): r for r in rules.pricing_options},
        }
        self._product_ids: dict[str, str | None] = {}  # by handle; None if it did not resolve
        self._reusable: dict[tuple[str, ...], bool] = {}  # each entity that is already bound
        self._catalog: list[JsonObject] | Attempt | None = None

    async def resolve(self, seeds: list[Seed]) -> Skip | None:
        """Record how each handle was bound, and say why the storyboard cannot run if it cannot."""
        unsatisfied = []
        for seed in seeds:
            record = await self._resolve(seed)
            self._run.fixture_resolutions.append(record)
            name = f"{seed.fixture_type}:{'/'.join(seed.ids.values())}"
            if record["status"] == "failed":
                return Skip("controller_seeding_failed", f"{name} could not be set up.")
            if record["status"] == "unsatisfied":
                unsatisfied.append(name)
        detail = f"Nothing could be seeded or found for {', '.join(unsatisfied)}."
        return Skip("fixture_unsatisfied", detail) if unsatisfied else None

    async def _resolve(self, seed: Seed) -> JsonObject:
        *parent, handle = seed.ids.values()
        default = FixtureRule(handle=handle, strategies=["seed"])
        rule = self._rules.get((seed.fixture_type, *parent, handle), default)
        record: JsonObject = {
            "fixture_type": seed.fixture_type,
            "handle": handle,
            **({"product_handle": parent[0]} if parent else {}),
            "requirements": msgspec.to_builtins(rule.match),
            "strategies_attempted": [],
            "status": "unsatisfied",
        }
        for strategy in rule.strategies:
            attempt = await self._attempt(strategy, seed, rule)
            record["strategies_attempted"].append(
                {"strategy": strategy, "disposition": attempt.disposition, "detail": attempt.detail}
            )
            if attempt.disposition != "unavailable":
                record["status"] = attempt.disposition
                break
        if attempt.seller_ids:
            record |= {"strategy": strategy, "seller_ids": attempt.seller_ids}
            self._reusable[tuple(attempt.seller_ids.values())] = rule.allow_reuse
        if seed.fixture_type == "product":
            self._product_ids[handle] = (attempt.seller_ids or {}).get("product_id")
        return record

    async def _attempt(self, strategy: str, seed: Seed, rule: FixtureRule) -> Attempt:
        ids = dict(seed.ids)
        if seed.fixture_type == "pricing_option":
            product_id = self._product_ids.get(ids["product_id"], ids["product_id"])
            if product_id is None:
                return Attempt("unavailable", "Its product did not resolve.")
            ids["product_id"] = product_id
        if strategy == "seed":
            return await self._seed(seed, ids)
        if strategy == "discover":
            return await self._discover(rule, ids)
        return Attempt(
            "unavailable", f"The suite defines no way to construct a {seed.fixture_type}."
        )

    async def _seed(self, seed: Seed, ids: dict[str, str]) -> Attempt:
        run = self._run
        if skip := seeding_gate(run.env.agents[run.planned.home].profile, run.env.facts):
            return Attempt("unavailable", skip.detail)
        listed = await listed_scenarios(run, self._phase)
        if listed and seed.scenario not in listed:
            return Attempt("unavailable", f"{CONTROLLER} has no {seed.scenario}.")
        return await self._run_step(seed.step) or Attempt("resolved", f"By {seed.step.id}.", ids)

    async def _discover(self, rule: FixtureRule, ids: dict[str, str]) -> Attempt:
        if self._catalog is None:
            self._catalog = await self._read_catalog()
        if isinstance(self._catalog, Attempt):
            return self._catalog
        candidates: dict[tuple[str, ...], JsonObject] = {}
        for product in self._catalog:
            product_id = as_text(product.get("product_id"))
            if "pricing_option_id" not in ids:
                candidates[product_id,] = product
            elif product_id == ids["product_id"]:
                for option in objects_in(product.get("pricing_options")):
                    candidates[product_id, as_text(option.get("pricing_option_id"))] = option
        for identity in sorted(candidates):  # code points sort as their UTF-8 bytes do
            taken = identity in self._reusable
            is_free = not taken or (self._reusable[identity] and rule.allow_reuse)
            if all(identity) and is_free and matches(candidates[identity], rule.match):
                found = dict(zip(ids, identity, strict=True))
                return Attempt("resolved", "It is the first match by id.", found)
        return Attempt("unavailable", f"None of {len(candidates)} candidates matches and is free.")

    async def _read_catalog(self) -> list[JsonObject] | Attempt:
        products: list[JsonObject] = []
        cursors: list[str] = []
        while len(cursors) < MAX_PAGES:
            if obstacle := await self._run_step(_page_step(cursors)):
                return obstacle if cursors else self._excused(obstacle)
            page = self._run.last_exchange.fields if self._run.last_exchange else {}
            products += objects_in(page.get("products"))
            pagination = as_object(page.get("pagination"))
            if pagination.get("has_more") is not True:
                return products
            cursor = as_text(pagination.get("cursor"))
            if not cursor or cursor in cursors:
                return self._broken_paging("has_more is true, and there is no new cursor.")
            cursors.append(cursor)
        return self._broken_paging(f"The catalog does not end within {MAX_PAGES} pages.")

    def _excused(self, obstacle: Attempt) -> Attempt:
        """Wholesale listing is optional: a seller that does not declare it may refuse it."""
        run = self._run
        modes = run.env.agents[run.planned.home].profile.capability("media_buy.buying_modes")
        refused = obstacle.disposition == "failed" and run.last_exchange and run.last_exchange.error
        if not refused or "wholesale" in strings_in(modes):
            return obstacle
        self._results.pop()
        return Attempt("unavailable", "The agent neither declares nor serves wholesale listing.")

    def _broken_paging(self, why: str) -> Attempt:
        page = self._results[-1]
        finding = failed(why, check="pagination", description="The whole catalog can be read")
        finding.json_pointer = "/pagination/cursor"
        page.validations.append(finding)
        page.settle()
        return Attempt("failed", why)

    async def _run_step(self, step: Step) -> Attempt | None:
        """None if it passed."""
        result = await self._grade(self._phase, step)
        if result.skip:
            return Attempt("unavailable", result.skip.detail)
        self._results.append(result)
        return None if result.passed else Attempt("failed", f"{step.id}: {result.error}")


def _page_step(cursors: list[str]) -> Step:
    pagination = {"max_results": 100, **({"cursor": cursors[-1]} if cursors else {})}
    return Step(
        id=f"discover_products.{len(cursors) + 1}",
        title="Read the seller's own products",
        task="get_products",
        sample_request={"buying_mode": "wholesale", "account": {}, "pagination": pagination},
        validations=_PAGE_CHECKS,
    )
