"""Rules on the transformers that an agent lists."""

from adcp_grade.rules.base import Group
from adcp_grade.rules.rows import among, at_most, equals, field, not_among, required, some

rule = Group("transformers", "creative/specification")
_LIST = "list_transformers"
_AGENTS = "capabilities:creative.multiplicity"
_OUTPUTS = ("image", "output", "sample", "variant", "variation", "result")
_COUNTS = ["n", "count"] + [
    form.format(output) for output in _OUTPUTS for form in ("{}_count", "num_{}s", "n_{}s")
]

rule.row(
    "options_are_expanded",
    "A parameter that is named in expand_params comes with its options",
    _LIST,
    each="transformers[*].params[*]",
    when=[equals("value_source", "enumerable"), among("field", field("request:expand_params"))],
    then=required("options"),
    since="3.1",
)
rule.row(
    "transformer_is_priced_by_unit",
    "A priced transformer has a price for each unit",
    _LIST,
    each="transformers[*]",
    then=some(equals("pricing_options[*].model", "per_unit")),
    since="3.1",
)
rule.row(
    "transformer_limits_within_agents",
    "A transformer's limits and dimensions stay within the agent's",
    _LIST,
    each="transformers[*].multiplicity",
    then=[
        at_most("max_creatives_limit", field(f"{_AGENTS}.max_creatives_limit")),
        at_most("max_variants_limit", field(f"{_AGENTS}.max_variants_limit")),
        among("variant_dimensions[*]", field(f"{_AGENTS}.variant_dimensions")),
    ],
    since="3.1",
)
rule.row(
    "no_count_parameter",
    "No parameter of a transformer sets how many outputs are made",
    _LIST,
    each="transformers[*].params[*]",
    then=not_among("field", _COUNTS),
    since="3.1",
    page="creative/task-reference/list_transformers",
)
rule.row(
    "transformer_outputs_are_declared",
    "A transformer's outputs are among the agent's capabilities",
    _LIST,
    then=among(
        "transformers[*].output_capability_ids[*]",
        field("capabilities:creative.supported_formats[*].capability_id"),
    ),
    since="3.2",
    page="creative/task-reference/list_transformers",
)
