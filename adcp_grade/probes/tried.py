"""The probes that other steps of a run have made needless, by sending the same thing."""

from adcp_grade.core.exchange import Exchange


class Tried:
    def __init__(self) -> None:
        self._seen: set[tuple[str, str, str]] = set()

    def note(self, exchange: Exchange) -> None:
        if exchange.purpose.probe or exchange.fault:
            return
        signs = {
            "retry": exchange.fields.get("replayed") is True and not exchange.purpose.is_racing,
            "key_reuse": exchange.error_code == "IDEMPOTENCY_CONFLICT",
            "race": exchange.purpose.is_racing,
            "no_credential": exchange.caller == "anonymous",
        }
        self._seen |= {(exchange.agent, exchange.operation, name) for name in signs if signs[name]}

    def has(self, agent: str, task: str, probe: str) -> bool:
        return (agent, task, probe) in self._seen
