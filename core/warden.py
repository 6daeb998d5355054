"""Runs a program, and ends its whole process group when stdin closes: as it does when socgym dies, in whatever way."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 20


def main() -> None:
    program = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)

    def wait_for_the_owner() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            program.wait(GRACE_SECONDS)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait_for_the_owner, daemon=True).start()
    print(f"The program ended with status {program.wait()}", flush=True)
    os.killpg(0, signal.SIGKILL)  # workers that outlive it would keep their GPU memory


if __name__ == "__main__":
    main()
