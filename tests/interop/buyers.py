"""The official clients as buyers, through the proxy, against a demo seller that throttles them."""

import json
import shlex
from collections.abc import Iterator

from adcp_grade import demo
from adcp_grade.demo.state import State
from tests.interop.graders import ours
from tests.interop.installs import COMPARED_SUITE, SDK_PYTHON, SUITES
from tests.interop.processes import HERE

SUITE = SUITES / COMPARED_SUITE
PYTHON, NODE = (SDK_PYTHON, HERE / "servers/buyer.py"), ("node", HERE / "servers/buyer.cjs")
KEYS = SUITE / "compliance/test-vectors/request-signing/keys.json"
# The program, its protocol, its other arguments, and a rule that it must be seen to pass.
BUYERS = {
    "python over mcp": (PYTHON, "mcp", [], "buyer_waits_for_retry_after"),
    "python over a2a": (PYTHON, "a2a", [], "buyer_keeps_key_on_retry"),
    "typescript over mcp": (NODE, "mcp", [], "buyer_waits_for_retry_after"),
    "typescript over a2a": (NODE, "a2a", [], "buyer_keeps_key_on_retry"),
    "typescript, signing": (NODE, "mcp", [KEYS], "buyer_signature_is_well_formed"),
}


def no_false_fail() -> Iterator[str]:
    for name, (program, protocol, more, shown) in BUYERS.items():
        server = demo.serve(state=State(simulated=("throttled",)), signing=bool(more))
        with demo.in_background(server) as agent:
            command = shlex.join(map(str, [*program, protocol, agent.token, *more]))
            upstream = agent.url if protocol == "mcp" else agent.a2a_url
            options = ["--allow-http", "--compliance-dir", SUITE, "--json"]
            ended = ours("grade", "traffic", "--upstream", upstream, "--start", command, *options)
        if ended.exit_code:
            yield f"{name} exits {ended.exit_code}:\n{ended.stderr[-2000:]}"
            continue
        result = json.loads(ended.stdout)
        steps = [step for phase in result["storyboards"][0]["phases"] for step in phase["steps"]]
        passed = {step["step_id"] for step in steps if step["passed"]}
        calls = result["run_summary"]["run"]["traffic"]["calls"]
        print(f"{name}: {calls} calls, {len(passed)} rules passed")
        if shown not in passed:
            yield f"{name} did not put {shown} to the test"
