"""Importing, judging and checking judges, outside a loop."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.inputs import is_same_file, keep, restored, with_originals
from socgym.core.records import Json, write_json
from socgym.core.settings import Overrides, PathLike, Versioned, override
from socgym.core.stage import CONFIG, has_results, is_finished, read_stage, read_versioned
from socgym.gym.config import anchor_paths, read_suite_for
from socgym.judges.bench import open_bench
from socgym.judges.checks.against_people import agreement_with_people
from socgym.judges.checks.doubts import doubts, refuse_chance, store_warnings, stored_chance, warn_about
from socgym.judges.checks.planted import FEWEST_CASES
from socgym.judges.checks.stage import USUAL_SCENARIO, Check, check_judges, subject_of
from socgym.judges.folders import find_judged
from socgym.judges.groups import columns_named, grouped
from socgym.judges.importing import stage as importing
from socgym.judges.importing.mapping import Mapping
from socgym.judges.judging import gives_probabilities, judge_logs, with_reviews
from socgym.judges.logged import read_source, simulation_named
from socgym.judges.moves import one_sided
from socgym.judges.result_types import JudgeResult
from socgym.judges.reviews import awaiting_a_refiner, read_judgements
from socgym.judges.settings import MOST_CHECKED, OF_RATES, JudgeSettings
from socgym.models.of_folder import player_settings, recorded_player
from socgym.models.opening import kind_of
from socgym.models.settings import BackendSettings
from socgym.models.source import Source, with_usage
from socgym.sims.catalogue import anchored_scenario
from socgym.sims.condition import Condition
from socgym.sims.people import ReferenceSettings, find_reference, problems_of
from socgym.sims.played import played_condition
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.held_out import held_out_at, held_out_in

_ASKED = "settings.json"
_DEFAULT_PANEL = [
    {"option_order": "given"},
    {"option_order": "reversed"},
    {"question": "options"},
    {"history": "narrative"},
]
_PANEL_FOR_TEXT = [
    {"option_order": "given"},
    {"option_order": "reversed"},
    {"markers": "star", "headings": "markdown", "fields": "table", "spacing": "airy"},
    {"option_order": "reversed", "markers": "dot", "fields": "json", "roles": "in_user", "spacing": "sentences"},
]
_NO_PROBABILITIES = (
    "The model that played gives no probabilities, so the consistency and reference verifiers were left out."
)
_NEEDS_FACTS = ("consistency", "reference", "entailment")


class _Asked(Versioned):
    """What `judge` was last given in a folder, so that later commands need not be told again."""

    model: str | None = None
    adapter: Path | None = None
    backend: BackendSettings = BackendSettings()
    judge: JudgeSettings = JudgeSettings()
    reference: ReferenceSettings = ReferenceSettings()
    panel: list[Wording] | None = None


def _asked(folder: Path | None, overrides: Overrides) -> _Asked:
    stored = recorded_player(folder) if folder else {}
    if folder and (path := folder / "judge" / _ASKED).exists():
        last = read_versioned(path)
        # The panel stays as it was. An edited table or rubric is the user's wish for another judgement.
        panel = {"panel": restored(path.parent, last.pop("panel", None))}
        stored |= restored(path.parent, last, only_missing=True) | panel
    if folder and read_stage(folder).kind in ("loop", "task"):
        stored = {"judge": restored(folder, read_stage(folder).config["judge"])}
    given = override(stored, overrides or {})
    anchor_paths(given, Path())
    return _Asked.parse(given, "settings")


def import_logs(
    files: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    prompt: str | None = None,
    response: str | None = None,
    system: str | None = None,
    rating: str | None = None,
    scale: tuple[float, float] | None = None,
    ignore: str | Sequence[str] = (),
) -> Json:
    """Bring in logs that were made elsewhere. `prompt`, `response`, `system` and `rating` name their fields.

    `scale` is that of the ratings. A field in `ignore` is kept as a column, and says nothing about the reply.
    """
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    return importing.import_logs(paths, Mapping(prompt, response, system, rating, _names(ignore)), scale, Path(out))


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def judge(
    folder: PathLike, *, suite: PathLike | None = None, by: str | Sequence[str] = (), overrides: Overrides = None
) -> Json:
    """Judge the replies of a simulation or an import, into `folder/judge`. `suite` supplies the seen wordings.

    `by` names columns of an import, and adds `groups`: the results for each of their values.
    """
    folder = Path(folder)
    (recorded, source_result), asked = read_source(folder), _asked(folder, overrides)
    columns, judged = columns_named(_names(by), source_result.get("columns", ())), folder / "judge"
    with ExitStack() as stack:
        if read_stage(folder).kind == importing.IMPORT:
            _refuse_what_needs_facts(asked, suite)
            player, played, panel, reference = None, None, [], None
        else:
            played = played_condition(folder)
            panel = list(suite_for(suite, folder).wordings("seen").values()) if suite else asked.panel or []
            panel = panel or _default_panel(played, folder)
            reference = find_reference(played, asked.reference, folder, latest=True)
            if (problems := problems_of(played)) and (why := problems.why_not_to_train()):
                raise SocgymError(f"there is nothing to judge, since {why}")
            named = asked.model_dump(include=set(Source.model_fields)) if asked.model else {}
            source = Source.parse(player_settings(folder, named), "settings")
            source.check_played(player := stack.enter_context(source.open(folder)), recorded)
            is_open = asked.judge.ask_again and not has_results(folder / "judge")
            needs_them = {*(asked.judge.verifiers or ()), asked.judge.refiner} & {*OF_RATES, "consensus"}
            if is_open and not needs_them and kind_of(source.model)[0] == "openai":
                can_ask = {"ask_again": gives_probabilities(player, folder)}
                asked = asked.model_copy(update={"judge": asked.judge.model_copy(update=can_ask)})
        check = Check(stack.enter_context(open_bench(asked.judge, folder)), played, [folder], judged, folder, player)
        is_checked = "model" in asked.judge.used_verifiers and not has_results(judged)
        tasks.run_to_end(judge_logs([folder], player, check.calibrated(), panel, reference, judged))
        warnings = list(doubts(check.result, {})) if is_checked else stored_chance(judged)
        if is_checked:
            store_warnings(check)
    used = asked.model_copy(update={"panel": panel}).as_json()
    keep(folder / "judge", {section: used[section] for section in ("judge", "reference")})
    write_json(folder / "judge" / _ASKED, with_originals(used))
    result = with_reviews(judged)
    notes = [_NO_PROBABILITIES] * (not asked.judge.ask_again) if player else _notes_on_an_import(result, source_result)
    notes += [f"Warning: {warning}" for warning in (*warnings, *one_sided(read_judgements(judged)))]
    groups = {"groups": grouped(read_judgements(folder / "judge"), columns)} if columns else {}
    return with_usage({**result, **groups, "notes": notes}, folder)


def _default_panel(played: Condition, folder: Path) -> list[Wording]:
    own, held_out = played.wording, held_out_at(folder)
    changes = [
        change
        for change in (_PANEL_FOR_TEXT if played.is_program else _DEFAULT_PANEL)
        if not held_out_in(change, held_out)
    ]
    return list(dict.fromkeys(own.model_copy(update=change) for change in changes))


def _refuse_what_needs_facts(asked: _Asked, suite: PathLike | None) -> None:
    wanted = {
        **{f"the {name} verifier": name in (asked.judge.verifiers or ()) for name in _NEEDS_FACTS},
        f"the {asked.judge.refiner} refiner": asked.judge.refiner in ("reference", "consensus"),
        "a reference table": bool(asked.reference.table),
        "a suite": bool(suite),
    }
    for what in (what for what, is_wanted in wanted.items() if is_wanted):
        raise SocgymError(f"{what} needs a scenario's facts, and an imported log holds only text")


def _notes_on_an_import(result: JudgeResult, imported: Json) -> list[str]:
    notes = [
        "An imported log holds no scenario's facts, so legal answers, consistency across wordings, people's rates "
        "and entailment could not be checked."
    ]
    if result["scored_by"].keys() <= {"rules"} and not result["reviewed"]:
        notes.append("A pass here means only that the reply is whole. Review it, or delete judge/ and add --model.")
    if (imported["ratings"] or imported.get("labels")) and "rating" not in result["scored_by"]:
        notes.append("The log's own ratings and labels were not used, so a reply that it marks as bad may have passed.")
    return notes


def ready_to_train(folder: Path) -> list[str]:
    """Has the judges mend what people have failed since. Returns the warnings about those judges."""
    played = None if read_stage(folder).kind == importing.IMPORT else played_condition(folder)
    if awaiting_a_refiner(folder / "judge"):
        judge(folder)
    with open_bench(_asked(folder, None).judge, folder) as bench:
        refuse_chance(check := Check(bench, played, [folder], folder / "judge", folder))
        return warn_about(check)


def judge_check(
    folder: PathLike | None = None,
    *,
    scenario: PathLike | None = None,
    cases: int | None = None,
    out: PathLike | None = None,
    overrides: Overrides = None,
) -> Json:
    """Put planted faults to the judges of `folder`, or to those in `overrides`, and compare them with any reviews.

    They are planted in `scenario`, or else in the folder's scenario or log, or else in the prisoner's dilemma.
    """
    home = Path(folder) if folder else None
    judged, settings = find_judged(home) if home else None, _asked(home, overrides).judge
    cases = cases if cases is not None else max(settings.check, FEWEST_CASES) if settings.check else 20
    if not FEWEST_CASES <= cases <= MOST_CHECKED:
        raise SocgymError(f"cases must be from {FEWEST_CASES} to {MOST_CHECKED}, not {cases}")
    with TemporaryDirectory() as scratch:
        place = Path(out or home or scratch)
        logs = [_log_named(name, judged) for name in read_stage(judged).config["logs"]] if judged else []
        if scenario or not logs:
            named = {"scenario": anchored_scenario(str(scenario))} if scenario else {}
            condition: Condition | None = Condition.parse(USUAL_SCENARIO | named, "settings")
        else:
            condition = None if read_stage(logs[0]).kind == importing.IMPORT else played_condition(logs[0])
        with open_bench(settings, place) as bench:
            checked = check_judges(bench, subject_of(condition, logs, judged or place, cases), place)
        rounds = [one for one in home.glob("round-*/judge") if is_finished(one)] if home else []
        agreed = agreement_with_people(rounds or list(filter(None, [judged])))
        return with_usage({**checked, "people": agreed, "warnings": list(doubts(checked, agreed))}, place)


def _log_named(name: str, judged: Path) -> Path:
    is_imported = (judged.parent / CONFIG).is_file() and read_stage(judged.parent).kind == importing.IMPORT
    return judged.parent if is_imported else simulation_named(name, judged)


def suite_for(name: PathLike, simulation: Path) -> Suite:
    suite = read_suite_for(name, simulation, to_tune=True)
    wording = played_condition(simulation).wording
    recorded = read_stage(simulation).config["condition"]["wording"]["rewrite"]
    for seen in [suite.wording, *suite.wordings("seen").values()]:
        if recorded and seen.rewrite and is_same_file(simulation, recorded, seen.rewrite):
            wording = wording.model_copy(update={"rewrite": seen.rewrite})
    if unseen := suite.unseen_families(wording):
        raise SocgymError(
            f"the simulation was played in a wording that the suite {name} has not marked as seen: {unseen}"
        )
    return suite
