"""From a table of runs to tests, effect sizes and plots."""
