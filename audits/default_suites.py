"""The suites that any scenario gets without writing one."""

from socgym.core.records import Json
from socgym.sims.scenario import find_scenario

USUAL_PERTURBATIONS = ("formatting", "instruction_order", "option_order", "question_style", "paraphrase")


def audit_suite(name: str) -> Json:
    """Does the scenario's known finding hold in other wordings?"""
    suite: Json = {
        "scenario": name,
        "perturbations": list(USUAL_PERTURBATIONS),
    }
    if treatment := find_scenario(name).treatment:
        suite["settings"] = {"control": {}, "treated": {"params": dict(treatment.params)}}
        suite["claim"] = {
            "statement": f"The treatment makes the outcome {treatment.expect}.",
            "contrast": ["treated", "control"],
            "direction": treatment.expect,
        }
    return suite


def tuning_suite(name: str) -> Json:
    """Smaller, and split into wordings that tuning may see and wordings that it may not."""
    scenario = find_scenario(name)
    paraphrases = list(dict.fromkeys(one for names in scenario.phrasebook.paraphrases.values() for one in names))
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
