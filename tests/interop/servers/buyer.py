"""A buyer on the official Python client. It books a buy at $ADCP_AGENT_URL, and pauses it."""

import asyncio
import os
import sys
import uuid

from adcp import ADCPClient, AgentConfig, Protocol, types

ACCOUNT = {"brand": {"domain": "acme.example"}, "operator": "agency.example", "sandbox": True}
PRODUCT = "trailhead_video"


async def main(protocol: str, token: str) -> None:
    agent = AgentConfig(
        id="seller",
        agent_uri=os.environ["ADCP_AGENT_URL"],
        protocol=Protocol(protocol),
        auth_token=token,
        auth_header="Authorization",
        auth_type="bearer",
    )
    async with ADCPClient(agent, adcp_version="3.1") as client:

        async def call(task: str, **fields):
            kind = getattr(types, f"{task.title().replace('_', '')}Request")
            if not task.startswith("get_"):
                fields["idempotency_key"] = str(uuid.uuid4())
            request = kind.model_validate(fields)
            for _ in range(3):
                result = await getattr(client, task)(request)
                if result.success:
                    return result.data.model_dump(mode="json")
                await asyncio.sleep(1)
            sys.exit(f"{task}: {result.error}")

        await call("get_adcp_capabilities")
        await call("sync_accounts", accounts=[ACCOUNT | {"billing": "operator"}])
        await call("get_products", account=ACCOUNT, buying_mode="brief", brief="Video")
        # The client leaves out the demo's products, whose formats it cannot map to its own.
        package = {"product_id": PRODUCT, "pricing_option_id": f"{PRODUCT}_cpm", "budget": 5000}
        flight = {"start_time": "2099-01-01T00:00:00Z", "end_time": "2099-02-01T00:00:00Z"}
        order = {"account": ACCOUNT, "brand": ACCOUNT["brand"], "packages": [package], **flight}
        buy_id = (await call("create_media_buy", **order))["media_buy_id"]
        await call("update_media_buy", account=ACCOUNT, media_buy_id=buy_id, paused=True)
        await call("get_media_buys", account=ACCOUNT, media_buy_ids=[buy_id])


asyncio.run(main(*sys.argv[1:]))
