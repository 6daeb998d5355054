"""The judge stage: every logged reply, or a sample of them, gets a judgement."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

from socgym.core import tasks
from socgym.core.hashing import derive_seed, digest
from socgym.core.keys import with_stored_keys
from socgym.core.models.base import Backend
from socgym.core.models.recorded import Address, RecordedModel
from socgym.core.progress import progress
from socgym.core.records import Json, read_records, write_records, writing_records
from socgym.core.stage import CONFIG, open_stage, read_stage
from socgym.judges.bench import Bench
from socgym.judges.cases import Case, Distribution, asked_in
from socgym.judges.judge import STATUSES, Judge
from socgym.judges.logged import logged_replies, read_source, to_reword
from socgym.judges.reviews import JUDGEMENTS, MENDED, awaiting_a_refiner
from socgym.sims.policies import option_probabilities
from socgym.sims.prompt import Prompt
from socgym.sims.reference import Reference
from socgym.sims.wording import Wording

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
) -> Json:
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
            case = _as_case(logged, sitting.model)
            if mend:
                verdict = await judge.judge(case, _rng(logged))
            else:
                verdict = await judge.verify(case, thorough=True)
                verdict["status"] = "unmended" if verdict["failed"] else "passed"
                verdict |= {"status": "unscored", "score": None} if None in verdict["scores"].values() else {}
            advance(1)
            added = ("condition", "messages") if logged["decision"] else ()
            return {**{key: logged[key] for key in logged if key not in added}, "refined": None, **verdict}

        async def mend_one(reviewed: Json) -> Json:
            mended = await judge.mend(_as_case(reviewed, sitting.model), reviewed, _rng(reviewed))
            return {key: mended[key] for key in ("id", "status", "failure", "explanation", "reasoner", "refined")}

        if not (result := stage.result()):
            total, sample = sum(1 for _ in logged_replies(names, None)), bench.settings.sample
            with (
                writing_records(folder / JUDGEMENTS) as write,
                progress("Judging", min(sample or total, total)) as advance,
            ):
                for some in _in_lots(logged_replies(names, sample), folder):
                    write(await tasks.each(some, judge_one, _REPLIES_AT_ONCE))
            about = {"logged": total, "state": reference and reference.state, "credit": reference and reference.credit}
            summary = summarise(read_records(folder / JUDGEMENTS))
            idle = [name for name in bench.settings.verifiers or () if name not in summary["scored_by"]]
            result = stage.finish({**summary, **about, "idle_verifiers": idle})
        if mend and (rejected := awaiting_a_refiner(folder)):
            write_records(folder / MENDED, await tasks.each(to_reword(rejected, folder), mend_one, _REPLIES_AT_ONCE))
        return result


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


def _as_case(logged: Json, model: RecordedModel) -> Case:
    """Probabilities in the logged wording are written into `logged` once they are known."""
    asked, source = asked_in(logged), logged["source"]
    if not isinstance(asked, Prompt):
        return Case(asked, logged["text"], None, logged["cut_short"], logged["imported"], logged["id"])

    async def lean(wording: Wording) -> Distribution:
        wording = wording.keys_only() if asked.wording.names_keys_only else wording
        if wording == asked.wording and logged["probabilities"]:
            return list(logged["probabilities"])
        purpose = f"{source['purpose']}:{source['simulation']}:{digest(wording.as_json())}"
        chances = await option_probabilities(
            model, Address.of(source)._replace(purpose=purpose, attempt=0), asked.reworded(wording)
        )
        if wording == asked.wording:
            logged["probabilities"] = chances
        return chances

    return Case(asked, logged["text"], lean, logged["cut_short"], key=logged["id"])


def describe_judging(judged: Json) -> str:
    counts = ", ".join(f"{judged[status]:,} {status}" for status in STATUSES)
    sampled = f" sampled from {judged['logged']:,}" if judged["replies"] < judged["logged"] else ""
    reviewed = f"; people reviewed {judged['reviewed']:,}" if judged["reviewed"] else ""
    return f"Of {judged['replies']:,} replies{sampled}: {counts}{reviewed}"


def summarise(judgements: Iterable[Json]) -> Json:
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
        **{status: statuses[status] for status in STATUSES},
        "reviewed": reviewed,
        "score": means.pop("", None),
        "scores": means,
        "scored_by": {name: scored[name] for name in asked},
        "failures": dict(failures.most_common()),
        "refiners": dict(refiners),
    }
