"""Capturing the first item that matches, and phases that are for some releases only."""

import pytest

from tests.support import ScriptedAgent, grade, outcomes, step, storyboard

VIDEO = [{"path": "/channels", "operator": "contains_all", "value": ["olv"]}]
BANNER = {"product_id": "banner", "channels": ["display"]}
FILMS = [{"product_id": name, "channels": ["olv"]} for name in ("short", "long")]


@pytest.mark.parametrize(("products", "asked"), [([BANNER, *FILMS], ["short"]), ([BANNER], [])])
def test_where_captures_the_first_match_and_may_find_none(products, asked):
    capture = {"name": "film", "path": "products[*]", "where": VIDEO}
    use = step("use", "list_products", sample_request={"id": "$context.film.product_id"})
    phases = [
        {"id": "finding", "steps": [step("find", context_outputs=[capture])]},
        {"id": "using", "skip_if": "!context.film", "steps": [use]},
    ]
    with ScriptedAgent(
        {"get_products": {"products": products}, "list_products": {"a": 1}}
    ) as agent:
        result = grade(agent, storyboard(phases=phases))

    assert outcomes(result)["find"] == "passed"
    assert [request["id"] for request in agent.requests_to("list_products")] == asked


def test_a_phase_runs_only_in_its_releases():
    names = ("3.0", "3.0+", "3.1", "3.2+")
    phases = [
        {"id": f"p{index}", "releases": [name], "steps": [step(f"s{index}")]}
        for index, name in enumerate(names)
    ]
    with ScriptedAgent({"get_products": {"products": []}}) as agent:
        result = grade(agent, storyboard(phases=phases))

    assert list(outcomes(result).values()) == [
        "not_applicable",
        "passed",
        "passed",
        "not_applicable",
    ]
