"""The listener that agents deliver webhooks to. Only `receiver` imports aiohttp."""
