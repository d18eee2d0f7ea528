"""Rules on credentials, transport security, signing and idempotency keys, for every agent."""
