"""Results built by hand, through the same functions that the engine uses."""

from adcp_grade.results import assembly, verdict
from adcp_grade.results.records import (
    AssertionResult,
    BaselineRecord,
    Extraction,
    Notice,
    ReplicaCoverage,
    RequestRecord,
    RunInfo,
    SchemaIssue,
    SchemaVerdict,
    SkipRecord,
    StepResult,
    SuiteRecord,
    ValidationResult,
)
from adcp_grade.results.skips import REASONS

URL = "https://agent.example/mcp"
SUITE = SuiteRecord(version="3.1.18", source="a local archive", digest="sha256:" + "ab12" * 16)
HOSTILE = (
    "\x1b[2J\x9b1A\r\n::error::forged\n##[error]forged ##vso[task.complete]\u202egnp\x00\ufffe"
    "[bold red]markup[/] </pre></script><script>document.title='pwned'</script>"
    "<img src=x onerror=\"document.title='pwned'\">]]>\n```\n# heading | [link](https://evil.example)"
)


def check(kind="field_value", path="status", passed=False, **fields):
    fields.setdefault("description", f"{path} is right")
    return ValidationResult(check=kind, path=path, passed=passed, **fields)


def schema_miss(*missing, at=""):
    issues = [
        SchemaIssue(
            instance_path=at,
            schema_path="#/required",
            keyword="required",
            message=f'"{name}" is a required property',
            missing_field=name,
        )
        for name in missing
    ]
    judged = SchemaVerdict(valid=False, variant="sync", issues=issues)
    schema = {"schema_id": "/schemas/reply.json", "schema_url": "https://spec.example/reply.json"}
    schema["actual"] = issues
    return check(
        "response_schema", None, description="Fits", strict=judged, lenient=judged, **schema
    )


def step(name, *checks, skip=None, **fields):
    storyboard_id, step_id = name.split("/")
    defaults = {
        "title": step_id,
        "task": "get_products",
        "passed": not skip and not any(each.blocks for each in checks),
        "duration_ms": 12.5,
        "extraction": Extraction(path="structured_content"),
        "context": {},
    }
    if skip:
        defaults["skip_reason"] = skip
        defaults["skip"] = SkipRecord(reason=REASONS[skip].canonical, detail=f"because {skip}")
    return StepResult(
        storyboard_id=storyboard_id,
        phase_id="p",
        step_id=step_id,
        skipped=bool(skip),
        validations=list(checks),
        **defaults | fields,
    )


def invariant(passed=False, error="status went from active to draft"):
    return AssertionResult(
        assertion_id="status.monotonic",
        passed=passed,
        description="Status only moves forward",
        scope="storyboard",
        error=None if passed else error,
    )


def storyboard(*steps, assertions=(), origin="official", track="core"):
    phases = [assembly.phase_result("p", "Phase", list(steps))]
    return assembly.storyboard_result(
        steps[0].storyboard_id,
        title="A storyboard",
        track=track,
        origin=origin,
        agent_url=URL,
        tested_at="2027-01-02T03:04:05Z",
        passes=[assembly.pass_result(0, phases, assertions)],
        assertions=assertions,
    )


def run(*storyboards, notices=(), not_selected=(), **info):
    info = {"agent_urls": [URL], "started_at": "2027-01-02T03:04:05Z", "suite": SUITE} | info
    return verdict.conclude(RunInfo(**info), list(storyboards), not_selected, notices)


def run_of(*steps, **info):
    """A run whose steps are sorted into storyboards by their names."""
    grouped = {}
    for each in steps:
        grouped.setdefault(each.storyboard_id, []).append(each)
    return run(*(storyboard(*members) for members in grouped.values()), **info)


def everything():
    """A run with one of each thing that a report must show."""
    failed = step(
        "buy/create",
        check(
            path="packages[1].status",
            json_pointer="/packages/1/status",
            expected="active",
            actual="paused",
            error="wrong status",
            remediation="Activate the package",
        ),
        request=RequestRecord(transport="mcp", operation="get_products", payload={"brief": "tea"}),
        response={"packages": [{"status": "active"}, {"status": "paused"}]},
        hints=[{"kind": "shape_drift", "message": "Wrap the list in an object"}],
        rerun=f"adcp-grade run {URL} --storyboards buy --compliance-version 3.1.18 --protocol mcp",
        curl=f"curl -sS {URL} -H \"Authorization: Bearer $ADCP_AUTH_TOKEN\" -d '{{}}'",
        spec_url="https://spec.example/create",
    )
    buy = storyboard(
        step("buy/browse", check(passed=True), check(severity="advisory", error="no currency")),
        failed,
        step("buy/old", check(path="total", error="old bug", known_failure="ticket SHOP-12")),
        step("buy/maybe", check(path="mode", error="optional miss"), optional=True),
        step("buy/traffic", check(passed=True, not_applicable=True, note="no traffic log")),
        step("buy/update", skip="no_sandbox"),
    )
    buy.replica_coverage = ReplicaCoverage(dependent_pairs=2, crossed_pairs=0)
    tour = storyboard(step("tour/look"), assertions=[invariant()], origin="builtin", track="extra")
    return run(
        buy,
        tour,
        notices=[Notice(severity="info", code="signing.soon", message="Signing will be required")],
        agent_urls=[URL, "https://b.example/mcp"],
        allow_http=True,
        protocol="mcp",
        stopped="cut_short",
        stop_detail="The time limit was reached",
        not_run=["late_one", "late_two"],
    )


def hostile():
    """A run with agent text in every place where agent text can land."""
    miss = check(json_pointer="/" + HOSTILE, path=None, description=HOSTILE, error=HOSTILE)
    miss.expected, miss.actual, miss.remediation = HOSTILE, {HOSTILE: HOSTILE * 500}, HOSTILE
    evidence = {
        "request": RequestRecord(transport="mcp", operation=HOSTILE, payload={"id": HOSTILE}),
        "response": {HOSTILE: [HOSTILE]},
        "hints": [{"kind": "x", "message": HOSTILE}],
        "error": HOSTILE + "!",
        "spec_url": "javascript:document.title='pwned'",
        "curl": f"curl -d '{HOSTILE}'",
    }
    skipped = step("a/skipped", skip="missing_tool")
    skipped.skip.detail = HOSTILE
    return run(
        storyboard(
            step("a/failed", miss, schema_miss(HOSTILE, at=HOSTILE), task=HOSTILE, **evidence),
            step("a/advised", check(severity="advisory", error=HOSTILE), title=HOSTILE),
            step("a/ungraded", check(passed=True, not_applicable=True, note=HOSTILE)),
            skipped,
            assertions=[invariant(error=HOSTILE)],
            track=HOSTILE,
        ),
        notices=[Notice(severity="info", code=HOSTILE, message=HOSTILE)],
        stopped="cut_short",
        stop_detail=HOSTILE,
    )


def _with_baseline(*steps, stale=()):
    return run_of(*steps, baseline=BaselineRecord(file="known.yaml", now_passing=list(stale)))


def _twice():
    board = storyboard(step("a/one", check()))
    board.passes = [assembly.pass_result(offset, board.phases, ()) for offset in range(2)]
    return run(board)


RUNS = {
    "passing": lambda: run_of(step("a/one", check(passed=True))),
    "failing": lambda: run_of(step("a/one", check()), step("b/two", schema_miss("name"))),
    "failing with no check": lambda: run_of(step("a/one", passed=False, error="It broke")),
    "only an invariant": lambda: run(storyboard(step("a/one"), assertions=[invariant()])),
    "tolerated": lambda: run_of(step("a/one"), step("a/two", check(), optional=True)),
    "known": lambda: _with_baseline(step("a/one", check(known_failure="later"))),
    "stale": lambda: _with_baseline(step("a/one"), stale=["a/p/one: field_value status"]),
    "all skipped": lambda: run_of(step("a/one", skip="missing_tool")),
    "empty": run,
    "unreachable": lambda: run(stopped="unreachable", stop_detail="Connection refused"),
    "refused": lambda: run(stopped="auth_required"),
    "interrupted": lambda: run_of(step("a/one"), stopped="interrupted", not_run=["b"]),
    "shard": lambda: run_of(step("a/one"), shard=(1, 3)),
    "two passes": _twice,
    "everything": everything,
    "hostile": hostile,
}
