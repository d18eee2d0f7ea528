"""Every reason for not grading a step: its canonical reason, and what would unlock it."""

from typing import Literal, NamedTuple

from msgspec import Struct

# Saved results hold these words, so none is ever renamed. Each has a row in REASONS.
SkipReason = Literal[
    "not_applicable", "capability_unsupported", "skip_if", "unresolved_scenario_reference",
    "fixture_seed_unsupported", "force_scenario_unsupported", "oauth_not_advertised",
    "rate_limit_not_triggered", "suite_defect", "suite_request_refused", "order_ruled_out",
    "checks_not_graded", "probe_skipped", "not_in_only_vectors", "grader_skipped",
    "mcp_mode_flattens_url_edges", "capability_profile_mismatch", "storyboard_unreadable",
    "no_phases", "missing_tool", "missing_test_controller", "prerequisite_failed",
    "controller_seeding_failed", "requirement_unmet", "controller_required", "receiver_required",
    "receiver_unusable", "agents_required", "account_not_active", "kit_credential_required",
    "missing_test_kit_contract", "live_side_effect_opt_in_required", "no_sandbox",
    "no_sandbox_account", "outside_sandbox", "live_write_seen", "signature_required",
    "signature_refused", "rate_abuse_opt_out", "operator_skip", "fixture_unavailable",
    "fixture_unsatisfied", "peer_branch_taken", "peer_substituted", "nothing_served",
    "suite_required", "second_auth_required", "not_in_traffic", "scope_insufficient",
]  # fmt: skip


class Reason(NamedTuple):
    canonical: str  # from the suite's runner-output-contract.yaml
    unlock: str


_NA, _CONTRACT = "not_applicable", "unsatisfied_contract"
_PREREQUISITE, _REQUIREMENT = "prerequisite_failed", "requirement_unmet"
_THROWAWAY = "grade a throwaway copy with --start or --allow-writes"

# The reasons for which the write gate holds a call back, each as a headline gives it.
UNSENT_WRITES: dict[SkipReason, str] = {
    "no_sandbox": "the agent declares no sandbox",
    "no_sandbox_account": "the agent lists no sandbox account",
    "outside_sandbox": "no sandbox account covers the call",
    "live_write_seen": "the agent treats the sandbox as live",
}

REASONS: dict[SkipReason, Reason] = {
    "not_applicable": Reason(_NA, "nothing: it does not apply to this agent"),
    "capability_unsupported": Reason(_NA, "declare the capability in get_adcp_capabilities"),
    "skip_if": Reason(_NA, "meet the phase's condition, usually with --test-kit"),
    "unresolved_scenario_reference": Reason(_NA, "fix requires_scenarios in the storyboard"),
    "fixture_seed_unsupported": Reason(_NA, "support the seed_* scenarios in the test controller"),
    "force_scenario_unsupported": Reason(_NA, "support the scenario in the test controller"),
    "oauth_not_advertised": Reason(_NA, "serve OAuth protected-resource metadata"),
    "rate_limit_not_triggered": Reason(_NA, "lower the sandbox's rate limit"),
    "suite_defect": Reason(_NA, "--no-errata grades it as written"),
    "suite_request_refused": Reason(_NA, "--no-errata grades it as written"),
    "order_ruled_out": Reason(_NA, "offer a product that takes this order"),
    "checks_not_graded": Reason(_NA, "see the note on each check"),
    "probe_skipped": Reason(_NA, "see the step's detail"),
    "not_in_only_vectors": Reason(_NA, "leave out --only"),
    "grader_skipped": Reason(_NA, "nothing: it cannot be put to a live agent"),
    "mcp_mode_flattens_url_edges": Reason(_NA, "grade a raw endpoint with --transport raw"),
    "capability_profile_mismatch": Reason(_NA, "nothing: it assumes another signing policy"),
    "storyboard_unreadable": Reason(_REQUIREMENT, "grade on a later suite, or update adcp-grade"),
    "nothing_served": Reason(_NA, "serve a plain request of the task"),
    "not_in_traffic": Reason(_NA, "record calls that put the rule to the test"),
    "no_phases": Reason("no_phases", "nothing: the storyboard is empty"),
    "missing_tool": Reason("missing_tool", "implement the tool"),
    "missing_test_controller": Reason("missing_test_controller", "expose comply_test_controller"),
    "prerequisite_failed": Reason(_PREREQUISITE, "fix or unlock the earlier step"),
    "controller_seeding_failed": Reason(_PREREQUISITE, "fix the failed seed_* call"),
    "requirement_unmet": Reason(_REQUIREMENT, "meet the requirement that the detail names"),
    "controller_required": Reason(_REQUIREMENT, "expose comply_test_controller"),
    "receiver_required": Reason(_REQUIREMENT, "pass --webhook-receiver"),
    "receiver_unusable": Reason(_REQUIREMENT, "set --webhook-receiver-public-url"),
    "agents_required": Reason(_REQUIREMENT, "name each agent with --agent KEY=URL"),
    "suite_required": Reason(_REQUIREMENT, "grade on an official suite"),
    "second_auth_required": Reason(_REQUIREMENT, "give another buyer's key with --second-auth"),
    "account_not_active": Reason(_REQUIREMENT, "approve the account, or name one with --account"),
    "kit_credential_required": Reason(_CONTRACT, "give that principal's key with --kit-auth"),
    "missing_test_kit_contract": Reason(_CONTRACT, "set the contract up and pass --contract ID"),
    "live_side_effect_opt_in_required": Reason(_CONTRACT, "pass --allow-live-side-effects"),
    "no_sandbox": Reason(_CONTRACT, f"declare account.sandbox, or {_THROWAWAY}"),
    "no_sandbox_account": Reason(_CONTRACT, f"name a sandbox with --account ID, or {_THROWAWAY}"),
    "outside_sandbox": Reason(_CONTRACT, _THROWAWAY),
    "live_write_seen": Reason(_CONTRACT, f"keep sandbox writes in the sandbox, or {_THROWAWAY}"),
    "signature_required": Reason(_CONTRACT, "give a key that the agent trusts with --signing-key"),
    "signature_refused": Reason(_CONTRACT, "make the agent trust the key of --signing-key"),
    "scope_insufficient": Reason(_CONTRACT, "grade with a credential whose scope has the task"),
    "rate_abuse_opt_out": Reason(_CONTRACT, "leave out --skip-rate-abuse"),
    "operator_skip": Reason(_CONTRACT, "leave out --skip"),
    "fixture_unavailable": Reason("fixture_unavailable", "add a fitting asset with --test-kit"),
    "fixture_unsatisfied": Reason("fixture_unsatisfied", "offer or seed a matching product"),
    "peer_branch_taken": Reason("peer_branch_taken", "nothing: the agent took another branch"),
    "peer_substituted": Reason("peer_substituted", "nothing: another step stood in for it"),
}


def known_reason(saved: str | None) -> SkipReason | None:
    """A result from a later release may give a reason that this one lacks."""
    return saved if saved in REASONS else None


class Skip(Struct, frozen=True):
    """A decision not to grade."""

    reason: SkipReason
    detail: str

    @property
    def canonical(self) -> str:
        return REASONS[self.reason].canonical

    def error(self) -> "SkipStep":
        return SkipStep(self.reason, self.detail)


class SkipStep(Exception):
    """Raised anywhere under a step handler that finds the step cannot be graded."""

    def __init__(self, reason: SkipReason, detail: str) -> None:
        super().__init__(detail)
        self.skip = Skip(reason, detail)
