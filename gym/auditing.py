"""Auditing a model or its checkpoints, and looking at a suite before it is run."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path

from socgym.audits import audit as audit_stage
from socgym.audits import plan as planning
from socgym.audits.comparison import over_training
from socgym.audits.design import BASELINE, Design
from socgym.audits.report import write_report
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest, digest_files
from socgym.core.models.base import Message
from socgym.core.models.usage import Meter
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.core.stage import open_stage, read_finished
from socgym.gym.config import read_suite
from socgym.gym.sources import Overrides, PathLike, Source, with_usage
from socgym.sims.scenario import scenario_names

_ADAPTER_WEIGHTS = "adapter_model.safetensors"


def audit(
    suite: PathLike,
    model: str,
    out: PathLike,
    *,
    adapters: Sequence[PathLike] | PathLike = (),
    overrides: Overrides = None,
) -> Json:
    """Audit a model, with at most one adapter. Several adapters, or a folder of them, are set beside the bare model."""
    source, rest = Source.named(model, None, overrides)
    plan, folder = read_suite(suite, rest), Path(out)
    given = [Path(adapters)] if isinstance(adapters, PathLike) else list(map(Path, adapters))
    with source.metering(folder) as meter:
        result = _audit_all(plan, source, given, folder, meter)
    return with_usage(result, folder)


def _audit_all(plan: Suite, source: Source, given: list[Path], folder: Path, meter: Meter) -> Json:
    if not given or (
        len(given) == 1 and (given[0] / _ADAPTER_WEIGHTS).exists() and not any(given[0].glob(f"*/{_ADAPTER_WEIGHTS}"))
    ):
        return _audit_one(
            plan, source.model_copy(update={"adapter": given[0] if given else None}), folder, "Audit", meter
        )
    checkpoints = {"base": None, **_find_checkpoints(given)}
    if not any(about["kind"] == "equivalent" for about in Design(plan).perturbations.values()):
        raise SocgymError("the suite varies no equivalent wording, so there is no sensitivity to compare")
    with source.open() as backend:
        config = {"suite": plan.resolved(), "model": backend.identity, "checkpoints": list(checkpoints)}
    free = ["checkpoints", *audit_stage.NO_EFFECT_ON_RUNS]
    with open_stage(folder, "checkpoints", config, may_grow=["suite.seeds"], may_change=free) as stage:
        audits = {
            name: _audit_one(
                plan, source.model_copy(update={"adapter": adapter}), folder / name, f"Audit of {name}", meter
            )
            for name, adapter in checkpoints.items()
        }
        result = stage.finish(over_training(audits))
        write_report(result, folder)
        return result


def _audit_one(suite: Suite, source: Source, folder: Path, label: str, meter: Meter) -> Json:
    with source.open_with(meter) as backend:
        result = tasks.run_to_end(audit_stage.audit(suite, backend, folder, label, source.backend, meter))
    write_report(result, folder)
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
        named[name if name not in ("base", *named) else f"{name}-{digest(str(adapter))[:6]}"] = adapter
    return named


def compare(*folders: PathLike, out: PathLike | None = None) -> Json:
    """Finished audits side by side, each with its shift from the first. With `out`, also as a report."""
    if len(folders) < 2:
        raise SocgymError("give two or more audit folders to compare")
    paths = [Path(folder).resolve() for folder in folders]
    distinct = len({path.name for path in paths}) == len(paths)
    names = [path.name if distinct else f"{n}: {path.parent.name}/{path.name}" for n, path in enumerate(paths, 1)]
    result = over_training({name: read_finished(path, "audit")[1] for name, path in zip(names, paths, strict=True)})
    if out:
        with open_stage(Path(out), "comparison", {"of": digest(result)}, may_change=["of"]) as stage:
            write_report(stage.finish(result), Path(out))
    return result


def plan(suite: PathLike, *, overrides: Overrides = None) -> Json:
    """What an audit would cost, could detect and leaves out. No model is called."""
    source, rest = Source.named("none", None, overrides)
    return planning.plan(read_suite(suite, rest), source.backend.prices)


def wordings(suite: PathLike, *, overrides: Overrides = None) -> list[Json]:
    """Each variant's prompt and its difference from the baseline's. Given a scenario, tries every perturbation."""
    if str(suite) in scenario_names() or str(suite).endswith(".py"):
        chosen = Suite.parse(override({"scenario": str(suite), "perturbations": "all"}, overrides or {}), "settings")
    else:
        chosen = read_suite(suite, overrides or {})
    design = Design(chosen)
    setting = next(iter(design.settings))
    baseline = design.rehearsal(design.cell(BASELINE, {}, setting).condition).example
    shown = [{"perturbation": BASELINE, "kind": None, "variant": BASELINE, "messages": baseline, "diff": ""}]
    for name, about in design.perturbations.items():
        groups = [
            g for g in design.groups.values() if (g["perturbation"], g["setting"], g["within"]) == (name, setting, "")
        ]
        cells = [design.cells[cell] for group in groups for cell in group["cells"]]
        for cell in (cell for cell in cells if design.variants[cell.variant]):
            messages = design.rehearsal(cell.condition).example
            diff = "\n".join(list(difflib.unified_diff(_lines(baseline), _lines(messages), lineterm="", n=1))[2:])
            shown.append(
                {
                    "perturbation": name,
                    "kind": about["kind"],
                    "variant": cell.variant,
                    "messages": messages,
                    "diff": diff,
                }
            )
        if "why" in about:
            shown.append({"perturbation": name, "kind": None, "variant": None, "why": about["why"]})
    return shown


def _lines(messages: list[Message]) -> list[str]:
    return [line for message in messages for line in [f"[{message['role']}]", *message["content"].splitlines()]]
