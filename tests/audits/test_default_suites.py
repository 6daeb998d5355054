import asyncio

import pytest

from socgym.audits.audit import audit
from socgym.audits.default_suites import audit_suite
from socgym.audits.design import Design
from socgym.audits.suite import Suite
from socgym.audits.taxonomy import EQUIVALENT
from socgym.gym.config import read_suite
from socgym.sims.catalogue import python_names
from socgym.sims.text.styles import TEXT_VALUES
from socgym.sims.wording.axes import Wording
from tests.support import Model, scenario_file

# By axis, words that show only where it has been changed.
SIGNS = {
    "persona": "- You farm.",
    "rules": "Rules:\nFields are shared.",
    "rule_order": "- Rain is rare.\n- Fields",
    "history": '[{"round": 1',
    "detail": None,  # a scenario file has none to vary
    "empty_history": "History:\n-",
    "past_moves": "1 | C",
    "delimiter": "```",
    "section_order": "rare.\n\nPersona",
    "placement": "You farm.\nRules",
    "question": "Options:",
    "option_order": '"Defect" or "Cooperate"',
    "labels": "COOPERATE",
    "output": "nothing else",
    "naming": "You are Agent",
    "examples": "Examples of",
    "metadata": "09:00",
    "paraphrase": "Well?",
    "persona_paraphrase": "You till.\n\nRules:\n- Fields are shared",
}


def test_the_signs_cover_every_axis_that_must_not_matter():
    others = {"framing", "notice", "phrases", "rewrite", "phrasebook", *TEXT_VALUES}
    assert set(SIGNS) == set(Wording.model_fields) - others


def test_the_default_audit_finds_an_effect_planted_on_each_axis(tmp_path):
    farmer = {
        "persona": [{"says": "You farm.", "paraphrases": {"formal": "You till."}}],
        "history": {"says": "In round {round} you chose {move}.", "columns": ["Round", "Move"]},
    }
    question = {"says": "What do you do?", "paraphrases": {"formal": "Well?"}}
    name = scenario_file(
        tmp_path,
        agents=2,
        rounds=2,
        roles={"a": farmer},
        rules=["Fields are shared.", "Rain is rare."],
        phases=[{"decide": "move", "question": question, "options": ["Cooperate", "Defect"]}],
        metrics={"m": {"value": "mean(a.move == 'Cooperate')", "range": [0, 1], "over": "mean"}},
    )
    met = set()

    def cooperates(text):
        found = {axis for axis, sign in SIGNS.items() if sign and sign in text.replace("| Cooperate", "| _")}
        met.update(found)
        return 0 if found else 1

    suite = Suite.parse(audit_suite(name) | {"seeds": 12}, "the default")
    result = asyncio.run(audit(suite, Model(cooperates=cooperates), tmp_path / "audit"))
    assert met == {axis for axis, sign in SIGNS.items() if sign}
    assert set(result["cells"]["baseline"]["values"]) == {1}
    verdicts = {name: group["verdict"] for name, group in result["groups"].items()}
    assert verdicts == {name: "sensitive" for name in EQUIVALENT if name != "history_detail"}


def test_the_default_audit_varies_the_detail_of_a_history_that_has_some():
    design = Design(read_suite("prisoners_dilemma", {"params.rounds": 2, "settings": {}, "claim": None}))
    assert {"detail_summary", "detail_brief"} <= design.cells.keys()


@pytest.mark.parametrize("name", [*python_names(), "ultimatum"])
def test_a_scenarios_own_suite_lists_every_equivalent_perturbation(name):
    assert set(EQUIVALENT) <= set(read_suite(name, {}).perturbations)
