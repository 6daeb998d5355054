"""The workbench: pages over run folders and the Python API."""
