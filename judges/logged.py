"""The replies in a simulation or an import, as judgements that still lack their verdict."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from socgym.core.hashing import derive_seed, digest
from socgym.core.models.recorded import Address
from socgym.core.records import Json
from socgym.core.stage import read_finished, read_stage
from socgym.judges.importing.stage import IMPORT, imported_replies
from socgym.sims.simulation import model_decisions


def read_source(folder: Path) -> tuple[Json, Json]:
    return read_finished(folder, IMPORT if read_stage(folder).kind == IMPORT else "simulate")


def logged_replies(folders: Sequence[Path], sample: int | None) -> Iterable[Json]:
    """A larger sample holds every smaller one."""
    every = (
        {"id": f"r1-{digest([reply['source'], reply['text']])[:12]}", **reply}
        for folder in folders
        for reply in (_imported if read_stage(folder).kind == IMPORT else _simulated)(folder)
    )
    if sample is None:
        return every
    kept = heapq.nsmallest(sample, enumerate(every), key=lambda one: derive_seed("sample", one[1]["source"]))
    return [reply for _, reply in sorted(kept, key=lambda one: one[0])]


def _simulated(folder: Path) -> Iterator[Json]:
    condition = read_finished(folder, "simulate")[0]["condition"]
    for record in sorted(model_decisions(folder), key=Address.of):
        for attempt, reply in enumerate(record["replies"]):
            yield {
                "source": {"simulation": folder.name, **Address.of(record)._replace(attempt=attempt)._asdict()},
                "scenario": condition["scenario"],
                "decision": record["decision"],
                "wording": condition["wording"],
                "text": reply["text"],
                "cut_short": reply["why"] if reply.get("failure", "unparsed") != "unparsed" else None,
                # A failed reply has no answer, so a fallback cannot become a target.
                "answer": None if "failure" in reply else record["answer"],
                "probabilities": record["probabilities"],
            }


def _imported(folder: Path) -> Iterator[Json]:
    unknown = dict.fromkeys(("scenario", "decision", "wording", "answer", "probabilities"))
    for reply in imported_replies(folder):
        address = Address(reply.pop("conversation"), reply.pop("turn"), "assistant", "reply")
        yield {"source": {"simulation": reply.pop("place"), **address._asdict()}, **unknown, **reply}
