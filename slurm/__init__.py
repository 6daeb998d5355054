"""Running dependent jobs on SLURM. It knows nothing of what they do."""
