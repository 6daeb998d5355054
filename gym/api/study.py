"""Running a study, from a question or from its file."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from socgym.core.activity import as_request, attending
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import Overrides, PathLike, override
from socgym.core.stage import is_finished
from socgym.core.yamlfiles import read_yaml
from socgym.gym.api.study_design import STUDY_FILE, design_study
from socgym.gym.config import STUDIES, anchor_paths, find_file, is_study
from socgym.gym.graph.here import run_here
from socgym.gym.hosted_mode import in_a_mode_that_works
from socgym.gym.study_steps import source_of, study_graph
from socgym.models.opening import anchored, check_settings_apply, kind_of
from socgym.models.source import Source, with_usage
from socgym.research.studies.layout import AUDIT, FEWEST_SEEDS, Layout
from socgym.research.studies.settings import Study


def study(
    question: PathLike,
    out: PathLike,
    *,
    model: str | None = None,
    planner: str | None = None,
    paradigm: str | None = None,
    scenario: str | None = None,
    consent: bool | Callable[[Json], bool] = False,
    overrides: Overrides = None,
) -> Json:
    """Design a study for a question, or read a study file; with `consent`, run it. `ran` says whether it did.

    A function as `consent` is shown the plan with its cost, and answers.
    """
    folder, name, notes = Path(out), str(question).strip(), list[str]()
    if not (isinstance(question, Path) or name.lower().endswith((".yaml", ".yml")) or is_study(name)):
        if not model:
            raise SocgymError("name the model that plays the agents, as --model")
        overrides = dict(overrides or {})
        if planner and kind_of(planner)[0] == "openai" != kind_of(model)[0] and "backend.base_url" in overrides:
            overrides["backend.further"] = {planner: {"base_url": overrides.pop("backend.base_url")}}
        Source.named(model, None, overrides)  # a wrong setting, which might be a key, must not reach the file
        anchor_paths(settings := copy.deepcopy({**overrides, "model": model}), Path())
        notes = design_study(name, folder, anchored(planner or model), paradigm, scenario, settings)
        name = str(folder / STUDY_FILE)
    elif planner or paradigm or scenario:
        raise SocgymError("--planner, --paradigm and --scenario shape a new design: edit the study file, or use --set")
    answers = list[bool]()

    def agrees(plan: Json) -> bool:
        """Asked once, also if the study then begins again in another mode."""
        answers[:] = answers or [consent(plan) if callable(consent) else consent]
        return answers[0]

    return in_a_mode_that_works(partial(_run, name, folder, model, notes, agrees), overrides, folder, [name])


def _run(
    name: str, folder: Path, model: str | None, notes: list[str], agrees: Callable[[Json], bool], overrides: Overrides
) -> Json:
    layout, source = read_study(name, {**(overrides or {}), **({"model": model} if model else {})})
    chosen = layout.study
    sizes = [chosen.seeds] if chosen.seeds else [FEWEST_SEEDS, chosen.power.most]
    if layout.design:
        layout.design.going_on_in(folder / AUDIT)
    plan = {
        **{key: getattr(chosen, key) for key in ("question", "paradigm", "reasons", "scenario", "outcome")},
        "file": name,
        "model": source.model,
        "groups": list(chosen.all_groups),
        "claim": chosen.claim.statement,
        "planned_tests": layout.planned_tests,
        "costs": [layout.cost(seeds, source.backend.prices) for seeds in sizes],
        "notes": notes,
    }
    is_paid_for = is_finished(folder)
    if not (is_paid_for or agrees(plan)):
        return with_usage({"ran": False, "plan": plan}, folder)
    with attending(folder, as_request("study", question=name, model=model, consent=True, overrides=overrides)):
        return with_usage({"ran": True, "plan": plan, **cast(Json, run_here(study_graph(layout, folder)))}, folder)


def read_study(name: PathLike, overrides: Json) -> tuple[Layout, Source]:
    data = read_yaml(path := find_file(name, "study", STUDIES))
    anchor_paths(data, path.parent)
    anchor_paths(data := override(data, overrides), Path())
    chosen = Study.parse(data, f"study {name}")
    if not chosen.model:
        raise SocgymError(f"the study {name} names no model: add --model")
    check_settings_apply(chosen.model, chosen.backend)
    (layout := Layout(chosen)).check()
    return layout, source_of(chosen)
