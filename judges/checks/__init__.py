"""Judging the judges: on planted faults, and against people's reviews."""
