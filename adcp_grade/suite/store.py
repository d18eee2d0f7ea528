"""The local store of official suites.

Each suite is one folder, named for its version and content, that appears by a single rename and
whose files never change. So runs may install and read at the same time with no lock.
"""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from adcp_grade.core.errors import UsageError
from adcp_grade.core.files import data_home, write_atomically
from adcp_grade.results.records import SuiteRecord
from adcp_grade.spec.versions import best_match, is_stable, sort_key
from adcp_grade.suite.contents import digest_of, files_under, version_of_suite
from adcp_grade.suite.loading import load_suite
from adcp_grade.suite.site_memory import Listing, last_listing

_FORMAT = "suites-v1"  # a new layout takes a new name, so old and new releases can share a home
_RECEIPT = "receipt.json"


class StoredSuite(msgspec.Struct, frozen=True):
    record: SuiteRecord
    added: float
    withheld: bool = False  # the site calls it unpublished or withdrawn

    @property
    def was_downloaded(self) -> bool:
        return self.record.source.startswith(("http://", "https://", "npm:"))

    @property
    def root(self) -> Path:
        content = self.record.digest.removeprefix("sha256:")[:16]
        return store_path() / f"{self.record.version}_{content}"

    def verify(self) -> None:
        if digest_of(self.root, files_under(self.root)) != self.record.digest:
            raise UsageError(
                f"Suite {self.record.version} has changed since it was installed. "
                f"Delete {self.root}, then fetch or add it again."
            )


def store_path() -> Path:
    return data_home() / _FORMAT


def installed() -> list[StoredSuite]:
    """Stable before pre-release, then newest first; of one version, the one added last."""
    suites = []
    for receipt in store_path().glob(f"[0-9]*/{_RECEIPT}"):
        with suppress(OSError, msgspec.DecodeError):
            suite = msgspec.json.decode(receipt.read_bytes(), type=StoredSuite)
            if suite.root == receipt.parent:
                suites.append(suite)
    return sorted(suites, key=_rank, reverse=True)


def _rank(suite: StoredSuite) -> tuple[object, ...]:
    return is_stable(suite.record.version), sort_key(suite.record.version), suite.added


def best_of(suites: list[StoredSuite], wanted: list[str]) -> StoredSuite | None:
    """A withheld suite is taken only by its exact version."""
    suites = [suite for suite in suites if not suite.withheld or suite.record.version in wanted]
    version = best_match((suite.record.version for suite in suites), wanted)
    return next((suite for suite in suites if suite.record.version == version), None)


def mark_withheld(listing: Listing) -> None:
    """Bring the receipts up to date: a release may be withdrawn long after it was installed."""
    for suite in installed():
        version = suite.record.version
        if version in (listing.offered if suite.withheld else listing.withheld):
            marked = msgspec.structs.replace(suite, withheld=not suite.withheld)
            with suppress(OSError):
                write_atomically(suite.root / _RECEIPT, msgspec.json.encode(marked))


def inspect(staged: Path, source: str) -> StoredSuite:
    """What a folder would be in the store. It must load, and doing so warms the cache."""
    version = version_of_suite(staged)
    digest = digest_of(staged, files_under(staged))
    record = SuiteRecord(version=version, source=source, digest=digest)
    load_suite(staged, record)
    return StoredSuite(record, time.time(), withheld=version in last_listing().withheld)


def install(staged: Path, suite: StoredSuite) -> None:
    """Move an inspected folder in. It must be on the store's file system."""
    receipt = msgspec.json.encode(suite)
    (staged / _RECEIPT).write_bytes(receipt)
    store_path().mkdir(exist_ok=True)
    try:
        staged.rename(suite.root)
    except OSError:
        if not suite.root.is_dir():
            raise
        # The same content is there already, perhaps from a run that just beat us to it.
        suite.verify()
        write_atomically(suite.root / _RECEIPT, receipt)
