"""Running tests with no network but loopback, since vLLM's workers and torchrun listen on every address."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

SET_FLAGS, SET_ADDRESS, UP = 0x8914, 0x8916, 1


def run_isolated(marker, arguments):
    """Replaces this process with pytest."""
    as_it_is = subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0
    command = ["unshare", *["--map-root-user"] * (not as_it_is), "--net", sys.executable, "-m", "tests.isolation"]
    os.execvp("unshare", [*command, "-m", marker, f"tests/{marker}", *arguments])


if __name__ == "__main__":
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
        # glibc resolves no name on a machine whose only address is 127.0.0.1.
        second = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(any_socket, SET_ADDRESS, second)
    os.execve(sys.executable, [sys.executable, "-m", "pytest", *sys.argv[1:]], os.environ | {"HF_HUB_OFFLINE": "1"})
