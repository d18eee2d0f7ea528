"""Requests that no author wrote: made from the schemas, and from what the agent has shown."""
