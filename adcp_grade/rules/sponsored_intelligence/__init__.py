"""Rules on conversations with a brand."""
