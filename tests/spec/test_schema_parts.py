"""Leaving out the files that a payload cannot reach changes no judgement."""

import json

import pytest

from adcp_grade.spec.schemas import Schemas


def link(name):
    return {"$ref": f"/schemas/3.1.0/{name}"}


FILES = {
    "root.json": {
        "properties": {
            "count": link("number.json"),
            "nested": link("nested.json"),
            "midway": link("holder.json#/properties/absent"),
            "description": {"const": {"title": "kept"}},
            "properties": {"items": link("flag.json")},
        },
        "patternProperties": {"^x": link("null.json")},
    },
    "nested.json": {"properties": {"name": link("text.json")}},
    "holder.json": {"properties": {"absent": link("list.json")}},
    **{f"{name}.json": {"type": kind} for name, kind in [("number", "number"), ("text", "string")]},
    **{f"{name}.json": {"type": kind} for name, kind in [("list", "array"), ("flag", "boolean")]},
    "null.json": {"type": "null"},
}
CASES = [
    ({"count": 1}, {"count": "1"}),
    ({"nested": {"name": "a"}}, {"nested": {"name": 1}}),
    ({"midway": []}, {"midway": 1}),
    ({"description": {"title": "kept"}}, {"description": {}}),
    ({"properties": [True]}, {"properties": [1]}),
    ({"x1": None}, {"x1": 1}),
    ({"count": 1, "long": [0] * 6000}, {"count": "1", "long": [0] * 6000}),
]


@pytest.mark.parametrize("earlier", [[], [{}], [{"nested": {}}, {"name": 1}, {"count": 1}]])
@pytest.mark.parametrize(("good", "bad"), CASES)
def test_whatever_was_judged_before(tmp_path, earlier, good, bad):
    for name, schema in FILES.items():
        (tmp_path / name).write_text(json.dumps(schema))
    schemas = Schemas(tmp_path, "3.1.0")
    assert all(schemas.is_valid("root.json", each) for each in earlier)
    assert [schemas.is_valid("root.json", each) for each in (bad, good)] == [False, True]
