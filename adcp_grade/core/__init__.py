"""Plain data and pure functions that every other package uses."""
