"""Auditing a model or its checkpoints, and comparing audits."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from socgym.audits import audit as audit_stage
from socgym.audits.comparison import over_training
from socgym.audits.design import Design
from socgym.audits.report import write_report
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.activity import as_request, attending
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest, digest_files
from socgym.core.records import Json, write_json
from socgym.core.settings import override
from socgym.core.stage import Stage, open_stage, read_finished
from socgym.core.tracking import TrackingSettings, tracking
from socgym.gym import logbook
from socgym.gym.config import read_suite
from socgym.gym.sources import MODEL, Overrides, PathLike, Source, with_usage

_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_UNTRACKED = TrackingSettings(mode="disabled")


def audit(
    suite: PathLike,
    model: str,
    out: PathLike,
    *,
    adapters: Sequence[PathLike] | PathLike = (),
    overrides: Overrides = None,
) -> Json:
    """Audit a model, with at most one adapter. Several adapters, or a folder of them, are set beside the bare model."""
    chosen, source, checkpoints, wandb = read_audit(suite, model, adapters, overrides)
    with attending(Path(out), as_request("audit", suite=suite, model=model, adapters=adapters, overrides=overrides)):
        result = audit_checkpoints(chosen, source, checkpoints, Path(out), wandb or _UNTRACKED)
    return with_usage(result, Path(out))


def read_audit(
    suite: PathLike, model: str, adapters: Sequence[PathLike] | PathLike, overrides: Overrides
) -> tuple[Suite, Source, dict[str, Path | None], TrackingSettings | None]:
    """The checkpoints are by folder, and a single one has an empty name."""
    source, rest = Source.named(model, None, overrides)
    tracked = {key: rest.pop(key) for key in list(rest) if key.split(".")[0] == "wandb"}
    wandb = TrackingSettings.parse(override({}, tracked)["wandb"], "wandb") if tracked else None
    chosen = read_suite(suite, rest)
    given = [Path(adapters)] if isinstance(adapters, PathLike) else list(map(Path, adapters))
    if not given or (
        len(given) == 1 and (given[0] / _ADAPTER_WEIGHTS).exists() and not any(given[0].glob(f"*/{_ADAPTER_WEIGHTS}"))
    ):
        return chosen, source, {"": given[0].resolve() if given else None}, wandb
    checkpoints = {"base": None, **_find_checkpoints(given)}
    if not any(about["kind"] == "equivalent" for about in Design(chosen).perturbations.values()):
        raise SocgymError("the suite varies no equivalent wording, so there is no sensitivity to compare")
    return chosen, source, checkpoints, wandb


def audit_checkpoints(
    suite: Suite, source: Source, checkpoints: dict[str, Path | None], folder: Path, wandb: TrackingSettings
) -> Json:
    def audit_of(name: str) -> Json:
        return audit_checkpoint(suite, source.model_copy(update={"adapter": checkpoints[name]}), folder, name, wandb)

    if "" in checkpoints:
        return audit_of("")
    with claim_checkpoints(suite, list(checkpoints), folder) as stage:
        return _finish_comparison(stage, over_training({name: audit_of(name) for name in checkpoints}), wandb)


def audit_checkpoint(suite: Suite, source: Source, folder: Path, name: str, wandb: TrackingSettings) -> Json:
    label = f"Audit of {name}" if name else "Audit"
    with source.open(folder) as backend:
        result = tasks.run_to_end(audit_stage.audit(suite, backend, folder / name, label))
    write_json(folder / name / MODEL, source.as_json())
    write_report(result, folder / name)
    about = {key: result[key] for key in ("suite", "model")}
    with tracking(wandb, folder, f"audit-{name}" if name else "audit", "audit", about, about) as tracker:
        logbook.log_audit(tracker, result)
    return result


def claim_checkpoints(suite: Suite, names: list[str], folder: Path) -> AbstractContextManager[Stage]:
    """The model is not part of it, since each checkpoint's audit guards its own."""
    config, free = {"suite": suite.resolved(), "checkpoints": names}, ["checkpoints", *audit_stage.NO_EFFECT_ON_RUNS]
    return open_stage(folder, "checkpoints", config, may_grow=["suite.seeds"], may_change=free)


def claim_comparison(folder: Path, kind: str, names: list[str]) -> AbstractContextManager[Stage]:
    return open_stage(folder, kind, {"of": names}, may_change=["of"])


def report_comparison(audits: dict[str, Path], folder: Path, kind: str, wandb: TrackingSettings) -> Json:
    result = _side_by_side(audits)
    with claim_comparison(folder, kind, list(audits)) as stage:
        return _finish_comparison(stage, result, wandb)


def _side_by_side(audits: dict[str, Path]) -> Json:
    return over_training({name: read_finished(path, "audit")[1] for name, path in audits.items()})


def _finish_comparison(stage: Stage, result: Json, wandb: TrackingSettings) -> Json:
    write_report(stage.finish(result), stage.folder)
    with tracking(wandb, stage.folder, "report", "report", stage.config, result) as tracker:
        logbook.log_sensitivity(tracker, result, "checkpoint", list(range(len(result["checkpoints"]))))
        logbook.log_tables_and_figures(tracker, result)
    return result


def _find_checkpoints(given: list[Path]) -> dict[str, Path]:
    """Those within a folder come in the order of their numbers, and a copy of an earlier one is passed over."""
    found: dict[str, Path] = {}
    for path in given:
        inside = [file.parent for file in path.rglob(_ADAPTER_WEIGHTS) if file.parent.name != "ref"]
        if not inside:
            raise SocgymError(f"{path} holds no PEFT adapter: there is no {_ADAPTER_WEIGHTS} in or below it")
        for adapter in sorted(
            inside, key=lambda one: (-len(one.parts), [part.zfill(12) for part in re.split(r"(\d+)", str(one))])
        ):
            found.setdefault(digest_files([adapter / _ADAPTER_WEIGHTS]), adapter.resolve())
    named: dict[str, Path] = {}
    for adapter in found.values():
        telling = next((part for part in reversed(adapter.parts) if part not in ("adapter", "train")), "adapter")
        name = re.sub(r"[^\w.-]+", "_", telling)
        named[
            name if name not in ("base", "slurm", "wandb", "usage", *named) else f"{name}-{digest(str(adapter))[:6]}"
        ] = adapter
    return named


def compare(*folders: PathLike, out: PathLike | None = None) -> Json:
    """Finished audits side by side, each with its shift from the first. With `out`, also as a report."""
    if len(folders) < 2:
        raise SocgymError("give two or more audit folders to compare")
    paths = [Path(folder).resolve() for folder in folders]
    distinct = len({path.name for path in paths}) == len(paths)
    names = [path.name if distinct else f"{n}: {path.parent.name}/{path.name}" for n, path in enumerate(paths, 1)]
    audits = dict(zip(names, paths, strict=True))
    return report_comparison(audits, Path(out), "comparison", _UNTRACKED) if out else _side_by_side(audits)
