"""Controller scenarios that put fixtures in the sandbox. Seeding an id again replaces it."""

from datetime import timedelta

import msgspec

from adcp_grade.core.jsonvalue import JsonObject, as_object
from adcp_grade.demo.call import Brand, Domain, Shape, parse, plain
from adcp_grade.demo.errors import AdcpError
from adcp_grade.demo.state import Account, Buy, now, stamp
from adcp_grade.demo.tools import catalogue
from adcp_grade.demo.tools.accounts import AccountStatus
from adcp_grade.demo.tools.creatives import CreativeStatus, set_status
from adcp_grade.demo.tools.lifecycle import BuyStatus
from adcp_grade.demo.tools.scenario import Sandbox, scenario


class _AccountFixture(Shape):
    brand: Brand
    operator: Domain
    status: AccountStatus = "active"


class _SeedAccount(Shape):
    account_id: str
    fixture: _AccountFixture


@scenario(_SeedAccount)
def seed_account(sandbox: Sandbox, params: _SeedAccount) -> JsonObject:
    accounts, fixture = sandbox.call.state.accounts, params.fixture
    if params.account_id in accounts and not accounts[params.account_id].sandbox:
        raise AdcpError("FORBIDDEN", "That is not a sandbox account.")
    accounts[params.account_id] = Account(
        params.account_id, plain(fixture.brand), fixture.operator, True, fixture.status
    )
    return {}


class _SeedProduct(Shape):
    product_id: str
    fixture: JsonObject = {}


@scenario(_SeedProduct)
def seed_product(sandbox: Sandbox, params: _SeedProduct) -> JsonObject:
    state, name = sandbox.call.state, params.product_id
    sandbox.account.products[name] = catalogue.complete_product(state, name, params.fixture)
    return {}


class _SeedOption(_SeedProduct, kw_only=True):
    pricing_option_id: str


@scenario(_SeedOption)
def seed_pricing_option(sandbox: Sandbox, params: _SeedOption) -> JsonObject:
    product = sandbox.account.products.get(params.product_id)
    if product is None:
        raise AdcpError("NOT_FOUND", "Seed the product first.")
    name = params.pricing_option_id
    others = [o for o in product["pricing_options"] if o["pricing_option_id"] != name]
    product["pricing_options"] = [*others, catalogue.complete_option(name, params.fixture)]
    return {}


class _SeedFormat(Shape):
    format_id: str
    fixture: JsonObject = {}


@scenario(_SeedFormat)
def seed_creative_format(sandbox: Sandbox, params: _SeedFormat) -> JsonObject:
    state, name = sandbox.call.state, params.format_id
    title = str(params.fixture.get("name", name))
    sandbox.account.formats[name] = catalogue.complete_format(state, name, title)
    return {}


class _CreativeFixture(Shape):
    name: str = ""
    status: CreativeStatus = "approved"
    format_id: JsonObject = {}


class _SeedCreative(Shape):
    creative_id: str
    fixture: _CreativeFixture = msgspec.field(default_factory=_CreativeFixture)


@scenario(_SeedCreative)
def seed_creative(sandbox: Sandbox, params: _SeedCreative) -> JsonObject:
    first = sandbox.account.creative_seeds.setdefault(params.creative_id, params.fixture)
    if first != params.fixture:
        raise AdcpError("INVALID_PARAMS", "That creative was seeded with another fixture.")
    own_format = {"agent_url": sandbox.call.state.url, "id": "display_300x250"}
    creative = sandbox.account.creatives[params.creative_id] = {
        "creative_id": params.creative_id,
        "name": params.fixture.name or params.creative_id,
        "format_id": own_format | params.fixture.format_id,
        "created_date": stamp(),
    }
    set_status(creative, params.fixture.status)
    return {}


class _PackageFixture(Shape):
    package_id: str
    product_id: str | None = None
    pricing_option_id: str | None = None
    budget: float = 0
    context: JsonObject | None = None


class _BuyFixture(Shape):
    status: BuyStatus = "active"
    currency: str = "EUR"
    packages: list[_PackageFixture] = []


class _SeedBuy(Shape):
    media_buy_id: str
    fixture: JsonObject = {}


@scenario(_SeedBuy)
def seed_media_buy(sandbox: Sandbox, params: _SeedBuy) -> JsonObject:
    fixture = parse(params.fixture, _BuyFixture)
    packages = [plain(package) for package in fixture.packages]
    buy = Buy(params.media_buy_id, fixture.currency, now(), now() + timedelta(days=30), packages)
    buy.status, buy.held = fixture.status, fixture.status == "paused"
    if context := as_object(params.fixture.get("context")):
        buy.details["context"] = context
    sandbox.account.buys[buy.media_buy_id] = buy
    return {}
