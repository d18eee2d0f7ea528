"""Rules on the webhooks that an agent delivers."""
