"""One process of a training on several."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import torch

from socgym.core.errors import Interrupted
from socgym.core.records import Json, read_json
from socgym.trainers.launch import NEWS, STOP, TASK
from socgym.trainers.task import TrainingTask


def main(folder: Path) -> None:
    given, rank, terminated = read_json(folder / TASK), int(os.environ["RANK"]), threading.Event()
    task = TrainingTask.model_validate(given["task"])
    if "SLURM_STEP_ID" in os.environ:  # preemption sends this first, and leaves time to save
        signal.signal(signal.SIGTERM, lambda *_: terminated.set())
    from socgym.trainers.fitting import fit

    def tell(news: Json) -> None:
        if rank == 0:
            with (folder / NEWS).open("a") as file:
                file.write(json.dumps(news) + "\n")

    def must_stop() -> bool:
        return terminated.is_set() or (rank == 0 and (folder / STOP).exists())

    print(
        f"Rank {rank} of {os.environ['WORLD_SIZE']} on {os.environ.get('SLURMD_NODENAME', 'this machine')}", flush=True
    )
    if task.settings.zero and os.environ.get("DS_ACCELERATOR") == "cpu":
        import deepspeed

        # It would compile a shared-memory kernel that only inference on one machine uses.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        deepspeed.init_distributed("gloo")  # accelerate does this for GPUs only
    try:
        tell({"result": fit(task, int(os.environ["WORLD_SIZE"]), given["layout"], tell, must_stop)})
    except Interrupted as why:
        tell({"stopped": str(why)})
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
