"""Rules on sellers."""
