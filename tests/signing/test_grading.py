"""Grading a request verifier, through `grade request-signing` and as a storyboard of `run`."""

import json
from types import SimpleNamespace

import pytest

from adcp_grade.core.errors import UsageError
from adcp_grade.core.options import Credential, SigningOptions
from adcp_grade.results.verdict import exit_code
from adcp_grade.signing.profiles import REQUEST_3_2
from tests.signing.vectors import VECTORS, VECTORS_3_2, suite_files
from tests.signing.verifier import CAP, TOKEN, VerifyingAgent, challenge
from tests.support import Http, cli, grade, outcomes, step, steps_by_id, storyboard, write_suite

BOARD = storyboard(
    id="signed_requests",
    phases=[
        {"id": "discovery", "steps": [step("capabilities", "get_adcp_capabilities")]},
        {"id": "positive_vectors"},
        {"id": "negative_vectors"},
    ],
)
FILES = suite_files(VECTORS)
MISFIT, NOT_SENT = "capability_profile_mismatch", "grader_skipped"
URL_EDGE, OPT_IN = "mcp_mode_flattens_url_edges", "live_side_effect_opt_in_required"


def graded(agent, *, options=None, **signing):
    signing = SigningOptions(**{"vectors_only": True, "rate_abuse_cap": CAP, **signing})
    usual = {
        "files": FILES,
        "allow_live_side_effects": True,
        "credential": Credential(secret=TOKEN),
    }
    return grade(agent, BOARD, signing=signing, **usual | (options or {}))


def exceptions(result):
    """By vector number, each outcome that is not a pass. An adapted vector stands for its own."""
    found = {name.split("-")[1]: each for name, each in outcomes(result).items() if "-" in name}
    return {
        number: each
        for number, each in found.items()
        if each not in ("passed", "not_in_only_vectors")
    }


def failures(result):
    return {number for number, outcome in exceptions(result).items() if outcome == "failed"}


@pytest.mark.parametrize(
    ("speaks", "vectors_only"), [("raw", True), ("mcp", True), ("mcp", False), ("a2a", False)]
)
def test_a_conforming_verifier_passes_all_that_can_be_carried(speaks, vectors_only):
    with VerifyingAgent(speaks) as agent:
        result = graded(agent, vectors_only=vectors_only)
    gap = {"118": "probe_skipped"} if speaks == "raw" else {"004": URL_EDGE}
    assert (
        exceptions(result) == {"105": MISFIT, "106": MISFIT, "115": NOT_SENT, "116": NOT_SENT} | gap
    )
    assert (exit_code(result), result.run_summary.run.protocol) == (0, speaks)
    assert ("capabilities" in outcomes(result)) != vectors_only
    assert (
        "Not exercised against the agent"
        in steps_by_id(result)["negative-115-own-keys"].skip.detail
    )


@pytest.mark.parametrize("speaks", ["raw", "mcp"])
@pytest.mark.parametrize(
    ("policy", "misfits"), [("required", {"106"}), ("forbidden", {"002", "105", "109"})]
)
def test_vectors_are_chosen_by_what_they_sign(speaks, policy, misfits):
    with VerifyingAgent(speaks, policy=policy) as agent:
        result = graded(agent, skip_rate_abuse=True)
    assert exit_code(result) == 0
    assert {number for number, why in exceptions(result).items() if why == MISFIT} == misfits
    if policy == "required":
        plain = [outcomes(result)[f"positive-001-plain{suffix}"] for suffix in ("", "-adapted")]
        assert plain == [MISFIT, "passed"]
        assert "-adapted stands in" in steps_by_id(result)["positive-001-plain"].skip.detail


def test_the_operators_digest_policy_overrides_the_declared_one():
    with VerifyingAgent() as agent:
        result = graded(agent, covers_content_digest="required", only=("105",))
    assert failures(result) == {"105"}


@pytest.mark.parametrize(
    ("overlooks", "status"), [((), "passing"), (["header_malformed"], "failing")]
)
def test_a_3_2_verifier_is_graded_in_its_own_encoding(overlooks, status):
    options = {"files": suite_files(VECTORS | VECTORS_3_2), "version": "3.2.0"}
    with VerifyingAgent(policy="required", profile=REQUEST_3_2, overlooks=overlooks) as agent:
        result = graded(agent, options=options, skip_rate_abuse=True)
    found = outcomes(result)
    assert result.status == status
    assert found["positive-next-001-base64"] == found["positive-003-p256-adapted"] == "passed"
    assert found["negative-next-001-base64url"] == ("failed" if overlooks else "passed")


@pytest.mark.parametrize("speaks", ["raw", "mcp"])
def test_an_agent_that_verifies_nothing_earns_nothing(speaks):
    with VerifyingAgent(speaks, overlooks="all") as agent:
        result = graded(agent)
    assert "passed" not in outcomes(result).values()
    assert "accepts a forged signature too" in steps_by_id(result)["positive-001-plain"].error
    assert exit_code(result) == 1


@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        ("required", {"101", "117", "118"}),
        ("tag_invalid", {"102"}),
        ("window_invalid", {"103", "104"}),
        ("key_unknown", {"107"}),
        ("key_purpose_invalid", {"108"}),
        ("digest_mismatch", {"109"}),
        ("header_malformed", {"110"}),
        ("invalid", {"001", "002", "003", "111"}),
        ("rate_abuse", {"112"}),
        ("replayed", {"113"}),
        ("key_revoked", {"114"}),
    ],
)
def test_one_fault_fails_only_the_vectors_about_it(fault, caught_by):
    with VerifyingAgent(overlooks=[fault]) as agent:
        assert failures(graded(agent, skip_rate_abuse=fault != "rate_abuse")) == caught_by


@pytest.mark.parametrize(
    "refuse",
    [
        lambda code: challenge("request_signature_invalid"),
        lambda code: Http(403, headers=challenge(code).headers),
        lambda code: Http(401, headers={"WWW-Authenticate": f'Bearer error="{code}"'}),
        lambda code: Http(body={"error": code}),
    ],
)
def test_a_refusal_needs_401_and_the_exact_code_and_a_failure_shows_the_base(refuse):
    with VerifyingAgent(refuse=refuse) as agent:
        result = steps_by_id(graded(agent, only=("102",)))["negative-102-tag"]
    assert result.outcome == "failed"
    assert f'"@target-uri": {agent.url}\n' in result.error


def test_a_vector_named_by_both_only_and_skip_is_not_sent():
    with VerifyingAgent() as agent:
        result = graded(agent, only=("001",), skip=("001",))
    assert outcomes(result)["positive-001-plain"] == "operator_skip"


def test_a_refusal_inside_a_200_is_not_acceptance():
    with VerifyingAgent(cap=0, refuse=lambda code: Http(body={"error": code})) as agent:
        result = steps_by_id(graded(agent, only=("001",)))["positive-001-plain"]
    assert "HTTP 200 with request_signature_rate_abuse in the body" in result.error


@pytest.mark.parametrize("status", [404, 405])
def test_a_routing_error_is_no_verdict(status):
    with VerifyingAgent(refuse=lambda code: Http(status)) as agent:
        result = graded(agent, only=("102",))
    assert (exceptions(result)["102"], exit_code(result)) == ("probe_skipped", 3)


def test_one_accepted_replay_among_many_pairs_fails():
    with VerifyingAgent(memories=[*[0] * 19, 1], cap=100) as agent:
        result = graded(agent, only=("113",), rate_abuse_cap=None)
    finding = steps_by_id(result)["negative-113-replay"].validations[0]
    assert finding.error.startswith("It accepted 1 of 10 replayed requests.")
    assert "must share that replay state" in finding.remediation
    inputs = {headers.get("signature-input") for *_, headers in agent.received} - {None}
    assert len(inputs) == 10


def test_each_replay_has_its_own_connection():
    with VerifyingAgent() as agent:
        accept, connections = agent._server.get_request, []
        agent._server.get_request = lambda: connections.append(1) or accept()
        graded(agent, only=("113",))
    assert len(connections) > sum("signature" in headers for *_, headers in agent.received) > 2


def test_a_low_cap_is_not_used_up_before_the_flood():
    with VerifyingAgent(cap=8) as agent:
        assert exceptions(graded(agent, rate_abuse_cap=8)).keys().isdisjoint({"112", "113"})


def test_a_key_that_was_never_accepted_proves_no_cap():
    with VerifyingAgent(cap=0) as agent:
        result = graded(agent, only=("112",))
    assert (exceptions(result)["112"], exit_code(result)) == ("probe_skipped", 3)


@pytest.mark.parametrize("whose", ["suite", "operator"])
def test_replay_and_flood_need_the_operators_word(tmp_path, whose):
    kit = {"id": "kit", "endpoint_scope": "sandbox"}
    (tmp_path / "kit.yaml").write_text(json.dumps(kit))
    board = BOARD | {"prerequisites": {"test_kit": "test-kits/kit.yaml"}}
    with VerifyingAgent() as agent:
        result = grade(
            agent,
            board,
            files=FILES | {"test-kits/kit.yaml": kit},
            test_kit=tmp_path / "kit.yaml" if whose == "operator" else None,
        )
    found = exceptions(result)
    assert [found.get("112"), found.get("113")] == [OPT_IN if whose == "suite" else None] * 2
    buys = agent.requests_to("create_media_buy")
    assert buys and all(buy["account"]["sandbox"] is True for buy in buys)


def test_a_remote_agent_with_no_sandbox_is_sent_no_write(tmp_path):
    (tmp_path / "kit.yaml").write_text("endpoint_scope: sandbox")
    careful = {"allow_live_side_effects": False, "allow_writes": False}
    with VerifyingAgent() as agent:
        # The resolver reads this short form as 127.0.0.1; the grader takes it for a name.
        remote = SimpleNamespace(url=agent.url.replace("127.0.0.1", "127.1"))
        assert exceptions(graded(remote, options=careful))["001"] == "no_sandbox"
        assert "create_media_buy" not in [operation for operation, *_ in agent.received]
        vouched = graded(remote, options=careful | {"test_kit": tmp_path / "kit.yaml"})
    assert exceptions(vouched)["001"] == "no_sandbox"


def test_only_the_vector_about_an_authenticated_caller_carries_the_credential():
    with VerifyingAgent() as agent:
        graded(agent, skip_rate_abuse=True)
    sent = [
        (a, h.get("authorization")) for name, a, h in agent.received if name == "create_media_buy"
    ]
    assert [("push_notification_config" in a, token) for a, token in sent if token] == [
        (True, f"Bearer {TOKEN}")
    ]


def test_an_operation_that_the_agent_has_stands_in():
    with VerifyingAgent(tool="activate_signal") as agent:
        assert exit_code(graded(agent, skip_rate_abuse=True)) == 0
    assert agent.requests_to("activate_signal")


def test_an_endpoint_is_signed_as_it_goes_on_the_wire():
    with VerifyingAgent("raw") as agent:
        accented = SimpleNamespace(url=f"{agent.origin}/adcp/zoë")
        assert exit_code(graded(accented, transport="raw", only=("001",))) == 0


def test_run_leaves_an_agent_alone_that_declares_no_support():
    with VerifyingAgent() as agent:
        agent.signing["supported"] = False
        assert set(outcomes(graded(agent, vectors_only=False)).values()) == {
            "capability_unsupported"
        }


@pytest.mark.parametrize(
    "name", ["103", "negative-103", "103-window-301", "negative-103-window-301"]
)
def test_a_vector_has_several_names(name):
    with VerifyingAgent() as agent:
        only = outcomes(graded(agent, only=(name,)))
    assert [each for each, outcome in only.items() if outcome == "passed"] == [
        "negative-103-window-301"
    ]


@pytest.mark.parametrize(
    ("signing", "options", "message"),
    [
        ({"skip": ("999",)}, {}, "No signing vector is named '999'"),
        ({"transport": "raw"}, {"protocol": "a2a"}, "contradicts"),
        ({}, {"files": {}}, "lacks the request-signing vectors"),
        (
            {},
            {"files": suite_files(VECTORS | {"negative/119-x": {}})},
            "119-x.json: cannot be read",
        ),
    ],
)
def test_wrong_input_is_a_usage_error(signing, options, message):
    with VerifyingAgent() as agent, pytest.raises(UsageError, match=message):
        graded(agent, options=options, **signing)


def test_a_transport_that_was_named_is_not_swapped_for_another():
    with VerifyingAgent("a2a") as agent:
        assert graded(agent, transport="mcp").status == "unreachable"


def test_the_command(tmp_path):
    suite = write_suite(tmp_path, BOARD, files=FILES)
    with VerifyingAgent("raw", overlooks=["tag_invalid"]) as agent:
        command = ["grade", "request-signing", agent.url, "--allow-http", "--json"]
        command.append("--allow-writes")
        done = cli(*command, "--compliance-dir", suite, "--skip", "103,104", "--skip-rate-abuse")
    assert done.returncode == 1, done.stderr
    phases = json.loads(done.stdout)["storyboards"][0]["phases"]
    steps = {each["step_id"]: each for phase in phases for each in phase["steps"]}
    assert steps["negative-102-tag"]["rerun"].startswith("adcp-grade grade request-signing ")
    assert steps["negative-104-expired"]["skip_reason"] == "operator_skip"
    assert steps["negative-112-flood"]["skip_reason"] == "rate_abuse_opt_out"
