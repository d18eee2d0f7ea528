"""The rule engine for a recording, whose agents come to light as it goes and which has gaps."""

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from adcp_grade.core.exchange import Exchange
from adcp_grade.core.finding import Finding
from adcp_grade.core.options import SchemaMode
from adcp_grade.core.redaction import is_masked
from adcp_grade.results.records import StoryboardResult
from adcp_grade.rules import RuleEngine, loading
from adcp_grade.rules.base import Call, Findings, Rule, Side, Subject, expect
from adcp_grade.rules.invariants import FOR_ANY_TRAFFIC
from adcp_grade.rules.webhooks.registrations import Registrations
from adcp_grade.spec import tasks
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.schemas import Schemas
from adcp_grade.traffic import certainty

FIRST_VERSION = "3.0"
_UNPROVEN = (
    "A reply disagrees with earlier calls, but a call that is missing from the recording, or a"
    " stale read, could explain that. If none is missing, pass --complete."
)


def _reply_is_readable(call: Call) -> Findings:
    fault = call.exchange.fault
    if fault and fault.kind == "malformed":
        yield expect(False, "", f"{fault.message[0].upper()}{fault.message[1:]}.")
    elif not fault:
        yield None


# In a run, the step that made the call reports this.
_READABLE = Rule(
    id="reply_is_json_rpc",
    area="common",
    group="envelope",
    title="A reply is a JSON-RPC response to its request",
    page="building/by-layer/L0/mcp-guide",
    occasion="request",
    tasks=(),
    judge=_reply_is_readable,
)


class RecordingEngine(RuleEngine):
    def __init__(
        self,
        schemas: Schemas | None,
        version: str,
        mode: SchemaMode,
        sides: Sequence[Side],
        more: Sequence[Rule] = (),
    ) -> None:
        """With no version, only the rules that hold in every release are used."""
        self.secrets: set[str] = set()  # of the call in hand
        self.unproven: set[str] = set()  # rules that would have failed, but for possible gaps
        self._is_versioned = bool(version)
        self._stranger = Subject(
            AgentProfile(), version or FIRST_VERSION, schemas, mode, self.secrets
        )
        self._by_key: dict[str, Subject] = {}
        self._is_ours = self._has_gaps = self._may_be_stale = False
        extra = (*FOR_ANY_TRAFFIC, _READABLE, *more)
        super().__init__([], schemas, self._stranger.version, mode, sides=sides, extra=extra)

    def meet(self, key: str, profile: AgentProfile) -> list[Finding]:
        """Take in what is now known of an agent. Returns what is wrong with its declarations."""
        known = self._by_key.get(key) or replace(self._stranger, states={})
        subject = self._by_key[key] = replace(known, profile=profile)
        self._subjects = []
        for area in set(loading.areas_for([profile])) - self._areas:
            self._load(area)
        declarations = [rule for rule in self._rules if rule.occasion == "declaration"]
        if not (profile.tools and profile.capabilities):
            return []
        return [finding for rule in declarations for finding in self._judge(rule, subject)]

    def judge(
        self, exchange: Exchange, *, is_ours: bool, has_gaps: bool, may_be_stale: bool
    ) -> list[Finding]:
        """`is_ours` says that the grader was the buyer."""
        self._is_ours, self._has_gaps, self._may_be_stale = is_ours, has_gaps, may_be_stale
        subject = self._subject_of(exchange)
        self._subjects = [subject]
        if has_gaps:
            certainty.forget_buy_changed_unseen(Call.of(subject, exchange))
        return self.observe(exchange, settled=dict.fromkeys(_unfit_for(exchange, subject), False))

    def forget(self) -> None:
        self._by_key = {key: replace(each, states={}) for key, each in self._by_key.items()}

    def result(self, agent_url: str, tested_at: str) -> StoryboardResult:
        for name, tally in self._tallies.items():
            if name in self.unproven and not tally.shown:
                tally.judged, tally.tasks, tally.why_untested = 0, set(), _UNPROVEN
        result = super().result(agent_url, tested_at)
        in_force = {rule.id for rule in self._rules}
        for step in result.steps():
            if step.skipped and step.step_id in in_force:  # untested, and not beside the point
                step.applies, step.skip_reason = True, "not_in_traffic"
        return result

    def _subject_of(self, exchange: Exchange) -> Subject:
        if exchange.agent in self._by_key:
            return self._by_key[exchange.agent]
        subjects = list(self._by_key.values())
        senders = [each for each in subjects if exchange.url in each.state(Registrations).by_url]
        for candidates in (senders, subjects):
            if len(candidates) == 1:
                return candidates[0]
        return self._stranger

    def _add(self, rules: Iterable[Rule]) -> None:
        if not self._is_versioned:
            rules = [each for each in rules if each.since == FIRST_VERSION and not each.until]
        super()._add(replace(each, judge=partial(self._certain, each)) for each in rules)

    def _certain(self, rule: Rule, shown: Call | Subject) -> Findings:
        """The rule's outcomes, less those that the recording cannot vouch for."""
        if isinstance(shown, Subject):
            return rule.judge(shown) if shown.profile.capabilities else iter(())
        if rule.side == "buyer":
            return iter(()) if self._is_ours else rule.judge(shown)
        outcomes = list(rule.judge(shown))
        if not any(outcomes) or self._history_is_sound(rule, shown):
            return iter(outcomes)
        alone = Call.of(replace(shown.subject, states={}), shown.exchange)
        evident = {(each.path, each.case) for each in rule.judge(alone) if each}
        kept = [each for each in outcomes if each and (each.path, each.case) in evident]
        if not kept and not rule.advisory:
            self.unproven.add(rule.id)
        return iter(kept)

    def _history_is_sound(self, rule: Rule, call: Call) -> bool:
        if certainty.shows_no_gap(call):
            return True
        if self._may_be_stale and not tasks.is_write(call.task, call.request):
            return False
        return not self._has_gaps or rule.id in certainty.GAP_PROOF


def _unfit_for(exchange: Exchange, subject: Subject) -> list[str]:
    """The rules that would misjudge this exchange for want of something."""
    unfit = []
    headers = exchange.rounds[0].request_headers
    if is_masked(headers.get("x-adcp-signature", "")):
        unfit.append("webhook_hmac_verifies")
    said = (exchange.error_text or "").lower()
    if not subject.profile.tools and any(each in said for each in ("unknown", "not found")):
        unfit.append("error_is_structured")  # the agent may not have the task at all
    return unfit
