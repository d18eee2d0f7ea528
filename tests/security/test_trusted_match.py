"""The storyboard on a Trusted Match router."""

import itertools
import json
from functools import partial

import pytest

from adcp_grade.core.options import TrustedMatchOptions
from tests.security.grading import TOKEN, failed_steps, not_passed, run
from tests.support import Http, ScriptedAgent

SCHEMAS = {"trusted-match/identity-match-response.json": {"required": ["eligible_package_ids"]}}
IDENTITY_STEPS = {"identity", "unknown_packages"}


class Router(ScriptedAgent):
    def __init__(self, lapse="", token=TOKEN):
        super().__init__(
            routes={f"/{kind}": partial(self.match, kind) for kind in ("context", "identity")}
        )
        self.lapse, self.key, self.count, self.credentials = lapse, token, itertools.count(1), set()

    def match(self, kind, _, headers, body):
        request, given = json.loads(body), headers.get("authorization")
        self.credentials.add(given)
        if given != f"Bearer {self.key}" and self.lapse != f"anonymous_{kind}":
            return Http(401, headers={"WWW-Authenticate": "Bearer"})
        if request["type"] != f"{kind}_match_request" and self.lapse != "any_type":
            return Http(400)
        reply = {"type": f"{kind}_match_response", "request_id": request["request_id"]}
        reply |= (
            {"offers": []}
            if kind == "context"
            else {"eligible_package_ids": [], "serve_window_sec": 60}
        )
        changes = {
            "fallback": {"offers": [{"package_id": "p"}], "eligible_package_ids": ["p"]},
            "own_id": {"request_id": "its-own"},
            "macros": {"tmpx_macros": [{"name": "A", "value": "v"}]},
            "unstable": {"serve_window_sec": next(self.count)},
            "busy": {"type": "error", "code": "provider_unavailable"},
        }
        if self.lapse == "strict" and "package_ids" in request:
            reply |= {"type": "error", "code": "unknown_package", "eligible_package_ids": None}
        return Http(body=reply | changes.get(self.lapse, {}))

    def options(self, **fields):
        urls = {f"{kind}_url": f"{self.origin}/{kind}" for kind in ("context", "identity")}
        return {"trusted_match": TrustedMatchOptions(**urls, **fields), "schemas": SCHEMAS}


def graded(router):
    return run(router, "extra_trusted_match", **router.options())


def test_a_conforming_router_passes():
    assert not_passed(graded(Router())) == {}


@pytest.mark.parametrize(
    ("lapse", "steps"),
    [
        ("anonymous_context", {"anonymous_context"}),
        ("anonymous_identity", {"anonymous_identity"}),
        ("any_type", {"identity_on_context", "context_on_identity"}),
        ("fallback", {"context", *IDENTITY_STEPS}),
        ("own_id", {"context", *IDENTITY_STEPS}),
        ("macros", {"identity"}),
        ("strict", {"unknown_packages"}),
        ("unstable", {"repeated_identity"}),
        ("busy", set()),
    ],
)
def test_a_lapse_is_caught(lapse, steps):
    assert failed_steps(graded(Router(lapse))) == steps


def test_the_agents_credential_goes_to_no_other_origin():
    with Router() as router:
        result = run(ScriptedAgent(), "extra_trusted_match", **router.options())
    assert router.credentials == {None}
    assert not_passed(result)["context"] == "probe_skipped"


def test_a_router_can_have_a_credential_of_its_own_which_stays_out_of_the_result():
    with Router(token="the-routers-own-key") as router:
        router.lapse = "own_id"
        router.routes["/context"] = lambda _, headers, __: Http(
            body={"request_id": headers.get("authorization", "")[7:]}
        )
        headers = {"Authorization": "Bearer the-routers-own-key"}
        result = run(ScriptedAgent(), "extra_trusted_match", **router.options(headers=headers))
    assert "identity" in failed_steps(result)
    assert "the-routers-own-key" not in repr(result)
