"""Which official suite a run uses. The network is tried only for one that the store lacks."""

from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from adcp_grade.core.document import path_as_text
from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Network, SuiteOptions
from adcp_grade.results.records import SuiteRecord
from adcp_grade.spec import versions
from adcp_grade.suite import store
from adcp_grade.suite.contents import digest_of, files_under, version_of_suite
from adcp_grade.suite.freshness import look_for_news, news_of
from adcp_grade.suite.loading import Suite, load_suite
from adcp_grade.suite.site_memory import mark_sought, sought_lately
from adcp_grade.suite.store import StoredSuite

if TYPE_CHECKING:
    from adcp_grade.spec.schemas import Schemas

_UNDECLARED_RELEASE = "3.0"  # `supported_versions` came in with 3.1
_MAX_RELEASES = 20
_WAYS_OUT = (
    "Install one with `adcp-grade suite add PATH`, choose another with --compliance-version, "
    "or grade without one with `--suite builtin`."
)

Note = Callable[[str], None]


class NoSuiteError(UsageError):
    """A command with other ways out than those of `run` words its own advice after `problem`."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem} {_WAYS_OUT}")
        self.problem = problem


async def obtain_suite(
    options: SuiteOptions, declared_versions: list[str] | None, network: Network, note: Note
) -> Suite:
    """`declared_versions` is the agent's `supported_versions`, or None if no agent was asked."""
    if options.directory is not None:
        suite = _from_directory(options.directory.absolute(), options)
    else:
        suite = await _for_agent(options, declared_versions, network, note)
    for text in (*news_of(suite.version), *suite.complaints()):
        note(text)
    return suite


async def _for_agent(
    options: SuiteOptions, declared_versions: list[str] | None, network: Network, note: Note
) -> Suite:
    declared = [] if options.version else _releases(declared_versions)
    wanted = versions.asked_for(options.version) or declared
    at_hand = store.best_of(store.installed(), wanted)
    if at_hand and options.digest is None and options.version != at_hand.record.version:
        await look_for_news(at_hand, network)
    suite = _from_store(
        _pinned(wanted, options) or await _best_to_be_had(wanted, network, note), options
    )
    if declared and not versions.matches(suite.version, declared[0]):
        note(
            f"The agent also declares AdCP {declared[0]}, and is graded on suite "
            f"{suite.version}. To insist on it, pass --compliance-version {declared[0]}."
        )
    return suite


def suite_to_browse(options: SuiteOptions, note: Note) -> Suite:
    """`obtain_suite` with no agent. It imports asyncio, a fifth of its time, only to download."""
    if options.directory is not None:
        return _from_directory(options.directory.absolute(), options)
    wanted = versions.asked_for(options.version)
    suite = _pinned(wanted, options) or store.best_of(store.installed(), wanted)
    if suite is None:
        import asyncio

        suite = asyncio.run(_best_to_be_had(wanted, Network(), note))
    return _from_store(suite, options)


def schemas_at_hand(options: SuiteOptions, note: Note, *, may_fetch: bool) -> "Schemas | None":
    """For a command that does better with a suite's schemas, and works without them."""
    from adcp_grade.spec.schemas import Schemas

    is_stored = store.best_of(store.installed(), versions.asked_for(options.version)) is not None
    if not (options.directory or is_stored or may_fetch):
        return None
    suite = suite_to_browse(options, note)
    return Schemas(suite.schemas_dir, suite.version)


def _from_store(suite: StoredSuite, options: SuiteOptions) -> Suite:
    _check_pin(suite.record, options)
    if options.digest:
        suite.verify()  # a pin is a promise about the files, not about their receipt
    return load_suite(suite.root, suite.record, before_parsing=suite.verify)


def _from_directory(root: Path, options: SuiteOptions) -> Suite:
    version = version_of_suite(root)
    if options.version and not versions.matches(version, options.version):
        raise UsageError(f"{root} holds suite {version}, not {options.version}.")
    digest = digest_of(root, files_under(root))
    record = SuiteRecord(version=version, source=path_as_text(root), digest=digest)
    _check_pin(record, options)
    return load_suite(root, record)


def _releases(declared: list[str] | None) -> list[str]:
    if declared is None:
        return []
    with_suites = [each for each in declared if versions.major_of(each) >= versions.FIRST_MAJOR]
    releases = versions.newest_first(map(versions.release_of, with_suites))
    return releases[:_MAX_RELEASES] or [_UNDECLARED_RELEASE]


def _pinned(wanted: list[str], options: SuiteOptions) -> StoredSuite | None:
    if options.digest is None:
        return None
    pinned = [each for each in store.installed() if _fits_pin(each.record, options)]
    # A digest names a suite as exactly as its version does.
    return store.best_of([replace(each, withheld=False) for each in pinned], wanted)


def _fits_pin(record: SuiteRecord, options: SuiteOptions) -> bool:
    pin = options.digest
    return pin is None or record.digest in (pin.lower(), f"sha256:{pin.lower()}")


def _check_pin(record: SuiteRecord, options: SuiteOptions) -> None:
    if not _fits_pin(record, options):
        raise UsageError(
            f"Suite {record.version} from {record.source} has the digest {record.digest}, not "
            f"the pinned '{options.digest}'. Name the pinned suite's full version with "
            "--compliance-version, add it with `adcp-grade suite add PATH`, or update the pin."
        )


async def _best_to_be_had(wanted: list[str], network: Network, note: Note) -> StoredSuite:
    at_hand = store.best_of(store.installed(), wanted)
    better = _better_than(at_hand, wanted)
    if at_hand and all(map(sought_lately, better)):
        return at_hand

    from adcp_grade.suite.fetching import UnavailableError, fetch  # brings in the HTTP client

    try:
        at_hand = await fetch(better, network, note)
    except UnavailableError as error:
        if not at_hand:
            raise NoSuiteError(f"No official suite is to be had. {error}") from None
        note(str(error))
    for release in _better_than(at_hand, wanted):
        mark_sought(release)
    return at_hand


def _better_than(suite: StoredSuite | None, wanted: list[str]) -> list[str]:
    if suite is None:
        return wanted
    return list(takewhile(lambda each: not versions.matches(suite.record.version, each), wanted))
