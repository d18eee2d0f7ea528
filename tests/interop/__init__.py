"""Grades third-party agents and compares the verdicts with those of `@adcp/sdk`, the peer."""
