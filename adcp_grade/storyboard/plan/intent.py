"""What a storyboard's author meant, in the terms that the client takes."""

from collections import Counter
from collections.abc import Iterator

from adcp_grade.client.accounts import FALLBACK_DOMAIN, SYNC, WrittenAccounts, accounts_in, identity
from adcp_grade.client.declarations import UNUSABLE_CODES
from adcp_grade.core import paths
from adcp_grade.core.exchange import Expectation, Purpose
from adcp_grade.core.jsonvalue import Json, JsonObject, as_object, as_text, strings_in
from adcp_grade.storyboard import templates
from adcp_grade.storyboard.plan.identity import Names
from adcp_grade.suite.model import Step, Storyboard

_PACKAGE_FIELDS = ("pricing_option_id", "budget", "bid_price")
_ACCOUNT_TERMS = ("currency", "timezone")


class Intent:
    """Reads a storyboard once, for the purposes of all its steps."""

    def __init__(self, storyboard: Storyboard) -> None:
        self._storyboard = storyboard
        self._steps = [step for _, step in storyboard.steps()]
        compared = [
            check.path or ""
            for step in self._steps
            for check in step.validations
            if check.candidates
        ]
        self._compared_fields = {
            field for field in _PACKAGE_FIELDS if any(path.endswith(field) for path in compared)
        }
        self._written_terms = {
            term for step in self._steps for ref in _accounts_of(step) for term in ref
        }.intersection(_ACCOUNT_TERMS)
        self.expects_new_account = any(map(_expects_new_account, self._steps))

    def purpose(self, step: Step, test_id: str) -> Purpose:
        sample = step.sample_request or {}
        key = as_text(sample.get("idempotency_key", "$generate:"))
        codes = _error_codes(step)
        return Purpose(
            test_id=test_id,
            scope=self._storyboard.id,
            expects=_expectation(step),
            is_malformed=step.expect_error and step.negative_path != "payload_well_formed",
            has_fresh_key=key.startswith("$generate:"),
            is_racing=step.parallel_dispatch is not None,
            tests_credential=is_auth_probe(step),
            # Its first code is the right answer. A step that lists one later merely tolerates it.
            tests_account=bool(codes) and codes[0] in UNUSABLE_CODES,
            omits=frozenset(self._omitted(step)),
            fixes=frozenset(self._fixed(step)),
        )

    def _omitted(self, step: Step) -> Iterator[str]:
        if step.omit_idempotency_key:
            yield "idempotency_key"
        if step.negative_path == "schema_invalid":
            yield "account"
        # A storyboard that chooses a term elsewhere leaves it out of a refused step on purpose.
        if step.expect_error or any("failed" in check.candidates for check in step.validations):
            yield from self._written_terms
            yield from _fields_named_by_checks(step).intersection(("bid_price", *_ACCOUNT_TERMS))

    def _fixed(self, step: Step) -> Iterator[str]:
        sample = step.sample_request or {}
        yield from self._compared_fields
        if step.expect_error or step.negative_path:
            yield "account_id"
        if "governance_context" in sample:
            yield "budget"  # an approval covers the very amounts that were put to the governor
        if _has_placeholder(paths.resolve_all(sample, "packages[*].pricing_option_id")):
            yield "pricing_option_id"
        if _tests_billing(step):
            yield "billing"

    def accounts(self, kit: JsonObject, names: Names) -> WrittenAccounts:
        refs = [as_object((step.sample_request or {}).get("account")) for step in self._steps]
        refs = [ref for ref in refs if not _has_placeholder(ref)]
        keys = [ref for ref in refs if "brand" in ref]
        counts = Counter(map(identity, keys))
        domain = as_text(paths.resolve(kit, "brand.house.domain")) or FALLBACK_DOMAIN
        fallback = names.in_value({"brand": {"domain": domain}, "operator": domain})
        seeded: list[JsonObject] = []
        if self._storyboard.prerequisites.controller_seeding:
            seeded = self._storyboard.fixtures.get("accounts", [])
        return WrittenAccounts(
            key=max(keys, key=lambda ref: counts[identity(ref)], default=fallback),
            is_key_written=bool(keys),
            ids=_ids_of(refs),
            seeded_ids=_ids_of(seeded),
        )


def expects_success(step: Step) -> bool:
    return not (step.expect_error or step.negative_path or step.checks_of("error_code"))


def is_auth_probe(step: Step) -> bool:
    return step.task.startswith("$test_kit.auth.") or step.auth == "none" or step.has_bad_credential


def _expectation(step: Step) -> Expectation:
    if step.expect_error:
        return "refusal"
    if expects_success(step):
        return "success"
    return "either"


def _error_codes(step: Step) -> list[Json]:
    codes = step.values_accepted_by("error_code")
    for check in step.checks_of("refused_or_excludes"):
        codes += strings_in(check.params.get("codes"))
    return codes


def _tests_billing(step: Step) -> bool:
    """It takes the payer from an earlier reply, checks the payer, or expects it to be refused."""
    if _has_placeholder(paths.resolve_all(step.sample_request, "accounts[*].billing")):
        return True
    if "billing" in _fields_named_by_checks(step):
        return True
    return any(value.startswith("BILLING_") for value in _expected_texts(step))


def _fields_named_by_checks(step: Step) -> set[str]:
    """Those that a check reads, or that it expects an error's `field` to point at."""
    found = [check.path or "" for check in step.validations]
    for check in step.validations:
        if (check.path or "").endswith("field"):
            found += strings_in(list(check.candidates))
    return {path.replace("/", ".").rpartition(".")[2] for path in found}


def _expected_texts(step: Step) -> list[str]:
    return strings_in([value for check in step.validations for value in check.candidates])


def _expects_new_account(step: Step) -> bool:
    return step.task == SYNC and any(
        (check.path or "").endswith(".action") and check.candidates == ["created"]
        for check in step.validations
    )


def _accounts_of(step: Step) -> list[JsonObject]:
    return accounts_in(step.task, step.sample_request or {})


def _has_placeholder(value: Json) -> bool:
    return any(templates.placeholders(value))


def _ids_of(refs: list[JsonObject]) -> frozenset[str]:
    return frozenset(as_text(ref.get("account_id")) for ref in refs) - {""}
