"""What a run costs, beside `@adcp/sdk` (the peer) and alone. Uses the harness of tests/interop."""
