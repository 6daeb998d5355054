"""One stage at a time, on a folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from socgym.audits.audit import audit as run_audit
from socgym.audits.report import REPORT, write_tuning_report
from socgym.audits.results import compare as compare_audits
from socgym.audits.sentences import Scale, describe_shift
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.errors import SocgymError, require_train_extra
from socgym.core.models.base import BackendSettings
from socgym.core.models.opening import is_local, open_model
from socgym.core.progress import progress
from socgym.core.records import Json, read_json, write_json
from socgym.core.settings import Settings, override
from socgym.core.stage import FORMAT, read_finished
from socgym.gym.config import read_loop_config, read_suite
from socgym.gym.loop import publish_adapter, run_loop
from socgym.gym.summary import SUMMARY
from socgym.judges.judging import JUDGEMENTS, judge_simulations
from socgym.judges.rows import ROWS, write_rows
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.sims import simulation
from socgym.sims.condition import Condition
from socgym.sims.reference import ReferenceSettings, find_reference
from socgym.sims.wording import Wording
from socgym.trainers.settings import TrainSettings

Overrides = Mapping[str, Any] | None
PathLike = str | Path
_MOST_SEEDS = 1_000_000
_MODEL = "model.json"


class _Source(Settings):
    """Where a simulation's model can be found again. Unlike the model's identity, this may change."""

    format: int = FORMAT
    model: str
    adapter: Path | None = None
    backend: BackendSettings = BackendSettings()


class _Judging(_Source):
    judge: JudgeSettings = JudgeSettings()
    reference: ReferenceSettings = ReferenceSettings()


class _Training(_Source):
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
    seeds: int = 30,
    adapter: PathLike | None = None,
    overrides: Overrides = None,
) -> Json:
    """One condition over `seeds` runs. Returns the counts of decisions and failures, and each metric's mean."""
    if not 1 <= seeds <= _MOST_SEEDS:
        raise SocgymError(f"seeds must be from 1 to {_MOST_SEEDS:,}, not {seeds}")
    source, rest = _source(model, adapter, overrides)
    scenario = str(Path(scenario).resolve()) if scenario.endswith(".py") else scenario
    condition = Condition.parse(override({"scenario": scenario}, rest), "settings")
    with (
        open_model(source.model, source.backend, source.adapter) as backend,
        progress("Simulating", simulation.expected_work(condition, seeds)) as advance,
    ):
        result = tasks.run_to_end(simulation.simulate(condition, backend, range(seeds), Path(out), advance))
    write_json(Path(out) / _MODEL, source.as_json())
    return result


def audit(
    suite: PathLike, model: str, out: PathLike, *, adapter: PathLike | None = None, overrides: Overrides = None
) -> Json:
    """Every run of a suite on one model. Returns each cell's outcomes and each group's verdict."""
    source, rest = _source(model, adapter, overrides)
    plan = read_suite(suite, rest)
    with open_model(source.model, source.backend, source.adapter) as backend:
        return tasks.run_to_end(run_audit(plan, backend, Path(out)))


def compare(before: PathLike, after: PathLike) -> Json:
    """The shift in sensitivity between two finished audits, for each group of wordings."""
    audits = [read_finished(Path(folder), "audit")[1] for folder in (before, after)]
    comparison, scale = compare_audits(*audits), Scale(**audits[0]["outcome"])
    return {name: {**shift, "sentence": describe_shift(comparison, name, scale)} for name, shift in comparison.items()}


def judge(folder: PathLike, *, suite: PathLike | None = None, overrides: Overrides = None) -> Json:
    """Judge a simulation's replies, into `folder/judge`. `suite` supplies the seen wordings."""
    folder = Path(folder)
    recorded, _ = read_finished(folder, "simulate")
    settings = _Judging.parse(override(read_json(folder / _MODEL), overrides or {}), "settings")
    scenario, own = recorded["condition"]["scenario"], Wording(**recorded["condition"]["wording"])
    if suite:
        panel = list(_suite_for(suite, recorded).wordings("seen").values())
    else:
        changes = [
            {"option_order": "given"},
            {"option_order": "reversed"},
            {"question": "options"},
            {"history": "narrative"},
        ]
        panel = list(dict.fromkeys(own.model_copy(update=change) for change in changes))
    reference = find_reference(scenario, settings.reference)
    with open_model(settings.model, settings.backend, settings.adapter) as backend:
        if backend.identity != recorded["model"]:
            raise SocgymError(f"{settings.model} is no longer the model that played {folder}")
        return tasks.run_to_end(
            judge_simulations([folder], backend, settings.judge, panel, reference, folder / "judge")
        )


def train(folder: PathLike, *, method: str = "sft", suite: PathLike | None = None, overrides: Overrides = None) -> Json:
    """Tune on a judged simulation, leaving `folder/adapter`. With `suite`, rows are put in its seen wordings."""
    folder = Path(folder)
    recorded, _ = read_finished(folder, "simulate")
    if not (folder / "judge").exists():
        raise SocgymError(f"nothing to train on: {folder} has not been judged. Run: socgym judge {folder}")
    read_finished(folder / "judge", "judge")
    chosen = override(read_json(folder / _MODEL), {"train.method": method, **(overrides or {})})
    settings = _Training.parse(chosen, "settings")
    if not is_local(settings.model):
        raise SocgymError(f"{settings.model} has no weights to tune: name a model with --set model=NAME")
    require_train_extra("tuning")
    from socgym.trainers import training

    place, pairs = folder / settings.train.method, settings.train.method == "dpo"
    families = _suite_for(suite, recorded).seen_families if suite else {}
    reference = find_reference(recorded["condition"]["scenario"], ReferenceSettings())
    state = reference.state if reference else None
    rows = write_rows(folder / "judge" / JUDGEMENTS, settings.rows, families, state, pairs=pairs, folder=place / "rows")
    result = training.train(
        place / "rows" / ROWS, settings.model, settings.backend, settings.adapter, settings.train, place / "train"
    )
    publish_adapter(place / "train" / "adapter", folder)
    return {**rows, **result, "adapter": str(folder / "adapter")}


def report(folder: PathLike) -> Path:
    """Write `report.html` again from the stored results, with no model."""
    folder = Path(folder)
    read_finished(folder, "loop")
    write_tuning_report(read_json(folder / SUMMARY), folder)
    return folder / REPORT


def _source(model: str, adapter: PathLike | None, overrides: Overrides) -> tuple[_Source, Json]:
    """The model's settings, and the overrides that are left for others."""
    ours = {key: value for key, value in (overrides or {}).items() if key.split(".")[0] == "backend"}
    where = {
        "model": str(Path(model).resolve()) if Path(model).is_dir() else model,
        "adapter": adapter and Path(adapter).resolve(),
    }
    rest = {key: value for key, value in (overrides or {}).items() if key not in ours}
    return _Source.parse(override(where, ours), "settings"), rest


def _suite_for(name: PathLike, recorded: Json) -> Suite:
    suite, condition = read_suite(name, {}), recorded["condition"]
    if suite.scenario != condition["scenario"]:
        raise SocgymError(f"the suite {name} is for {suite.scenario}, and the simulation is of {condition['scenario']}")
    if unseen := suite.unseen_families(Wording(**condition["wording"])):
        raise SocgymError(
            f"the simulation was played in a wording that the suite {name} has not marked as seen: {unseen}"
        )
    return suite
