"""The judge stage: every reply logged in some simulations gets a judgement."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from socgym.core import tasks
from socgym.core.hashing import derive_seed, digest
from socgym.core.models.base import Backend
from socgym.core.models.recorded import Address, RecordedModel, recording
from socgym.core.progress import progress
from socgym.core.records import Json, read_records, write_records
from socgym.core.stage import open_stage, read_finished
from socgym.judges.cases import Case, Distribution
from socgym.judges.judge import STATUSES, Judge
from socgym.judges.settings import JudgeSettings
from socgym.sims.decision import Decision
from socgym.sims.policies import option_probabilities
from socgym.sims.prompt import Prompt
from socgym.sims.reference import Reference
from socgym.sims.scenario import find_scenario
from socgym.sims.simulation import model_decisions
from socgym.sims.wording import Wording

JUDGEMENTS = "judgements.jsonl"
# Few enough that progress is steady; the back end batches across them.
_DECISIONS_AT_ONCE = 32


@dataclass(frozen=True)
class _Logged:
    simulation: str
    scenario: str
    wording: Wording
    record: Json


async def judge_simulations(
    simulations: Sequence[Path],
    backend: Backend,
    settings: JudgeSettings,
    panel: Sequence[Wording],
    reference: Reference | None,
    folder: Path,
) -> Json:
    config = {
        "simulations": {path.name: digest(read_finished(path, "simulate")) for path in simulations},
        "model": backend.identity,
        "judge": settings.as_json(),
        "panel": [wording.as_json() for wording in panel],
        "reference": reference.digest if reference else None,
    }
    judge = Judge(settings, panel, reference)
    with open_stage(folder, "judge", config) as stage:
        if result := stage.result():
            return result
        logged = [decision for path in simulations for decision in _read(path)]
        with recording(backend, folder) as model, progress("Judging", len(logged)) as advance:

            async def judge_one(decision: _Logged) -> list[Json]:
                judgements = await _judge_replies(judge, model, decision)
                advance(1)
                return judgements

            judgements = [one for some in await tasks.each(logged, judge_one, _DECISIONS_AT_ONCE) for one in some]
        write_records(folder / JUDGEMENTS, judgements)
        return stage.finish({**_summarise(judgements), "state": reference.state if reference else None})


def read_judgements(folder: Path) -> list[Json]:
    return list(read_records(folder / JUDGEMENTS))


def describe_judging(judged: Json) -> str:
    counts = ", ".join(f"{judged[status]} {status}" for status in STATUSES)
    return f"Of {judged['replies']} replies: {counts}"


def _read(simulation: Path) -> Iterator[_Logged]:
    condition = read_finished(simulation, "simulate")[0]["condition"]
    wording = Wording.parse(condition["wording"], str(simulation))
    for record in sorted(model_decisions(simulation), key=Address.of):
        yield _Logged(simulation.name, condition["scenario"], wording, record)


async def _judge_replies(judge: Judge, model: RecordedModel, logged: _Logged) -> list[Json]:
    record, phrasebook = logged.record, find_scenario(logged.scenario).phrasebook
    decision, address = Decision.from_json(record["decision"]), Address.of(record)
    known = {logged.wording: record["probabilities"]} if record["probabilities"] else {}

    async def lean(wording: Wording) -> Distribution:
        if wording not in known:
            at = address._replace(purpose=f"{address.purpose}:{logged.simulation}:{digest(wording.as_json())}")
            known[wording] = await option_probabilities(model, at, Prompt(decision, wording, phrasebook))
        return list(known[wording])

    judgements = []
    for attempt, reply in enumerate(record["replies"]):
        cut_short = reply["why"] if reply.get("failure", "unparsed") != "unparsed" else None
        case = Case(Prompt(decision, logged.wording, phrasebook), reply["text"], lean, cut_short)
        source = {"simulation": logged.simulation, **address._replace(attempt=attempt)._asdict()}
        verdict = await judge.judge(case, random.Random(derive_seed("refine", *address, attempt)))
        judgements.append(
            {
                "source": source,
                "scenario": logged.scenario,
                "decision": record["decision"],
                "wording": logged.wording.as_json(),
                "text": reply["text"],
                # A failed reply has no answer, so a fallback cannot become a target.
                "answer": None if "failure" in reply else record["answer"],
                "probabilities": known.get(logged.wording),
                **verdict,
            }
        )
    return judgements


def _summarise(judgements: list[Json]) -> Json:
    statuses = Counter(judgement["status"] for judgement in judgements)
    by_verifier = defaultdict(list)
    for judgement in judgements:
        for name, score in judgement["scores"].items():
            by_verifier[name].append(score)
    scored = [judgement["score"] for judgement in judgements if judgement["score"] is not None]
    return {
        "replies": len(judgements),
        **{status: statuses[status] for status in STATUSES},
        "score": fmean(scored) if scored else None,
        "scores": {name: fmean(scores) for name, scores in by_verifier.items()},
        "refiners": dict(Counter(j["refined"]["refiner"] for j in judgements if j["status"] == "refined")),
    }
