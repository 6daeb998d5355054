"""One module a scenario, each with a `scenario` object."""
