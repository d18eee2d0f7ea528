"""Agents that exist only for tests."""
