"""Whether a stored suite is still the one to use. The site is asked at most once a day."""

from collections.abc import Iterator
from contextlib import suppress

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Network
from adcp_grade.spec import versions
from adcp_grade.suite import store
from adcp_grade.suite.site_memory import LISTING, last_listing, mark_sought, sought_lately
from adcp_grade.suite.store import StoredSuite

_GLANCE_SECONDS = 2  # the run can do without the answer


async def look_for_news(at_hand: StoredSuite, network: Network) -> None:
    """A suite that was added by hand may be on a machine that must not reach out."""
    if not at_hand.was_downloaded:
        return
    if sought_lately(LISTING) or not mark_sought(LISTING):
        return

    from adcp_grade.suite.site import SiteUnreachableError, ask_site  # brings in the HTTP client

    with suppress(SiteUnreachableError, UsageError):
        await ask_site(network, _GLANCE_SECONDS)


def news_of(version: str) -> Iterator[str]:
    """What the store and the site's last answer have to say of a suite. No request is made."""
    listing, suites = last_listing(), store.installed()
    withheld = {*listing.withheld, *(each.record.version for each in suites if each.withheld)}
    if version in withheld:
        yield f"Suite {version} is unpublished or withdrawn: the AdCP project advises against it."
    known = {*listing.offered, *(each.record.version for each in suites)} - withheld
    release = versions.release_of(version)
    newest = versions.best_match(known, [release])
    if newest and versions.sort_key(newest) > versions.sort_key(version):
        yield (
            f"Suite {newest} is a newer patch than {version}, and may mend its storyboards. "
            f"To use it, pass --compliance-version {newest}."
        )
