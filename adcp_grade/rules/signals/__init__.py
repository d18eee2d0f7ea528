"""Rules on signals."""
