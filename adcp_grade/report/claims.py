"""What every format says about an agent's claims, worded once."""

from typing import NamedTuple

from adcp_grade.core.text import count, plain, some
from adcp_grade.results.records import Claim, Coverage, RunSummary

TITLES = ("Claim", "Verdict", "Official", "Built-in")
ABOUT_COUNTS = "Counts are steps graded, of those that apply."

_TONES = {"full": "passed", "partial": "undecided", "not_shown": "undecided", "failed": "failed"}
_MAX_NAMED = 4


class ClaimLine(NamedTuple):
    name: str
    verdict: str
    tone: str
    official: str
    builtin: str
    missing: list[str]
    is_shown: bool

    @property
    def why_not_shown(self) -> str:
        return " ".join(["Not shown.", *self.missing])


def claim_lines(summary: RunSummary) -> list[ClaimLine]:
    return [
        ClaimLine(
            name=_name(claim),
            verdict=f"{claim.verdict} (known)" if claim.accepted else claim.verdict,
            tone="known" if claim.accepted else _TONES[claim.verdict],
            official=_share(claim.official),
            builtin=_share(claim.builtin),
            missing=[plain(text) for text in claim.missing],
            is_shown=claim.shown,
        )
        for claim in summary.claims
    ]


def claim_sentences(summary: RunSummary, *, is_passing: bool) -> list[str]:
    """For the headline. A run that passes says how much of that is shown."""
    unshown = [claim for claim in summary.claims if not claim.shown]
    sentences = []
    if new := [claim for claim in unshown if not claim.accepted]:
        sentences.append(f"{count(len(new), 'claim')} not shown: {_names(new)}.")
    if accepted := [claim for claim in unshown if claim.accepted]:
        sentences.append(f"Not shown, as the baseline accepts: {_names(accepted)}.")
    partial = [claim for claim in summary.claims if claim.verdict == "partial"]
    if is_passing and partial:
        sentences.append(f"The result is partial for {_names(partial)}.")
    elif is_passing and summary.claims and all(c.verdict == "full" for c in summary.claims):
        sentences.append(f"{count(len(summary.claims), 'claim')} shown in full.")
    return sentences


def _name(claim: Claim) -> str:
    return plain(claim.claim, 40)


def _names(claims: list[Claim]) -> str:
    return ", ".join(some(map(_name, claims), _MAX_NAMED))


def _share(steps: Coverage) -> str:
    return f"{steps.graded:,} of {steps.applicable:,}" if steps.applicable else "-"
