"""Installs the servers, then runs their tests."""

import sys

from socgym import gym
from tests.isolation import run_isolated
from tests.servers.installing import install_llama_cpp, install_vllm
from tests.support import REAL_MODEL

install_vllm()
install_llama_cpp()
gym.prefetch(REAL_MODEL)
run_isolated("servers", sys.argv[1:])
