"""Reading W&B's offline files back."""

import json
import struct
from dataclasses import dataclass

BLOCK, HEADER, LAST_CHUNK_KINDS = 32768, 7, (1, 4)


def _records(path):
    from wandb.proto.wandb_internal_pb2 import Record

    data, place, pending = path.read_bytes(), HEADER, b""
    while place + HEADER <= len(data):
        if (left := BLOCK - place % BLOCK) < HEADER:
            place += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, place)
        pending += data[place + HEADER : place + HEADER + length]
        place += HEADER + length
        if kind in LAST_CHUNK_KINDS and place <= len(data):
            yield Record.FromString(pending)
            pending = b""


@dataclass
class OfflineRun:
    id: str
    name: str
    group: str
    config: dict
    history: list
    artifacts: dict
    files: object

    def values(self, key):
        return [value for name, value in self.history if name == key]

    def table(self, name):
        (path,) = self.values(f"tables/{name}/path")
        stored = json.loads((self.files / path).read_text())
        return [dict(zip(stored["columns"], row, strict=True)) for row in stored["data"]]


def offline_runs(folder):
    """In the order in which they began. One that was killed before anything was written is left out."""
    runs = []
    for path in sorted(folder.glob("wandb/offline-run-*/*.wandb")):
        records = list(_records(path))
        if run := next((record.run for record in records if record.HasField("run")), None):
            items = [item for record in records for item in record.history.item]
            history = [(item.key or "/".join(item.nested_key), json.loads(item.value_json)) for item in items]
            config = {item.key: json.loads(item.value_json) for item in run.config.update}
            artifacts = {record.artifact.name: record.artifact for record in records if record.HasField("artifact")}
            about = run.run_id, run.display_name, run.run_group
            runs.append(OfflineRun(*about, config, history, artifacts, path.with_name("files")))
    return runs
