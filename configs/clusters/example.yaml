# Copy this, and fill in what your cluster's documentation asks for. docs/cluster.md explains each key.
format: 1
partition: gpu
# account: my-lab
# qos: normal
gpu_type: a100
cpus: 4
memory: 48G
time: "4:00:00"

# Simulations and audits are arrays of this many jobs.
shards: 4
max_parallel: 4

# Run before each job. The job's Python is the one that submits, unless `python` names another.
setup: []
#  - module load cuda
#  - export HF_HOME=/scratch/$USER/huggingface

# Set this to false if the compute nodes are offline, and run `socgym prefetch` first.
internet: true

stages:
  check: {cpus: 1, memory: 8G, time: "0:20:00"}
  train: {cpus: 16, memory: 200G, time: "12:00:00"}
  report: {cpus: 1, memory: 8G, time: "0:30:00"}
