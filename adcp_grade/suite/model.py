"""The storyboard language as typed data. The published JSON Schema is generated from it."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from adcp_grade.core.jsonvalue import MISSING, JsonObject, show
from adcp_grade.results.records import Origin, Severity

Name = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0)]


class Node(Struct, kw_only=True, omit_defaults=True):
    """Base of every part of a storyboard."""


class CapabilityGate(Node, kw_only=True):
    path: Name
    equals: Any = MISSING
    contains: Any = MISSING
    not_contains: Any = MISSING
    present: bool | None = None


class ToolFamily(Node, kw_only=True):
    tools: Annotated[list[str], Meta(min_length=2)]
    rationale: str = ""


class RefSet(Node, kw_only=True):
    root: Literal["current_step", "context"] = field(name="from")
    path: str


class RefScope(Node, kw_only=True):
    key: str
    equals: str


class PayloadMatch(Node, kw_only=True):
    path: str
    match: Literal["present", "equals", "contains_any"]
    value: Any = MISSING
    allowed_values: list[Any] = []


class Validation(Node, kw_only=True):
    check: Name
    id: str | None = None
    description: str = ""
    severity: Severity = "required"
    expires_after_version: str | None = None
    permanent_advisory: JsonObject | None = None
    path: str | None = None
    value: Any = MISSING
    allowed_values: list[Any] = []
    pattern: str | None = None
    min: Count | None = None
    max: Count | None = None
    context_key: str | None = None
    params: JsonObject = {}  # free-form arguments for a user's own check kind
    # refs_resolve
    source: RefSet | None = None
    target: RefSet | None = None
    match_keys: list[str] = []
    scope: RefScope | None = None
    on_out_of_scope: Literal["warn", "ignore", "fail"] = "warn"
    # upstream_traffic
    min_count: Count = 1
    endpoint_pattern: str | None = None
    payload_must_contain: list[PayloadMatch] = []
    identifier_paths: list[str] = []
    purpose_filter: list[str] = []
    since: str | None = None
    attestation_mode_required: Literal["raw"] | None = None

    @property
    def candidates(self) -> list[Any]:
        """The values that the check accepts: `allowed_values` wins over `value`."""
        return self.allowed_values or ([] if self.value is MISSING else [self.value])

    @property
    def expected(self) -> Any:
        """The same as the author wrote them, for a result to show."""
        return self.allowed_values or self.value

    @property
    def in_brief(self) -> str:
        """Its kind, its path and the values that it accepts."""
        accepted = " or ".join(map(show, self.candidates))
        return " ".join(filter(None, (self.check, self.path, accepted)))


class MatchClause(Node, kw_only=True):
    path: str
    operator: Literal[
        "equals", "present", "contains_all", "any_match", "canonical_format_satisfies"
    ]
    value: Any = MISSING
    where: list["MatchClause"] = []


class ContextOutput(Node, kw_only=True):
    name: str | None = None
    key: str | None = None  # a synonym of `name`
    path: str | None = None
    generate: Literal["uuid_v4", "opaque_id"] | None = None
    where: list[MatchClause] = []  # capture the first value at `path` that matches, if any does
    # capture what is made from the value at `path`
    derive: (
        Literal["format_samples", "capability_samples", "transformer_samples", "provenance_demands"]
        | None
    ) = None

    @property
    def target(self) -> str:
        return self.name or self.key or ""


class ContextInput(Node, kw_only=True):
    key: Name
    inject_at: Name


class StepAuth(Node, kw_only=True):
    type: Literal["api_key", "basic", "oauth_bearer"]
    value: str | None = None
    from_test_kit: bool | str = False
    value_strategy: (
        Literal[
            "random_invalid",
            "random_invalid_jwt",
            "altered",
            "truncated",
            "extended",
            "empty",
            "without_alias",
        ]
        | None
    ) = None


class StepInvariants(Node, kw_only=True):
    disable: list[str] = []


class InvariantChoice(Node, kw_only=True):
    disable: list[str] = []
    enable: list[str] = []


class ParallelDispatch(Node, kw_only=True):
    count: Annotated[int, Meta(ge=2, le=10)]
    same_idempotency_key: bool = True
    barrier_timeout_ms: Count = 5000
    mode: Literal["process_local", "distributed"] = "process_local"


class RateLimitTrip(Node, kw_only=True):
    trip_target_task: Name
    trip_target_sample_request: JsonObject
    max_attempts: Annotated[int, Meta(ge=50, le=500)]
    replay_max_wait_seconds: Seconds = 30


class WebhookFilter(Node, kw_only=True):
    operation_id: str | None = None
    body: JsonObject = {}


class RetryTrigger(Node, kw_only=True):
    count: Annotated[int, Meta(ge=1, le=10)] = 3
    http_status: Literal[307, 401, 409, 429, 500, 502, 503, 504] = 503


class CatalogBinding(Node, kw_only=True):
    macro: Name
    catalog_item_id: str = ""
    vector_name: str | None = None
    raw_value: str | None = None
    expected_encoded: str | None = None


class Step(Node, kw_only=True):
    id: Name
    task: Name
    title: str = ""
    narrative: str = ""
    expected: str = ""
    doc_ref: str | None = None
    task_default: str | None = None
    schema_ref: str | None = None
    response_schema_ref: str | None = None
    agent: str | None = None
    auth: Literal["none", "second_principal"] | StepAuth | None = None
    headers: dict[str, str] = {}  # sent beside the operator's credential
    same_session: bool = False  # send `auth` on the operator's MCP session, not on a new one
    new_session: bool = False  # send it on a second MCP session or A2A conversation
    stateful: bool = False
    expect_error: bool = False
    severity: Severity = "required"
    omit_idempotency_key: bool = False
    requires_tool: str | None = None
    requires_contract: str | None = None
    provides_state_for: str | list[str] = []
    contributes: bool | None = None
    contributes_to: str | None = None
    contributes_if: str | None = None
    invariants: StepInvariants | None = None
    sample_request: JsonObject | None = None
    if_declined: list[JsonObject] = []  # context values to send it again with, in turn
    context_inputs: list[ContextInput] = []
    context_outputs: list[ContextOutput] = []
    validations: list[Validation] = []
    parallel_dispatch: ParallelDispatch | None = None
    probes: list[str] = []  # generated requests to send, in place of a sample
    rate_limit_trip: RateLimitTrip | None = None
    # webhook steps
    triggered_by: str | None = None
    filter: WebhookFilter | None = None
    timeout_seconds: Seconds | None = None
    expect_idempotency_key: bool = True
    webhook_payload_schema_ref: str | None = None
    response_schema_webhook_ref: str | None = None  # the older name of the field above
    expect_max_deliveries_per_logical_event: Count | None = None
    retry_trigger: RetryTrigger | None = None
    expect_min_deliveries: Count = 2
    verify_signature_on_every_delivery: bool = True
    require_tag: str | None = None
    vector_ref: str | None = None
    same_event_as: str | None = None
    unlisted_tool: Name | None = None  # what expect_unknown_tool calls
    # expect_substitution_safe
    source: Literal["html_inline", "url_fetch"] = "html_inline"
    source_path: str | None = None
    macro_template: str | None = None
    catalog_bindings: list[CatalogBinding] = []
    require_every_binding_observed: bool = True
    # for readers and upstream linters only
    comply_scenario: str | None = None
    negative_path: str | None = None
    expected_arm: str | None = None
    sample_request_skip_schema: bool = False
    sample_response: JsonObject | None = None
    reviewer_checks: list[str] = []

    def checks_of(self, kind: str) -> list[Validation]:
        return [check for check in self.validations if check.check == kind]

    def values_accepted_by(self, kind: str) -> list[Any]:
        return [value for check in self.checks_of(kind) for value in check.candidates]

    @property
    def has_bad_credential(self) -> bool:
        return isinstance(self.auth, StepAuth) and self.auth.value_strategy is not None

    @property
    def stands_in_for(self) -> list[str]:
        peers = self.provides_state_for
        return [peers] if isinstance(peers, str) else peers


class BranchSet(Node, kw_only=True):
    id: Name
    semantics: Literal["any_of"] = "any_of"


class Phase(Node, kw_only=True):
    id: Name
    title: str = ""
    narrative: str = ""
    comment: str = field(default="", name="$comment")
    optional: bool = False
    skip_if: str | None = None
    releases: list[Annotated[str, Meta(pattern=r"^[0-9]+\.[0-9]+\+?$")]] = []  # `3.1`, or `3.1+`
    requires_capability: CapabilityGate | None = None
    depends_on: list[str] | None = None  # None means every earlier phase
    branch_set: BranchSet | None = None
    steps: list[Step] = []

    def flag_of(self, step: Step) -> str | None:
        """The flag that a step of this phase contributes when it passes."""
        return self.branch_set.id if step.contributes and self.branch_set else step.contributes_to

    @property
    def branch_flags(self) -> set[str]:
        """The sets of alternatives that this phase is one of, declared or implied by its steps."""
        if self.branch_set:
            return {self.branch_set.id}
        return {s.contributes_to for s in self.steps if s.contributes_to and self.optional}


class Prerequisites(Node, kw_only=True):
    description: str = ""
    test_kit: str | None = None
    controller_seeding: bool = False
    vectors: str | None = None


class FixtureRule(Node, kw_only=True):
    handle: Name
    product_handle: str | None = None
    strategies: Annotated[list[Literal["seed", "discover", "construct"]], Meta(min_length=1)]
    match: list[MatchClause] = []
    allow_reuse: bool = False


class FixtureResolution(Node, kw_only=True):
    products: list[FixtureRule] = []
    pricing_options: list[FixtureRule] = []


class Storyboard(Node, kw_only=True):
    id: Name
    phases: list[Phase]
    title: str = ""
    version: str = ""
    summary: str = ""
    narrative: str = ""
    track: str = "other"
    introduced_in: str | None = None
    required_tools: list[str] = []
    required_any_of_tools: Annotated[list[ToolFamily], Meta(min_length=1)] | None = None
    requires: Annotated[list[str], Meta(min_length=1)] | None = None
    requires_capability: CapabilityGate | None = None
    requires_all_capabilities: Annotated[list[CapabilityGate], Meta(min_length=2)] | None = None
    requires_scenarios: list[str] = []
    default_agent: str | None = None
    prerequisites: Prerequisites = field(default_factory=Prerequisites)
    context: JsonObject = {}
    fixtures: dict[str, list[JsonObject]] = {}
    fixture_resolution: FixtureResolution | None = None
    invariants: list[str] | InvariantChoice = []
    protocol_rules: bool = False  # ours: the rules judge its calls, even under `--file`
    # for readers only
    category: str = ""
    protocol: str = ""
    status: str = ""
    agent: JsonObject = {}
    caller: JsonObject = {}
    grading: JsonObject = {}
    references: JsonObject = {}
    platform_types: list[str] = []

    def steps(self) -> Iterator[tuple[Phase, Step]]:
        return ((phase, step) for phase in self.phases for step in phase.steps)

    @property
    def step_count(self) -> int:
        return sum(len(phase.steps) for phase in self.phases)


class LoadedStoryboard(Struct, kw_only=True):
    """A storyboard, where it came from, and the test kit that it names."""

    storyboard: Storyboard
    origin: Origin
    file: str  # relative to `compliance/` or `storyboards/`; as given for a user's file
    kit: JsonObject = {}
    unreadable: str = ""  # why the file cannot be read; the storyboard is then only a stand-in
