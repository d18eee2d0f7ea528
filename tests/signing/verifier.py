"""An agent that verifies signed requests, over MCP, A2A or raw HTTP, with optional faults."""

import itertools
import json

from adcp_grade.signing import MemoryReplayStore, MemoryRevocationStore
from adcp_grade.signing.message import Message
from adcp_grade.signing.profiles import REQUEST, SignatureError
from adcp_grade.signing.verify import Verifier, verify_request
from tests.signing.vectors import PUBLIC_KEYS
from tests.support import Http, ScriptedAgent

CAP = 30
TOKEN = "operator-token"


class VerifyingAgent(ScriptedAgent):
    """`overlooks` names the refusals that it lets through. `refuse` words the others.

    Each of its `memories` stands for a replica with nonces of its own, served in turn.
    """

    def __init__(
        self,
        speaks="mcp",
        *,
        policy="either",
        profile=REQUEST,
        overlooks=(),
        refuse=None,
        memories=(0,),
        cap=CAP,
        tool="create_media_buy",
    ):
        self.signing = {
            "supported": True,
            "covers_content_digest": policy,
            "required_for": [tool],
            "protocol_methods_required_for": ["tasks/cancel"],
        }
        tools = {tool: {"status": "completed"}}
        super().__init__(tools, capabilities={"request_signing": self.signing})
        self.speaks, self.overlooks, self.refuse = speaks, overlooks, refuse or challenge
        self.url = {"mcp": self.url, "a2a": self.origin, "raw": self.origin}[speaks]
        self.received, self.profile = [], profile
        verifiers = {
            memory: Verifier(
                profile,
                PUBLIC_KEYS,
                digest_policy=policy,
                replays=MemoryReplayStore(cap),
                revocations=MemoryRevocationStore(["revoked"]),
            )
            for memory in memories
        }
        self._verifiers = itertools.cycle([verifiers[memory] for memory in memories])

    def answer(self, method, path, headers, body):
        if self.speaks == "a2a" and path == "/.well-known/agent-card.json":
            skills = [{"id": name} for name in self.tools]
            return Http(body={"url": f"{self.origin}/rpc", "skills": skills})
        endpoint = {"mcp": "/mcp", "a2a": "/rpc"}.get(self.speaks)
        is_routed = path == endpoint if endpoint else path.startswith("/adcp/")
        if method != "POST" or not is_routed:
            return Http(404)
        request = json.loads(body)
        operation, arguments = self._call_in(path, request)
        message = Message(method, f"http://{headers['host']}{path}", headers, body)
        self.received.append((operation, arguments, headers))
        verifier = next(self._verifiers) if "signature" in headers else None
        verifier = verifier or Verifier(self.profile, [])
        known = headers.get("authorization") == f"Bearer {TOKEN}"
        try:
            verify_request(
                verifier, message, self.signing, operation, arguments, authenticated=known
            )
        except SignatureError as error:
            if self.overlooks != "all" and error.reason[10:] not in self.overlooks:
                return self.refuse(error.code(self.profile))
        if self.speaks == "mcp":
            return super().answer(method, path, headers, body)
        if self.speaks == "raw":
            return Http(body={})
        data = self.capabilities if operation == "get_adcp_capabilities" else {}
        artifact = {"artifactId": "a", "parts": [{"kind": "data", "data": data}]}
        task = {
            "kind": "task",
            "id": "t",
            "status": {"state": "completed"},
            "artifacts": [artifact],
        }
        return Http(body={"jsonrpc": "2.0", "id": request["id"], "result": task})

    def _call_in(self, path, request):
        if self.speaks == "raw":
            return path.partition("?")[0].rpartition("/")[2], request
        params = request.get("params", {})
        if request["method"] == "message/send":
            data = params["message"]["parts"][0]["data"]
            return data["skill"], data["parameters"]
        return params.get("name", request["method"]), params.get("arguments", {})


def challenge(code):
    header = f'Bearer realm="a, b", error="invalid_token", Signature error="{code}"'
    return Http(401, headers={"WWW-Authenticate": header})
