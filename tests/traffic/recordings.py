"""Writing HAR files as other recorders do, and reading what was made of them."""

import json
from datetime import UTC, datetime

URL = "https://seller.example/mcp"
TOKEN = "tok-9f8e7d6c5b4a39281706"
START = 1_900_000_000


def entry(sent, answer, *, at=0.0, status=200, url=URL, kind="application/json", headers=None):
    """`answer` is the reply's text, or a JSON value."""
    text = answer if isinstance(answer, str) else json.dumps(answer)
    lines = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    return {
        "startedDateTime": datetime.fromtimestamp(START + at, UTC).isoformat(),
        "time": 20,
        "request": {
            "method": "POST",
            "url": url,
            "headers": [{"name": n, "value": v} for n, v in (lines | (headers or {})).items()],
            "postData": {"mimeType": "application/json", "text": json.dumps(sent)},
        },
        "response": {
            "status": status,
            "headers": [{"name": "Content-Type", "value": kind}],
            "content": {"size": len(text), "mimeType": kind, "text": text},
        },
    }


def rpc(method, params):
    return {"jsonrpc": "2.0", "id": "r1", "method": method, "params": params}


def response(result):
    return {"jsonrpc": "2.0", "id": "r1", "result": result}


def tool_result(reply):
    reply = {"status": "completed", "adcp_version": "3.1"} | reply
    return response({"content": [], "structuredContent": reply, "isError": "adcp_error" in reply})


def call(task, request, reply, **more):
    return entry(
        rpc("tools/call", {"name": task, "arguments": request}), tool_result(reply), **more
    )


def called(turn, at):
    """A turn of the rules' own cases, with its context echoed."""
    echo = {"context": turn.request["context"]} if "context" in turn.request else {}
    return call(turn.task, turn.request, turn.reply | echo, at=at)


def events(*messages):
    return "".join(f"event: message\r\ndata: {json.dumps(each)}\r\n\r\n" for each in messages)


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "pages": [], "entries": entries}}, indent=1)


def rule_steps(result):
    boards = [each for each in result["storyboards"] if each["storyboard_id"] == "protocol_rules"]
    return [step for board in boards for phase in board["phases"] for step in phase["steps"]]


def outcomes(result):
    return {
        step["step_id"]: "untested" if step["skipped"] else "passed" if step["passed"] else "failed"
        for step in rule_steps(result)
    }


def failed(result):
    return {name for name, outcome in outcomes(result).items() if outcome == "failed"}


def defects(result):
    checks = [check for step in rule_steps(result) for check in step["validations"]]
    return {str(defect) for check in checks for defect in check.get("defects", [])}
