"""Suites, statistics, verdicts and the audit report."""
