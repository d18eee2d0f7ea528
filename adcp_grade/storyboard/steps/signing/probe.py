"""One request-signing vector, wrapped for the agent's protocol, signed and sent."""

import re
from typing import NamedTuple

import orjson
from msgspec.structs import replace

from adcp_grade.core import urls
from adcp_grade.core.errors import UsageError
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.results.skips import SkipStep
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import SignatureError
from adcp_grade.signing.resign import Resigner
from adcp_grade.signing.vectors import FOLDER, Vector, read_json, read_test_keys, suite_file
from adcp_grade.storyboard.plan.signing_fit import (
    ADAPTED,
    Policy,
    unsendable,
    withheld,
)
from adcp_grade.storyboard.steps.sending import operator_headers
from adcp_grade.storyboard.steps.state import Turn
from adcp_grade.wire.credentials import Principal
from adcp_grade.wire.http import HttpFault, parse_json


def raw_url(agent_url: str, path: str) -> str:
    """A recorded path under the agent's base URL, which may already end in the path's prefix."""
    prefix = "/" + path.removeprefix("/").partition("/")[0]
    base = urls.agent_identity(agent_url)
    origin = urls.origin(base)
    return _as_sent(origin + base.removeprefix(origin).removesuffix(prefix) + path)


def _as_sent(url: str) -> str:
    """What is signed must be the URL on the wire, where some characters are escaped."""
    return urls.origin(url) + urls.request_target(url)


class SignedRequest(NamedTuple):
    message: Message
    base: str  # the signature base; empty if nothing was signed


class Carrier:
    """Takes a vector's request to the agent, as a call of `operation`."""

    def __init__(self, turn: Turn, vector: Vector, operation: str) -> None:
        env = turn.env
        self.turn, self.vector, self._operation = turn, vector, operation
        self._raw = env.options.signing.transport == "raw" or not turn.agent.replicas
        self._principal = Principal(turn.agent.credential, turn.agent_url, env.http, env.redactor)
        self._arguments: JsonObject = {}

    async def send(self, request: SignedRequest, *, fresh_connection: bool = False) -> Exchange:
        turn, message = self.turn, request.message
        exchange = await turn.client.send_raw(
            self._operation,
            self._arguments,
            message,
            turn.purpose,
            turn.replica,
            fresh_connection=fresh_connection,
        )
        if exchange.status in (404, 405):
            detail = f"HTTP {exchange.status} from {message.url} is no verdict on signatures."
            raise SkipStep("probe_skipped", detail)
        return exchange

    async def unsigned(self) -> Message:
        vector, turn = self.vector, self.turn
        try:
            recorded = as_object(parse_json(vector.request.body.encode()))
        except HttpFault:
            recorded = {}
        arguments = await self._sandboxed(recorded)
        is_rpc = "jsonrpc" in recorded  # a protocol method, which no tool call wraps
        body = orjson.dumps(recorded if is_rpc else arguments)
        if self._raw:
            url = raw_url(turn.agent_url, vector.path.replace(vector.operation, self._operation))
            return Message(vector.request.method, url, self._raw_headers(url), body)
        wire = await turn.transport.prepare(self._operation, arguments)
        headers = {name.lower(): value for name, value in wire.headers.items()}
        if is_rpc:  # newer MCP repeats the method, and a tool's name, in headers
            headers.pop("mcp-name", None)
            if "mcp-method" in headers:
                headers["mcp-method"] = recorded.get("method", "")
        return Message("POST", _as_sent(wire.url), headers, body if is_rpc else wire.body)

    async def _sandboxed(self, arguments: JsonObject) -> JsonObject:
        """An agent may act on any vector, even one that it should refuse, so each is a write."""
        client = self.turn.client
        accounts = await client.accounts()
        self._arguments = accounts.apply(self._operation, arguments, self.turn.purpose)
        client.pass_gate(self._operation, self._arguments, as_operator=False)
        return self._arguments

    def _raw_headers(self, url: str) -> dict[str, str]:
        headers = dict(self._principal.routing_headers)
        if re.search(r":[0-9]+$", self.vector.authority):  # it spells out the default port
            scheme, _, host = urls.origin(url).partition("://")
            headers["host"] = f"{host}:{urls.DEFAULT_PORTS[scheme]}"
        return headers

    async def own_credential(self, url: str) -> dict[str, str]:
        """For a vector about an authenticated caller, whose recorded token no agent accepts."""
        turn = self.turn
        if turn.agent.credential.is_anonymous or urls.origin(url) != urls.origin(turn.agent_url):
            return {}
        return await operator_headers(turn)


class Probe(Carrier):
    """Raises SkipStep for a vector that does not apply, cannot be carried or is not allowed."""

    def __init__(self, turn: Turn) -> None:
        env, step = turn.env, turn.step
        if env.suite is None or not step.vector_ref:
            raise UsageError(f"{turn.test_id} needs a vector_ref, and a suite that holds it.")
        folder, adapted = env.suite.compliance_dir, step.id.endswith(ADAPTED)
        self.policy = Policy.of(turn.agent.profile, env.facts)
        vector = read_json(suite_file(folder, step.vector_ref), Vector)
        super().__init__(turn, vector, self.policy.operation_for(vector))
        if skip := (
            unsendable(vector, turn.agent_url, raw=self._raw)
            or self.policy.misfit(vector, adapted=adapted)
            or withheld(step.id, vector, env.options, turn.run.planned.kit.operator_values)
        ):
            has_twin = any(each.id == step.id + ADAPTED for each in turn.phase.steps)
            note = f" {step.id}{ADAPTED} stands in for it." if has_twin else ""
            raise SkipStep(skip.reason, skip.detail + note)
        self._resigner = Resigner(
            vector,
            read_test_keys(folder / FOLDER / "keys.json"),
            self.policy.profile,
            add_digest=self.policy.adds_digest(vector, adapted=adapted),
        )

    async def request(self, *, forged: bool = False, lifetime: int | None = None) -> SignedRequest:
        message = await self.unsigned()
        try:
            headers, base = self._resigner.signed(message, forged=forged, lifetime=lifetime)
        except SignatureError as error:
            raise SkipStep("probe_skipped", f"It cannot be signed: {error}.") from None
        if "authorization" in headers:
            headers |= await self.own_credential(message.url)
        return SignedRequest(replace(message, headers=headers), base)
