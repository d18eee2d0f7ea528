"""With its test controller hidden, each kind of agent still has its required tasks exercised."""

import contextlib
import http.client
import json
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from adcp_grade.spec.protocols import role_of_specialism, roles_of
from adcp_grade.spec.tasks import TASKS
from tests.interop.agents import running
from tests.interop.graders import Graded, grade
from tests.support.agent import Http, ScriptedAgent

CONTROLLER = "comply_test_controller"
KINDS = (
    *("signals", "seller-guaranteed", "seller-non-guaranteed", "python-seller", "social"),
    *("creative-template", "creative-ad-server", "sponsored-intelligence", "multi-tenant"),
)
_NOT_RELAYED = ("host", "accept-encoding", "content-length", "transfer-encoding", "connection")


class Relay(ScriptedAgent):
    """Stands before an MCP agent, which then seems to have no controller."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._behind, self.offered = urlsplit(url).netloc, set[str]()

    def answer(self, method, path, headers, body):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            message = json.loads(body)
            if message["params"]["name"] == CONTROLLER:
                unknown = {"code": -32602, "message": f"Tool {CONTROLLER} not found"}
                return Http(body={"jsonrpc": "2.0", "id": message["id"], "error": unknown})
        with contextlib.closing(http.client.HTTPConnection(self._behind)) as connection:
            connection.request(method, path, body, _relayed(headers.items()))
            reply = connection.getresponse()
            lines = reply.read().decode().split("\n")
        content = "\n".join(map(self._censored_line, lines))
        return Http(reply.status, content.encode(), _relayed(reply.getheaders()))

    def _censored_line(self, line: str) -> str:
        """Of a JSON body, or of a stream of events."""
        field, brace, rest = line.partition("{")
        try:
            message = json.loads(brace + rest)
        except ValueError:
            return line
        self.offered |= {tool["name"] for tool in message.get("result", {}).get("tools", ())}
        return field + json.dumps(_censored(message))


def _relayed(headers) -> dict[str, str]:
    return {name.title(): text for name, text in headers if name.lower() not in _NOT_RELAYED}


def _censored(value):
    if isinstance(value, dict):
        return {key: _censored(each) for key, each in value.items() if key != "compliance_testing"}
    if isinstance(value, list):
        is_controller = (isinstance(e, dict) and e.get("name") == CONTROLLER for e in value)
        return [
            _censored(each) for each, hide in zip(value, is_controller, strict=True) if not hide
        ]
    return value


def _required(result: Graded, offered: set[str]) -> set[str]:
    """By the suite, or by the specification's page of required tasks."""
    tasks = set()
    for terms in result.claim_terms:
        tasks.update(task for each in terms["required"] for task in each["any_of"])
        for role in filter(None, [*roles_of(terms["claim"]), role_of_specialism(terms["claim"])]):
            tasks.update(role.core, role.also_required)
    return tasks & offered


def _valid_calls(result: Graded) -> list[dict]:
    steps = (s for board in result.storyboards for p in board["phases"] for s in p["steps"])
    return [step for step in steps if not (step.get("expect_error") or step.get("skipped"))]


def _served(result: Graded) -> set[str]:
    return {step["task"] for step in _valid_calls(result) if step.get("served")}


def _failed(result: Graded) -> set[str]:
    """An agent that cannot serve a task at all has still had it exercised, if it fails for that."""
    steps = _valid_calls(result)
    return {step["task"] for step in steps if not (step["passed"] or step.get("optional"))}


def required_tasks_are_served() -> Iterator[str]:
    for name in KINDS:
        with running(name) as agent, Relay(agent.url) as relay:
            result = grade(replace(agent, url=relay.url), "--max-staleness", "0")
        offered, served = relay.offered.intersection(TASKS) - {CONTROLLER}, _served(result)
        required = _required(result, offered)
        print(
            f"{name:26} served {len(required & served)} of {len(required)} required tasks, "
            f"and {len(offered & served)} of {len(offered)} offered"
        )
        if others := offered - required - served:
            print(f"{'':26} not {', '.join(sorted(others))}")
        if not required or CONTROLLER in served:
            yield f"{name} was not graded as an agent with claims and no controller"
        if broken := (required - served) & _failed(result):
            print(f"{'':26} failed each valid request for {', '.join(sorted(broken))}")
        for task in sorted(required - served - broken):
            yield f"{name} neither served nor failed a valid request for {task}"
