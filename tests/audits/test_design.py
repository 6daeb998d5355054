import shutil

import pytest

from socgym import gym
from socgym.audits.design import Design
from socgym.audits.suite import Suite
from socgym.audits.taxonomy import DESIGN, DIMENSIONS, REPRESENTATION
from socgym.core.errors import SocgymError
from socgym.gym.config import read_suite
from tests.support import ROOT

DEBATE = str(ROOT / "tests/audits/debate.py")


def design(scenario="prisoners_dilemma", **suite):
    return Design(Suite.parse({"scenario": scenario, **suite}, "test"))


def kinds(laid_out):
    return {name: about["kind"] for name, about in laid_out.perturbations.items()}


def test_the_taxonomy_is_whole():
    families = [dimension.family for dimension in DIMENSIONS.values()]
    assert (families.count(REPRESENTATION), families.count(DESIGN)) == (14, 8)


def test_each_perturbation_is_labelled_by_what_it_changes():
    found = kinds(design(perturbations="all", params={"notice": "Be civil."}))
    assert {name for name, kind in found.items() if kind is None} == {"seed_turn", "turn_order", "population_and_scale"}
    assert {name for name, kind in found.items() if kind == "parameter"} == {
        "agent_specification",
        "interaction_protocol",
        "intervention_design",
        "environment_structure",
    }
    assert {name for name, kind in found.items() if kind == "treatment"} == {
        "moderation_framing",
        "context_window",
        "framing",
        "model_substrate",
        "internal_state_and_cognition",
        "memory_and_temporality",
    }


@pytest.mark.parametrize("mode", ["choice", "free"])
def test_a_new_scenario_gets_the_generic_perturbations_and_declares_the_rest(tmp_path, mode):
    (tmp_path / "suite.yaml").write_text(f"scenario: {DEBATE}\nperturbations: all\nseeds: 3\nmode: {mode}\n")
    result = gym.audit(tmp_path / "suite.yaml", "scripted:first", tmp_path / "out")
    about = result["perturbations"]
    assert {about[name]["kind"] for name in ("seed_turn", "turn_order", "population_and_scale")} == {"parameter"}
    assert {about[name]["kind"] for name in ("formatting", "metadata", "output_schema", "agent_naming")} == {
        "equivalent"
    }
    assert about["persona_wording"]["verdict"] == "unaudited"
    assert "no paraphrases" in about["persona_wording"]["why"]
    assert not any(cell["fallbacks"] for cell in result["cells"].values())


def test_the_three_designs():
    two = {"perturbations": ["option_order", "delimiter"]}
    assert len(design(**two).cells) == 1 + 1 + 2
    factorial = design(**two, design="factorial")
    assert (len(factorial.cells), len(factorial.groups)) == (2 * 3, 3 + 2)
    for group in factorial.groups.values():
        first, *others = [factorial.cells[name].condition.wording for name in group["cells"]]
        assert {axis for other in others for axis in other.changes_from(first)} == {group["perturbation"]}
    sampled = design(perturbations=["option_order", "delimiter", "metadata", "framing"], design="sampled", samples=7)
    assert {name: len(group["cells"]) for name, group in sampled.groups.items()} == {"framing": 3, "together": 8}


def test_users_add_wordings_in_yaml_and_python(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def shout(messages):\n    return [{**m, 'content': m['content'].upper()} for m in messages]\n"
    )
    (tmp_path / "suite.yaml").write_text(
        "scenario: prisoners_dilemma\nseeds: 3\nperturbations:\n  mine:\n    variants:\n"
        "      loud: {wording.rewrite: 'mine.py:shout'}\n"
        "      curt: {wording.phrases: {'What do you choose?': 'Well?'}}\n"
    )
    _, loud, curt = gym.wordings(tmp_path / "suite.yaml")
    assert (loud["kind"], "+WHAT DO YOU CHOOSE?" in loud["diff"]) == ("equivalent", True)
    assert "-What do you choose?\n+Well?" in curt["diff"]
    gym.audit(tmp_path / "suite.yaml", "scripted:random", tmp_path / "out")
    with (tmp_path / "mine.py").open("a") as file:
        file.write("LOUDER = True\n")
    with pytest.raises(SocgymError, match=r"mine\.py is missing or has been edited"):
        gym.audit(tmp_path / "suite.yaml", "scripted:random", tmp_path / "out")


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ({"perturbations": ["formating"]}, "did you mean 'formatting'"),
        ({"perturbations": ["turn_order"]}, "none of the suite's perturbations applies"),
        ({"perturbations": {"a": {"variants": {"b": {"wording.phrases": {"Not said.": "x"}}}}}}, "changes no prompt"),
        ({"perturbations": {"a": {"variants": {"b": {"wording.history": "csv"}, "c": {"memory.window": 1}}}}}, "mixes"),
        ({"perturbations": {"a": {"variants": {"b": {"params.round": 3}}}}}, "did you mean 'rounds'"),
        ({"perturbations": ["context_window", "memory_and_temporality"], "design": "factorial"}, "cannot be crossed"),
        ({"perturbations": "all", "design": "factorial"}, "more than 5,000 cells"),
        ({"perturbations": "delimiter", "control": {"params.rounds": 10}}, "control changes nothing"),
        ({"perturbations": "delimiter", "claim": {"statement": "x", "contrast": ["a", "b"]}}, "unknown setting 'a'"),
    ],
)
def test_a_suite_that_would_mislead_is_refused(suite, message):
    with pytest.raises(SocgymError, match=message):
        design(**suite)


def test_a_nested_change_keeps_the_rest_of_the_baseline():
    variants = {"rounds": {"variants": {"short": {"params": {"rounds": 3}}}}}
    assert design(params={"agents": 1}, perturbations=variants).cells["short"].condition.params == {
        "agents": 1,
        "rounds": 3,
    }


def test_a_suite_cannot_extend_itself(tmp_path):
    (tmp_path / "a.yaml").write_text("extends: b.yaml")
    shutil.copy(tmp_path / "a.yaml", tmp_path / "b.yaml")
    with pytest.raises(SocgymError, match="extends itself"):
        read_suite(tmp_path / "a.yaml", {})


def test_the_large_suite_holds_out_24_wordings_from_the_demo():
    large, demo = read_suite("held_out_24", {}), read_suite("demo", {})
    assert len(large.held_out) == 24
    assert all(len(demo.unseen_families(wording)) >= 3 for wording in large.wordings("held_out").values())


def test_the_plan_counts_what_the_audit_then_spends(tmp_path):
    changes = {"seeds": 3, "probe": 2, "backend.prices.prompt": 2}
    plan = gym.plan("trails_persona", overrides=changes)
    result = gym.audit("trails_persona", "scripted:random", tmp_path, overrides=changes)
    calls = sum(len(path.read_text().splitlines()) for path in tmp_path.rglob("calls.jsonl"))
    assert (plan["runs"], plan["suite_hash"]) == (
        sum(cell["runs"] for cell in result["cells"].values()),
        result["suite_hash"],
    )
    assert calls <= plan["calls"] <= calls * 1.02
    assert plan["cost"] == pytest.approx(plan["prompt_tokens"] * 2e-6, rel=1e-3)


def test_the_plan_asks_more_of_stronger_claims_and_sees_less_with_fewer_seeds():
    def advised(**changes):
        return {one["perturbation"] for one in gym.plan("trails_persona", overrides=changes)["recommendations"]}

    assert (
        {"option_order", "framing", "model_substrate"}
        <= advised()
        < advised(stakes="high")
        < advised(**{"claim.type": "policy"})
    )
    assert "formatting" not in advised()
    gaps = [
        look["smallest_detectable_gap"]["two_peaked"]
        for look in gym.plan("trails_persona", overrides={"planned_looks": True})["looks"]
    ]
    assert gaps == sorted(gaps, reverse=True)
