"""Someone else's program as a scenario."""
