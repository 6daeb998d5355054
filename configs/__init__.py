"""Shipped loop configs and suites."""
