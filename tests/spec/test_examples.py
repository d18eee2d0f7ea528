"""Examples, sites and variations, judged by the schema validator itself."""

import json
import re
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from adcp_grade.core.jsonvalue import MISSING, walk
from adcp_grade.spec.examples import Examples
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.shapes import Shapes
from adcp_grade.spec.sites import sites_of, value_at, with_value
from adcp_grade.spec.variations import allowed_variations, broken_variations

CLOCK = datetime(2027, 3, 1, tzinfo=UTC)
TEXT = {"type": "string"}
ORDER = {
    "type": "object",
    "required": ["start_time", "end_time", "payment"],
    "properties": {
        "start_time": {"type": "string", "format": "date-time"},
        "end_time": {"type": "string", "format": "date-time"},
        "mode": {"enum": ["firm", "auction"]},
        "bid": {"type": "number", "exclusiveMinimum": 0},
        "proposal": TEXT,
        "total": {"type": "integer", "minimum": 5, "maximum": 9},
        "country": {"type": "string", "pattern": "^[A-Z]{2}$"},
        "hook_url": TEXT,
        "payment": {"$ref": "/schemas/9.0.0/payment.json"},
        "tags": {"type": "array", "minItems": 2, "uniqueItems": True, "items": {"enum": [1, 2, 3]}},
        "slots": {"type": "object", "patternProperties": {"^[a-z]+$": {"$ref": "#/$defs/slot"}}},
    },
    "dependencies": {"proposal": ["total"]},
    "if": {"properties": {"mode": {"const": "auction"}}, "required": ["mode"]},
    "then": {"required": ["bid"]},
    "$defs": {"slot": {"required": ["size"], "properties": {"size": {"type": "integer"}}}},
}
PAYMENT = {
    "type": "object",
    "properties": {"card": TEXT, "invoice": TEXT},
    "oneOf": [
        {"required": ["card"], "not": {"required": ["invoice"]}},
        {"required": ["invoice"], "not": {"required": ["card"]}},
    ],
}


@pytest.fixture
def schemas(tmp_path):
    (tmp_path / "order.json").write_text(json.dumps(ORDER))
    (tmp_path / "payment.json").write_text(json.dumps(PAYMENT))
    return Schemas(tmp_path, "9.0.0")


def placed_everywhere(schemas, ref):
    shape, examples = Shapes(schemas).of_file(ref), Examples(CLOCK)
    smallest = examples.complete(shape)
    return [(site, site.placed(smallest, examples)) for site in sites_of(shape, examples)]


def test_the_smallest_example_has_only_what_is_required(schemas):
    assert Examples(CLOCK).complete(Shapes(schemas).of_file("order.json")) == {
        "start_time": "2027-03-02T00:00:00Z",
        "end_time": "2027-04-01T00:00:00Z",
        "payment": {"card": "example"},
    }


def test_each_field_can_be_filled_with_what_it_then_needs(schemas):
    placed = placed_everywhere(schemas, "order.json")
    for site, request in placed:
        assert value_at(request, site.path) is not MISSING
        assert schemas.is_valid("order.json", request), site.path
    by_path = {site.path: request for site, request in placed}
    assert by_path["proposal",]["total"] == 5
    assert by_path["payment", "invoice"]["payment"] == {"invoice": "example"}
    assert by_path["slots", "example", "size"]["slots"] == {"example": {"size": 1}}


def test_a_condition_adds_its_fields(schemas):
    shape = Shapes(schemas).of_file("order.json")
    assert Examples(CLOCK).complete(shape, "", {"mode": "auction"})["bid"] == 1


def test_known_values_are_used(schemas):
    examples = Examples(CLOCK, lambda _, name: "4111" if name == "card" else MISSING)
    assert examples.complete(Shapes(schemas).of_file("order.json"))["payment"] == {"card": "4111"}


def varied(schemas, variations, name):
    site, request = next(p for p in placed_everywhere(schemas, "order.json") if p[0].name == name)
    values = [each.make(value_at(request, site.path)) for each in variations(site)]
    return values, [with_value(request, site.path, value) for value in values]


@pytest.mark.parametrize("name", ["start_time", "total", "bid", "proposal"])
def test_allowed_variations_pass_the_schema(schemas, name):
    _, requests = varied(schemas, allowed_variations, name)
    assert len(requests) > 1
    assert all(schemas.is_valid("order.json", request) for request in requests)


@pytest.mark.parametrize("name", ["start_time", "total", "mode", "country", "tags", "payment"])
def test_broken_variations_fail_the_schema(schemas, name):
    _, requests = varied(schemas, broken_variations, name)
    assert len(requests) > 1
    assert not any(schemas.is_valid("order.json", request) for request in requests)


def test_both_bounds_and_their_neighbours_are_tried(schemas):
    assert varied(schemas, allowed_variations, "total")[0] == [5, 9, 7]
    assert all(value in varied(schemas, broken_variations, "total")[0] for value in (4, 10, 5.5))


def test_an_address_stays_under_a_reserved_name(schemas):
    for variations in (allowed_variations, broken_variations):
        texts = [v for v in varied(schemas, variations, "hook_url")[0] if isinstance(v, str)]
        assert all(urlsplit(text).hostname in ("example.com", "www.example.com") for text in texts)


@pytest.mark.official
@pytest.mark.parametrize("version", ["3.1.18", "3.2.0-beta.5"])
def test_nearly_every_field_of_the_official_requests_is_reached(official_suite, version):
    schemas = Schemas(official_suite(version) / "schemas", version)
    results = []
    for task in ("create_media_buy", "get_products", "sync_creatives", "sync_plans"):
        ref = schemas.task_entry(task)["request_schema"]
        for _, request in placed_everywhere(schemas, ref):
            results.append(schemas.is_valid(ref, request))
            hosts = re.findall(
                r"https?://([^/\s]+)",
                " ".join(str(v) for _, v in walk(request) if isinstance(v, str)),
            )
            assert set(hosts) <= {"example.com", "adcontextprotocol.org"}  # the last is a `const`
    assert len(results) > 1500
    assert sum(results) > 0.97 * len(results)
