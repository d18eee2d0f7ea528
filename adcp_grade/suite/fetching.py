"""Getting a suite that is not in the store: from the site, or failing that from npm."""

from collections.abc import Callable, Iterable

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Network
from adcp_grade.spec.versions import best_first, best_match, release_of
from adcp_grade.suite.npm import PACKAGE, VERSIONS_IN_PACKAGE, NpmError, fetch_from_npm
from adcp_grade.suite.site import SiteUnreachableError, ask_site, fetch_from_site
from adcp_grade.suite.store import StoredSuite, mark_withheld


class UnavailableError(UsageError):
    """No source has the suite. A download that is corrupt is a plain UsageError."""


async def fetch(wanted: list[str], network: Network, note: Callable[[str], None]) -> StoredSuite:
    """Install the first of these releases or versions that can be had; of none, the newest."""
    try:
        listing = await ask_site(network)
        named = [each for each in listing.withheld if each in wanted]
        version = _pick([*listing.offered, *named], wanted, "The site has")
        note(f"Fetching suite {version}.")
        suite = await fetch_from_site(version, network)
        mark_withheld(listing)
        return suite
    except SiteUnreachableError as error:
        trouble = f"The site cannot be reached ({str(error).rstrip('.')})"
    version = _pick(VERSIONS_IN_PACKAGE, wanted, f"{trouble}, and {PACKAGE} has")
    note(f"{trouble}. Taking suite {version} from {PACKAGE}.")
    try:
        return await fetch_from_npm(version)
    except NpmError as error:
        raise UnavailableError(f"{trouble}, and {error}.") from None


def _pick(offered: Iterable[str], wanted: list[str], source_has: str) -> str:
    versions = best_first(offered)
    if version := best_match(versions, wanted):
        return version
    newest_of_each = {release_of(version): version for version in reversed(versions)}
    others = ", ".join(best_first(newest_of_each.values())[:8])
    if not others:
        raise UnavailableError(f"{source_has} no published suite.")
    raise UnavailableError(f"{source_has} no suite for {' or '.join(wanted)}, only {others}.")
