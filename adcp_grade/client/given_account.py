"""The account that the operator names may be mistyped, or not yet open."""

from adcp_grade.client.accounts import accounts_in, sandboxed
from adcp_grade.client.declarations import UNUSABLE_CODES
from adcp_grade.core.exchange import Exchange
from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.results.skips import Skip


def excuse_for_given(account: JsonObject | None, exchange: Exchange) -> Skip | None:
    code = exchange.error_code
    if not account or code not in UNUSABLE_CODES:
        return None
    if sandboxed(account) not in accounts_in(exchange.operation, as_object(exchange.request)):
        return None
    return Skip("account_not_active", f"The agent answers the account of --account with {code}.")
