import asyncio
import math
import re

import networkx as nx
import numpy as np
import pytest

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.recipe_study.examining import Examiner
from socgym.gym.recipe_study.results import against_goal, best_of
from socgym.gym.recipe_study.settings import Arm, read_study
from socgym.models.base import Scores
from socgym.models.recorded import Address, recording
from socgym.sims.people import ReferenceSettings, find_reference
from socgym.stats.gaps import spread_over_wordings
from tests.support import POOLED_RATES, ROOT, Model, records

TINY = ROOT / "tests/gym/tiny_study.yaml"
SHIPPED = read_study("recipes", {})


def examined(folder, cooperates, **arm):
    suite, people = (
        SHIPPED.loop_of("untuned").suite,
        find_reference("prisoners_dilemma", ReferenceSettings(table=POOLED_RATES)),
    )
    folder.mkdir()
    with recording(Model(cooperates=cooperates), folder) as model:
        return asyncio.run(Examiner(model, suite, people, Arm(**arm)).examine(SHIPPED.validation))


def by_order(text):
    return 0.1 if any(first in text for first in ("\n[ ] Defect", "Defect versus", "allowed = Defect")) else 0.9


def test_the_probe_finds_a_planted_gap_and_each_control_does_what_it_should(tmp_path):
    plain = examined(tmp_path / "plain", by_order)
    assert plain["typical_gap"]["estimate"] == pytest.approx(0.8 * math.sqrt(6 / 11))
    assert (plain["worst_gap"], plain["variety"]) == pytest.approx((0.8, 0.18))
    assert plain["responses"]["partner"]["estimate"] == pytest.approx(0)
    assert examined(tmp_path / "hot", by_order, temperature=2)["worst_gap"] == pytest.approx(0.5)
    averaged = examined(tmp_path / "mean", by_order, average_over={"option_order": ["given", "reversed"]})
    assert averaged["worst_gap"] == pytest.approx(0)
    assert averaged["distance_from_people"] == pytest.approx(0.309, abs=0.002)


def test_a_planted_response_to_the_persona_is_recovered(tmp_path):
    kind = [params["persona"]["Style"] for params in SHIPPED.validation.changes["persona"].more.params]
    found = examined(tmp_path / "a", lambda text: 0.7 if any(one in text for one in kind) else 0.4)
    assert found["responses"]["persona"]["estimate"] == pytest.approx(0.3)


def test_a_deaf_model_does_not_win_by_its_small_gap():
    def arm(gap, response):
        heard = {"estimate": response, "low": response - 0.05}
        return {
            "typical_gap": {"estimate": gap},
            "distance_from_people": 0.2,
            "responses": {"partner": heard, "persona": heard},
        }

    arms = {"coin": arm(0, 0), "listens": arm(0.2, 0.4), "steadier": arm(0.15, 0.3)}
    assert (
        best_of({name: against_goal(one, arm(0.5, 0), SHIPPED.goal) for name, one in arms.items()}, SHIPPED.goal)
        == "steadier"
    )


def test_on_any_scenario_an_arm_that_ignores_the_evidence_loses_to_one_with_a_wider_gap(tmp_path):
    (path := tmp_path / "study.yaml").write_text("loop: jury\narms: {untuned: {}}\nvalidation: {per_state: 1}")
    study = read_study(path, {})

    class Juror(Model):
        async def score(self, request):
            text = " ".join(message["content"] for message in request.messages)
            guilt = self.cooperates(
                int(re.search(r"guilt at (\d+)%", text)[1]) / 100, text.rfind("Convict") < text.rfind("Acquit")
            )
            return Scores.of([guilt if one.title() == "Convict" else 1 - guilt for one in request.options], request)

    def measured(name, guilt):
        (tmp_path / name).mkdir()
        with recording(Juror(cooperates=guilt), tmp_path / name) as model:
            return asyncio.run(Examiner(model, study.loop_of("untuned").suite, None, Arm()).examine(study.validation))

    juror = measured("juror", lambda impression, acquit_is_last: 0.8 * impression + 0.2 * acquit_is_last)
    coin = measured("coin", lambda impression, acquit_is_last: 0.5)
    arms = {"coin": against_goal(coin, juror, study.goal), "juror": against_goal(juror, juror, study.goal)}
    assert (arms["coin"]["met"], arms["juror"]["met"]) == ({"cut": True, "guard": False}, {"cut": False, "guard": True})
    assert best_of(arms, study.goal) == "juror"
    assert gym.recipes(path, plan=True, overrides={"arms.sft.train": {}})["plan"]["trained_tokens"] > 0


def test_the_interval_over_wordings_covers_the_true_gap():
    found = [spread_over_wordings(means) for means in np.random.default_rng(0).normal(0.5, 0.1, (400, 24))]
    assert np.mean([one.low <= 0.1 * math.sqrt(2) <= one.high for one in found]) > 0.92


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"validation.wordings.c": {"history": "xml"}}, "validation and test share the family"),
        ({"arms.sft.train": {"suite.seen_families.history": ["html"]}}, "trains on a family"),
        ({"test.changes.partner.more.params": [{"persona": {"Style": "You are generous."}}]}, "trains on the persona"),
        ({"arms.untuned": {"temperature": 2}}, "arms needs 'untuned"),
        ({"arms.dpo.like": "sfft"}, "did you mean 'sft'"),
    ],
)
def test_an_unfair_study_is_refused(change, cause):
    with pytest.raises(SocgymError, match=cause):
        read_study(TINY, change)


def test_arms_finish_on_their_own_and_the_test_is_used_once(llama, tmp_path):
    settings = {"loop.model": llama}
    early = gym.recipes(TINY, tmp_path, arms=["sft"], overrides=settings)
    assert [name for name, arm in early["arms"].items() if arm["validation"]] == ["untuned", "sft"]
    assert not list(tmp_path.glob("arms/*/test"))
    trained_at = (adapter := tmp_path / "arms/sft/train/adapter/adapter_model.safetensors").stat().st_mtime_ns

    whole = gym.recipes(TINY, tmp_path, overrides=settings)
    assert adapter.stat().st_mtime_ns == trained_at
    assert whole["chosen"] in ("sft", "dpo")
    assert whole["arms"]["hot"]["test"]["variety"] == pytest.approx(0.5, abs=0.01)
    assert whole["arms"]["sft"]["test"]["perplexity"] != whole["arms"]["untuned"]["test"]["perplexity"]
    planned = {step["name"]: step["calls"] for step in gym.recipes(TINY, plan=True)["steps"]}
    made = {
        arm: {Address.of(call) for call in records(tmp_path / f"arms/{arm}/test/calls.jsonl")}
        for arm in ("sft", "averaged", "untuned")
    }
    replayed = {address for address in made["untuned"] if not address.purpose.startswith("free")}
    assert planned["arm-sft-test"] == len(made["sft"])
    assert planned["arm-averaged-test"] == len(made["averaged"]) + len(replayed)
    first, second = whole["seeds"]
    assert first["test"]["chances"] != second["test"]["chances"]
    assert second["whole_runs"]["wordings"] == 3 and whole["transfer"]["two_scenarios"]["wordings"] == 2
    assert "&lt;b&gt;Plain" in gym.report(tmp_path).read_text()
    assert "recipes_test.tex" in [path.name for path in gym.export(tmp_path)]

    with pytest.raises(SocgymError, match="has used its test"):
        gym.recipes(TINY, tmp_path, overrides={**settings, "arms.late": {"train": {}}})


def test_a_scenario_and_the_demo_get_the_recipe_that_the_study_across_scenarios_measures():
    measured, sizes = read_study("transfer", {}).loop_of("default"), {"count", "persona_share"}
    for config in (read_loop_config(name, {}) for name in ("jury", "demo")):
        assert config.train == measured.train
        assert config.rows.model_dump(exclude=sizes) == measured.rows.model_dump(exclude=sizes)


@pytest.mark.parametrize("name", ["jury", "qwen2.5-1.5b-dpo", "vr2t"])
def test_dpo_has_a_likelihood_term_in_every_recipe(name):
    train = read_loop_config(name, {"train.method": "dpo"}).train
    assert "sft" in train.trl_arguments()["loss_type"] and train.has_likelihood_term


def test_jobs_touch_the_test_only_after_the_choice_and_arms_share_their_runs(tmp_path):
    submitted = gym.submit(TINY, "example", tmp_path, dry_run=True, overrides={"model": "some/model"})
    order = nx.DiGraph((earlier, job["name"]) for job in submitted["jobs"] for earlier in job["after"])
    before, after = nx.ancestors(order, "choice"), nx.descendants(order, "choice")
    assert {"choice", *before, *after} == {job["name"] for job in gym.status(tmp_path)["jobs"]}
    assert {name for name in order if name.endswith("-validation")} <= before
    assert {name for name in order if name.endswith("-test") or name.startswith(("seed", "transfer"))} <= after
    assert len([name for name in order if name.endswith("-simulate")]) == 1
    assert {*nx.ancestors(order, "report"), "report"} == set(order)

    early = gym.recipes(TINY, arms=["sft"], plan=True)
    assert not {step["name"] for step in early["steps"]} & ({"choice", "arm-dpo-train", *after} - {"report"})
    assert 0 < early["plan"]["calls"] < submitted["plan"]["calls"]
