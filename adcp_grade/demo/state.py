"""Everything the seller remembers. Replicas that are given one `State` behave as one agent."""

import secrets
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.signing import MemoryReplayStore

if TYPE_CHECKING:
    from adcp_grade.signing.keys import SigningKey
    from adcp_grade.spec.schemas import Schemas

TERMINAL = ("completed", "canceled", "rejected")


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime | None = None) -> str:
    return (moment or now()).astimezone(UTC).isoformat().replace("+00:00", "Z")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


@dataclass
class Buy:
    media_buy_id: str
    currency: str
    start: datetime
    end: datetime
    packages: list[JsonObject]  # as the wire shows them
    status: str = "pending_creatives"
    held: bool = False  # the buyer has paused it, whether or not it has started
    revision: int = 1
    confirmed_at: str = field(default_factory=stamp)
    details: JsonObject = field(default_factory=dict)  # context, cancellation, rejection_reason
    metrics: JsonObject = field(default_factory=lambda: {"impressions": 0, "spend": 0})
    finality: JsonObject = field(default_factory=dict)

    @property
    def live_packages(self) -> list[JsonObject]:
        return [package for package in self.packages if not package.get("canceled")]

    @property
    def budget(self) -> float:
        return float(sum(package.get("budget", 0) for package in self.live_packages))


@dataclass
class Task:
    """Work that was accepted as `submitted`."""

    task_id: str
    task_type: str
    request: JsonObject
    result: JsonObject | None = None
    created_at: str = field(default_factory=stamp)
    updated_at: str = field(default_factory=stamp)


@dataclass
class Account:
    account_id: str
    brand: JsonObject
    operator: str
    sandbox: bool
    status: str = "active"
    settings: JsonObject = field(default_factory=lambda: {"billing": "operator"})
    buys: dict[str, Buy] = field(default_factory=dict)
    creatives: dict[str, JsonObject] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    deferrals: dict[str, JsonObject] = field(default_factory=dict)  # by the tool to defer once
    # What the test controller has added to the catalogue, for this account alone.
    products: dict[str, JsonObject] = field(default_factory=dict)
    formats: dict[str, JsonObject] = field(default_factory=dict)
    creative_seeds: dict[str, object] = field(default_factory=dict)  # each one's fixture
    outages: dict[str, str] = field(default_factory=dict)  # an unreachable upstream, by tool


@dataclass
class State:
    url: str = ""  # the name under which the seller defines its formats
    accounts: dict[str, Account] = field(default_factory=dict)
    # (account, idempotency key) -> (request digest, reply)
    replies: dict[tuple[str, str], tuple[bytes, bytes]] = field(default_factory=dict)
    simulated: tuple[str, ...] = ()  # for every write; see `simulations`
    troubled_at: dict[tuple[str, bytes], float] = field(default_factory=dict)
    # (account, is a write) -> when its recent keys were stored
    inserts: dict[tuple[str, bool], deque[float]] = field(
        default_factory=lambda: defaultdict(deque)
    )
    sessions: set[str] = field(default_factory=set)
    a2a_tasks: dict[str, JsonObject] = field(default_factory=dict)
    schemas: "Schemas | None" = None  # the official ones, to validate requests by
    webhook_key: "SigningKey | None" = None
    # The suite's signed-requests kit asks for a cap that a grader can reach.
    nonces: MemoryReplayStore = field(default_factory=lambda: MemoryReplayStore(cap=100))


@dataclass(frozen=True)
class Agent:
    """A seller that is running."""

    url: str  # the MCP endpoint
    a2a_url: str
    state: State
    token: str
    ca_file: Path | None = None  # with webhooks or signing on: the certificate of its brand.json
