"""Study files: designing, sizing and running them."""
