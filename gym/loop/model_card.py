"""A tuned model as one folder for any tool, with a model card that carries its audit, if it has one."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import cast, get_args

import yaml

from socgym.audits.general.report import general_blocks
from socgym.audits.sentences import describe_modes, describe_sampling
from socgym.audits.side_by_side import tables
from socgym.core.errors import SocgymError, require_train_extra
from socgym.core.records import Json, read_json, write_json, write_text
from socgym.core.stage import FORMAT, MANIFEST, is_finished, read_finished, read_versioned
from socgym.gym.loop.harm import general_after
from socgym.gym.loop.result_types import TaskSummary
from socgym.gym.loop.summary import SUMMARY
from socgym.gym.loop.tasks_report import task_blocks
from socgym.judges.rows.datasets import describe_origin
from socgym.models.local.files import ADAPTER_CONFIG, adapter_digest, find_model
from socgym.models.opening import weights_of
from socgym.models.source import MODEL
from socgym.reports.blocks import Block, Paragraph
from socgym.reports.escaping import markdown_text
from socgym.reports.markdown import as_markdown
from socgym.trainers.result_types import TrainResult
from socgym.trainers.settings import Method
from socgym.trainers.training import stops_in


def export_model(folder: Path, target: Path) -> list[Path]:
    config, _ = read_finished(folder, "loop")
    summary, is_whole = read_versioned(folder / SUMMARY), config["train"]["lora"] is None
    if not is_whole and adapter_digest(folder / "adapter") != _model(summary, "after")["adapter"]:
        raise SocgymError(f"{folder / 'adapter'} has changed since the audit")
    tuned, base = folder / ("model" if is_whole else "adapter"), _model(summary, "before") | {"name": config["model"]}
    return _export(tuned, base, _card(summary, config), ("audit.json", summary), target)


def export_trained(folder: Path, target: Path) -> list[Path]:
    """What `socgym train` last left in a simulation or an import."""
    if not (places := list(filter(is_finished, (folder / method / "train" for method in get_args(Method))))):
        raise SocgymError(f"{folder} has no tuned model to export. Run: socgym train {folder}")
    place = max(places, key=lambda one: (one / MANIFEST).stat().st_mtime)
    (config, result), noted = read_finished(place, "train"), place.with_name(MODEL)
    tuned = place / ("model" if config["lora"] is None else "adapter")
    if noted.exists():
        name = read_versioned(noted)["model"]
    else:
        name = read_json(tuned / ADAPTER_CONFIG)["base_model_name_or_path"] if config["lora"] else "an unnamed model"
    base, harm = {**config["model"], "name": name}, place.with_name("general-1")
    shown = Path(name).name if Path(name).is_absolute() else name.removeprefix("vllm:")
    about = {"base_model": shown, "library_name": "transformers", "pipeline_tag": "text-generation", "tags": ["socgym"]}
    paragraphs = [
        f"---\n{yaml.safe_dump(about)}---",
        f"# {markdown_text(shown)}, tuned on judged replies",
        f"Tuned from revision {markdown_text(base['revision'])} with {place.parent.name.upper()}, by socgym. The base "
        "model's licence applies.",
        *map(markdown_text, stops_in(cast(TrainResult, result))),
        "## Training rows",
        describe_origin(place.with_name("rows"), folder / "judge"),
        *(
            ["## General ability", as_markdown(general_blocks(general_after(place.parent, 1)))]
            if is_finished(harm)
            else []
        ),
        "## Limits",
        "This model has not been audited, so nothing shows that wording moves it less. Run `socgym audit` on it.",
    ]
    return _export(tuned, base, "\n\n".join(paragraphs) + "\n", ("training.json", {"format": FORMAT, **result}), target)


def _export(tuned: Path, base: Json, card: str, record: tuple[str, Json], target: Path) -> list[Path]:
    if target.exists() and not (target / record[0]).exists():
        raise SocgymError(f"{target} is not a model that socgym exported from such a folder; choose another folder")
    shutil.rmtree(draft := target.with_name(f".{target.name}.tmp"), ignore_errors=True)
    if tuned.name == "model":
        shutil.copytree(tuned, draft)
    else:
        require_train_extra("merging an adapter")
        from socgym.trainers.merging import save_merged

        if (files := find_model(str(weights_of(base["name"])), base["revision"])).revision != base["revision"]:
            raise SocgymError(f"{base['name']} has changed since it was tuned")
        save_merged(files, base["dtype"], tuned, draft)
    write_text(draft / "README.md", card)
    write_json(draft / record[0], record[1])
    shutil.rmtree(target, ignore_errors=True)
    draft.rename(target)
    return sorted(target.iterdir())


def _model(summary: Json, when: str) -> Json:
    return dict(summary[when]["model"] if when in summary else summary["models"][when])


def _card(summary: Json, config: Json) -> str:
    base = _model(summary, "before")
    name, general = base["name"].removeprefix("vllm:"), summary.get("general")
    about = {"base_model": name, "library_name": "transformers", "pipeline_tag": "text-generation", "tags": ["socgym"]}
    listed = {task: line for task, line in summary.get("tasks", {}).items() if line["folder"] != "."}
    paragraphs = [
        f"---\n{yaml.safe_dump(about)}---",
        f"# {markdown_text(name)}, tuned for steadier social simulation",
        f"Tuned from revision {markdown_text(base['revision'])} with {summary['method'].upper()}, in "
        f"{len(summary['rounds'])} round(s) of socgym's loop, and audited in {config['backend']['dtype']}. The base "
        "model's licence applies. `socgym report audit.json` draws the results.",
        "## Audit",
        markdown_text(summary["verdict"]),
        as_markdown(_lone_task(cast(TaskSummary, summary))) if "before" in summary else "",
        as_markdown(task_blocks(listed)) if listed else "",
        *(["## General ability", as_markdown(general_blocks(general))] if general else []),
        "## Limits",
        markdown_text(summary.get("taught", "")),
        "The audit covers these scenarios, these wordings and this sampling. Nothing else about the model was tested.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _lone_task(summary: TaskSummary) -> Iterator[Block]:
    suite, after = summary["before"]["suite"], summary["after"]
    yield from [Paragraph(summary["listening"])] if summary["listening"] else ()
    yield from tables(summary["by_round"])
    yield Paragraph(
        f"The scenario is {Path(suite['scenario']).name}, with {after['seeds']} runs a wording, in "
        f"{describe_modes(after['cells'].values())} {describe_sampling(suite)}."
    )
