"""Runs a program, and ends all its processes when stdin closes: as it does when socgym dies, in whatever way."""

import os
import secrets
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

GRACE_SECONDS = 20
ENDED = "The program ended with status "


def command(program: list[str], grace: float = GRACE_SECONDS) -> list[str]:
    """To be started in a session of its own, with a pipe as its stdin."""
    return [sys.executable, "-P", __file__, str(grace), *program]


def main() -> None:
    # A process can leave its group and lose its parent, but it inherits this variable.
    mark = f"SOCGYM_WARDEN_{secrets.token_hex(8).upper()}"
    program = subprocess.Popen(sys.argv[2:], stdin=subprocess.DEVNULL, env={**os.environ, mark: "1"})
    signal.signal(signal.SIGTERM, signal.SIG_IGN)

    def end_all() -> None:
        """Workers that outlive it would keep their GPU memory."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if mark in process.environ():
                    process.kill()
        os.killpg(0, signal.SIGKILL)

    def wait_for_the_owner() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            program.wait(float(sys.argv[1]))
        end_all()

    threading.Thread(target=wait_for_the_owner, daemon=True).start()
    print(f"\n{ENDED}{program.wait()}", flush=True)
    end_all()


if __name__ == "__main__":
    main()
