"""The replies in a simulation or an import, as judgements that still lack their verdict."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json
from socgym.core.stage import read_finished, read_stage
from socgym.judges.importing.stage import IMPORT, imported_replies
from socgym.models.recorded import Address
from socgym.sims.played import played_condition, prompts_seen
from socgym.sims.simulation import DECISIONS, model_decisions


def read_source(folder: Path) -> tuple[Json, Json]:
    return read_finished(folder, IMPORT if read_stage(folder).kind == IMPORT else "simulate")


def logged_replies(folders: Mapping[str, Path], sample: int | None) -> Iterable[Json]:
    """A larger sample holds every smaller one."""
    every = (
        {"id": f"r1-{digest([reply['source'], reply['text']])[:12]}", **reply}
        for name, folder in folders.items()
        for reply in (_imported(folder) if read_stage(folder).kind == IMPORT else _simulated(name, folder))
    )
    if sample is None:
        return every
    kept = heapq.nsmallest(sample, enumerate(every), key=lambda one: derive_seed("sample", one[1]["source"]))
    return [reply for _, reply in sorted(kept, key=lambda one: one[0])]


def simulation_named(name: str, judged: Path) -> Path:
    """The one that the judge's folder lies in, which may have been renamed, or else one of those beside it."""
    if (judged.parent / DECISIONS).exists():
        return judged.parent
    places = [judged.parent / within / name for within in ("simulate", "round-1/simulate", "")]
    if not (found := next(filter(Path.is_dir, places), None)):
        raise SocgymError(f"the simulation {name}, which holds the prompts for {judged}, is missing")
    return found


def as_played(judgements: Sequence[Json], judged: Path) -> list[Json]:
    """Each with the `messages` that its agent was sent."""
    wanted = defaultdict[str, set[Address]](set)
    for source in (one["source"] for one in judgements if one["decision"]):
        wanted[source["simulation"]].add(Address.of(source))
    seen = {name: prompts_seen(simulation_named(name, judged), addresses) for name, addresses in wanted.items()}
    return [
        one | {"messages": seen[one["source"]["simulation"]][Address.of(one["source"])]} if one["decision"] else one
        for one in judgements
    ]


def to_reword(judgements: Sequence[Json], judged: Path) -> list[Json]:
    """As played, and with the `condition` whose scenario and wording can put each decision in other words."""
    names = {one["source"]["simulation"] for one in judgements if one["decision"]}
    conditions = {name: played_condition(simulation_named(name, judged)) for name in names}
    return [one | {"condition": conditions.get(one["source"]["simulation"])} for one in as_played(judgements, judged)]


def _simulated(name: str, folder: Path) -> Iterator[Json]:
    condition = read_finished(folder, "simulate")[0]["condition"]
    for record in sorted(model_decisions(folder), key=Address.of):
        *failed, last = record["replies"] or [{}]
        for attempt, reply in enumerate(record["replies"]):
            yield {
                "source": {"simulation": name, **Address.of(record)._replace(attempt=attempt)._asdict()},
                "scenario": condition["scenario"],
                "decision": record["decision"],
                "wording": condition["wording"],
                "text": reply["text"],
                "cut_short": reply["why"] if reply.get("failure", "unparsed") != "unparsed" else None,
                # A failed reply has no answer, so a fallback cannot become a target.
                "answer": None if "failure" in reply else record["answer"],
                **({"on_retry": record["answer"]} if attempt < len(failed) and "failure" not in last else {}),
                "probabilities": record["probabilities"],
                **({"role": record["role"]} if "role" in record else {}),
            }


def _imported(folder: Path) -> Iterator[Json]:
    unknown = dict.fromkeys(("scenario", "decision", "wording", "answer", "probabilities"))
    for reply in imported_replies(folder):
        address = Address(reply.pop("conversation"), reply.pop("turn"), "assistant", "reply")
        yield {"source": {"simulation": reply.pop("place"), **address._asdict()}, **unknown, **reply}
