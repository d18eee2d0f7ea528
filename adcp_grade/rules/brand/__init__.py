"""Rules on brands and rights."""
