"""Verifiers, refiners and the training rows that they yield."""
