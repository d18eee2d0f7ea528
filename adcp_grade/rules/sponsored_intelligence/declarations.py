"""Rules on what a brand agent declares."""

from adcp_grade.core import urls
from adcp_grade.core.jsonvalue import Json, as_text
from adcp_grade.rules.base import Group
from adcp_grade.rules.rows import contains, differs, required, satisfies

rule = Group("declarations", "sponsored-intelligence/specification")
_BLOCK = "sponsored_intelligence"


def _is_secure(url: Json) -> bool:
    """An agent under test on this machine names its own address."""
    return as_text(url).lower().startswith("https://") or urls.is_loopback(as_text(url))


rule.row(
    "si_endpoint_is_declared",
    "A brand agent declares its endpoint and what it can do",
    on="declaration",
    when=contains("supported_protocols", _BLOCK),
    then=required(f"{_BLOCK}.endpoint", f"{_BLOCK}.capabilities"),
)
rule.row(
    "si_is_conversational",
    "A brand agent holds conversations in text",
    on="declaration",
    then=differs(f"{_BLOCK}.capabilities.modalities.conversational", False),
)
rule.row(
    "si_endpoint_is_https",
    "A brand agent's endpoints use HTTPS",
    on="declaration",
    then=satisfies(f"{_BLOCK}.endpoint.transports[*].url", _is_secure, "an https URL"),
)
