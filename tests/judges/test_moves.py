import json
import re
from collections import Counter
from contextlib import nullcontext
from itertools import cycle

import pytest

from socgym import gym
from socgym.core.records import read_records
from socgym.judges.rows.stage import NothingToTrainOn, write_rows
from socgym.judges.settings import RowSettings
from tests.judges.support import grades, judge_that, judgements, role_of, served, simulated
from tests.mock_server import MockServer, completion
from tests.support import C, D, Model, socgym

BY_TEXT = {"judge.verifiers": ["rules", "model"]}
TO_COOPERATE = json.dumps({"action": C, "reason": "Peace."})


def judged(folder, criterion, failure, mended=TO_COOPERATE):
    """By a judge who finds fault with every defection."""
    diagnosis = json.dumps({"failure": failure, "explanation": "No."})
    answer = judge_that(lambda text: grades(**{criterion: 1 if D in text else 5}), diagnosis, mended)
    with MockServer(answer) as server:
        return gym.judge(simulated(folder, seeds=5), overrides=BY_TEXT | served(server)), server


def taught(folder, method="sft", **settings):
    rows = RowSettings(wordings="logged", balance=False, persona_share=0, **settings)
    write_rows(folder / "judge", rows, {}, None, method=method, folder=folder / "rows")
    texts = (row["chosen"]["text"] for row in read_records(folder / "rows/rows.jsonl"))
    return Counter(C if C in text else D for text in texts)


def own(folder):
    return Counter(one["answer"]["action"] for one in judgements(folder))


@pytest.mark.parametrize("use", ["all", "failures"])
def test_mending_reasons_with_a_bias_is_reported_and_leaves_the_rates_alone(tmp_path, use):
    result, server = judged(tmp_path, "reason", "reason_mismatch")
    whole, *states = result["moves"]
    assert (whole["changed"], whole["after"]) == (own(tmp_path)[D], {C: 1, D: 0})
    assert whole["before"][D] == own(tmp_path)[D] / 40 and sum(one["replies"] for one in states) == 40
    assert f"changed {whole['changed']} answers to Cooperate, and 0 the other way" in result["notes"][0]
    assert all(
        f'must be "{D}"' in one.body["messages"][-1]["content"] for one in server.seen if role_of(one.body) == "refiner"
    )
    assert taught(tmp_path, use=use) == own(tmp_path)


def test_without_keep_rates_the_bias_is_taught_and_dpo_is_left_no_pair_with_it(tmp_path):
    judged(tmp_path, "reason", "reason_mismatch")
    assert re.search(r"action +all +40 +\d+ +Cooperate \d+%, Defect", socgym("judge", tmp_path).stdout)
    with pytest.raises(NothingToTrainOn, match="not at fault"):
        taught(tmp_path, "dpo")
    assert taught(tmp_path, "dpo", keep_rates=False) == {C: own(tmp_path)[D]}


@pytest.mark.parametrize(("failure", "defections"), [("out_of_character", False), ("reason_mismatch", True)])
def test_an_action_is_changed_only_if_verifier_and_reasoner_both_blame_it(tmp_path, failure, defections):
    judged(tmp_path, "persona", failure)
    assert taught(tmp_path)[D] == own(tmp_path)[D] * defections


def test_pairs_that_change_the_answer_are_kept_as_far_as_others_change_it_back(tmp_path):
    def contrary(body):
        if role_of(body) == "refiner":
            return completion(json.dumps({"action": C if D in body["messages"][-2]["content"] else D, "reason": "So."}))
        return judge_that(lambda text: grades(reason=1 if "Scripted" in text else 5))(body)

    with MockServer(contrary) as server:
        result = gym.judge(simulated(tmp_path, seeds=8), overrides=BY_TEXT | served(server))
    pairs = taught(tmp_path, "dpo")
    assert 0 < pairs[C] == pairs[D] < result["refined"] / 2


def test_a_broken_reply_is_mended_with_an_answer_drawn_from_the_models_own_rates(tmp_path, monkeypatch):
    model = Model(lambda request: "Hm." if request.seed % 2 else None, cooperates=lambda _: 1e-9)
    monkeypatch.setattr("socgym.models.source.open_model", lambda *_: nullcontext(model))
    refiner = {"judge.models.refiner": "scripted:random", "judge.verifiers": ["rules"]}
    assert gym.judge(simulated(tmp_path), overrides=refiner)["refined"] > 5
    assert {one["refined"]["answer"]["action"] for one in judgements(tmp_path) if one["text"] == "Hm."} == {D}


@pytest.mark.parametrize("bare", [f'{{"action": "{D}"}}', f'{{"action": "{D}", "reason": ""}}', D])
def test_a_reply_without_the_reason_that_was_asked_for_fails_and_dpo_prefers_one_with_it(tmp_path, bare):
    reasoned = json.dumps({"action": D, "reason": "It pays."})
    with MockServer(lambda _: completion(bare)) as player:
        for output in ("with_reason", "answer_only"):
            given = {"backend.base_url": [player.url], "mode": "free", "params.rounds": 1, "wording.output": output}
            gym.simulate("prisoners_dilemma", "openai:weak", tmp_path / output, seeds=1, overrides=given)
            with MockServer(judge_that(lambda _: grades(), mended=reasoned)) as server:
                gym.judge(tmp_path / output, overrides=BY_TEXT | served(server))
    assert {one["scores"]["rules"] for one in judgements(tmp_path / "answer_only")} == {1}
    assert {one["scores"]["rules"] for one in judgements(tmp_path / "with_reason")} == {0}
    taught(tmp_path / "with_reason", "dpo")
    pairs = read_records(tmp_path / "with_reason/rows/rows.jsonl")
    assert {(one["chosen"]["text"], one["rejected"]["text"]) for one in pairs} == {(reasoned, bare)}


@pytest.mark.parametrize("method", ["sft", "dpo"])
def test_broken_replies_of_a_model_without_probabilities_do_not_teach_the_refiners_choice(tmp_path, method):
    """The player only ever defects, and the refiner cooperates unless it is told what to keep."""
    defection, replies = json.dumps({"action": D, "reason": "It pays."}), cycle([True, True, True, False] * 2 + [False])
    with MockServer(lambda _: completion("Hm." if next(replies) else defection)) as player:
        given = {"backend.base_url": [player.url], "mode": "free", "params": {"rounds": 6, "opponent": "random"}}
        gym.simulate("prisoners_dilemma", "openai:weak", tmp_path, seeds=1, overrides=given)

    def refine(body):
        return completion(defection if f'must be "{D}"' in body["messages"][-1]["content"] else TO_COOPERATE)

    with MockServer(lambda body: refine(body) if role_of(body) == "refiner" else completion(grades())) as server:
        result = gym.judge(tmp_path, overrides=BY_TEXT | served(server) | {"judge.ask_again": False})
    assert {one["refined"]["answer"]["action"] for one in judgements(tmp_path) if one["refined"]} == {C, D}
    assert taught(tmp_path, method).keys() == {D}
    assert any("The refiner chose the answer of" in note for note in result["notes"])
