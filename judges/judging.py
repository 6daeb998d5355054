"""The judge stage: every logged reply, or a sample of them, gets a judgement."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import cast

from socgym.core import tasks
from socgym.core.errors import CannotScore
from socgym.core.hashing import derive_seed, digest
from socgym.core.keys import with_stored_keys
from socgym.core.progress import progress
from socgym.core.records import Json, read_records, write_records, writing_records
from socgym.core.stage import CONFIG, open_stage, read_finished, read_stage
from socgym.judges.bench import Bench, Sitting
from socgym.judges.cases import Case, asked_in
from socgym.judges.judge import STATUSES, Judge
from socgym.judges.logged import logged_replies, read_source, to_reword
from socgym.judges.moves import moves_in
from socgym.judges.result_types import JudgedCounts, JudgeResult
from socgym.judges.reviews import JUDGEMENTS, MENDED, awaiting_a_refiner, read_judgements
from socgym.models.base import Backend, Sampling
from socgym.models.recorded import Address
from socgym.sims.decision import Decision
from socgym.sims.people import Reference
from socgym.sims.played import played_condition
from socgym.sims.policies import option_probabilities
from socgym.sims.simulation import model_decisions
from socgym.sims.spreads import Spread, read_answer, spread_of
from socgym.sims.text.prompt import prompt_for
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.prompt import Prompt

# Few enough that progress is steady; the back end batches across them.
_REPLIES_AT_ONCE, _REPLIES_IN_MEMORY = 64, 2048
_AFRESH = "Delete it to judge afresh; reviews lie outside it, and are kept"


async def judge_logs(
    logs: Sequence[Path],
    player: Backend | None,
    bench: Bench,
    panel: Sequence[Wording],
    reference: Reference | None,
    folder: Path,
    *,
    mend: bool = True,
) -> JudgeResult:
    """`logs` are simulations by `player`, or imports. Without `mend`, every verifier scores, and nothing is refined."""
    recorded = read_stage(folder).config.get("logs", {}) if (folder / CONFIG).is_file() else {}
    # A folder that is renamed keeps the name under which it was judged, since the replies' ids hold it.
    is_judged = list(logs) == [folder.parent] and len(recorded) == 1
    names = dict.fromkeys(recorded, folder.parent) if is_judged else {path.name: path for path in logs}
    config = {
        "logs": {name: _digest(path, recorded.get(name)) for name, path in names.items()},
        "model": player.identity if player else None,
        "judge": bench.identity,
        "panel": [wording.as_json() for wording in panel],
        "reference": reference.digest if reference else None,
    }
    with (
        open_stage(folder, "judge", config, may_change=["judge.sample"], advice=_AFRESH) as stage,
        bench.sitting(player, folder) as sitting,
    ):
        judge = Judge(bench.settings, panel, reference, sitting)

        async def judge_one(logged: Json) -> Json:
            case = await _as_case(logged, sitting)
            if mend:
                verdict = await judge.judge(case, _rng(logged))
            else:
                verdict = await judge.verify(case, thorough=True)
                verdict["status"] = "unmended" if verdict["failed"] else "passed"
                if None in (verdict["score"], *verdict["scores"].values()):
                    verdict |= {"status": "unscored", "score": None}
            advance(1)
            added = ("condition", "messages") if logged["decision"] else ()
            return {**{key: logged[key] for key in logged if key not in added}, "refined": None, **verdict}

        async def mend_one(reviewed: Json) -> Json:
            mended = await judge.mend(await _as_case(reviewed, sitting), reviewed, _rng(reviewed))
            return {key: mended[key] for key in ("id", "status", "failure", "explanation", "reasoner", "refined")}

        if not (result := cast(JudgeResult | None, stage.result())):
            total, sample = sum(1 for _ in logged_replies(names, None)), bench.settings.sample
            with (
                writing_records(folder / JUDGEMENTS) as write,
                progress("Judging", min(sample or total, total)) as advance,
            ):
                for some in _in_lots(logged_replies(names, sample), folder):
                    write(await tasks.each(some, judge_one, _REPLIES_AT_ONCE))
            summary = summarise(read_records(folder / JUDGEMENTS))
            idle: list[str] = [name for name in bench.settings.verifiers or () if name not in summary["scored_by"]]
            state, credit = (reference.state, reference.credit) if reference else (None, None)
            about = {"logged": total, "state": state, "credit": credit, "idle_verifiers": idle}
            result = stage.finish(cast(JudgeResult, {**summary, **about}))
        if mend and (rejected := awaiting_a_refiner(folder)):
            write_records(folder / MENDED, await tasks.each(to_reword(rejected, folder), mend_one, _REPLIES_AT_ONCE))
        return result


def gives_probabilities(player: Backend, simulation: Path) -> bool:
    """It takes one call to find out, unless the simulation shows it or has no use for them."""
    played = played_condition(simulation)
    for record in model_decisions(simulation):
        if record["probabilities"]:
            return True
        if (decision := Decision.from_json(record["decision"])).options:
            try:
                tasks.run_to_end(player.score(prompt_for(decision, played.wording, played.phrasebook).score_request()))
            except CannotScore:
                return False
            break
    return True


def finished_judging(folder: Path) -> JudgeResult:
    return cast(JudgeResult, read_finished(folder, "judge")[1])


def _digest(log: Path, recorded: str | None) -> str:
    source = list(read_source(log))
    return recorded if recorded and recorded == digest(with_stored_keys(source)) else digest(source)


def _in_lots(replies: Iterable[Json], folder: Path) -> Iterator[list[Json]]:
    for simulation, same in groupby(replies, lambda one: one["source"]["simulation"] if one["decision"] else None):
        rest = iter(same if simulation is None else to_reword(list(same), folder))  # noqa: B031
        while some := list(islice(rest, _REPLIES_IN_MEMORY)):
            yield some


def _rng(logged: Json) -> random.Random:
    address = Address.of(logged["source"])
    return random.Random(derive_seed("refine", *address._replace(attempt=0), address.attempt))


async def _as_case(logged: Json, sitting: Sitting) -> Case:
    """Probabilities in the logged wording are written into `logged` once they are known."""
    asked, source, model = asked_in(logged), logged["source"], sitting.model
    if not isinstance(asked, Prompt):
        return Case(asked, logged["text"], None, logged["cut_short"], logged["imported"], logged["id"])
    decision, drawn = asked.decision, dict[Wording, Spread | None]()
    address = Address.of(source)._replace(purpose=f"{source['purpose']}:{source['simulation']}")

    async def lean(wording: Wording) -> Spread | None:
        wording = wording.keys_only() if asked.wording.names_keys_only else wording
        if wording == asked.wording and logged["probabilities"]:
            return Spread.over_options(decision, logged["probabilities"])
        at, prompt = address._replace(purpose=f"{address.purpose}:{digest(wording.as_json())}"), asked.reworded(wording)
        if not decision.options:
            if wording not in drawn:
                drawn[wording] = await spread_of(
                    model, at, prompt, Sampling(), logged["condition"], sitting.settings.draws
                )
            return drawn[wording]
        chances = await option_probabilities(model, at._replace(attempt=0), prompt)
        if wording == asked.wording:
            logged["probabilities"] = chances
        return Spread.over_options(decision, chances)

    # Nothing is known of a text whose class is unclear, however alike the model's other replies are.
    given = logged["answer"] if decision.is_written else None
    is_unclear = given and not await read_answer(model, address, logged["condition"], decision, given)
    can_lean = sitting.settings.ask_again and not is_unclear
    own_lean, on_retry = lean if can_lean else None, logged.get("on_retry")
    return Case(asked, logged["text"], own_lean, logged["cut_short"], key=logged["id"], on_retry=on_retry)


def describe_judging(judged: JudgeResult) -> str:
    counts = ", ".join(f"{judged[status]:,} {status}" for status in STATUSES)
    sampled = f" sampled from {judged['logged']:,}" if judged["replies"] < judged["logged"] else ""
    reviewed = f"; people reviewed {judged['reviewed']:,}" if judged["reviewed"] else ""
    return f"Of {judged['replies']:,} replies{sampled}: {counts}{reviewed}"


def with_reviews(judged: Path, first: int | None = None) -> JudgeResult:
    """Counted again, with the `first` so many reviews or all of them, and with how refinement moved the answers."""
    counts, moves = summarise(read_judgements(judged, first)), moves_in(read_judgements(judged, first))
    return {**finished_judging(judged), **counts, "moves": moves}


def summarise(judgements: Iterable[Json]) -> JudgedCounts:
    statuses, failures, refiners, asked, scored = (Counter[str]() for _ in range(5))
    totals, reviewed = dict[str, float](), 0
    for judgement in judgements:
        statuses[judgement["status"]] += 1
        reviewed += "review" in judgement
        failures.update(filter(None, [judgement["failure"]]))
        if judgement["status"] == "refined":
            refiners[judgement["refined"]["refiner"]] += 1
        asked.update(judgement["scores"].keys())
        for name, score in [("", judgement["score"]), *judgement["scores"].items()]:
            if score is not None:
                scored[name] += 1
                totals[name] = totals.get(name, 0) + score
    means = {name: total / scored[name] for name, total in totals.items()}
    return {
        "replies": statuses.total(),
        "passed": statuses["passed"],
        "refined": statuses["refined"],
        "unmended": statuses["unmended"],
        "unscored": statuses["unscored"],
        "reviewed": reviewed,
        "score": means.pop("", None),
        "scores": means,
        "scored_by": {name: scored[name] for name in asked},
        "failures": dict(failures.most_common()),
        "refiners": dict(refiners),
    }
