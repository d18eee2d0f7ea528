"""Rules that bind every agent."""
