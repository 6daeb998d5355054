"""Wordings of prompts that are only text: those of a program, or of an imported log."""
