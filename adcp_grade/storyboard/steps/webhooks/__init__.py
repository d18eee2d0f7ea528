"""Steps that wait for an agent's webhooks and judge them."""
