"""Finding the model that played a recorded simulation."""

from pathlib import Path

from socgym.core.activity import read_activity
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import Overrides, override
from socgym.core.stage import CONFIG, read_stage, read_versioned
from socgym.models.opening import anchored
from socgym.models.source import MODEL, Source, tuned_source

_DEEPEST = 7


def player_settings(folder: Path, overrides: Overrides) -> Json:
    """A `Source`'s keys, with the overrides."""
    if "model" not in (settings := override(recorded_player(folder), overrides or {})):
        raise SocgymError(f"{folder} names no model: add --set model=NAME")
    if settings["model"] == (played := _played(folder)).get("name") and played.get("revision"):
        # The hub's main branch may have moved since.
        backend = settings.setdefault("backend", {})
        backend["revision"] = backend.get("revision") or played["revision"]
    return settings


def settings_for(folder: Path, overrides: Overrides) -> Json:
    """The same, but another model than the one that played takes neither its server nor its adapter."""
    if "model" in (given := dict(overrides or {})):
        given["model"] = anchored(given["model"])
        if given["model"] != recorded_player(folder).get("model"):
            return override({}, given)
    return player_settings(folder, given)


def recorded_player(folder: Path) -> Json:
    """Empty if there is none, as for an import that no proxy recorded."""
    played, audit = _played(folder), folder.resolve().parent.parent
    if not played or not (source := _nearest_source(folder.resolve())):
        return {}
    if folder.resolve().parent.name == "cells" and (audit / CONFIG).is_file():
        config = read_stage(audit).config
        for name, identity in config.get("further_models", {}).items():
            if identity == played != config["model"]:  # a variant that puts another model in its place
                own = source.backend.model_copy(update=dict(source.backend.further.get(name, {})))
                return Source(model=name, backend=own).as_json()
    return source.as_json()


def _played(folder: Path) -> Json:
    return (
        dict(stage.config["model"])
        if (stage := read_stage(folder)).kind in ("simulate", "import") and "model" in stage.config
        else {}
    )


def _nearest_source(folder: Path) -> Source | None:
    """A simulation within an audit, a study or a loop takes its model from there."""
    for home in [folder, *folder.parents][:_DEEPEST]:
        if (home / MODEL).is_file():
            return Source.parse(read_versioned(home / MODEL), str(home / MODEL))
        if home != folder and (home / CONFIG).is_file() and (stage := read_stage(home)).kind == "loop":
            parts = folder.relative_to(home).parts
            kind, _, number = parts[2 if parts[0] == "tasks" else 0].partition("-")
            if not number.isdigit():  # one that was set aside
                return None
            base = Source.parse({key: stage.config[key] for key in ("model", "backend")}, str(home))
            product = "model" if stage.config["train"]["lora"] is None else "adapter"
            return tuned_source(base, product, home, int(number) - (kind == "round"))
        if (noted := read_activity(home)) and (given := noted["request"]["arguments"]).get("model"):
            cwd, adapter = Path(noted["request"]["cwd"]), given.get("adapter")
            return Source.named(anchored(given["model"], cwd), adapter and cwd / adapter, given.get("overrides"))[0]
    return None
