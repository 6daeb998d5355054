"""Joining an OpenAI batch's results to its requests. Both wait on disk, and only an index is in memory."""

import hashlib
import json
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from socgym.core.records import Json
from socgym.judges.importing.conversations import Conversation, Skip, folded
from socgym.judges.importing.shapes import answered, request_messages

NO_REQUEST = "a batch result whose request is missing: give the batch's input file too"


def _number(custom_id: object) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(custom_id).encode(), digest_size=8).digest())


class Batch:
    def __init__(self, requests: IO[bytes], results: IO[bytes]) -> None:
        self._requests, self._results = requests, results
        self._ids, self._offsets = array("Q"), array("Q")
        self.results = 0

    @property
    def requests(self) -> int:
        return len(self._ids)

    def takes(self, place: str, value: object) -> bool:
        row = folded(value) if isinstance(value, dict) else {}
        if "custom_id" in row and isinstance(row.get("body"), dict):
            self._ids.append(_number(row["custom_id"]))
            self._offsets.append(self._requests.tell())
            self._requests.write(json.dumps([place, request_messages(row["body"])]).encode() + b"\n")
        elif "custom_id" in row and ("error" in row or isinstance(row.get("response"), dict)):
            self.results += 1
            self._results.write(json.dumps([place, row]).encode() + b"\n")
        else:
            return False
        return True

    def joined(self) -> Iterator[tuple[str, Conversation | Skip]]:
        order = np.argsort(ids := np.array(self._ids, dtype=np.uint64), kind="stable")
        ids, is_answered = ids[order], np.zeros(len(ids), dtype=bool)
        self._results.seek(0)
        for place, row in map(json.loads, self._results):
            wanted = np.uint64(_number(row["custom_id"]))
            first, end = (int(ids.searchsorted(wanted, side)) for side in ("left", "right"))
            is_answered[first:end] = True
            try:
                if end - first != 1:
                    raise Skip(NO_REQUEST if end == first else "a batch result whose custom_id several requests have")
                yield from (
                    (place, one) for one in answered("OpenAI batch", self._request(order[first])[1], _body(row))
                )
            except Skip as why:
                yield place, why
        for index in np.sort(order[~is_answered]):
            yield self._request(index)[0], Skip("a batch request whose result is missing: give the output file too")

    def _request(self, index: int) -> tuple[str, list[object]]:
        self._requests.seek(self._offsets[index])
        place, messages = json.loads(self._requests.readline())
        return place, messages


def _body(row: Json) -> Json:
    response = row.get("response")
    if row.get("error") or not isinstance(response, dict) or response.get("status_code", 200) != 200:
        raise Skip("a batch request that failed")
    return response["body"] if isinstance(response.get("body"), dict) else {}


def other_half(path: Path) -> Path | None:
    """`batch_input.jsonl` for `batch_output.jsonl`, and the other way round."""
    pairs = [("output", "input"), ("results", "requests")]
    names = [path.name.replace(one, other) for pair in pairs for one, other in (pair, pair[::-1]) if one in path.name]
    return next((path.with_name(name) for name in names if path.with_name(name).is_file()), None)
