"""What a recording reveals of its agents: their tools, capabilities and version."""

from msgspec import Struct
from msgspec.structs import replace

from adcp_grade.core import urls
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object, as_text, objects_in
from adcp_grade.core.recent import Recent
from adcp_grade.spec.profile import AgentProfile
from adcp_grade.spec.tasks import CAPABILITIES
from adcp_grade.spec.versions import is_version, minor_release
from adcp_grade.traffic.calls import CARD, TOOL_LIST
from adcp_grade.wire.a2a_card import skills_in
from adcp_grade.wire.mcp_tools import read_tool

MAX_AGENTS = 100
_MAX_TOOLS = 2000


class Known(Struct):
    profile: AgentProfile
    transport: str
    spoken: str = ""  # the AdCP version of its calls
    called: set[str] = set()
    wrote_at: float = 0.0  # when its last write ended

    @property
    def versions(self) -> list[str]:
        """To choose a suite by. Empty if nothing tells."""
        if self.spoken:
            return [self.spoken]
        return self.profile.versions or (["3.0"] if self.profile.capabilities else [])

    def may_speak(self, version: str, call: Exchange, *, is_users_choice: bool) -> bool:
        """Whether the call may be of this version's release. One agent can serve several."""
        possible = self.versions
        served = _version_served(call)
        if served and served == as_object(call.request).get("adcp_version"):
            possible = [served]
        elif is_users_choice:
            possible = [self.spoken] if self.spoken else self.profile.versions
        releases = set(map(minor_release, filter(is_version, possible)))
        return not releases or minor_release(version) in releases

    def as_seen(self) -> AgentProfile:
        return replace(self.profile, tools=self.profile.tools | self.called)


class Agents:
    def __init__(self) -> None:
        self.by_key: dict[str, Known] = {}
        self._tools: Recent[str, frozenset[str]] = Recent(MAX_AGENTS)  # by endpoint
        self._pages: Recent[str, frozenset[str]] = Recent(MAX_AGENTS)  # of an unfinished list
        self._rejected: Recent[str, dict[str, str]] = Recent(MAX_AGENTS)
        self._cards: Recent[str, JsonObject] = Recent(MAX_AGENTS)

    def note_listing(self, listing: Exchange) -> None:
        endpoint, fields = urls.normalised(listing.url), listing.fields
        if listing.operation == TOOL_LIST:
            self._note_page(endpoint, listing)
        elif listing.operation == CARD and listing.transport == "a2a":
            for interface in (fields, *objects_in(fields.get("supportedInterfaces"))):
                # The host that a card names may be one that only the agent knows itself by.
                named = urls.normalised(as_text(interface.get("url")))
                endpoint = urls.origin(listing.url) + named.removeprefix(urls.origin(named))
                self._cards[endpoint], self._tools[endpoint] = fields, skills_in(fields)
        elif endpoint in self._tools:  # the card for a known caller
            self._tools[endpoint] |= skills_in(fields)

    def _note_page(self, endpoint: str, listing: Exchange) -> None:
        earlier: frozenset[str] | None = frozenset()
        if as_object(listing.request).get("cursor"):
            earlier = self._pages.pop(endpoint, None)
        if earlier is None or len(earlier) > _MAX_TOOLS or "tools" not in listing.fields:
            return
        names = earlier | {
            as_text(each.get("name")) for each in objects_in(listing.fields["tools"])
        }
        revision = listing.rounds[0].request_headers.get("mcp-protocol-version", "")
        rejected = self._rejected.setdefault(endpoint, {})
        for tool in objects_in(listing.fields["tools"]):
            if (flaw := read_tool(tool, revision).flaw) and len(rejected) < _MAX_TOOLS:
                rejected[as_text(tool.get("name"))] = flaw
        (self._pages if listing.fields.get("nextCursor") else self._tools)[endpoint] = names

    def note_call(self, call: Exchange, version: str) -> Known | None:
        """The agent that was called. None if there are too many to keep."""
        if call.agent not in self.by_key:
            if len(self.by_key) >= MAX_AGENTS:
                return None
            self.by_key[call.agent] = Known(AgentProfile(url=call.url), call.transport)
        known, request = self.by_key[call.agent], as_object(call.request)
        endpoint = urls.normalised(call.url)
        known.called.add(call.operation)
        if not known.profile.tools and self._tools.get(endpoint):
            known.profile = replace(
                known.profile,
                tools=self._tools[endpoint],
                card=self._cards.get(endpoint),
                endpoints=(call.url,),
                rejected_tools=self._rejected.get(endpoint),
            )
        if call.operation != CAPABILITIES:
            if not known.spoken and not call.purpose.is_aside:
                known.spoken = version or _version_served(call)
        elif call.succeeded and not known.profile.capabilities and "protocols" not in request:
            known.profile = replace(known.profile, capabilities=call.fields)
        return known


def _version_served(call: Exchange) -> str:
    """A version that only the request names may be one that the agent does not know."""
    served = as_text(call.fields.get("adcp_version"))
    return served if call.succeeded and is_version(served) and served.startswith("3.") else ""
