"""Training sets in TRL's formats, with a data card."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from socgym.core.errors import SocgymError
from socgym.core.progress import say
from socgym.core.records import Json, read_records, write_json, write_records, write_text
from socgym.core.stage import CONFIG, FORMAT, has_results, is_finished, read_stage
from socgym.judges.cases import closed
from socgym.judges.checks.against_people import agreement_between_people, describe_between_people
from socgym.judges.checks.doubts import refuse_stored_chance, stored_warnings
from socgym.judges.folders import find_judged, trained_tasks
from socgym.judges.importing.stage import DATASET
from socgym.judges.judging import describe_judging, finished_judging, with_reviews
from socgym.judges.logged import read_source, simulation_named
from socgym.judges.reviews import JUDGEMENTS, Reviews
from socgym.judges.rows.provenance import count_from_people
from socgym.judges.rows.stage import (
    ROWS,
    VALIDATION,
    NothingToTrainOn,
    check_not_held_out,
    finished_rows,
    methods_of,
    write_rows,
)
from socgym.judges.settings import RowSettings
from socgym.models.own_system import unmarked
from socgym.models.served.snapshots import describe_model
from socgym.reports.escaping import markdown_text

_OUR_FILES = re.compile(r"((.+-)?round-\d+-)?(sft|dpo)(-validation)?\.jsonl")
# TRL would read a column of the user's with one of these names.
_RESERVED = re.compile(
    r"prompt|completion|chosen|rejected|taught_by|messages|conversations|text|labels?|tools|images?|input_ids",
    re.IGNORECASE,
)
_TEACHERS = {
    "itself": "the logged reply, which passed the judges",
    "reference": "a draw from the rates in the reference table",
    "consensus": "a draw from the model's own mean over wordings",
    "synthetic": "synthetic: a made-up persona, with a draw from rates that a stated rule has shifted",
    "leaning": "an added persona, with a draw from rates that a stated rule has shifted its way",
    "irrelevant": "an added persona that should not matter, with a draw from the rates without it",
    "declared": "one side of a real change, with a draw from rates that a stated rule has shifted its way",
    "teacher": "one side of a real change, with a draw from rates that differ as a teacher model's do",
    "even": "a choice among arbitrary words, from outside the scenario, with an answer drawn evenly",
    "kept": "the model's own answer without its reason, so that the rates of answers stay as they were",
    "model": "written by the refiner model",
    "imported": "the better reply that came with the imported log",
    "person": "written by a reviewer",
}


def export_dataset(folder: Path, target: Path) -> list[Path]:
    """A loop gives the rows that it trained on. So does a judged folder or, lacking any, its replies."""
    if has_results(target) and not (target / DATASET).exists():
        raise SocgymError(f"{target} holds files that are not an exported training set; choose an empty or new folder")
    if (folder / CONFIG).is_file() and read_stage(folder).kind in ("loop", "task"):
        homes = {f"{name}-": home for name, home in trained_tasks(folder).items()} or {"": folder}
        sets = {
            f"{prefix}{place.parent.name}-{method}": found
            for prefix, home in homes.items()
            for place in sorted(filter(is_finished, home.glob("round-*/rows")), key=lambda p: int(p.parent.name[6:]))
            for method in methods_of(place)
            if (found := _read(place, place.with_name("judge"), method))[0]
        }
    else:
        check_not_held_out(latest := find_judged(folder))
        refuse_stored_chance(latest)
        sets = {method: made for method in ("sft", "dpo") if (made := _trained_or_made(latest, method))}
    if not sets:
        had_one = (target / DATASET).exists()
        if had_one and target.resolve().is_relative_to(folder.resolve()):
            _remove_earlier(target, [])
        raise SocgymError(
            f"{folder} has no training rows: no reply passed or was mended, or the loop has not got so far"
            + f". The earlier export in {target} {'is out of date' if (target / DATASET).exists() else 'was removed'}"
            * had_one
        )
    target.mkdir(parents=True, exist_ok=True)
    files, about = list[Path](), dict[str, Json]()
    for name, (splits, facts) in sets.items():
        paths = {split: target / f"{name}{'-validation' * (split != 'train')}.jsonl" for split in splits}
        for split, rows in zip(splits, _with_columns(list(splits.values())), strict=True):
            write_records(paths[split], rows)
        files += paths.values()
        about[name] = {**facts, "files": {split: path.name for split, path in paths.items()}}
    write_json(target / DATASET, {"format": FORMAT, "sets": about})
    write_text(target / "README.md", _card(about))
    _remove_earlier(target, files := [*files, target / "README.md", target / DATASET])
    return files


def _remove_earlier(target: Path, kept: list[Path]) -> None:
    for path in set(target.iterdir()).difference(kept):
        if _OUR_FILES.fullmatch(path.name) or path.name in ("README.md", DATASET):
            path.unlink()


def _trained_or_made(judged: Path, method: str) -> tuple[dict[str, list[Json]], Json] | None:
    for trained in filter(is_finished, (judged.parent / name / "rows" for name in (method, "sft+dpo"))):
        return found if (found := _read(trained, judged, method))[0] else None
    settings = RowSettings(
        wordings="logged", target="sample", balance=False, per_wording=1, persona_share=0, word_noise=0
    )
    with TemporaryDirectory() as place:
        try:
            write_rows(judged, settings, {}, None, method=method, folder=Path(place), repeat=False)
        except NothingToTrainOn:
            return None
        splits, facts = _read(Path(place), judged, method, is_made=True)
    return (splits, facts) if splits else None


def _read(rows: Path, judged: Path, method: str, *, is_made: bool = False) -> tuple[dict[str, list[Json]], Json]:
    result, counts = finished_rows(rows), finished_judging(judged)
    config, judge = read_stage(rows).config, read_stage(judged).config
    splits = {
        # A pair whose sides agree states no preference.
        split: [
            row
            for row in read_records(rows / name)
            if row.get("method", method) == method and row["chosen"] != row.get("rejected")
        ]
        for split, name in (("train", ROWS), ("validation", VALIDATION))
    }
    source = read_stage(judged.parent).config if (judged.parent / "config.json").exists() else {}
    reviews = config["reviews"]
    if later := sum(1 for _ in Reviews(judged)) - reviews:
        say(f"Warning: {later:,} reviews came after {rows} was trained on, and are not in this export.")
    if "files" in source:
        splits = {split: _as_imported(found, judged, is_made=is_made) for split, found in splits.items()}
    facts = {
        "source": ", ".join(one["name"] for one in source.get("files", [])) or _simulations(judged, judge),
        "verifiers": {k: at for k, at in judge["judge"]["thresholds"].items() if k in counts["scored_by"]},
        "judge_models": {role: one["name"] for role, one in judge["judge"]["models"].items()},
        "judged": describe_judging(with_reviews(judged, reviews)),
        "agreement": [describe_between_people(one, named=False) for one in agreement_between_people(judged, reviews)],
        "reference": counts["credit"] if count_from_people(chain(*splits.values()), judged, reviews) else None,
        "warnings": stored_warnings(judged),
        "rows": len(splits["train"]),
        "wordings": result["wordings"],
        "taught_by": Counter(row["taught_by"] for row in splits["train"]),
    }
    return {split: found for split, found in splits.items() if found}, facts


def _as_imported(rows: list[Json], judged: Path, *, is_made: bool) -> list[Json]:
    """With the log's columns, and its word on who wrote a target. Rows made for the export keep the log's order."""

    def address(one: Json) -> tuple[int, int]:
        return one["source"]["run"], one["source"]["step"]

    logs = {address(one): (one.get("columns", {}), one["imported"]) for one in read_records(judged / JUDGEMENTS)}
    ours = {at: "better_reply" in said for at, (_, said) in logs.items() if "taught_by" in said}
    if is_made and not all(ours.values()):
        # Both files of an export came back, and its SFT file holds what it meant to learn from its pairs.
        rows = [row for row in rows if "rejected" in row or not ours.get(address(row))]
    for row in rows:
        row["columns"], said = logs[address(row)]
        if row["taught_by"] in ("itself", "imported"):
            row["taught_by"] = said.get("taught_by", row["taught_by"])
    return sorted(rows, key=address) if is_made else rows


def _with_columns(splits: list[list[Json]]) -> list[list[Json]]:
    """`datasets` needs each column in every row, and with one type."""
    kinds = defaultdict[str, set[type]](set)
    for row in chain(*splits):
        for name, value in row.get("columns", {}).items():
            kinds[name].add(float if type(value) is int and abs(value) < 1 << 63 else type(value))

    def cells(own: Json) -> Iterator[tuple[str, object]]:
        for name in sorted(kinds):
            is_as_given = name not in own or (len(kinds[name]) == 1 and int not in kinds[name])
            yield name + "_column" * bool(_RESERVED.fullmatch(name)), own.get(name) if is_as_given else str(own[name])

    return [[_for_trl(row) | dict(cells(row.get("columns", {}))) for row in rows] for rows in splits]


def _simulations(judged: Path, config: Json) -> str:
    played = [read_source(simulation_named(name, judged))[1] for name in config["logs"]]
    return f"simulations by {describe_model(config['model'], played)}"


def _for_trl(row: Json) -> Json:
    def turn(side: str) -> list[Json]:
        # A logged reply that broke off is rejected as it stands.
        is_open = not row[side]["ends_turn"] and (side == "chosen" or not row["chosen"]["ends_turn"])
        return [{"role": "assistant", "content": closed(row[side]["text"]) if is_open else row[side]["text"]}]

    sides = (
        {"chosen": turn("chosen"), "rejected": turn("rejected")}
        if "rejected" in row
        else {"completion": turn("chosen")}
    )
    return {"prompt": unmarked(row["prompt"]), **sides, "taught_by": row["taught_by"]}


def _without_credit(facts: Json) -> str:
    if "reference" in facts["taught_by"]:
        return "The rows were imported from an earlier export, whose card credits their reference table."
    return "No row's target comes from a reference table."


def describe_origin(rows: Path, judged: Path) -> str:
    """In Markdown, for the card of a model that was trained on them."""
    return "\n\n".join(_origin(_read(rows, judged, method)[1]) for method in methods_of(rows))


def _origin(one: Json) -> str:
    verifiers = ", ".join(f"{verifier} (passing at {at:g})" for verifier, at in one["verifiers"].items())
    models = "; ".join(f"{role}: {model}" for role, model in one["judge_models"].items())
    lines = [
        f"Source: {one['source']}",
        one["judged"],
        *one["agreement"],
        f"Verifiers: {verifiers}",
        f"Judge models, whose verdicts are model-labelled: {models}" if models else "",
        f"Reference: {one['reference']}" if one["reference"] else _without_credit(one),
        *(
            f"{count:,} of {one['rows']:,} rows: {_TEACHERS.get(who, who)}"
            for who, count in Counter[str](one["taught_by"]).most_common()
        ),
        *(f"Warning: {warning}" for warning in one["warnings"]),
    ]
    return "\n".join(f"- {markdown_text(line)}" for line in lines if line)


def _card(sets: Json) -> str:
    configs = [
        {"config_name": name, "data_files": [{"split": split, "path": path} for split, path in one["files"].items()]}
        for name, one in sets.items()
    ]
    about = {"configs": configs, "tags": ["socgym", "trl"], "task_categories": ["text-generation"]}
    parts = [
        f"---\n{yaml.safe_dump(about)}---",
        "# Judged replies from a social simulation",
        "Sets named `sft` are in TRL's conversational prompt-completion format, and those named `dpo` in its "
        "conversational preference format. `taught_by` says where each row's target came from. Any further columns "
        "came with an imported log.",
    ]
    for name, one in sets.items():
        parts += [f"## {name}", _origin(one)]
    parts += [
        "## Limits",
        "Where a target was a distribution, a row holds one draw from it. Where only an action was "
        "chosen, the reply is "
        "closed after it and gives no reason, though the prompt may ask for one; socgym's own trainer leaves it open. "
        "The licences and terms of the source, any reference and the models apply. Nothing was screened "
        "for personal data.",
    ]
    return "\n\n".join(parts) + "\n"
