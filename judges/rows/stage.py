"""The rows stage: judgements become finished training rows, so that trainers need know nothing of scenarios."""

import random
from collections import Counter
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import cast

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest, digest_files
from socgym.core.progress import say
from socgym.core.records import Json, write_records
from socgym.core.stage import is_finished, open_stage, read_finished, read_stage
from socgym.judges.judging import finished_judging
from socgym.judges.logged import as_played, to_reword
from socgym.judges.moves import with_rates_kept
from socgym.judges.result_types import RowsResult
from socgym.judges.reviews import JUDGEMENTS, Reviews, read_judgements
from socgym.judges.rows.directions import Directions
from socgym.judges.rows.drafts import Draft, Drafter
from socgym.judges.rows.even_picks import even_picks, share_of_picks
from socgym.judges.rows.lessons import Lessons, Side, Sides, judged_lessons, turns_for_changes
from socgym.judges.rows.personas import Persona, check_personas, read_personas
from socgym.judges.rows.sampling import draw, draw_by_kind, split_by_run
from socgym.judges.settings import RowSettings
from socgym.models.base import Backend
from socgym.models.recorded import recording
from socgym.sims.catalogue import find_scenario
from socgym.sims.decision import Decision
from socgym.sims.wording.axes import Families, Wording
from socgym.sims.wording.held_out import held_out_at, refuse_held_out

ROWS, VALIDATION = "rows.jsonl", "validation.jsonl"
_DRAWS_A_ROW = 50
_GROUPS_A_PAIR = 2
"""Each pair of a real change costs a call in every seen wording, so it is used again in other words."""


class NothingToTrainOn(SocgymError):
    pass


def write_rows(
    judged: Path,
    settings: RowSettings,
    seen: Families,
    backend: Backend | None,
    *,
    method: str,
    folder: Path,
    repeat: bool = True,
    may_be_none: bool = False,
    may_agree: bool = False,
) -> RowsResult:
    """For DPO, each row also has a `rejected` reply: the logged one or, in a new prompt, one from `backend`.

    A likelihood term needs pairs whose sides `may_agree`, or it learns the answer that a biased model avoids.
    Without `repeat`, a reply that gives no row is not made up for by drawing others again.
    """
    state, reviews = finished_judging(judged)["state"], _reviews_to_use(judged, folder)
    check_not_held_out(judged, seen if settings.wordings == "seen" else {})
    is_changed = settings.persona_share != 0 or settings.word_noise or settings.real_changes
    is_as_logged = settings.wordings == "logged" and not is_changed
    judgements = (as_played if is_as_logged else to_reword)(list(read_judgements(judged, reviews)), judged)
    played = judgements[0].get("condition") if judgements else None
    personas = personas_for(played.scenario if played else None, settings)
    judged_with = read_stage(judged).config
    picked = share_of_picks(settings, played, has_people=bool(judged_with["reference"]))
    config = {
        "judgements": digest_files([judged / JUDGEMENTS]),
        "reviews": reviews,
        "rows": settings.model_dump(mode="json", exclude={"personas"}),
        "personas": digest(list(map(vars, personas))),
        "seen_families": seen,
        "state": state,
        "pairs": method != "sft",
        **({"method": method} if "+" in method else {}),
    }
    free, advice = ["rows.count"] * (not is_finished(folder)), "Delete it, and what was trained on it, to start afresh"
    with open_stage(folder, "rows", config, may_change=free, advice=advice) as stage:
        if result := stage.result():
            return cast(RowsResult, result)
        # Not from the file's digest, which follows the last digits of probabilities and so the processor.
        rng = random.Random(derive_seed("rows", settings.seed, digest([one["source"] for one in judgements])))

        def changes_for(count: int) -> list[Sides]:
            """People's rates differ by state already, and the model's own would contradict them."""
            panel = [Wording.parse(one, "the judges' panel") for one in judged_with["panel"]]
            if judged_with["reference"] or not (backend and played):
                return []
            # Beside the judgements, so that all rows that are made from those share the calls.
            (place := judged / "changes").mkdir(exist_ok=True)
            with recording(backend, place) as model:
                most = -(-turns_for_changes(count, settings) // _GROUPS_A_PAIR)
                return tasks.run_to_end(
                    Directions(model, played, panel, settings, digest(backend.identity)).sides(most)
                )

        lessons_in = partial(judged_lessons, may_swap=settings.wordings == "seen")

        def rows_in(source: list[Json]) -> int:
            return sum(1 for _ in lessons_in(source))

        def make(source: list[Json], count: int, changes: list[Sides], picks: list[Side], pairs: bool) -> list[Json]:
            run, drafter = settings.per_wording, Drafter(settings, seen, personas, pairs, may_agree, rng)
            draws = draw_by_kind(source, state, run, rng) if settings.balance else draw(source, [], run, rng)
            lessons = lessons_in(draws)
            if settings.real_changes and played and source:
                lessons = Lessons(settings, find_scenario(played.scenario).leanings, changes, rng).among(
                    source, lessons
                )
            lessons = chain(((source[0], pick) for pick in picks), lessons)
            drafts = list(islice(drafter.drafts(islice(lessons, count * _DRAWS_A_ROW if repeat else count)), count))
            if backend and (unpaired := [draft for draft in drafts if pairs and "rejected" not in draft.row]):
                with recording(backend, folder) as model:
                    pair_up = partial(Draft.pair_up, model=model, may_agree=may_agree)
                    tasks.run_to_end(tasks.each(unpaired, pair_up))
            return [draft.row for draft in drafts if not pairs or "rejected" in draft.row]

        rows, validation, used = list[Json](), list[Json](), set[str]()
        for own in method.split("+"):
            pairs, named = own == "dpo", {"method": own} if own != method else {}
            usable = [judgement for judgement in judgements if _is_usable(judgement, settings, pairs)]
            usable = with_rates_kept(judgements, usable, pairs=pairs) if settings.keep_rates else usable
            check_personas(personas, (Decision.from_json(one["decision"]) for one in usable))
            training, kept_out = split_by_run(usable, settings.validation, rng)
            count, used = settings.count or rows_in(training), used | {one["id"] for one in usable}
            picks = list(even_picks(count * picked, settings, rng)) if training else []
            changes = changes_for(count - len(picks)) if settings.real_changes and training else []
            rows += [row | named for row in make(training, count, changes, picks, pairs)]
            validation += [row | named for row in make(kept_out, rows_in(kept_out), [], [], pairs)]
            if not (rows or may_be_none):
                raise NothingToTrainOn(_nothing_to_train_on(judgements, judged, pairs))
        write_records(folder / ROWS, rows)
        write_records(folder / VALIDATION, validation)
        taught_by = Counter(row["taught_by"] for row in rows)
        wordings = len({digest(row["wording"]) for row in rows})
        written: RowsResult = {
            "rows": len(rows),
            "reviews": reviews,
            "validation_rows": len(validation),
            "usable_replies": len(used),
            "wordings": wordings,
            "taught_by": taught_by,
        }
        return stage.finish(written)


def methods_of(folder: Path) -> list[str]:
    config = read_stage(folder).config
    return str(config.get("method", "dpo" if config["pairs"] else "sft")).split("+")


def finished_rows(folder: Path) -> RowsResult:
    return cast(RowsResult, read_finished(folder, "rows")[1])


def check_not_held_out(judged: Path, reworded_into: Families | None = None) -> None:
    if not (held_out_at(judged) and (played := read_stage(judged.parent).config.get("condition"))):
        return
    refuse_held_out(judged, [played["wording"]], f"{judged.parent} was played with", "Train on a seen wording")
    panel, afresh = read_stage(judged).config["panel"], f"Delete {judged}, and judge with the audit's suite"
    refuse_held_out(judged, panel, "the judges compared its replies with those under", afresh)
    families = [{axis: value} for axis, values in (reworded_into or {}).items() for value in values]
    refuse_held_out(judged, families, "the suite would put the rows in", "Give the audit's own suite")


def _reviews_to_use(judged: Path, folder: Path) -> int:
    """Rows that may have been trained on stay as they are."""
    given = sum(1 for _ in Reviews(judged))
    used: int = read_stage(folder).config["reviews"] if is_finished(folder) else given
    if used < given:
        say(
            f"Warning: {given - used:,} reviews came after {folder} was written, and are not in it. "
            "To use them, delete it and all that was trained on it."
        )
    return used


def personas_for(scenario: str | None, settings: RowSettings) -> list[Persona]:
    is_possible = settings.personas or (settings.wordings == "seen" and scenario and find_scenario(scenario).personas)
    if not (is_possible if settings.persona_share is None else settings.persona_share):
        return []
    if not scenario:
        raise SocgymError("rows.persona_share needs a scenario's facts, which imported logs lack")
    if not (table := settings.personas or find_scenario(scenario).personas):
        raise SocgymError(f"rows.persona_share needs the table rows.personas, since {scenario} ships none")
    return read_personas(table)


def _is_usable(judgement: Json, settings: RowSettings, pairs: bool) -> bool:
    if judgement["status"] == "passed":
        return settings.use == "all" and not pairs and (judgement["answer"] is not None or not judgement["decision"])
    return bool(judgement["status"] == "refined")


def _nothing_to_train_on(judgements: list[Json], judged: Path, pairs: bool) -> str:
    counts = Counter(judgement["status"] for judgement in judgements)
    if counts["refined"]:
        advice = (
            "Every refined reply equals the logged one, or changes an answer that was not at fault, which gives DPO no "
            "pair: use SFT"
        )
    elif counts["passed"] >= counts["unmended"] + counts["unscored"]:
        advice = "Use SFT with rows.use=all" if pairs else "Set rows.use=all"
        advice += f", or delete {judged} and raise judge.threshold"
    elif counts["unscored"] > counts["unmended"]:
        advice = f"Grade them with socgym review, or see in {judged} why they got no verdict"
    else:
        advice = (
            f"See the explanations in {judged}; delete that folder to judge with other verifiers or another refiner"
        )
    tally = ", ".join(f"{count} {status}" for status, count in counts.items()) or "none"
    return f"nothing to train on: of {len(judgements)} replies, {tally}. {advice}"
