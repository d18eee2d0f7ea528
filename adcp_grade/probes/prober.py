"""Sends generated requests to one agent, and learns from each reply."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from adcp_grade.client import Agent, Client
from adcp_grade.client.defaults import version_fields
from adcp_grade.core.exchange import Exchange, Expectation, Purpose, is_served
from adcp_grade.core.jsonvalue import MISSING, JsonObject, as_object, as_text, objects_in
from adcp_grade.probes.cases import Case
from adcp_grade.probes.drafts import Buyer, Draft, Edit, broken
from adcp_grade.probes.knowledge import MAX_RECORDS, Knowledge
from adcp_grade.results.skips import Skip, SkipStep
from adcp_grade.spec import tasks
from adcp_grade.spec.examples import Examples
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.resources import (
    ENDING_TASKS,
    Resource,
    resource_changed_by,
    resource_made_by,
)
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.shapes import Shape, shapes_of
from adcp_grade.spec.sites import Site, sites_of, value_at

# Optional in the schema, but a request has little to act on without them.
_USUAL_FIELDS = {
    "get_products": ("brief",),
    "create_media_buy": ("packages.0",),
    "update_media_buy": ("packages.0.budget",),
    "get_media_buys": ("media_buy_ids.0",),
    "get_media_buy_delivery": ("media_buy_ids.0",),
    "build_creative": ("target_format_id", "message", "creative_manifest"),
    "activate_signal": ("pricing_option_id",),
    "check_governance": ("tool", "payload"),
    "report_plan_outcome": ("check_id",),
    "sync_accounts": ("accounts.0",),
    "sync_audiences": ("audiences.0",),
    "sync_catalogs": ("catalogs.0.catalog_id", "catalogs.0.url"),
    "sync_event_sources": ("event_sources.0",),
    "sync_plans": ("plans.0",),
}
_CATALOGUES = ("get_products", "get_signals", "get_rights", "search_brands")
_ACCOUNT_WRITES = ("sync_accounts", "sync_governance")  # they change what later calls may do
_AGENT_WIDE = (tasks.CONTROLLER, "sync_agent_notification_configs")
_NEVER_SENT = "delete_missing"  # it removes what this run did not make
_MAX_TRIES = 5
_NEAR_SITES = 150  # a refusal asks for a field near the top, if for any


class Recipe(NamedTuple):
    """How to build a request that the agent serves."""

    edits: tuple[Edit, ...] = ()
    pick: int = 0


class Prober:
    """A method that sends raises `SkipStep` for a write that may not be sent."""

    def __init__(self, client: Client, schemas: Schemas) -> None:
        self.client, self.schemas, self.knowledge = client, schemas, Knowledge()
        self.recipes: dict[str, Recipe] = {}
        self.served: set[str] = set()  # the tasks whose recipe has worked
        self.withheld: dict[str, Skip] = {}  # the tasks whose plainest request may not be sent
        self._shapes, self._spare = shapes_of(schemas), JsonObject()
        self._clock = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)
        self._making: set[str] = set()

    @classmethod
    async def open(cls, agent: Agent, schemas: Schemas, scope: str) -> "Prober":
        prober = cls(await Client.open(agent, scope=scope, version=schemas.version), schemas)
        if not agent.profile.tools.isdisjoint(_ACCOUNT_WRITES):
            spare = await Client.open(agent, scope=f"{scope}/spare")
            await spare.close()
            if spare.account != prober.client.account:
                prober._spare = spare.account
        return prober

    def take_over_from(self, earlier: "Prober") -> None:
        """Go on with what was learned of the same agent before it was restarted."""
        self.knowledge = earlier.knowledge
        self.recipes, self.served, self.withheld = earlier.recipes, earlier.served, earlier.withheld
        self.client.products |= earlier.client.products

    @property
    def tasks(self) -> list[str]:
        return offered_tasks(self.client.profile, self.schemas)

    def shape(self, task: str) -> Shape:
        return self._shapes.of_file(self._ref(task))

    def sites(self, task: str, openings: Callable[[Site], int] = lambda _: 1) -> Iterator[Site]:
        found = sites_of(self.shape(task), Examples(self._clock), openings)
        return (site for site in found if _NEVER_SENT not in site.path)

    def is_valid(self, task: str, request: JsonObject) -> bool:
        return self.schemas.is_valid(self._ref(task), request)

    def invalid_places(self, task: str, request: JsonObject) -> list[str]:
        """As JSON pointers."""
        judgement = self.schemas.judge(self._ref(task), request)
        return [issue.instance_path for issue in judgement.strict.issues] if judgement else []

    def _ref(self, task: str) -> str:
        return as_text(self.schemas.task_entry(task).get("request_schema"))

    async def request(self, case: Case) -> JsonObject:
        """The task's working request with the case's edits. What it acts on is made first."""
        draft = self._draft(case)
        edits = [*self.recipes.get(case.task, Recipe()).edits, *case.edits]
        request = draft.build(edits)
        if any([await self.make(resource) for resource in draft.lacking]):
            request = self._draft(case).build(edits)
        request = await self.client.with_defaults(case.task, request, Purpose(expects="either"))
        return broken(request, case.edits)

    def _draft(self, case: Case) -> Draft:
        account = self.client.account
        if case.task in _ACCOUNT_WRITES:
            if not self._spare:
                detail = f"{case.task} would change an account that this run did not make."
                raise SkipStep("probe_skipped", detail)
            account = self._spare
        fields = {**account, "account": account}
        fields |= dict.fromkeys(("brand", "buyer", "buyer_brand"), self.client.brand)
        # A governance agent may tie the caller to the credential.
        if caller := self.client.agent.shared.options.context.get("caller"):
            fields["caller"] = caller
        buyer = Buyer(
            fields, version_fields(self.schemas.version), self._clock, self.client.ids.uuid
        )
        pick = self.recipes.get(case.task, Recipe()).pick + case.pick
        shape = self.shape(case.task)
        return Draft(case.task, shape, buyer, self.knowledge, pick, reuses_name=case.reuses_name)

    async def send(
        self, task: str, request: JsonObject, purpose: Purpose, *, timeout: float | None = None
    ) -> Exchange:
        purpose = replace(purpose, scope=purpose.scope or self.client.scope)
        exchange = await self.client.send(task, request, purpose, timeout=timeout)
        if exchange.succeeded and not purpose.is_malformed:
            self._learn(exchange)
        return exchange

    async def send_plain(self, task: str, *, timeout: float | None = None) -> Exchange:
        case = Case(task)
        request, purpose = await self.request(case), await self.purpose(case)
        return await self.send(task, request, purpose, timeout=timeout)

    async def purpose(self, case: Case, *, is_malformed: bool = False) -> Purpose:
        """A write must be refused if it breaks a field that the working request has."""
        expects: Expectation = "either"
        if is_malformed and tasks.is_write(case.task, {}):
            working = await self.request(Case(case.task))
            if any(_is_needed(edit, working) for edit in case.edits):
                expects = "refusal"
        return Purpose(
            test_id=f"{self.client.scope}/{case.task}",
            expects=expects,
            is_malformed=is_malformed,
            probe=str(case),
            field=case.fields[0] if len(case.edits) == 1 else "",
            has_fresh_key=True,
        )

    def reply_shape(self, task: str) -> Shape:
        return self._shapes.of_file(self.schemas.response_ref(task) or "")

    def _learn(self, exchange: Exchange) -> None:
        task, reply = exchange.operation, exchange.fields
        shape = self.reply_shape(task)
        if resource_made_by(task):
            if not as_object(exchange.request).get("dry_run"):
                self.knowledge.learn_made(task, shape, reply)
        elif not resource_changed_by(task):
            self.knowledge.learn_shown(shape, reply)
        for product in objects_in(reply.get("products"))[:MAX_RECORDS]:
            if len(self.client.products) < 2 * MAX_RECORDS:
                self.client.products.setdefault(as_text(product.get("product_id")), product)

    async def make(self, resource: Resource) -> bool:
        maker = next((task for task in resource.made_by if task in self.served), None)
        if maker is None or maker in self._making:
            return False
        self._making.add(maker)
        try:
            return is_served(await self.send_plain(maker))
        finally:
            self._making.discard(maker)

    async def find_recipe(self, task: str) -> None:
        """Start from the plainest request, and add what each refusal asks for."""
        near = list(islice(self.sites(task), _NEAR_SITES))
        usual = ("account", *_USUAL_FIELDS.get(task, ()))
        first = Recipe(tuple(Edit(site) for name in usual for site in _first_at(near, name)))
        try:
            for start in dict.fromkeys((first, Recipe(first.edits[:1]), Recipe())):
                if await self._improve(task, start, near, _MAX_TRIES if start is first else 1):
                    self.served.add(task)
                    return
        except SkipStep as skipped:
            self.withheld[task] = skipped.skip
        self.recipes[task] = first

    async def _improve(self, task: str, recipe: Recipe, near: list[Site], tries: int) -> bool:
        for _ in range(tries):
            self.recipes[task] = recipe
            exchange = await self.send_plain(task)
            if is_served(exchange):
                return True
            asked_for = _asked_for(exchange, near)
            if asked_for and await self._stays_valid(task, Edit(asked_for)):
                recipe = Recipe((*recipe.edits, Edit(asked_for)), recipe.pick)
            else:
                recipe = Recipe(recipe.edits, recipe.pick + 1)
        return False

    async def _stays_valid(self, task: str, edit: Edit) -> bool:
        return self.is_valid(task, await self.request(Case(task, (edit,))))


def offered_tasks(profile: AgentProfile, schemas: Schemas) -> list[str]:
    """What the agent offers and the suite describes, in the order of a resource's life."""
    offered = (task for task in profile.tools if task not in _AGENT_WIDE)
    described = (task for task in offered if schemas.task_entry(task).get("request_schema"))
    return sorted(described, key=_place_in_life)


def _is_needed(edit: Edit, working: JsonObject) -> bool:
    """An optional field that is null, or a version that is only a hint, may be read as absent."""
    site = edit.site
    if site.name.startswith("adcp_") or value_at(working, site.path) is MISSING:
        return False
    return site.is_required or edit.variation.make(None) is not None


def _first_at(sites: list[Site], path: str) -> list[Site]:
    return [site for site in sites if ".".join(map(str, site.path)) == path][:1]


def _asked_for(refusal: Exchange, sites: list[Site]) -> Site | None:
    """An absent field that the refusal names, of an object that the request has."""
    said = [refusal.error.get("field"), refusal.error.get("message"), refusal.error_text]
    words = set(re.findall(r"\w+", next(filter(None, map(as_text, said)), "")))
    words |= set(re.findall(r"\w+_\w+", " ".join(map(as_text, said))))
    for site in sites:
        is_named = bool(site.path) and site.path[-1] in words
        is_absent = value_at(refusal.request, site.path) is MISSING
        if is_named and is_absent and value_at(refusal.request, site.path[:-1]) is not MISSING:
            return site
    return None


def _place_in_life(task: str) -> tuple[int, str]:
    """What shows the agent's offer comes first, then what makes things, and what ends them last."""
    if task.startswith("list_") or task in _CATALOGUES:
        return 0, task
    if resource_made_by(task):
        return 1, task
    if task in ENDING_TASKS:
        return 4, task
    if tasks.is_write(task, {}):
        return 3, task
    return 2, task
