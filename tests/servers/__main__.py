"""Installs the servers, then runs their tests with no network but loopback: vLLM's workers listen on every address."""

import fcntl
import os
import socket
import struct
import sys

from huggingface_hub import snapshot_download

from tests.servers.installing import install_llama_cpp, install_vllm
from tests.support import REAL_MODEL

SET_INTERFACE_FLAGS, UP = 0x8914, 1

if sys.argv[1:2] != ["isolated"]:
    install_vllm()
    install_llama_cpp()
    snapshot_download(REAL_MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"], ignore_patterns=["*/*"])
    isolated = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "tests.servers", "isolated"]
    os.execvp("unshare", isolated + sys.argv[1:])

with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
tests = [sys.executable, "-m", "pytest", "-m", "servers", "tests/servers", *sys.argv[2:]]
os.execve(sys.executable, tests, os.environ | {"HF_HUB_OFFLINE": "1"})
