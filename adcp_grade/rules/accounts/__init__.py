"""Rules on accounts."""
