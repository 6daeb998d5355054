"""Looking at a suite before it is run."""

from collections.abc import Callable
from functools import partial
from typing import Literal, overload

from socgym.audits.default_suites import approved_paraphrases, small_params
from socgym.audits.design import BASELINE, Design
from socgym.audits.suite import Suite
from socgym.audits.taxonomy import OF_TEXT
from socgym.core.errors import SocgymError, unknown
from socgym.core.records import Json
from socgym.core.settings import Overrides, PathLike, override
from socgym.gym.api.paraphrases import write_paraphrases
from socgym.gym.config import read_suite, scenario_behind
from socgym.models.base import Message
from socgym.research.authoring.paraphrases import Paraphrased
from socgym.sims.catalogue import is_program, scenario_names
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.text.prompt import prompt_for
from socgym.sims.text.templates import templates_of
from socgym.sims.wording.prompt import difference_between


@overload
def wordings(
    suite: PathLike, *, write: Literal[False] = False, model: str | None = None, overrides: Overrides = None
) -> list[Json]: ...
@overload
def wordings(
    suite: PathLike, *, write: Literal[True], model: str | None = None, overrides: Overrides = None
) -> Paraphrased: ...
def wordings(
    suite: PathLike, *, write: bool = False, model: str | None = None, overrides: Overrides = None
) -> list[Json] | Paraphrased:
    """Each variant's prompt and its difference from the baseline's. Given a scenario, tries every perturbation.

    With `write`, has `model` draft paraphrases of a scenario's sentences, and saves those that say the same.
    """
    if not write:
        if model:
            raise SocgymError("--model is used only with --write: showing the prompts calls no model")
        return _prompts(suite, overrides)
    if not (scenario := scenario_behind(suite)):
        raise SocgymError(
            f"--write takes a scenario's name or file: {unknown('scenario', str(suite), scenario_names())}"
        )
    return write_paraphrases(scenario, model, overrides)


def _prompts(suite: PathLike, overrides: Overrides) -> list[Json]:
    if scenario := scenario_behind(suite):
        # The prompts are the same in a small world, and every variant is rehearsed.
        small = {"scenario": scenario, "params": small_params(scenario), **approved_paraphrases(scenario)}
        everything = small | {"perturbations": list(OF_TEXT) if is_program(scenario) else "all"}
        chosen = Suite.parse(override(everything, overrides or {}), "settings")
    else:
        chosen = read_suite(suite, overrides or {})
    design = Design(chosen)
    setting = next(iter(design.settings))
    if not chosen.is_program:
        return _variants(design, setting, lambda condition: design.rehearsal(condition).example)
    return [
        {**shown, "template": template.name}
        for template in templates_of(design.rehearsal(design.cell(BASELINE, {}, setting).condition).texts)
        for shown in _variants(design, setting, partial(_in_its_words, template.decisions[0]))
        if shown["variant"] in (None, BASELINE) or shown["diff"]
    ]


def _in_its_words(decision: Decision, condition: Condition) -> list[Message]:
    return prompt_for(decision, condition.wording, condition.phrasebook).messages


def _variants(design: Design, setting: str, example: Callable[[Condition], list[Message]]) -> list[Json]:
    baseline = example(design.cell(BASELINE, {}, setting).condition)
    shown: list[Json] = [
        {"perturbation": BASELINE, "kind": None, "variant": BASELINE, "messages": baseline, "diff": ""}
    ]
    for name, about in design.perturbations.items():
        groups = [
            g for g in design.groups.values() if (g["perturbation"], g["setting"], g["within"]) == (name, setting, "")
        ]
        cells = [design.cells[cell] for group in groups for cell in group["cells"]]
        for cell in (cell for cell in cells if design.variants[cell.variant]):
            diff = difference_between(baseline, messages := example(cell.condition))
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
