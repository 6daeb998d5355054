"""A real Slurm on loopback: two nodes with four pretend GPUs each, and no accounting."""

import os
import secrets
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import wait_for


def configuration(home):
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "tests",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={home}/munge,cred_expire=5",
        "StateSaveLocation": home,
        "SlurmdSpoolDir": home / "%n",
        "SlurmctldPidFile": home / "controller.pid",
        "SlurmdPidFile": home / "%n.pid",
        "ProctrackType": "proctrack/linuxproc",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "DefMemPerCPU": 100,
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,bf_interval=1",
        "SlurmdParameters": "config_overrides",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "KillWait": 10,
        "GresTypes": "gpu",
    }
    node = f"NodeHostname={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=256000 Gres=gpu:a100:4"
    return [
        *(f"{key}={value}" for key, value in settings.items()),
        *(f"NodeName=n{number} Port={6820 + number} {node}" for number in (1, 2)),
        "PartitionName=gpu Nodes=ALL Default=YES MaxTime=1-00:00:00 PriorityTier=1 GraceTime=60",
        "PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF",
    ]


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="session")
def slurm():
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        home.chmod(0o755)
        (home / "slurm.conf").write_text("\n".join(configuration(home)) + "\n")
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (home / "gres.conf").write_text(f"Name=gpu Type=a100 File={home}/card[0-3]\n")
        for number in range(4):
            (home / f"card{number}").symlink_to("/dev/null")
        (home / "key").write_bytes(secrets.token_bytes(64))
        (home / "key").chmod(0o600)
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        patch.setenv("OMP_NUM_THREADS", "1")

        def start(*command):
            log = stack.enter_context((home / "daemons.log").open("a"))
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, cwd=home))
            stack.callback(daemon.terminate)

        files = {"key-file": "key", "socket": "munge", "pid-file": "munge.pid", "seed-file": "seed"}
        start("munged", "--foreground", "--force", *(f"--{flag}={home / name}" for flag, name in files.items()))
        assert wait_for((home / "munge").exists, 10)
        start("slurmctld", "-D")
        for node in ("n1", "n2"):
            (home / node).mkdir()
            start("slurmd", "-D", "-N", node)
        idle = wait_for(lambda: output("sinfo", "-h", "-p", "gpu", "-t", "idle", "-o", "%D") == "2", 60)
        assert idle, (home / "daemons.log").read_text()
        yield
        subprocess.run(["scancel", f"--user={os.geteuid()}"])
        wait_for(lambda: not output("squeue", "-h"), 30)
