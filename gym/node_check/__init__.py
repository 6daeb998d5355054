"""Proving that a node can play and tune, with random weights and no download."""
