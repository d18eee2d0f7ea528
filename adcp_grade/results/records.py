"""Results as they are saved. Users keep these files: add fields with defaults, never rename."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from adcp_grade.core.exchange import ExtractionPath, TransportName
from adcp_grade.core.finding import Defect as Defect
from adcp_grade.core.finding import SchemaIssue as SchemaIssue
from adcp_grade.core.finding import SchemaVerdict as SchemaVerdict
from adcp_grade.core.finding import Severity as Severity
from adcp_grade.core.hints import SavedHint
from adcp_grade.core.jsonvalue import MISSING, JsonObject
from adcp_grade.core.redaction import Sensitive, is_secret_key
from adcp_grade.results.skips import Skip, SkipReason, known_reason

FORMAT_VERSION = 1
FUZZ_STORYBOARD = "fuzz"
RULES_STORYBOARD = "protocol_rules"  # the id under which the `extra` track's rules are reported

# The output contract's allowlist.
_KEPT_HEADERS = frozenset(
    {"content-type", "content-length", "content-encoding", "www-authenticate", "location"}
    | {"retry-after", "x-request-id", "x-correlation-id"}
)

Origin = Literal["official", "builtin", "file"]

Status = Literal[
    "passing",
    "failing",
    "not_shown",
    "incomplete",
    "nothing_graded",
    "unreachable",
    "auth_required",
]
# `tolerated` is a failure that the storyboard itself does not count: see `StepResult.optional`.
Outcome = Literal["passed", "failed", "tolerated", "skipped"]
CheckOutcome = Literal["held", "missed", "not_graded"]
Stop = Literal["interrupted", "cut_short", "unreachable", "auth_required", "grader_fault"]
Standing = Literal["passed", "failed", "skipped"]
ExclusionReason = Literal["explicit_scope_excluded", "version_excluded", "profile_excluded"]
ClaimVerdict = Literal["full", "partial", "not_shown", "failed"]


class Record(Struct, kw_only=True, omit_defaults=True):
    """Base of every part of a result."""


class RequestRecord(Record, kw_only=True):
    transport: TransportName
    operation: str
    payload: Any
    url: str | None = None


class ResponseRecord(Record, Sensitive, kw_only=True):
    transport: TransportName
    payload: Any
    status: int | None = None
    headers: dict[str, str] = {}
    duration_ms: float | None = None

    def hide_more(self, masked: Callable[[Any], Any]) -> None:
        self.headers = {name: text for name, text in self.headers.items() if name in _KEPT_HEADERS}


class Extraction(Record, kw_only=True):
    path: ExtractionPath
    note: str | None = None


class SkipRecord(Record, kw_only=True):
    reason: str
    detail: str


class SchemaUsed(Record, kw_only=True):
    schema_id: str
    schema_url: str


class Citation(Record, kw_only=True):
    """An entry of the catalogue of requirements."""

    id: str
    text: str
    url: str


class _Judged:
    """A check or an invariant, which passed, missed or was not graded: exactly one of the three."""

    if not TYPE_CHECKING:  # the struct holds the field
        __slots__ = ()
    passed: bool

    @property
    def was_graded(self) -> bool:
        raise NotImplementedError

    def __post_init__(self) -> None:
        self.passed = self.passed and self.was_graded

    @property
    def missed(self) -> bool:
        return self.was_graded and not self.passed

    @property
    def outcome(self) -> CheckOutcome:
        if not self.was_graded:
            return "not_graded"
        return "held" if self.passed else "missed"

    def as_saved(self) -> Self:
        """Only for encoding. The output contract wants `passed: true` on what was not graded."""
        if self.was_graded:
            return self
        saved = copy(self)
        saved.passed = True
        return saved


class ValidationResult(Record, _Judged, Sensitive, kw_only=True):
    check: str
    passed: bool
    description: str
    id: str | None = None
    severity: Severity = "required"
    severity_promoted_from_advisory: bool | None = None
    not_applicable: bool = False  # not graded
    note: str | None = None
    path: str | None = None
    error: str | None = None
    error_code: str | None = None  # the stable code of a webhook, signing or OAuth failure
    json_pointer: Any = MISSING
    expected: Any = MISSING
    actual: Any = MISSING
    schema_id: Any = MISSING
    schema_url: Any = MISSING
    request: RequestRecord | None = None
    response: ResponseRecord | None = None
    remediation: str | None = None
    observations: list[Any] = []
    warning: str | None = None
    strict: SchemaVerdict | None = None
    lenient: SchemaVerdict | None = None
    known_failure: str | None = None  # listed in the baseline, with this reason
    defects: list[Defect] = []  # all that a missed check found, though it may show only some
    requirements: list[Citation] = []  # what a missed check enforces
    grader_fault: bool = False  # not graded, because our code or a plugin's raised an error

    @property
    def was_graded(self) -> bool:
        return not self.not_applicable

    @property
    def blocks(self) -> bool:
        """Whether this result fails its step."""
        return self.missed and self.severity == "required"

    def hide_more(self, masked: Callable[[Any], Any]) -> None:
        field = (self.path or "").rpartition(".")[2]
        if self.missed and is_secret_key(field):
            self.expected = self.expected and masked(self.expected)
            self.actual = self.actual and masked(self.actual)


class AssertionResult(Record, _Judged, kw_only=True):
    assertion_id: str
    passed: bool
    description: str
    scope: Literal["step", "storyboard"]
    step_id: str | None = None
    error: str | None = None
    hint: SavedHint | None = None
    grader_fault: bool = False  # not graded, because the hook raised `error`
    known_failure: str | None = None

    @property
    def was_graded(self) -> bool:
        return not self.grader_fault

    @property
    def fails_storyboard(self) -> bool:
        """A miss at one step is a check of that step, and fails the storyboard only through it."""
        return self.missed and self.scope == "storyboard"


class Notice(Record, kw_only=True):
    severity: str
    code: str
    message: str
    effective_version: str | None = None
    capability_path: str | None = None
    capability_pointer: str | None = None


class Provenance(Record, kw_only=True):
    source_step_id: str
    source_kind: Literal["context_outputs", "convention", "generator"]
    response_path: str | None = None
    source_task: str | None = None


class StepPreview(Record, kw_only=True):
    step_id: str
    phase_id: str
    title: str
    task: str
    narrative: str = ""
    expected: str = ""
    sample_request: JsonObject | None = None


class StepResult(Record, kw_only=True):
    storyboard_id: str
    phase_id: str
    step_id: str
    title: str
    task: str
    passed: bool  # false when skipped: what did not run is never a pass
    skipped: bool
    duration_ms: float
    validations: list[ValidationResult]
    extraction: Extraction
    context: JsonObject
    skip_reason: str | None = None  # the detailed reason, a key of `skips.REASONS`
    skip: SkipRecord | None = None  # with the canonical reason
    applies: bool = True  # false on a skipped step of something that the agent does not claim
    served: bool = False  # the agent carried the task out, whatever the checks made of its reply
    deferred: bool = False  # it took the task on, and this step did not see it complete
    expect_error: bool = False
    optional: bool = False  # a failure here is shown, but the storyboard does not count it
    error: str | None = None
    rules_applied: list[str] = []  # what the grader added to the authored request
    context_provenance: dict[str, Provenance] = {}
    agent_url: str | None = None
    agent_index: int | None = None
    # Evidence: kept when a check missed, and always by the `step` command.
    request: RequestRecord | None = None
    response_record: ResponseRecord | None = None
    response: Any = MISSING  # the extracted payload, which `json_pointer` points into
    curl: str | None = None
    rerun: str | None = None
    spec_url: str | None = None
    hints: list[SavedHint] = []
    narrative: str = ""  # the storyboard's reason for the step
    value_sources: list[str] = []  # in words, where the values that it is about came from
    agent_output: str = ""  # what an agent that --start started printed during the call
    alternative_for: str | None = None  # the flag that this branch or another must earn
    next: StepPreview | None = None

    @property
    def test_id(self) -> str:
        return f"{self.storyboard_id}/{self.phase_id}/{self.step_id}"

    @property
    def outcome(self) -> Outcome:
        if self.skipped:
            return "skipped"
        if self.passed:
            return "passed"
        return "tolerated" if self.optional else "failed"

    @property
    def missed(self) -> bool:
        """It was graded and did not pass, whether or not the storyboard counts that."""
        return not self.passed and not self.skipped

    @property
    def why_skipped(self) -> SkipReason | None:
        return known_reason(self.skip_reason)

    @property
    def is_new_failure(self) -> bool:
        """A counted failure that the baseline, if there is one, does not wholly explain."""
        blocking = [check for check in self.validations if check.blocks]
        explained = bool(blocking) and all(check.known_failure is not None for check in blocking)
        return self.outcome == "failed" and not explained

    @property
    def is_rule(self) -> bool:
        return self.storyboard_id == RULES_STORYBOARD

    def settle(self) -> None:
        """Derive its verdict from its checks."""
        blocking = next((check for check in self.validations if check.blocks), None)
        self.passed = blocking is None
        self.error = blocking.error if blocking else None

    def mark_skipped(self, skip: Skip) -> None:
        self.passed, self.skipped, self.skip_reason = False, True, skip.reason
        self.skip = SkipRecord(reason=skip.canonical, detail=skip.detail)

    def as_saved(self) -> "StepResult":
        return replace(self, validations=[check.as_saved() for check in self.validations])


class PhaseResult(Record, kw_only=True):
    phase_id: str
    phase_title: str
    passed: bool
    duration_ms: float
    steps: list[StepResult]


class PassResult(Record, kw_only=True):
    pass_index: int
    dispatch_offset: int
    overall_passed: bool
    passed_count: int
    failed_count: int
    skipped_count: int
    duration_ms: float
    phases: list[PhaseResult]


class StrictSummary(Record, kw_only=True):
    observable: bool
    checked: int
    passed: int
    failed: int
    strict_only_failures: int
    lenient_also_failed: int


class ReplicaCoverage(Record, kw_only=True):
    """How many reads of state written by an earlier step went to another replica."""

    dependent_pairs: int
    crossed_pairs: int


class StoryboardResult(Record, kw_only=True):
    storyboard_id: str
    storyboard_title: str
    track: str
    origin: Origin
    agent_url: str
    status: Standing
    overall_passed: bool
    passed_count: int
    failed_count: int
    skipped_count: int
    total_duration_ms: float
    tested_at: str
    context: JsonObject
    strict_validation_summary: StrictSummary
    phases: list[PhaseResult]  # of the first pass
    passes: list[PassResult] = []
    agent_urls: list[str] = []
    multi_instance_strategy: str | None = None
    replica_coverage: ReplicaCoverage | None = None
    schemas_used: list[SchemaUsed] = []
    assertions: list[AssertionResult] = []
    fixture_resolutions: list[JsonObject] = []
    cut_short: bool = False  # the run ended before this storyboard's last step

    @property
    def is_rules(self) -> bool:
        return self.storyboard_id == RULES_STORYBOARD

    def steps(self) -> Iterator[StepResult]:
        """Every step of every pass. In multi-pass, a test id occurs once a pass."""
        for phases in [each.phases for each in self.passes] or [self.phases]:
            for phase in phases:
                yield from phase.steps


class NotSelected(Record, kw_only=True):
    storyboard_id: str
    reason: ExclusionReason
    detail: str
    steps: int


class SuiteRecord(Record, kw_only=True):
    version: str
    source: str
    digest: str


class RequiredTask(Record, kw_only=True):
    any_of: Annotated[list[str], Meta(min_length=1)]  # the task, or else those that replace it
    offered: bool
    if_tried: bool = False  # it counts only in a run that has a step for it


class ClaimTerms(Record, kw_only=True):
    """What one claim asks of the agent. It is settled before the first step."""

    claim: str
    required: list[RequiredTask]
    storyboards: list[str]  # the official ones that belong to it
    tasks: list[str]  # any other step belongs to it if it calls one of these


class Coverage(Record, kw_only=True):
    """Counts of the steps that apply to the agent."""

    applicable: int
    graded: int
    passed: int
    failed: int


class Claim(Record, kw_only=True):
    claim: str  # `universal`, or an entry of `supported_protocols` or `specialisms`
    verdict: ClaimVerdict
    shown: bool  # a failed claim may be not shown as well
    accepted: bool  # it is failed or not shown, and the baseline allows for that
    official: Coverage
    builtin: Coverage  # with the steps of the user's own files
    tasks_not_served: list[str]
    missing: list[str]  # in words, the gravest first


class OriginSummary(Record, kw_only=True):
    """The result on the official storyboards, the built-in ones or the user's, by itself."""

    origin: Origin
    status: Standing
    steps: Coverage


class BaselineRecord(Record, kw_only=True):
    file: str
    accepted_claims: list[str] = []  # these may be not shown
    now_passing: list[str] = []  # stale entries: they fail the run
    not_graded: list[str] = []  # listed, in scope, and no longer graded
    lost_steps: dict[str, str] = {}  # pinned and not graded, each with why: they fail the run


class Leftover(Record, kw_only=True):
    """Something that the run made on an agent, or may have made, and could not undo."""

    agent_url: str
    kind: str
    name: str  # its id on the agent
    why: str


class CleanUpRecord(Record, kw_only=True):
    undone: int
    left: list[Leftover]


def combined_clean_up(records: Iterable[CleanUpRecord | None]) -> CleanUpRecord | None:
    """Of several agents, or of several shards."""
    present = [record for record in records if record]
    left = [each for record in present for each in record.left]
    undone = sum(record.undone for record in present)
    return CleanUpRecord(undone=undone, left=left) if undone or left else None


class RequirementsRecord(Record, kw_only=True):
    """The id of each MUST of the catalogue that applies to the agent."""

    shown: list[str]
    broken: list[str]
    untested: list[str]


class RequirementCounts(Record, kw_only=True):
    applicable: int
    shown: int
    broken: int
    untested: int


class TaskReach(Record, kw_only=True):
    task: str
    valid_cases: int
    served_cases: int  # of the valid ones
    invalid_cases: int
    fields: int  # of its request, at any depth
    fields_sent: int
    fields_served: int


class FuzzRecord(Record, kw_only=True):
    seed: int
    tasks: list[TaskReach]
    ended_by: str | None = None  # the agent's death


class TrafficRecord(Record, kw_only=True):
    side: str  # that was judged: agent, buyer or both
    version: str | None = None  # of AdCP; none if the traffic does not tell
    calls: int = 0
    unanswered: int = 0  # those of `calls` whose answer is missing or unreadable
    webhooks: int = 0
    left_out: dict[str, int] = {}  # calls that were not judged, by the reason
    unproven: list[str] = []  # rules that failed only if no call is missing


def timestamp() -> str:
    """The present moment, as results write it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class RunInfo(Record, kw_only=True):
    """The facts of a run that its results do not show."""

    agent_urls: list[str]
    started_at: str
    duration_ms: float = 0.0
    protocol: str | None = None
    protocol_revision: str | None = None  # of MCP or A2A
    suite: SuiteRecord | None = None
    schema_mode: str = "strict"
    allow_http: bool = False
    requests: int = 0
    shard: tuple[int, int] | None = None
    suite_choice: str = "all"  # the value of `--suite`
    narrowed_by: list[str] = []  # the options that chose storyboards, such as `--tracks`
    subset: bool = False  # some storyboards of the selection: the last failed, or one pytest item
    claim_terms: list[ClaimTerms] = []  # empty in a result that was saved without claims
    # Why the run did not reach its end, and the selected storyboards that it never finished.
    stopped: Stop | None = None
    stop_detail: str | None = None
    not_run: list[str] = []
    baseline: BaselineRecord | None = None
    clean_up: CleanUpRecord | None = None  # none if the run left nothing to undo
    fuzz: FuzzRecord | None = None
    traffic: TrafficRecord | None = None
    requirements: RequirementsRecord | None = None

    @property
    def is_part(self) -> bool:
        return self.subset or self.shard not in (None, (1, 1))

    @property
    def is_whole(self) -> bool:
        return not self.is_part and not self.narrowed_by


class TrackSummary(Record, kw_only=True):
    track: str
    origin: Origin
    status: Standing
    steps_passed: int
    steps_failed: int
    steps_skipped: int
    steps_not_applicable: int = 0  # those of `steps_skipped` that do not apply to the agent


class RunSummary(Record, kw_only=True):
    total_steps: int
    steps_passed: int
    steps_failed: int
    steps_failed_known: int  # those of `steps_failed` that the baseline lists
    steps_tolerated: int
    steps_skipped: int
    steps_not_selected: int
    invariants_failed: int
    validations_advisory_failed: int
    validations_not_applicable: int
    skipped_by_reason: dict[str, int]
    not_selected_by_reason: dict[str, int]
    tracks: list[TrackSummary]
    schemas_used: list[SchemaUsed]
    runner_capability_version: str
    not_selected: list[NotSelected]
    notices: list[Notice]
    run: RunInfo
    claims: list[Claim] = []
    origins: list[OriginSummary] = []
    requirements: RequirementCounts | None = None
    steps_not_applicable: int = 0  # those of `steps_skipped` that do not apply to the agent
    replica_coverage: ReplicaCoverage | None = None
    fixture_resolutions: list[JsonObject] = []
    # The verdict and its caveats in words. The JSON report fills them in as it is written.
    headline: str = ""
    banners: list[str] = []


class RunResult(Record, kw_only=True):
    format_version: int
    status: Status
    run_summary: RunSummary
    storyboards: list[StoryboardResult]

    @property
    def has_verdict(self) -> bool:
        return self.status in ("passing", "failing", "not_shown")

    def steps(self) -> Iterator[StepResult]:
        return (step for storyboard in self.storyboards for step in storyboard.steps())
