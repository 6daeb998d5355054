"""Real servers for tests, installed once into a cache outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "socgym-tests"
VLLM = "vllm==0.36.0"
_NEEDS_A_GPU = re.compile(
    "torch|nvidia|flashinfer|tilelang|quack|humming|tokenspeed|pynvvideo|nvtx|fastsafetensors|instanttensor"
    "|apache-tvm|cuda",
    re.IGNORECASE,
)


def _output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_vllm():
    """The official wheel without its CUDA libraries, and a plugin that stands in for its kernels."""
    home = CACHE / VLLM.replace("==", "-")
    python, pip = home / "bin/python", [home / "bin/pip", "--quiet"]
    if not (home / "installed").exists():
        _output(sys.executable, "-m", "venv", "--clear", home)
        _output(*pip, "install", "--no-deps", VLLM)
        listed = _output(python, "-c", "import importlib.metadata as m; print(*m.requires('vllm'), sep='\\n')")
        wanted = [line for line in listed.splitlines() if "extra ==" not in line and not _NEEDS_A_GPU.match(line)]
        _output(*pip, "install", "torch==2.13.0", "triton", *wanted)
        plugin = shutil.copytree(Path(__file__).with_name("vllm_plugin"), home / "plugin")
        _output(*pip, "install", plugin)
        (home / "installed").touch()
    return home / "bin/vllm"


def install_llama_cpp():
    home = CACHE / "llama.cpp"
    if not (home / "bin/llama-server").exists():
        _output("micromamba", "create", "--yes", "-p", home, "-c", "conda-forge", "llama.cpp=*=cpu*")
    return home / "bin/llama-server"
