"""The table of tasks agrees with the official manifests, and yields to them for a new task."""

import json

import pytest

from adcp_grade.spec import tasks
from adcp_grade.spec.protocols import ROLES
from adcp_grade.spec.resources import RESOURCES
from adcp_grade.spec.schemas import Schemas
from adcp_grade.spec.tasks import TASKS, Task


def test_every_task_that_another_table_names_has_a_row():
    named = {task for role in ROLES.values() for task in role.tasks}
    named |= {task for each in RESOURCES for task in (*each.made_by, *each.changed_by)}

    assert named | set(tasks.PROBE_TASKS) <= TASKS.keys()


def test_a_task_with_no_row_is_described_by_the_manifest_or_else_by_its_name(tmp_path):
    tools = {
        "estimate": {"protocol": "content-standards", "mutating": False},
        "get_and_book": {"protocol": "media-buy", "mutating": True, "request_schema": "r.json"},
    }
    (tmp_path / "manifest.json").write_text(json.dumps({"tools": tools}))
    (tmp_path / "r.json").write_text(json.dumps({"required": ["idempotency_key"]}))
    schemas = Schemas(tmp_path, "3.3.0")

    assert tasks.task_of("estimate", schemas) == Task("read", protocol="governance")
    assert tasks.task_of("get_and_book", schemas) == Task("write", protocol="media_buy")
    assert tasks.task_of("estimate") == Task("write")
    assert tasks.task_of("list_things", schemas) == Task("read")


@pytest.mark.official
@pytest.mark.parametrize("version", ["3.1.18", "3.2.0-beta.5"])
def test_the_rows_agree_with_an_official_manifest(official_suite, version):
    schemas = Schemas(official_suite(version) / "schemas", version)
    # The first writes only to finalise a proposal. The manifest files the others under media buys.
    ours = ("get_products", "build_creative", "list_creative_formats")

    for name in schemas.document("manifest.json")["tools"].keys() - ours:
        row, stated = TASKS[name], tasks.from_manifest(name, schemas)
        assert (name, row.effect, row.protocol) == (name, stated.effect, stated.protocol)
