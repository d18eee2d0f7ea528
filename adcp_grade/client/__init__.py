"""One call to one agent: its defaults, the write gate, retries, clean-up and the record."""
