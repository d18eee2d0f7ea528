"""Pure decisions: what runs, why the rest does not, what is sent, and to whom."""
