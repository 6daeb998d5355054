"""The loop's stages one at a time."""

from contextlib import nullcontext
from pathlib import Path

from socgym.audits.general.settings import GeneralSettings
from socgym.audits.overview import overview
from socgym.core import tasks
from socgym.core.activity import as_request, attending
from socgym.core.errors import SocgymError, require_train_extra
from socgym.core.progress import progress
from socgym.core.records import Json, write_json
from socgym.core.settings import Overrides, PathLike, override
from socgym.core.stage import is_finished, read_finished, read_stage
from socgym.gym.api.judge import ready_to_train, suite_for
from socgym.gym.config import read_preset
from socgym.gym.documents import write_report
from socgym.gym.hosted_mode import in_a_mode_that_works
from socgym.gym.loop.harm import general_after, limit_of
from socgym.gym.loop.tuned_model import publish
from socgym.judges.importing.stage import IMPORT
from socgym.judges.logged import read_source
from socgym.judges.rows.stage import ROWS, VALIDATION, check_not_held_out, write_rows
from socgym.judges.settings import RowSettings
from socgym.models.of_folder import settings_for
from socgym.models.opening import weights_of
from socgym.models.source import MODEL, Source, with_usage
from socgym.sims import simulation
from socgym.sims.catalogue import anchored_scenario
from socgym.sims.condition import Condition
from socgym.sims.played import played_condition
from socgym.sims.text.styles import SEEN_FAMILIES
from socgym.trainers import training
from socgym.trainers.settings import TrainSettings

USUAL_SEEDS, MOST_SEEDS = 30, 1_000_000


class _Training(Source):
    rows: RowSettings = RowSettings()
    train: TrainSettings = TrainSettings()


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
    given = {"scenario": scenario, "model": model, "seeds": seeds, "preset": preset, "adapter": adapter}

    def work(overrides: Overrides) -> Json:
        with attending(Path(out), as_request("simulate", **given, overrides=overrides)):
            return _simulate(scenario, model, out, seeds, preset, adapter, overrides)

    return in_a_mode_that_works(work, overrides, Path(out))


def _simulate(
    scenario: str,
    model: str,
    out: PathLike,
    seeds: int | None,
    preset: str | None,
    adapter: PathLike | None,
    overrides: Overrides,
) -> Json:
    suite = read_preset(scenario, preset) if preset else None
    seeds = seeds if seeds is not None else suite.seeds if suite else USUAL_SEEDS
    if not 1 <= seeds <= MOST_SEEDS:
        raise SocgymError(f"seeds must be from 1 to {MOST_SEEDS:,}, not {seeds}")
    source, rest = Source.named(model, adapter, overrides)
    scenario = anchored_scenario(scenario)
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


def train(
    folder: PathLike,
    *,
    method: str = "sft",
    suite: PathLike | None = None,
    reword: bool = False,
    overrides: Overrides = None,
) -> Json:
    """Tune on a judged simulation or import, leaving `folder/adapter`.

    `suite` supplies the seen wordings. For an import or a program, `reword` takes those that any text has.
    """
    folder = Path(folder)
    read_source(folder)
    is_import = read_stage(folder).kind == IMPORT
    if is_import and suite:
        raise SocgymError(
            "a suite's wordings need a scenario's facts, and an imported log holds only text: use --reword"
        )
    if reword and (suite or not (is_import or played_condition(folder).is_program)):
        raise SocgymError("--reword is for an imported log or a program, in place of a suite: use --suite")
    if not (folder / "judge").exists():
        raise SocgymError(f"nothing to train on: {folder} has not been judged. Run: socgym judge {folder}")
    read_finished(folder / "judge", "judge")
    families = suite_for(suite, folder).seen_families if suite else SEEN_FAMILIES if reword else {}
    check_not_held_out(folder / "judge", families)
    settings = _Training.parse(settings_for(folder, {"train.method": method, **(overrides or {})}), "settings")
    if not (weights := weights_of(settings.model)):
        raise SocgymError(f"{settings.model} has no weights to tune: name a model with --model")
    require_train_extra("tuning")
    from socgym.trainers.configs import check_settings

    place, pairs = folder / settings.train.method, settings.train.method != "sft"
    check_settings(settings.train, settings.backend, place, weights)
    warnings = ready_to_train(folder)
    with settings.open(folder) if (pairs or settings.rows.real_changes) and not is_import else nullcontext() as backend:
        made_of, may_agree = (folder / "judge", settings.rows, families, backend), settings.train.has_likelihood_term
        rows = write_rows(*made_of, method=place.name, folder=place / "rows", may_agree=may_agree)
    result = training.train(
        place / "rows" / ROWS,
        weights,
        settings.backend,
        settings.adapter,
        settings.train,
        place / "train",
        place / "rows" / VALIDATION,
        limit=limit_of(GeneralSettings(), settings, place, 1),
    )
    product = settings.train.product
    publish(place / "train" / product, folder)
    write_json(place / MODEL, Source(model=settings.model).as_json())
    general = general_after(place, 1) if is_finished(place / "general-1") else None
    warnings = [*warnings, *training.stops_in(result)]
    return {**rows, **result, "general": general, "warnings": warnings, product: str(folder / product)}
