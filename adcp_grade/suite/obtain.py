"""Which official suite a run uses."""

from collections.abc import Callable

from adcp_grade.errors import UsageError
from adcp_grade.options import Network, SuiteOptions
from adcp_grade.results import SuiteRecord
from adcp_grade.suite.contents import digest_of, files_under, version_of_suite
from adcp_grade.suite.loading import Suite, load_suite


async def obtain_suite(
    options: SuiteOptions,
    declared_versions: list[str] | None,
    network: Network,
    note: Callable[[str], None],
) -> Suite:
    root = options.directory
    if root is None:
        raise UsageError("No official suite: pass --compliance-dir, or --suite builtin.")
    version = version_of_suite(root)
    digest = digest_of(root, files_under(root))
    return load_suite(root, SuiteRecord(version=version, source=str(root), digest=digest))
