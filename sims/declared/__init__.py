"""Scenarios that are declared in a YAML file."""
