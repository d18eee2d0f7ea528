"""A broken rule can be repeated like any other failure."""

from adcp_grade import Credential, Network, RunOptions, SuiteOptions, demo
from adcp_grade.api import runs


def test_an_extra_storyboard_brings_the_rules_and_their_evidence():
    with demo.in_background(demo.serve(["retry-executed-again"])) as agent:
        options = RunOptions(
            urls=(agent.url,),
            credential=Credential(secret=agent.token),
            network=Network(allow_http=True),
            suite=SuiteOptions(choice="builtin"),
            storyboards=("extra_accounts",),
        )
        result = runs.run(options)
    (broken,) = (step for step in result.steps() if step.step_id == "retry_is_marked")
    assert broken.outcome == "failed"
    assert "sync_accounts" in broken.curl
    assert broken.rerun.endswith("--storyboards extra_accounts,protocol_rules")
