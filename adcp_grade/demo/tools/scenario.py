"""The test controller's table of scenarios, and what they all need."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from adcp_grade.core.jsonvalue import JsonObject
from adcp_grade.core.registry import Registry
from adcp_grade.demo.call import AccountRef, Call
from adcp_grade.demo.errors import AdcpError
from adcp_grade.demo.state import Account
from adcp_grade.demo.tools.accounts import account_for

T = TypeVar("T")


@dataclass(frozen=True)
class Sandbox:
    """The accounts that a scenario may touch: the one that it names, or any sandbox account."""

    call: Call
    ref: AccountRef

    def __post_init__(self) -> None:
        """A test may make up an account id, and the sandbox then opens that account."""
        name = self.ref.account_id
        if name is not None and name not in self.call.state.accounts:
            brand = {"domain": "sandbox.example"}
            self.call.state.accounts[name] = Account(name, brand, "sandbox.example", sandbox=True)

    @property
    def account(self) -> Account:
        account = account_for(self.call, self.ref)
        if not account.sandbox:
            raise AdcpError("FORBIDDEN", "That is not a sandbox account.")
        return account

    def owner(self, holds: Callable[[Account], bool]) -> Account:
        named = self.ref.account_id is not None or self.ref.brand is not None
        candidates = [self.account] if named else self.call.state.accounts.values()
        for account in candidates:
            if account.sandbox and holds(account):
                return account
        raise AdcpError("NOT_FOUND", "The sandbox holds nothing with that id.")


Scenario = Callable[[Sandbox, T], JsonObject]
SCENARIOS: Registry[tuple[type, Scenario[Any]]] = Registry("scenario")


def scenario(params: type[T]) -> Callable[[Scenario[T]], Scenario[T]]:
    def register(run: Scenario[T]) -> Scenario[T]:
        SCENARIOS.add(run.__name__, (params, run))
        return run

    return register
