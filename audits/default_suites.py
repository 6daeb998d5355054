"""The suites that any scenario gets without writing one."""

from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from socgym.audits.default_wordings import default_wordings as default_wordings
from socgym.audits.rehearsal import Rehearsal
from socgym.audits.taxonomy import OF_TEXT
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.yamlfiles import read_yaml
from socgym.sims.catalogue import file_of, find_scenario, is_program, python_names
from socgym.sims.condition import Condition
from socgym.sims.wording.phrases import read_written

_SHIPPED = Path(str(files("socgym.configs"))) / "suites"
_TOKENS_AROUND_TEXT = 32

USUAL_PERTURBATIONS = ("formatting", "delimiter", "instruction_order", "option_order", "question_style", "paraphrase")
"""A short list, for where an audit is only a part of the work."""


def audit_suite(name: str) -> Json:
    """Does the scenario's known finding hold in other wordings?"""
    suite: Json = {"scenario": name, **approved_paraphrases(name)}
    perturbations = list(OF_TEXT) if is_program(name) else ["equivalent"]
    suite |= {"perturbations": perturbations, **_room_for_text(Condition.parse(suite, f"the scenario {name}"))}
    if treatment := find_scenario(name).treatment:
        suite["settings"] = {"control": {}, "treated": {"params": dict(treatment.params)}}
        suite["claim"] = {
            "statement": f"The treatment makes the outcome {treatment.expect}.",
            "contrast": ["treated", "control"],
            "direction": treatment.expect,
        }
    return suite


def tuning_suite(name: str) -> Json:
    """Wordings that tuning may see, wordings to choose a recipe on, and 24 for the verdict."""
    baseline: Json = {
        "scenario": name,
        "params": {**small_params(name), **find_scenario(name).tuning_params},
        **approved_paraphrases(name),
    }
    suite: Json = {"seeds": 10, "forced_choice": True, "outcome": _shipped_small(name).get("outcome")}
    if treatment := find_scenario(name).treatment:
        suite["control"] = {"params": dict(treatment.params)}
    condition = Condition.parse(baseline, f"the scenario {name}")
    return baseline | suite | _room_for_text(condition) | default_wordings(condition)


def small_params(name: str) -> Json:
    """The defaults of the shipped Python scenarios are the sizes of their papers."""
    return dict(_shipped_small(name).get("params", {}))


def _shipped_small(name: str) -> Json:
    return read_yaml(_SHIPPED / f"{name}_small.yaml") if name in python_names() else {}


def paraphrases_file(name: str) -> Path:
    """Beside the scenario's own file, or for a shipped scenario in the working folder."""
    if not (own := file_of(name)):
        return Path(f"{name}.paraphrases.yaml").resolve()
    variable = f".{name.rpartition(':')[2]}" if ".py:" in name else ""
    return own.resolve().with_name(f"{own.stem}{variable}.paraphrases.yaml")


def approved_paraphrases(name: str) -> Json:
    """The part of a suite that brings in what `socgym wordings --write` saved."""
    if not (path := paraphrases_file(name)).is_file():
        return {}
    if read_written(path).approved:
        return {"wording": {"phrasebook": str(path)}}
    say(f"The paraphrases in {path} are left out until you have read them and set `approved: true` there.")
    return {}


def _room_for_text(condition: Condition) -> Json:
    """A character can take a whole token, and a reply that is cut off is lost."""
    if condition.is_program:
        return {}
    needed = _longest_text(condition.model_dump_json(), condition.code_digest()) + _TOKENS_AROUND_TEXT
    return {"sampling": {"max_tokens": needed}} if needed > condition.sampling.max_tokens else {}


@lru_cache(256)
def _longest_text(condition: str, code_digest: str | None) -> int:
    return Rehearsal(Condition.model_validate_json(condition)).longest_text


def small_suite(name: str) -> Json:
    """`NAME_small`: five wordings, for a first look."""
    scenario = find_scenario(name)
    paraphrases = scenario.phrasebook.paraphrases_in_order()
    seen, unseen = ["original", *paraphrases[:-1]], paraphrases[-1] if paraphrases else "original"
    return {
        "scenario": name,
        "seeds": 10,
        "control": {"params": dict(scenario.treatment.params)} if scenario.treatment else None,
        "seen": {
            "baseline": {},
            "reversed": {"paraphrase": seen[-1], "question": "options", "option_order": "reversed"},
        },
        "held_out": {
            "typed": {"paraphrase": unseen, "question": "typed", "history": "yaml"},
            "polite": {"paraphrase": unseen, "question": "polite", "option_order": "reversed", "history": "arrows"},
            "tagged": {"question": "lettered", "delimiter": "xml", "section_order": "question_first", "history": "xml"},
        },
        "seen_families": {
            "paraphrase": seen,
            "question": ["keys", "options", "shape", "menu"],
            "option_order": ["given", "reversed"],
            "delimiter": ["colon", "markdown", "none"],
            "history": ["table", "narrative", "bullets", "csv"],
        },
    }
