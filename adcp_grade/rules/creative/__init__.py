"""Rules on creatives and their formats."""
