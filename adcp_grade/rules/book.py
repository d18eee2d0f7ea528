"""Puts each exchange to the rules, and reports them as one storyboard."""

from adcp_grade import verdict
from adcp_grade.observation import Observation
from adcp_grade.profile import AgentProfile
from adcp_grade.results import (
    Extraction,
    SkipRecord,
    StepResult,
    StoryboardResult,
    ValidationResult,
)
from adcp_grade.rules.base import RULES, Call
from adcp_grade.schemas import Schemas

STORYBOARD_ID = "protocol_rules"


class RuleBook:
    def __init__(
        self, profiles: list[AgentProfile], schemas: Schemas | None, version: str | None
    ) -> None:
        self._seen: set[str] = set()
        self._missed: dict[str, list[ValidationResult]] = {name: [] for name in RULES}

    def observe(self, observation: Observation) -> None:
        if (exchange := observation.exchange) is None:
            return
        call = Call(exchange.operation, observation.request, observation.response, exchange)
        for name, rule in RULES.items():
            for breach in rule.judge(call):
                self._seen.add(name)
                if breach and len(self._missed[name]) < 10:
                    self._missed[name].append(
                        ValidationResult(
                            check=name, passed=False, description=rule.title, error=breach.message
                        )
                    )

    def result(self, agent_url: str, tested_at: str) -> StoryboardResult:
        steps = [
            StepResult(
                storyboard_id=STORYBOARD_ID,
                phase_id="envelope",
                step_id=name,
                title=rule.title,
                task="rule",
                passed=name in self._seen and not self._missed[name],
                skipped=name not in self._seen,
                skip_reason=None if name in self._seen else "not_applicable",
                skip=None
                if name in self._seen
                else SkipRecord(reason="not_applicable", detail="No exchange was relevant."),
                duration_ms=0,
                validations=self._missed[name],
                extraction=Extraction(path="none"),
                context={},
            )
            for name, rule in RULES.items()
        ]
        phases = [verdict.phase_result("envelope", "Envelope", steps)]
        return verdict.storyboard_result(
            STORYBOARD_ID,
            title="Protocol rules",
            track="extra",
            origin="builtin",
            agent_url=agent_url,
            tested_at=tested_at,
            passes=[verdict.pass_result(0, phases, ())],
        )
