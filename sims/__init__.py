"""The simulation engine, wordings and scenarios."""
