"""The loop, and its stages one at a time."""

from pathlib import Path

from socgym.audits.overview import overview
from socgym.audits.report import write_report
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.errors import SocgymError, require_train_extra
from socgym.core.models.opening import weights_of
from socgym.core.progress import progress
from socgym.core.records import Json, write_json
from socgym.core.settings import override
from socgym.core.stage import read_finished
from socgym.gym.config import read_loop_config, read_preset, read_suite
from socgym.gym.loop import publish, run_loop
from socgym.gym.sources import MODEL, Overrides, PathLike, Source, with_usage
from socgym.judges.judging import judge_simulations
from socgym.judges.rows import ROWS, VALIDATION, write_rows
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.sims import simulation
from socgym.sims.condition import Condition
from socgym.sims.reference import ReferenceSettings, find_reference
from socgym.sims.wording import Wording
from socgym.trainers import training
from socgym.trainers.settings import TrainSettings

_USUAL_SEEDS, _MOST_SEEDS = 30, 1_000_000
_DEFAULT_PANEL = [
    {"option_order": "given"},
    {"option_order": "reversed"},
    {"question": "options"},
    {"history": "narrative"},
]


class _Judging(Source):
    judge: JudgeSettings = JudgeSettings()
    reference: ReferenceSettings = ReferenceSettings()


class _Training(Source):
    rows: RowSettings = RowSettings()
    train: TrainSettings = TrainSettings()


def run(config: PathLike, out: PathLike, *, overrides: Overrides = None) -> Json:
    """The whole loop. Returns what `summary.json` holds."""
    return run_loop(read_loop_config(config, overrides or {}), Path(out))


def simulate(
    scenario: str,
    model: str,
    out: PathLike,
    *,
    seeds: int | None = None,
    preset: str | None = None,
    adapter: PathLike | None = None,
    overrides: Overrides = None,
) -> Json:
    """One condition over `seeds` runs, by default 30 or the preset's. Returns the counts and each metric's mean."""
    suite = read_preset(scenario, preset) if preset else None
    seeds = seeds if seeds is not None else suite.seeds if suite else _USUAL_SEEDS
    if not 1 <= seeds <= _MOST_SEEDS:
        raise SocgymError(f"seeds must be from 1 to {_MOST_SEEDS:,}, not {seeds}")
    source, rest = Source.named(model, adapter, overrides)
    scenario = str(Path(scenario).resolve()) if scenario.endswith(".py") else scenario
    condition = Condition.parse(
        override(suite.baseline.as_json() if suite else {"scenario": scenario}, rest), "settings"
    )
    with (
        source.open(Path(out)) as backend,
        progress("Simulating", simulation.expected_work(condition, seeds)) as advance,
    ):
        result = tasks.run_to_end(simulation.simulate(condition, backend, range(seeds), Path(out), advance))
    write_json(Path(out) / MODEL, source.as_json())
    shown = overview(Path(out))
    write_report(shown, Path(out))
    return with_usage({**result, "intervals": shown["intervals"]}, Path(out))


def judge(folder: PathLike, *, suite: PathLike | None = None, overrides: Overrides = None) -> Json:
    """Judge a simulation's replies, into `folder/judge`. `suite` supplies the seen wordings."""
    folder = Path(folder)
    recorded, _ = read_finished(folder, "simulate")
    settings = _Judging.of_simulation(folder, overrides)
    own = Wording(**recorded["condition"]["wording"])
    panel = list(dict.fromkeys(own.model_copy(update=change) for change in _DEFAULT_PANEL))
    if suite:
        panel = list(_suite_for(suite, recorded).wordings("seen").values())
    reference = find_reference(recorded["condition"]["scenario"], settings.reference)
    with settings.open(folder) as backend:
        settings.check_played(backend, recorded)
        result = tasks.run_to_end(
            judge_simulations([folder], backend, settings.judge, panel, reference, folder / "judge")
        )
    return with_usage(result, folder)


def train(folder: PathLike, *, method: str = "sft", suite: PathLike | None = None, overrides: Overrides = None) -> Json:
    """Tune on a judged simulation, leaving `folder/adapter`. With `suite`, rows are put in its seen wordings."""
    folder = Path(folder)
    recorded, _ = read_finished(folder, "simulate")
    if not (folder / "judge").exists():
        raise SocgymError(f"nothing to train on: {folder} has not been judged. Run: socgym judge {folder}")
    read_finished(folder / "judge", "judge")
    settings = _Training.of_simulation(folder, {"train.method": method, **(overrides or {})})
    if not (weights := weights_of(settings.model)):
        raise SocgymError(f"{settings.model} has no weights to tune: name a model with --set model=NAME")
    require_train_extra("tuning")
    from socgym.trainers.configs import check_settings

    place, pairs = folder / settings.train.method, settings.train.method == "dpo"
    check_settings(settings.train, settings.backend, place)
    families = _suite_for(suite, recorded).seen_families if suite else {}
    with settings.open(folder) as backend:
        rows = write_rows(folder / "judge", settings.rows, families, backend, pairs=pairs, folder=place / "rows")
    result = training.train(
        place / "rows" / ROWS,
        weights,
        settings.backend,
        settings.adapter,
        settings.train,
        place / "train",
        place / "rows" / VALIDATION,
    )
    product = settings.train.product
    publish(place / "train" / product, folder)
    return {**rows, **result, product: str(folder / product)}


def _suite_for(name: PathLike, recorded: Json) -> Suite:
    suite, condition = read_suite(name, {}), recorded["condition"]
    if suite.scenario != condition["scenario"]:
        raise SocgymError(f"the suite {name} is for {suite.scenario}, and the simulation is of {condition['scenario']}")
    if unseen := suite.unseen_families(Wording(**condition["wording"])):
        raise SocgymError(
            f"the simulation was played in a wording that the suite {name} has not marked as seen: {unseen}"
        )
    return suite
