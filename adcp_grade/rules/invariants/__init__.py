"""The suite's default invariants: rules that a storyboard's own steps answer for."""

from adcp_grade.rules.invariants import governance, idempotency, impairment, monotonic, secret_echo

INVARIANTS = {
    module.RULE.id: module.RULE
    for module in (monotonic, idempotency, secret_echo, governance, impairment)
}
# The other two rest on what a storyboard meant, and on having seen every call.
FOR_ANY_TRAFFIC = (monotonic.RULE, idempotency.RULE, secret_echo.RULE)
