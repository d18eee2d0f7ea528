"""The trouble that a buyer can ask of the demo seller."""

import uuid

from adcp_grade.demo.call import Call, Deployment
from adcp_grade.demo.seller import answer
from adcp_grade.demo.state import State

ACCOUNT = {"brand": {"domain": "a.example"}, "operator": "b.example", "sandbox": True}


def asking(*simulated):
    deployment = Deployment(State(url="http://127.0.0.1", simulated=simulated))
    return lambda task, **request: answer(Call(task, request, deployment))


def test_a_request_asks_for_its_own_trouble():
    ask = asking()

    def codes(simulation):
        replies = [ask("list_accounts", ext={"demo": {"simulate": simulation}}) for _ in range(2)]
        return [reply.get("adcp_error", {}).get("code") for reply in replies]

    assert codes("throttled") == ["RATE_LIMITED"] * 2
    assert codes(["unavailable"]) == ["SERVICE_UNAVAILABLE", None]
    assert codes("terminal") == ["ACCOUNT_SUSPENDED"] * 2
    assert codes("earthquake") == ["INVALID_REQUEST"] * 2


def test_a_submitted_order_can_be_polled():
    ask = asking("submitted")
    declared = [ACCOUNT | {"billing": "operator"}]
    ask("sync_accounts", accounts=declared, idempotency_key=str(uuid.uuid4()))
    product = ask("get_products", buying_mode="wholesale")["products"][0]
    package = {"product_id": product["product_id"], "budget": 5000, "bid_price": 50}
    package["pricing_option_id"] = product["pricing_options"][0]["pricing_option_id"]
    order = {"account": ACCOUNT, "brand": ACCOUNT["brand"], "packages": [package]}
    order |= {"start_time": "asap", "end_time": "2099-01-01T00:00:00Z"}
    reply = ask("create_media_buy", idempotency_key=str(uuid.uuid4()), **order)
    assert reply["status"] == "submitted"
    assert ask("get_task_status", task_id=reply["task_id"])["status"] == "completed"


def test_an_unknown_simulation_is_refused(command):
    assert "none of throttled" in command("demo", "--serve", "--simulate", "slow").err
    assert "Add --serve" in command("demo", "--simulate", "throttled").err
