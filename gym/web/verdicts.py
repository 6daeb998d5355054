"""Finding a judge stage's verdicts without reading them all for each page. The index is kept in memory."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.gym.web.root import NotFound
from socgym.judges.review_queue import by_doubt
from socgym.judges.reviews import JUDGEMENTS
from socgym.models.recorded import Address


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The judges' own, with no review laid over them."""

    judged: Path
    offsets: dict[str, int]
    replies_to: dict[tuple[object, ...], list[str]]
    """By run, step, actor and purpose."""
    order: list[str]
    """The most doubtful first."""

    def of(self, reply: str) -> Json:
        if reply not in self.offsets:
            raise NotFound("there is no such reply")
        with (self.judged / JUDGEMENTS).open("rb") as file:
            file.seek(self.offsets[reply])
            return dict(json.loads(file.readline()))

    def after(self, reply: str) -> list[str]:
        return self.order[self.order.index(reply) + 1 :] if reply in self.offsets else self.order


def verdicts_in(judged: Path) -> Verdicts:
    state = (judged / JUDGEMENTS).stat()
    return _scan(judged, (state.st_size, state.st_mtime_ns))


def takes_reviews(judged: Path) -> bool:
    """A loop's evaluation is the judge's alone."""
    return not re.fullmatch(r"evaluation-\d+", judged.parent.name)


@lru_cache(8)
def _scan(judged: Path, version: tuple[int, int]) -> Verdicts:
    offsets, replies_to, offset = dict[str, int](), defaultdict[tuple[object, ...], list[str]](list), 0
    doubts = []
    with (path := judged / JUDGEMENTS).open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                one = json.loads(line)
                offsets[one["id"]] = offset
                replies_to[Address.of(one["source"])[:4]].append(one["id"])
                doubts.append(by_doubt(one))
            except (ValueError, KeyError, TypeError):
                raise SocgymError(f"{path} is damaged at line {number}: it is not a judgement") from None
            offset += len(line)
    return Verdicts(judged, offsets, dict(replies_to), [reply for *_, reply in sorted(doubts)])
