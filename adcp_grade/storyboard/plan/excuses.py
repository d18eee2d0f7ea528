"""The errata that depend on a reply: which checks, or which failures, are the suite's fault."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from adcp_grade.core import paths
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_list, as_object, show, walk
from adcp_grade.results.records import ValidationResult
from adcp_grade.results.skips import Skip, SkipReason
from adcp_grade.storyboard.checks import not_graded
from adcp_grade.storyboard.checks.fields import includes
from adcp_grade.storyboard.plan.errata import (
    Erratum,
    Focus,
    Forgive,
    Offer,
    Reread,
    Waive,
    remedies,
)
from adcp_grade.suite.model import Phase, Step

_PRODUCT = re.compile(r"products\[([0-9]+)\]")


class Excuses:
    """The errata of one step, put to its reply."""

    def __init__(
        self, errata: list[Erratum], phase: Phase, step: Step, exchange: Exchange | None
    ) -> None:
        self._step, self._exchange = step, exchange
        self._data = exchange.data if exchange else None
        self._rereads = remedies(Reread, errata, phase, step)
        self._focuses = remedies(Focus, errata, phase, step)
        self._waivers = remedies(Waive, errata, phase, step)
        self._pardons = remedies(Forgive, errata, phase, step)

    def path_to_read(self, path: str) -> str:
        """The authored path, unless the reply has the value only in another rightful place."""
        for _, reread in self._rereads:
            for authored, other in reread.prefixes.items():
                moved = other + path.removeprefix(authored)
                if _is_under(path, authored) and not self._has(path) and self._has(moved):
                    return moved
        return path

    def step_to_judge(self, seeded_products: list[JsonObject]) -> Step:
        """The step, with its checks and captures pointed at what they were meant to read."""
        listed = as_list(paths.resolve(self._data, "products")) if self._focuses else []
        seeded = [product.get("product_id") for product in seeded_products]
        places = [i for i, each in enumerate(listed) if as_object(each).get("product_id") in seeded]

        def moved(path: str | None) -> str | None:
            match = _PRODUCT.match(path or "")
            if not match or not places:
                return path and self.path_to_read(path)
            nth = int(match[1])
            place = places[nth] if nth < len(places) else len(listed)
            return f"products[{place}]{match.string[match.end() :]}"

        validations = [replace(each, path=moved(each.path)) for each in self._step.validations]
        outputs = [replace(each, path=moved(each.path)) for each in self._step.context_outputs]
        return replace(self._step, validations=validations, context_outputs=outputs)

    def waived(self, check: ValidationResult) -> ValidationResult:
        """The check, or a note in its place if it failed only because of a defect."""
        if not check.missed or not check.path:
            return check
        for erratum, waive in self._waivers:
            absent = [path for path in waive.if_absent if not self._has(path)]
            if any(_is_under(check.path, path) for path in (*absent, *waive.always)):
                return not_graded(
                    erratum.explanation,
                    check=check.check,
                    id=check.id,
                    description=check.description,
                    path=check.path,
                )
        return check

    def pardon(
        self, checks: list[ValidationResult], formats: list[Json], called: Mapping[str, bool]
    ) -> Skip | None:
        """Why the step is not graded, if an erratum explains all of its failure.

        `formats` are those that the agent has listed, and `called` the storyboard's tasks so far,
        each with whether it was ever served.
        """
        exchange = self._exchange
        missed = {check.error_code or check.check for check in checks if check.blocks}
        # A broken invariant or a lost reply is never the storyboard's doing.
        if not missed or "assertion" in missed or not exchange or exchange.fault:
            return None
        for erratum, forgive in self._pardons:
            offer = forgive.unless_offered
            if offer and _is_offered(offer, exchange.request, formats):
                continue
            if forgive.after and forgive.after not in called:
                continue
            if forgive.after_unserved and called.get(forgive.after_unserved, True):
                continue
            if self._fits(forgive, missed, exchange):
                reason: SkipReason = "suite_request_refused" if exchange.refused else "suite_defect"
                return Skip(reason, erratum.explanation)
        return None

    def _fits(self, forgive: Forgive, missed: set[str], exchange: Exchange) -> bool:
        if forgive.tasks and exchange.operation not in forgive.tasks:
            return False
        if forgive.refused_with:
            if exchange.error_code not in forgive.refused_with:
                return False
        elif exchange.refused:
            return False
        if forgive.checks and not missed.issubset(forgive.checks):
            return False
        if forgive.reply_lacks and self._has(forgive.reply_lacks):
            return False
        if forgive.request_lacks in as_object(exchange.request):
            return False
        is_mentioned = forgive.request_mentions in show(exchange.request)
        return is_mentioned and includes(exchange.fields, forgive.reply)

    def _has(self, path: str) -> bool:
        return any(value is not MISSING for value in paths.resolve_all(self._data, path))


def _is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith((f"{prefix}.", f"{prefix}["))


def _is_offered(offer: Offer, request: Json, formats: list[Json]) -> bool:
    names = [name for path in offer.named_at for name in paths.resolve_all(request, path)]
    if offer.format:
        names.append(offer.format)
    return all(any(_describes(each, name, offer.limits) for each in formats) for name in names)


def _describes(listed: Json, name: Json, limits: list[str]) -> bool:
    """Old and canonical formats keep their names and limits in different places, so look in all."""
    parts = list(walk(listed))
    keys = {trail[-1] for trail, _ in parts if trail}
    has_limit = not limits or not keys.isdisjoint(limits)
    return has_limit and any(value == name for _, value in parts)
