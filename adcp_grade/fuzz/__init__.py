"""Finding the request, or the sequence of them, that breaks an agent."""
