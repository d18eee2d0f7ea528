"""A prober for the fixed probes of a default run: it keeps what it sends, for the rules."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from adcp_grade.client import Client, Route
from adcp_grade.core.exchange import Exchange, Purpose, is_served
from adcp_grade.core.jsonvalue import Json, JsonObject, as_list, as_object, as_text
from adcp_grade.probes.cases import Case, remoteness
from adcp_grade.probes.overlap import Overlap
from adcp_grade.probes.prober import Prober
from adcp_grade.results.skips import SkipStep
from adcp_grade.rules import probe_labels as labels
from adcp_grade.spec import tasks
from adcp_grade.spec.resources import ENDING_TASKS, RESOURCES, resource_made_by
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.sites import Site

FULL_PAGE = 100
_MAX_TIMEOUTS = 2  # in one step
_NEAR_SITES = 120
_MAX_REMOTENESS = 2
_NEVER_REACH_THE_TASK = (
    *(labels.NO_CREDENTIAL, labels.MADE_UP_CREDENTIAL),
    *(labels.SHORT_KEY, labels.MALFORMED_RETRY, labels.NO_TIME_ZONE),
)
_ID_FIELDS = (
    *dict.fromkeys(each.id_field for each in RESOURCES),
    *("signal_agent_segment_id", "brand_id", "task_id"),
)


class Examiner(Prober):
    def __init__(self, client: Client, schemas: Schemas) -> None:
        super().__init__(client, schemas)
        self.test_id = ""
        self.sent: list[Exchange] = []  # since `begin`
        self.accounts: dict[str, JsonObject] = {}  # of strangers, by caller; empty if there is none
        self._settled: set[str] = set()
        self._overlap = Overlap(client.agent.shared.pace)

    def begin(self, test_id: str) -> None:
        self.test_id, self.sent = test_id, []

    @property
    def is_hanging(self) -> bool:
        """Each further call would cost the whole timeout, and show nothing new."""
        faults = [each.fault.kind for each in self.sent if each.fault]
        return faults.count("timeout") >= _MAX_TIMEOUTS

    async def send(
        self, task: str, request: JsonObject, purpose: Purpose, *, timeout: float | None = None
    ) -> Exchange:
        if self.is_hanging:
            return self.sent[-1]
        exchange = await super().send(task, request, self._placed(purpose), timeout=timeout)
        return self._keep(exchange)

    async def probe(
        self, task: str, request: JsonObject, label: str, route: Route | None = None, **more: Any
    ) -> Exchange:
        """Nothing is learned from the reply, which may be a stranger's or a mistake."""
        if self.is_hanging:
            return self.sent[-1]
        purpose = self._placed(labelled(label, **more))
        return self._keep(await self.client.send(task, request, purpose, route or Route()))

    async def post(
        self, task: str, request: JsonObject, purpose: Purpose, route: Route | None = None
    ) -> None:
        """A probe whose reply only the rules read, so the next need not wait for it."""
        if self.is_hanging:
            return
        send = partial(self.client.send, task, request, self._placed(purpose), route or Route())
        if self._may_overlap(task, purpose):
            await self._overlap.start(send)
        else:
            with suppress(SkipStep):
                self._keep(await send())

    @asynccontextmanager
    async def posting(self) -> AsyncIterator[None]:
        """At its end, `sent` has all that was posted."""
        try:
            yield
            self.sent += await self._overlap.collect()
        finally:
            self._overlap.abandon()

    def _may_overlap(self, task: str, purpose: Purpose) -> bool:
        """Writes may only if none changes what another does, and none can turn out to be live."""
        agent = self.client.agent
        if task not in self.served or task in agent.shared.pace.bulky:
            return False
        if not tasks.is_write(task, {}):
            return True
        is_turned_away = purpose.probe in _NEVER_REACH_THE_TASK and task not in ENDING_TASKS
        is_apart = is_turned_away or resource_made_by(task) is not None
        return is_apart and not agent.gate.is_in_doubt

    def _placed(self, purpose: Purpose) -> Purpose:
        return replace(purpose, test_id=self.test_id, scope=self.client.scope)

    def _keep(self, exchange: Exchange) -> Exchange:
        self.sent.append(exchange)
        if exchange.operation in ENDING_TASKS and is_served(exchange):
            self.knowledge.forget_made()
        return exchange

    async def settle(self, task: str) -> Exchange | None:
        """Look for the task's working request, once. Gives the last try, if this call made any."""
        if task in self._settled:
            return None
        self._settled.add(task)
        await self.find_recipe(task)
        return next((each for each in reversed(self.sent) if each.operation == task), None)

    async def settle_makers(self, task: str) -> None:
        """Of the things that the task acts on, where no earlier step has."""
        for resource in RESOURCES:
            if task in (*resource.changed_by, resource.read_by, resource.ended_by):
                for maker in set(resource.made_by).intersection(self.tasks):
                    await self.settle(maker)

    async def working(self, task: str) -> JsonObject:
        return await self.request(Case(task))

    async def listing(self, task: str) -> JsonObject:
        """The request for all that the account has, on one page."""
        request = await self.working(task)
        request.pop(f"{tasks.task_of(task).id_key}s", None)
        if task == "get_media_buys":  # by default it lists only the active ones
            statuses = (site for site in self.sites(task) if site.path == ("status_filter", 0))
            for site in islice(statuses, 1):
                request["status_filter"] = site.shape.members
        if "pagination" in self.shape(task).names:
            request["pagination"] = {"max_results": FULL_PAGE}
        return request

    def unknown_id(self, like: str) -> str:
        """Of the same length and alphabet, since an agent may check the form of an id first."""
        digits = self.client.ids.uuid().replace("-", "")
        if len(like) < 16:
            return f"{like}{digits[:12]}"
        return like[:-8] + digits[:8]

    def is_ours(self, field: str, name: Json) -> bool:
        return any(record[field] == name for record in self.knowledge.made(field))


def labelled(label: str, **more: Any) -> Purpose:
    return Purpose(**{"expects": "either", "probe": label, **more})


class Target(NamedTuple):
    """The top-level field that says what a request is about."""

    field: str
    name: str
    is_list: bool

    @property
    def id_field(self) -> str:
        return self.field.removesuffix("s")

    def replaced(self, request: JsonObject, name: str) -> JsonObject:
        return {**request, self.field: [name] if self.is_list else name}


def target_of(task: str, request: JsonObject) -> Target | None:
    made = resource_made_by(task)
    for field in _ID_FIELDS:
        if made and made.batch and field == made.id_field:
            continue  # the buyer chooses it
        if name := as_text(request.get(field)):
            return Target(field, name, False)
        if name := as_text(next(iter(as_list(request.get(f"{field}s"))), None)):
            return Target(f"{field}s", name, True)
    return None


class Subject:
    """One task under examination."""

    def __init__(self, examiner: Examiner, task: str, first: Exchange | None) -> None:
        self.examiner, self.task = examiner, task
        self.first = first  # the call that found its working request, if this step made it
        self.refused_key = ""  # an idempotency key that only a refused request has had

    @property
    def is_served(self) -> bool:
        return self.task in self.examiner.served

    @property
    def first_request(self) -> JsonObject:
        return as_object(self.first and self.first.request)

    @property
    def has_stored_reply(self) -> bool:
        """The agent has promised to replay its reply to the first request."""
        is_keyed = "idempotency_key" in self.first_request and tasks.is_write(self.task, {})
        return is_keyed and self.is_served and self.examiner.client.profile.replays_writes

    @cached_property
    def sites(self) -> list[Site]:
        """Those nearest to what the task is about."""
        found = islice(self.examiner.sites(self.task), _NEAR_SITES)
        return [site for site in found if remoteness(site) <= _MAX_REMOTENESS]

    async def post(
        self, request: JsonObject, label: str, route: Route | None = None, **more: Any
    ) -> None:
        await self.examiner.post(self.task, request, labelled(label, **more), route)

    async def try_probe(
        self, request: JsonObject, label: str, route: Route | None = None, **more: Any
    ) -> Exchange | None:
        """None if the write gate holds it back."""
        with suppress(SkipStep):
            return await self.examiner.probe(self.task, request, label, route, **more)
        return None
