"""Steps that put request-signing vectors to an agent's verifier."""
