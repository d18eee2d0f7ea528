"""Which storyboards failed last time, remembered for each folder and agent."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from adcp_grade.core.files import cache_home, write_atomically
from adcp_grade.core.options import RunOptions
from adcp_grade.results.defect_ledger import Ledger, storyboard_of
from adcp_grade.results.misses import Miss, all_misses, is_rule, seen_in
from adcp_grade.results.records import RULES_STORYBOARD, RunResult


def last_failed(options: RunOptions) -> frozenset[str]:
    with suppress(OSError, msgspec.DecodeError):  # it is a cache: without it, everything runs
        return msgspec.json.decode(_file(options).read_bytes(), type=frozenset[str])
    return frozenset()


def remember_failures(options: RunOptions, result: RunResult) -> None:
    """An earlier failure stays until a run has reached it."""
    if not result.storyboards and result.run_summary.run.stopped:
        return
    ledger, run = Ledger(result), result.run_summary.run
    ran = {each.storyboard_id for each in result.storyboards}
    failed = {
        name
        for name in last_failed(options)
        if name in run.not_run
        or ledger.leaves_out_storyboard(name)
        or (options.suite.choice != "all" and name not in ran)  # it may be of the other suite
    }
    for miss in all_misses(result):
        if miss.kind == "failure":
            failed.update(_to_repeat(miss, result))
    with suppress(OSError):
        write_atomically(_file(options), msgspec.json.encode(sorted(failed)))


def _to_repeat(miss: Miss, result: RunResult) -> set[str]:
    """A rule sends nothing itself: it is repeated by the storyboards in which it was broken."""
    if not is_rule(miss):
        return {miss.storyboard.storyboard_id}
    everything = {each.storyboard_id for each in result.storyboards} - {RULES_STORYBOARD}
    return (everything & set(map(storyboard_of, seen_in(miss)))) or everything


def _file(options: RunOptions) -> Path:
    key = hashlib.sha256(ascii([Path.cwd(), options.all_urls, options.files]).encode()).hexdigest()
    return cache_home() / "last-failed" / f"{key[:32]}.json"
