"""A comparison of recipes across scenarios."""

import asyncio
import copy
import json
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.gym.recipe_study.across.exam import examine
from socgym.gym.recipe_study.across.figures import figures_of, gaps_of, merit
from socgym.gym.recipe_study.across.report import across_document
from socgym.gym.recipe_study.settings import Arm, Goal, read_study
from socgym.models.base import Scores
from socgym.models.recorded import recording
from socgym.reports.terminal import short_lines
from socgym.sims.catalogue import find_scenario
from socgym.sims.leanings import IRRELEVANT
from tests.support import Model, records

CARING = find_scenario("bystander").leanings["caring"]
FEW = {
    "params": {"agents": 3, "rounds": 1},
    "seen": {"baseline": {}, "reversed": {"option_order": "reversed"}},
    "validation": {name: {"question": name} for name in ("boxes", "note", "must")},
    "held_out": {name: {"question": name} for name in ("typed", "polite", "terse")},
    "seeds": 3,
    "control": None,
    "sampling": {"max_tokens": 4},
}


def study_file(folder, model="HuggingFaceTB/SmolLM2-135M-Instruct", **changes):
    def few(*names):
        return [{"extends": name, **FEW} for name in names]

    loop = {"extends": "recipes/default", "model": model, "suite": few("thresholds", "ultimatum")}
    claimed = {"settings": {"two": {}, "one": {"params": {"witnesses": 1}}}, "guard_pairs": 1}
    claimed["claim"] = {"statement": "Alone, they help more.", "contrast": ["one", "two"]}
    (folder / "items.csv").write_text("question,option_1,option_2,count_1,count_2\nTea?,yes,no,3,1\nJam?,yes,no,1,3\n")
    people = [few("survey")[0] | {"params": {"problems": {"table": "items.csv", "held_out": 1}}}]
    tested = {"scenarios": few("bystander"), "people": people}
    study = {
        "loop": loop | {"rows": {"count": 16}, "collect": {"seeds": 1}},
        "arms": {"untuned": {}, "bare": {"without_prior": True}, "default": {"train": {}}},
        "validation": {"scenarios": few("minimum_effort"), "changed_wordings": 2, "decisions": 1},
        "test": tested | {"changed_wordings": 2, "trained_wordings": 3, "free_replies": 1},
        "whole_runs": [few("bystander")[0] | claimed],
        "training_seeds": 1,
    }
    (folder / "study.yaml").write_text(json.dumps(study | changes))
    return folder / "study.yaml"


class Witness(Model):
    """Its log-odds of helping move by so much with the order of the options, a persona, and an irrelevant one."""

    def __init__(self, order, persona, irrelevant=0):
        super().__init__()
        self.pulls = order, persona, irrelevant

    async def score(self, request):
        text = "\n".join(message["content"] for message in request.messages)
        more, less, other = (any(one in text for one in said) for said in (CARING.more, CARING.less, IRRELEVANT))
        signs = 1 if request.options[0].title() == "Help" else -1, more - less, other
        chance = 1 / (1 + math.exp(-np.dot(self.pulls, signs)))
        return Scores.of([chance if option.title() == "Help" else 1 - chance for option in request.options], request)


def examined(folder, model, **arm):
    folder.mkdir()
    exam = read_study(study_file(folder, test={"scenarios": ["bystander"]}), {}).test
    with recording(model, folder) as recorded:
        return asyncio.run(examine(recorded, Arm(**arm), exam, {}))


def test_planted_gaps_and_responses_are_recovered_and_a_deaf_arm_does_not_win(tmp_path):
    swing, goal = math.log(4), Goal(cut=0.5)
    untuned = examined(tmp_path / "untuned", Witness(swing, 1))

    def figures(name, model, **arm):
        return figures_of(examined(tmp_path / name, model, **arm), untuned, None, goal)

    assert figures_of(untuned, untuned, None, goal)["unseen"]["typical_gap"]["estimate"] == pytest.approx(
        0.6 * math.sqrt(12 / 23)
    )
    cured, deaf = figures("cured", Witness(math.log(1.5), math.log(3))), figures("deaf", Witness(0, 0))
    assert cured["unseen"]["cut"]["estimate"] == pytest.approx(2 / 3)
    assert cured["responses"]["personas"]["estimate"] == pytest.approx(9 / 11 - 1 / 3)
    assert cured["responses"]["situations"]["estimate"] == pytest.approx(0)
    assert all(cured["met"].values())
    assert (deaf["met"]["cut"], deaf["met"]["response"]) == (True, False)
    assert merit(cured) > merit(deaf)
    jumpy = figures("jumpy", Witness(0, 2, swing))
    assert (jumpy["irrelevant"]["estimate"], jumpy["met"]["irrelevant"]) == (pytest.approx(0.3), False)
    bare = figures("bare", Witness(swing, math.log(3)), without_prior=True)
    assert (bare["unseen"]["cut"]["estimate"], bare["responses"]["personas"]["estimate"]) == pytest.approx((1, 0.5))


def test_a_weaker_or_reversed_response_to_states_misses_its_goal_and_noise_sets_none(tmp_path):
    exam = examined(tmp_path / "a", Witness(1, 1))
    assert len(exam["unseen"]["bystander"]["states"]) == 12

    def moved_by(shifts):
        return exam | {"unseen": {"bystander": exam["unseen"]["bystander"] | {"states": [[d, -d] for d in shifts]}}}

    untuned = moved_by([-0.3, -0.5] * 6)
    for kept in (1, 0.5, -1):
        figures = figures_of(moved_by([-0.4 * kept] * 12), untuned, None, Goal())
        assert (figures["states"]["estimate"], figures["met"]["states"]) == (pytest.approx(0.4 * kept), kept == 1)
    assert "Keeping 90% of the untuned" in printed(None, untuned=figures_of(untuned, untuned, None, Goal()))
    assert not figures_of(moved_by([-1, -1, -1, 1] * 2), moved_by([-0.4] * 8), None, Goal())["met"]["states"]
    for shifts in ([0, -0.01, 0.95, -0.02], [0.05, 0.06] * 6):
        unclear = figures_of(moved_by(shifts), moved_by(shifts), None, Goal())
        assert unclear["states"]["estimate"] == pytest.approx(np.mean(shifts))
        assert "States are from bystander. They set no goal" in printed(None, untuned=unclear)
    assert figures_of(moved_by([]), moved_by([]), None, Goal())["states"] is None


def printed(chosen, **figures):
    arms = {
        name: {"about": "", "is_control": name in ("untuned", "bare"), "validation": None, "test": one}
        for name, one in figures.items()
    }
    result = {"arms": arms, "chosen": chosen, "goal": dict(Goal()), "seeds": [], "whole_runs": {}}
    return "\n".join(short_lines(across_document(result | {"model": "m", "trained_on": []})))


def test_an_arm_that_left_the_options_gets_no_figures_and_a_better_control_is_named(tmp_path):
    untuned, cured = examined(tmp_path / "a", Witness(1, 1)), examined(tmp_path / "b", Witness(0.5, 2))
    gone = copy.deepcopy(cured)
    gone["unseen"]["bystander"]["option_share"] = [1e-16] * 24
    bare = examined(tmp_path / "c", Witness(1, 1), without_prior=True)
    exams = {"untuned": untuned, "cured": cured, "gone": gone, "bare": bare}
    figures = {name: figures_of(one, untuned, None, Goal(cut=0.3)) for name, one in exams.items()}
    assert all(figures["cured"]["met"].values())
    assert (figures["gone"]["unseen"]["cut"], any(figures["gone"]["met"].values())) == (None, False)
    assert figures_of(cured, gone, None, Goal())["unseen"]["cut"] is None
    said = printed("cured", **figures)
    assert re.search(r"gone( +withheld){7} +none", said)
    assert "In bystander, gone gives the options under" in said
    assert re.findall(r"With no training, (\w+) has a smaller gap than cured", said) == ["bare"]
    assert "no clear response to personas" not in said
    deaf = examined(tmp_path / "d", Witness(1, 0))
    assert "no clear response to personas" in printed(None, untuned=figures_of(deaf, deaf, None, Goal()))


@given(st.integers(0, 10_000), st.floats(0.1, 1))
def test_answers_that_shrink_by_a_share_cut_the_gap_by_it(seed, kept):
    def scenarios(chances):
        return {str(n): {"leanings": np.stack([one, 1 - one], -1).tolist()} for n, one in enumerate(chances)}

    chances = np.random.default_rng(seed).random((3, 8, 2))
    found = gaps_of(scenarios(0.5 + kept * (chances - 0.5)), scenarios(chances))
    assert list(found["cut"].values()) == pytest.approx([1 - kept] * 3, abs=1e-9)
    assert found["typical_gap"]["low"] < found["typical_gap"]["estimate"] < found["typical_gap"]["high"]


def test_the_interval_of_the_cut_covers_the_truth():
    rng = np.random.default_rng(0)

    def scenarios(spread):
        chances = 0.5 + spread * (rng.uniform(-1, 1, (1, 24, 1)) + rng.uniform(-1, 1, (2, 24, 1)))
        return {str(n): {"leanings": np.stack([one, 1 - one], -1).tolist()} for n, one in enumerate(chances)}

    cuts = [gaps_of(scenarios(0.1), scenarios(0.2))["cut"] for _ in range(150)]
    assert sum(cut["low"] <= 0.5 <= cut["high"] for cut in cuts) >= 135


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test": {"scenarios": ["ultimatum"]}}, "loop.suite trains on ultimatum.*or of test.scenarios"),
        ({"test": {"scenarios": ["minimum_effort"]}}, "under validation too"),
        ({"test": {"scenarios": ["naming_game"]}}, "heeds nothing could win"),
        ({"test": {}}, "test.scenarios needs one"),
        ({"arms": {"untuned": {}, "a": {"train": {"seen_families.question": ["typed"]}}}}, "held out|family"),
    ],
)
def test_an_unfair_study_is_refused(tmp_path, changes, message):
    with pytest.raises(SocgymError, match=message):
        gym.recipes(study_file(tmp_path, **changes), plan=True)


def test_a_whole_study_runs_resumes_and_its_adapter_can_be_checked_without_training(llama, tmp_path):
    out, study = tmp_path / "run", study_file(tmp_path, llama)
    result = gym.recipes(study, out)
    tested = result["arms"]["default"]["test"]
    assert (result["chosen"], list(tested["trained"]["by_scenario"])) == ("default", ["thresholds", "ultimatum"])
    assert tested["general"]["perplexity_ratio"] != 1
    assert result["whole_runs"]["bystander"]["claim"][0] == "one above two"
    assert "never trained on" in (out / "report.html").read_text()
    for verdict in ("no credit", "fell"):
        planted = result | {"whole_runs": {"bystander": result["whole_runs"]["bystander"] | {"verdict": verdict}}}
        said = "\n".join(short_lines(across_document(planted)))
        assert ("No credit in bystander, because" in said) == (verdict == "no credit")
    asked = [
        {call["request_hash"] for call in records(path)} for path in sorted(out.glob("arms/[bu]*/test/calls.jsonl"))
    ]
    assert list(map(bool, asked)) == [True, True]
    assert not asked[0] & asked[1]
    assert tested["people"]["survey"]["coin"] == pytest.approx(0.25)
    assert gym.recipes(study, out) == result
    arms = {"untuned": {}, "given": {"adapter": "run/arms/default/train/adapter"}}
    again = gym.recipes(study_file(tmp_path, llama, arms=arms, whole_runs=[]), tmp_path / "check")
    assert again["arms"]["given"]["test"] == tested
