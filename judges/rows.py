"""The rows stage: judgements become finished training rows, so that trainers need know nothing of scenarios."""

import json
import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from operator import itemgetter
from os.path import commonprefix
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest, digest_files
from socgym.core.records import Json, read_records, write_records
from socgym.core.stage import open_stage
from socgym.judges.settings import RowSettings
from socgym.sims.decision import Answer, Decision
from socgym.sims.prompt import Prompt
from socgym.sims.scenario import find_scenario
from socgym.sims.wording import Families, Wording

ROWS, VALIDATION = "rows.jsonl", "validation.jsonl"
_DRAWS_A_ROW = 50


def write_rows(
    judged: Path, settings: RowSettings, seen: Families, state: Sequence[str] | None, *, pairs: bool, folder: Path
) -> Json:
    """With `pairs`, each row also has the logged reply as `rejected`. `state` names what `balance` evens out."""
    config = {
        "judgements": digest_files([judged]),
        "rows": settings.as_json(),
        "seen_families": seen,
        "state": state,
        "pairs": pairs,
    }
    with open_stage(folder, "rows", config) as stage:
        if result := stage.result():
            return result
        judgements = list(read_records(judged))
        usable = [judgement for judgement in judgements if _is_usable(judgement, settings, pairs)]
        # Not from the file's digest, which follows the last digits of probabilities and so the processor.
        rng = random.Random(derive_seed("rows", settings.seed, digest([one["source"] for one in judgements])))

        def make(source: list[Json], count: int) -> list[Json]:
            draws = _draw(source, state if settings.balance else [], settings.per_wording, rng)
            return list(islice(_rows(islice(draws, count * _DRAWS_A_ROW), settings, seen, pairs, rng), count))

        training, kept_out = _split_by_run(usable, settings.validation, rng)
        if not (rows := make(training, settings.count or len(training))):
            raise SocgymError(_nothing_to_train_on(judgements, judged, pairs))
        write_records(folder / ROWS, rows)
        write_records(folder / VALIDATION, validation := make(kept_out, len(kept_out)))
        taught_by = Counter(row["taught_by"] for row in rows)
        wordings = len({digest(row["wording"]) for row in rows})
        counts = {"rows": len(rows), "validation_rows": len(validation), "usable_replies": len(usable)}
        return stage.finish({**counts, "wordings": wordings, "taught_by": taught_by})


def _split_by_run(judgements: list[Json], share: float, rng: random.Random) -> tuple[list[Json], list[Json]]:
    if not share or not judgements:
        return judgements, []
    run_of = itemgetter("simulation", "run")
    runs = sorted({run_of(judgement["source"]) for judgement in judgements})
    if len(runs) < 2:
        raise SocgymError("rows.validation needs usable replies from two runs or more, and there is one")
    kept_out = set(rng.sample(runs, max(round(share * len(runs)), 1)))
    return (
        [judgement for judgement in judgements if run_of(judgement["source"]) not in kept_out],
        [judgement for judgement in judgements if run_of(judgement["source"]) in kept_out],
    )


def _is_usable(judgement: Json, settings: RowSettings, pairs: bool) -> bool:
    if judgement["status"] == "passed":
        return settings.use == "all" and not pairs and judgement["answer"] is not None
    return bool(judgement["status"] == "refined")


def _draw(judgements: list[Json], state: Sequence[str] | None, run_length: int, rng: random.Random) -> Iterator[Json]:
    """Endless: the states in turn, and within a state every reply before any comes again.

    Each run of draws is as alike as it can be apart from the state. Such near pairs show the model what matters,
    and their common beginning is computed once.
    """
    by_state = defaultdict(list)
    for judgement in rng.sample(judgements, len(judgements)):
        decision = judgement["decision"]
        facts = json.dumps([decision["persona"], decision["rules"], (decision["history"] or {}).get("rows")])
        by_state[tuple(decision["state"].get(key) for key in (decision["state"] if state is None else state))].append(
            (facts, judgement)
        )
    pools = [(sorted(replies, key=itemgetter(0)), list[tuple[str, Json]]()) for replies in by_state.values()]
    anchor = ""
    for number, (replies, unused) in enumerate(cycle(pools)):
        unused[:] = unused or replies
        if number % run_length == 0:
            anchor, place = "", rng.randrange(len(unused))
        else:
            after = bisect_left(unused, anchor, key=itemgetter(0))
            neighbours = range(max(after - 1, 0), min(after + 1, len(unused)))
            place = max(neighbours, key=lambda index: len(commonprefix([anchor, unused[index][0]])))
        facts, judgement = unused.pop(place)
        anchor = max(anchor, facts, key=len)
        yield judgement


def _rows(
    draws: Iterator[Json], settings: RowSettings, seen: Families, pairs: bool, rng: random.Random
) -> Iterator[Json]:
    made = 0
    first_seed = rng.getrandbits(63)
    for judgement in draws:
        group = made // settings.per_wording
        wording = Wording.parse(judgement["wording"], "a judgement")
        if settings.wordings == "seen":
            wording = wording.vary(seen, random.Random(derive_seed(first_seed, group)))
        prompt = Prompt(
            Decision.from_json(judgement["decision"]), wording, find_scenario(judgement["scenario"]).phrasebook
        )
        if replies := _replies(judgement, prompt, settings, pairs, rng):
            made += 1
            taught_by = judgement["refined"]["refiner"] if judgement["refined"] else "itself"
            about = {
                "group": group,
                "wording": wording.as_json(),
                "source": judgement["source"],
                "taught_by": taught_by,
            }
            yield {"prompt": prompt.messages, **replies, **about}


def _replies(judgement: Json, prompt: Prompt, settings: RowSettings, pairs: bool, rng: random.Random) -> Json | None:
    def reply(answer: Answer) -> Json:
        return {"text": prompt.write(answer), "ends_turn": prompt.is_complete(answer)}

    name, options = prompt.fields[0].name, prompt.decision.options
    logged, refined = judgement["answer"], judgement["refined"]
    distribution = refined["distribution"] if refined else judgement["probabilities"]
    whole_distribution = settings.target == "distribution" and distribution and not pairs
    if not refined and not whole_distribution:
        return {"chosen": reply(logged)}
    (value,) = rng.choices(options, distribution)
    replies: Json = {"chosen": reply({name: value})}
    if whole_distribution:
        weighted = zip(options, distribution, strict=True)
        replies["distribution"] = [{**reply({name: option}), "probability": p} for option, p in weighted if p]
    elif pairs and logged is None:
        # A reply that broke the rules may have been cut off, so the end of the turn is not held against it.
        return {**replies, "rejected": {"text": judgement["text"], "ends_turn": not judgement["text"]}}
    elif pairs:
        # Both sides stop after the answer, or DPO would learn that giving a reason is bad.
        return {**replies, "rejected": reply({name: logged[name]})} if logged[name] != value else None
    return replies


def _nothing_to_train_on(judgements: list[Json], judged: Path, pairs: bool) -> str:
    counts = Counter(judgement["status"] for judgement in judgements)
    if counts["refined"]:
        advice = "Every refined answer equals the logged one, which gives DPO no pair: use SFT"
    elif counts["passed"] >= counts["unmended"] + counts["unscored"]:
        advice = "Use SFT with rows.use=all" if pairs else "Set rows.use=all"
        advice += f", or delete {judged.parent} and raise judge.threshold"
    else:
        advice = f"See the explanations in {judged}; delete its folder to judge with other verifiers or another refiner"
    tally = ", ".join(f"{count} {status}" for status, count in counts.items()) or "none"
    return f"nothing to train on: of {len(judgements)} replies, {tally}. {advice}"
