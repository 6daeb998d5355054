"""Logs that were made elsewhere."""
