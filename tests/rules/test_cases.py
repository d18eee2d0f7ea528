"""Each rule holds for conforming traffic and breaks for faulty traffic.

The tables are the `CASES` of every file here whose name ends in `cases.py`. A case has turns, and:

- `breaks`: edits that must each break the rule; `allows`: edits that must not
- `capabilities` (by path), `tools`, `without_tools`, `card` and `version`, if the usual will not do

An edit is to the last turn's reply, or starts with `request:`, `capabilities:`, `card:` or `@`.
`without:TOOL` takes a tool away.
"""

from importlib import import_module
from pathlib import Path

import pytest
from msgspec.structs import replace

from adcp_grade.rules import all_rules
from adcp_grade.spec.tasks import PROTOCOLS
from tests.rules.cases import CAPABILITIES, DECLARATIONS, TOOLS
from tests.rules.judging import broken, edited, judge, missed, profile, under, write_schemas

HERE = Path(__file__).parent
RULES = all_rules()
CASES = {}
for file in sorted(HERE.rglob("*cases.py")):
    if not file.name.startswith("test_"):
        module = ".".join(file.relative_to(HERE).with_suffix("").parts)
        CASES |= import_module(f"tests.rules.{module}").CASES
WRONG_KINDS = (None, "x", 1.5, [[]], {"a": {}})


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    return write_schemas(tmp_path_factory.mktemp("schemas"))


def step_after(name, edits, schemas):
    rule, case = RULES[name], CASES[name]
    declared = CAPABILITIES | {"supported_protocols": list(PROTOCOLS)}
    declared = edited(declared, case.get("capabilities", {}) | under("capabilities:", edits))
    turns = [*case["turns"][:-1], *(broken(last, edits) for last in case["turns"][-1:])]
    version = case.get("version", f"{rule.until or max(rule.since, '3.1')}.0")
    tools = TOOLS.union(case.get("tools", ())).difference(case.get("without_tools", ()))
    agent = profile(declared, tools.difference(under("without:", edits)))
    if "card" in case:
        agent = replace(agent, card=edited(case["card"], under("card:", edits)))
    choice = {"only": [name], "sides": [rule.side]}
    return judge(*turns, schemas=schemas, version=version, profiles=[agent], **choice)


def test_every_rule_has_a_case():
    on_the_wire = ("card_names_an_interface", "tools_are_usable")  # in tests/wire/
    on_the_wire += ("card_names_no_alias_header",)  # in tests/security/
    assert {*CASES, *DECLARATIONS, *on_the_wire} == {*RULES}


@pytest.mark.parametrize("name", CASES)
def test_a_rule(name, schemas):
    conforming = step_after(name, {}, schemas)[name]
    assert (conforming.outcome, missed(conforming)) == ("passed", [])
    for edits in CASES[name].get("allows", ()):
        assert missed(step_after(name, edits, schemas)[name]) == [], edits
    assert CASES[name]["breaks"]
    for edits in CASES[name]["breaks"]:
        step = step_after(name, edits, schemas)[name]
        assert missed(step), edits
        assert step.outcome == ("passed" if RULES[name].advisory else "failed")

    # No value of the wrong kind, where the breaches are, may crash the rule.
    for path in {path for edits in CASES[name]["breaks"] for path in edits if path[0] != "@"}:
        for value in WRONG_KINDS:
            for step in step_after(name, {path: value}, schemas).values():
                assert [c.note for c in step.validations if c.grader_fault] == [], (path, value)


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("error_states_recovery", "transient or correctable or terminal"),
        ("snapshot_or_reason", "SNAPSHOT_UNSUPPORTED"),
        ("reply_has_payload", "or an empty one"),
        ("invalid_write_is_refused", "its schema: a generated request"),
    ],
)
def test_a_finding_leaves_nothing_to_guess(name, says, schemas):
    found = missed(step_after(name, CASES[name]["breaks"][0], schemas)[name])[0]
    assert says in f"{found.error} {found.expected}"
