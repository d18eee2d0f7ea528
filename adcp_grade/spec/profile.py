"""What an agent says of itself: its tools and its `get_adcp_capabilities` reply."""

from msgspec import Struct

from adcp_grade.core import paths
from adcp_grade.core.jsonvalue import MISSING, Json, JsonObject, as_list, strings_in, whole
from adcp_grade.spec.tasks import POLLING_TASKS
from adcp_grade.spec.versions import best_first, is_version, minor_release, release_of


class AgentProfile(Struct, kw_only=True, frozen=True):
    url: str = ""
    tools: frozenset[str] = frozenset()
    capabilities: JsonObject = {}  # empty when the agent gave none
    endpoints: tuple[str, ...] = ()  # where calls really go: each replica, or what a card names
    card: JsonObject | None = None  # of an A2A agent
    rejected_tools: dict[str, str] | None = None  # of an MCP agent, each with the reason
    # These are asked only where the answer decides about writes.
    controller_serves_us: bool = False
    may_have_live_account: bool = False  # it lists one, or its list could not be read
    replicas_share_sandbox: bool = True

    def capability(self, path: str) -> Json:
        return paths.resolve(self.capabilities, path)

    @property
    def assigns_account_ids(self) -> bool:
        """A value of the wrong type, such as "true", is read in the way that writes less."""
        return self.capability("account.require_operator_auth") not in (MISSING, None, False)

    @property
    def declares_sandbox(self) -> bool:
        return self.capability("account.sandbox") is True

    @property
    def replays_writes(self) -> bool:
        return self.capability("adcp.idempotency.supported") is True

    @property
    def protocols(self) -> list[str]:
        return strings_in(self.capability("supported_protocols"))

    @property
    def sells(self) -> bool:
        """Some agents declare media_buy only because their SDK does."""
        offers = self.tools & {"get_products", "list_products", "create_media_buy"}
        return "media_buy" in self.protocols and bool(offers)

    @property
    def specialisms(self) -> list[str]:
        return strings_in(self.capability("specialisms"))

    @property
    def major_versions(self) -> list[str]:
        return [str(whole(major)) for major in as_list(self.capability("adcp.major_versions"))]

    @property
    def versions(self) -> list[str]:
        return strings_in(self.capability("adcp.supported_versions"))

    @property
    def polling_task(self) -> str | None:
        return next((name for name in POLLING_TASKS if name in self.tools), None)

    def release_for(self, version: str) -> str:
        """The release to ask for under a suite of that version.

        A pre-release is matched exactly. An agent that has only `3.1-rc.2` serves `3.1` as 3.0,
        and one that has only `3.2` refuses `3.2-beta.5`, so it is asked for the one that it has.
        """
        release = release_of(version)
        declared = map(release_of, filter(is_version, self.versions))
        alike = best_first(
            each for each in declared if minor_release(each) == minor_release(version)
        )
        return release if release in alike or not alike else alike[0]
