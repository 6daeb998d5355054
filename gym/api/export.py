"""Reports and exports from stored results."""

from pathlib import Path

from socgym.audits import export as exporting
from socgym.audits.overview import overview
from socgym.core.errors import SocgymError
from socgym.core.progress import say
from socgym.core.records import Json, write_json
from socgym.core.settings import Overrides, PathLike
from socgym.core.stage import CONFIG, has_results, read_finished, read_stage, read_versioned
from socgym.core.superseded import remove_superseded
from socgym.gym.documents import DOCUMENTS, document_of, write_report
from socgym.gym.loop.model_card import export_model, export_trained
from socgym.gym.loop.summary import SUMMARY
from socgym.judges.importing.stage import IMPORT
from socgym.judges.rows.datasets import export_dataset

_RESEARCH = ("analysis", "study")
_REPORTED = ("loop", "task", "audit", "checkpoints", "grid", "comparison", "sweep", "table", *_RESEARCH)


def report(
    folder: PathLike,
    *,
    writer: str | None = None,
    reviewer: str | None = None,
    style: PathLike | None = None,
    bibliography: PathLike | None = None,
    overrides: Overrides = None,
) -> Path:
    """Write `report.html` again, for a run folder or an exported bundle. A `writer` adds prose to a study."""
    if not writer and (reviewer or style or bibliography or overrides):
        raise SocgymError("a reviewer, a style, a bibliography and settings are for a writing model: add --writer")
    result, home = _stored(Path(folder))
    if result["kind"] not in _RESEARCH:
        if writer:
            raise SocgymError("a model writes prose for studies and analyses only: run socgym analyze on this folder")
        return write_report(result, home)
    # Imported late, since statsmodels takes a second to load.
    from socgym.research.reports.authoring import describe_writing
    from socgym.research.reports.prose import stored_prose, write_prose
    from socgym.research.reports.rendering import write_document

    if writer:
        write_prose(result, home, writer, reviewer, style, bibliography, overrides)
    result |= stored_prose(result, home)
    for line in describe_writing(result["writing"]) if writer else ():
        say(line)
    return write_document(result, home)[0]


def _export_document(result: Json, home: Path, target: Path) -> list[Path]:
    from socgym.research.reports.prose import stored_prose
    from socgym.research.reports.rendering import write_document

    target.mkdir(parents=True, exist_ok=True)
    write_json(target / exporting.BUNDLE, whole := result | stored_prose(result, home))
    return [target / exporting.BUNDLE, *write_document(whole, target)]


def export(folder: PathLike, *, out: PathLike | None = None, model: bool = False, dataset: bool = False) -> list[Path]:
    """Write tables, figures and a bundle, by default into `folder/export`. Given a bundle, rebuilds them from it.

    With `model`, the tuned model is added as `model/`, merged and with a model card. With `dataset`, and for
    an import, the training rows are written, by default into `folder/dataset`, in TRL's formats, and nothing else is.
    """
    kind = read_stage(Path(folder)).kind if (Path(folder) / CONFIG).is_file() else None
    if model and dataset:
        raise SocgymError("a model and a training set are exported one at a time")
    if model and kind in ("simulate", IMPORT):
        return export_trained(Path(folder), Path(out or Path(folder) / "export") / "model")
    if dataset or kind == IMPORT:
        return export_dataset(Path(folder), Path(out) if out else Path(folder) / "dataset")
    result, home = _stored(Path(folder))
    is_run = (home / CONFIG).exists()
    target = Path(out) if out else home / "export" if is_run else home
    is_ours = (target / exporting.BUNDLE).exists() or [path.name for path in target.glob("*")] == ["model"]
    if has_results(target) and not is_ours:
        raise SocgymError(f"{target} holds files that are not an export; choose an empty or new folder")
    if model and not (is_run and read_stage(home).kind == "loop"):
        raise SocgymError(
            f"{folder} is not the folder of a loop, a simulation or an import, so it has no model to export"
        )
    is_in_place = target.resolve() == home.resolve() and not is_run
    card = target / "model" / "audit.json"
    if not (model or is_in_place) and card.exists() and read_versioned(card) != result:
        raise SocgymError(f"{card.parent} is a model with another audit: add --model to replace it, or move it away")
    if result["kind"] in _RESEARCH:
        files = _export_document(result, home, target)
    else:
        logs = home if is_run and result["kind"] != "grid" else None
        files = exporting.export(result, document_of(result), logs, target)
    # A bundle cannot rebuild the table of single decisions, which still belongs to it.
    kept = [target / "tables" / "decisions.csv"] * is_in_place
    remove_superseded(target, "export", [*files, *kept])
    return files + export_model(home, target / "model") if model else files


def _stored(path: Path) -> tuple[Json, Path]:
    bundle = path if path.is_file() else path / exporting.BUNDLE
    if bundle.is_file():
        if (result := read_versioned(bundle)).get("kind") not in (*DOCUMENTS, *_RESEARCH):
            raise SocgymError(f"{bundle} is not a bundle that socgym exported")
        return result, bundle.parent
    kind = read_stage(path).kind
    if kind == "simulate":
        return dict(overview(path)), path
    if kind == "recipes" and (path / SUMMARY).exists():
        return read_versioned(path / SUMMARY), path
    if kind not in _REPORTED:
        raise SocgymError(
            f"{path} holds a '{kind}' stage; reports are made of simulations, loops, audits, analyses and studies"
        )
    _, result = read_finished(path, kind)
    return read_versioned(path / SUMMARY) if kind in ("loop", "task") else result, path
