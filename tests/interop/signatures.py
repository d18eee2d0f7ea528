"""Request signing and webhooks, against the peer's own verifier and sender."""

from collections.abc import Iterator

from tests.interop.agents import running
from tests.interop.graders import Graded, add_suite, grade, our_report, ours
from tests.interop.installs import COMPARED_SUITE

# How many of the suite's vectors fit each verifier under each digest policy.
APPLICABLE = {
    "signing-raw": {"either": 33, "required": 34, "forbidden": 31},
    "signing-mcp": {"either": 28, "required": 29, "forbidden": 26},
}
SIGNATURE_STEP = "webhook_emission/signature_validity/expect_signature_valid"


def grade_verifier(url: str) -> Graded:
    add_suite(COMPARED_SUITE)
    options = ["--allow-http", "--allow-live-side-effects", "--compliance-version", COMPARED_SUITE]
    return our_report(ours("grade", "request-signing", url, *options, "--json"))


def request_signing() -> Iterator[str]:
    for name, policies in APPLICABLE.items():
        for policy, applicable in policies.items():
            with running(name, DIGEST_POLICY=policy) as agent:
                result = grade_verifier(agent.url)
            passed = sum(
                "_vectors/" in step and verdict.outcome == "pass"
                for step, verdict in result.verdicts.items()
            )
            code = result.process.exit_code
            print(f"{name}, digest {policy}: {passed} vectors passed, exit {code}")
            if (code, passed) != (0, applicable):
                failed = sorted(result.failures)
                yield f"{name} ({policy}) should pass {applicable} and exit 0; failed: {failed}"
    with running("signals") as agent:
        result = grade_verifier(agent.url)
    print(f"signals, which verifies nothing: exit {result.process.exit_code}")
    if result.process.exit_code not in (1, 3):
        yield "an agent that verifies nothing was not refused"


def webhooks() -> Iterator[str]:
    with running("webhooks") as agent:
        result = grade(agent, "--storyboards", "webhook_emission", "--ca-file", agent.ca_file)
    code, signature = result.process.exit_code, result.verdicts[SIGNATURE_STEP]
    print(f"{result.counts['pass']} steps passed in {result.process.wall:.0f} s, exit {code}")
    if code or signature.outcome != "pass":
        yield f"a correct sender got {signature}, and failed {sorted(result.failures)}"
