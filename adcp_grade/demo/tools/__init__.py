"""The seller's tools. Importing a module registers the tools in it."""

from adcp_grade.demo.tools import (  # noqa: F401
    accounts,
    buys,
    capabilities,
    catalogue,
    controller,
    creatives,
    delivery,
    products,
    tasks,
    updates,
)
