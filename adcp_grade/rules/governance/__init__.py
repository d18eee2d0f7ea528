"""Rules on governance: plans, lists and content standards."""
