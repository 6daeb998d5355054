"""Installs Debian's Slurm, then runs the tests that need it. Slurm's daemons need root."""

import os
import shutil
import subprocess
import sys

from tests.isolation import run_isolated

if os.geteuid():
    sys.exit("these tests start Slurm's daemons, and need root: use a container")
if not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged"))):
    quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    packages = ["slurmctld", "slurmd", "slurm-client", "munge"]
    subprocess.run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages], check=True, env=quietly)
run_isolated("cluster", sys.argv[1:])
