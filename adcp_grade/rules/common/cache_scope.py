"""The cache scope of a catalogue, which sellers and signals agents both owe."""

from adcp_grade.rules.base import Call, Findings, Group, expect

rule = Group("products", "media-buy/task-reference/get_products")


@rule.on(
    "result",
    "A reply to a request with no account is public",
    "get_products",
    "get_signals",
    since="3.1",
)
def anonymous_catalogue_is_public(call: Call) -> Findings:
    if "account" not in call.request and "cache_scope" in call.reply:
        scope = call.reply["cache_scope"]
        yield expect(scope == "public", "cache_scope", "No account was named.", "public", scope)
