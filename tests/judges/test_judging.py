import asyncio
from collections import Counter
from itertools import cycle

import pytest

from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.judges.bench import open_bench
from socgym.judges.judging import judge_logs
from socgym.judges.rows.stage import write_rows
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.sims.people import ReferenceSettings, find_reference
from socgym.sims.wording.axes import Wording
from tests.support import POOLED_RATES, C, D, Model, play

PANEL = [Wording(), Wording(option_order="reversed"), Wording(framing="moralised", history="csv")]
PEOPLE = find_reference("prisoners_dilemma", ReferenceSettings(table=POOLED_RATES))


def swayed(text):
    return 0.5 if "exploit" in text else 0.24 if '"Defect" or' in text else 0.99


def judged(folder, model=None, reference=PEOPLE, mode="choice", **settings):
    model = model or Model(cooperates=swayed)
    play(
        model,
        folder / "sim",
        seeds=8,
        mode=mode,
        params={"rounds": 4, "opponent": "random"},
        sampling={"temperature": 9},
    )
    with open_bench(JudgeSettings(**settings), None) as bench:
        asyncio.run(judge_logs([folder / "sim"], model, bench, PANEL, reference, folder / "judge"))
    return list(read_records(folder / "judge/judgements.jsonl"))


def rows(folder, pairs=False, seen=None, may_agree=False, **settings):
    write_rows(
        folder / "judge",
        RowSettings(**settings),
        seen or {},
        Model(cooperates=swayed),
        method="dpo" if pairs else "sft",
        folder=folder / "rows",
        may_agree=may_agree,
    )
    return list(read_records(folder / "rows/rows.jsonl"))


def test_a_failure_is_scored_explained_refined_and_verified_again(tmp_path):
    judgements = judged(tmp_path)
    assert len(judgements) == 32
    one = next(j for j in judgements if list(j["decision"]["state"].values())[1:3] == [C, D])
    assert one["scores"] == pytest.approx({"rules": 1, "consistency": 0.25, "reference": 0.334}, abs=0.001)
    assert one["explanation"] == (
        "Chooses Cooperate 99% of the time as asked, and 24% when reworded (option order reversed); people do 32% here."
    )
    assert (one["status"], one["refined"]["score"]) == ("refined", 1)
    assert one["refined"]["text"] in ('{"action": "Cooperate", "reason": "', '{"action": "Defect", "reason": "')


def test_without_a_reference_the_consensus_of_equivalent_wordings_is_the_target(tmp_path):
    for judgement in judged(tmp_path, reference=None):
        assert judgement["refined"]["refiner"] == "consensus"
        assert judgement["refined"]["distribution"][0] == pytest.approx((0.99 + 0.24) / 2)


def test_a_refinement_that_fails_verification_is_not_trained_on(tmp_path):
    assert {judgement["status"] for judgement in judged(tmp_path, refiner="consensus")} == {"unmended"}
    with pytest.raises(SocgymError, match="nothing to train on: of 32 replies, 32 unmended"):
        rows(tmp_path)


def test_a_reply_that_no_verifier_can_judge_stays_unscored(tmp_path):
    assert {(j["status"], j["score"]) for j in judged(tmp_path, reference=None, verifiers=["reference"])} == {
        ("unscored", None)
    }


def test_the_threshold_must_lie_on_the_scale():
    with pytest.raises(SocgymError, match="threshold"):
        JudgeSettings.parse({"threshold": 3}, "test")


def test_every_attempt_is_judged_and_a_fallback_is_never_a_target(tmp_path):
    model = Model(
        lambda request: "Hmm." if request.seed % 2 else f'{{"action": "{C}", "reason": "Trust."}}', lambda _: 1 - 1e-12
    )
    judgements = judged(tmp_path, model, None, "free")
    broken = [judgement for judgement in judgements if judgement["text"] == "Hmm."]
    assert len(judgements) > 32
    assert any(judgement["source"]["attempt"] == 1 for judgement in broken)
    assert all(j["score"] == 0 and j["explanation"].startswith("Not a valid reply") for j in broken)
    assert {(row["chosen"]["text"], row["chosen"]["ends_turn"]) for row in rows(tmp_path, target="sample")} == {
        ('{"action": "Cooperate", "reason": "Trust."}', True),
        ('{"action": "Cooperate", "reason": "', False),
    }


def test_rows_hold_peoples_rates_in_the_seen_wordings_with_states_evened_out(tmp_path):
    judged(tmp_path)
    made = rows(tmp_path, count=100, persona_share=0, seen={"history": ["csv", "json"], "labels": ["given", "lower"]})
    assert Counter(round(row["distribution"][0]["probability"], 2) for row in made) == dict.fromkeys(
        [0.78, 0.91, 0.32, 0.26, 0.06], 20
    )
    assert {row["wording"]["history"] for row in made} == {"csv", "json"}
    assert all(row["chosen"]["text"].islower() == (row["wording"]["labels"] == "lower") for row in made)


def test_sampled_targets_keep_peoples_variety(tmp_path):
    judged(tmp_path)
    made = rows(tmp_path, count=1000, target="sample")
    assert sum(C in row["chosen"]["text"] for row in made) / 1000 == pytest.approx(0.466, abs=0.04)


def test_dpo_pairs_differ_in_the_action_alone(tmp_path):
    judged(tmp_path, mode="free")
    for row in rows(tmp_path, pairs=True):
        assert {row["chosen"]["text"], row["rejected"]["text"]} == {
            '{"action": "Cooperate", "reason": "',
            '{"action": "Defect", "reason": "',
        }


def test_nothing_to_train_on_says_what_to_change(tmp_path):
    judged(tmp_path, threshold=0)
    with pytest.raises(SocgymError, match=r"32 passed\. Set rows\.use=all"):
        rows(tmp_path, use="failures")
    assert len(rows(tmp_path, use="all")) == 32


def test_in_a_new_wording_the_rejected_side_is_what_the_model_says_there(tmp_path):
    judged(tmp_path)
    made = rows(tmp_path, pairs=True, count=400, seen={"history": ["csv"], "option_order": ["given", "reversed"]})
    for order, own in (("given", 0.99), ("reversed", 0.24)):
        expected = [p * (1 - own) / (p * (1 - own) + (1 - p) * own) for p in (0.784, 0.906, 0.324, 0.261, 0.057)]
        prefers = [C in row["chosen"]["text"] for row in made if row["wording"]["option_order"] == order]
        assert sum(prefers) / len(prefers) == pytest.approx(sum(expected) / 5, abs=0.07)


def test_with_agreeing_pairs_the_chosen_side_follows_the_target_whatever_the_models_bias(tmp_path):
    judged(tmp_path)
    seen = {"history": ["csv"], "option_order": ["given", "reversed"]}
    made = rows(tmp_path, pairs=True, count=800, seen=seen, may_agree=True, persona_share=0)
    for order, own in (("given", 0.99), ("reversed", 0.24)):
        alike = [row for row in made if row["wording"]["option_order"] == order]
        shares = [sum(C in row[side]["text"] for row in alike) / len(alike) for side in ("chosen", "rejected")]
        assert shares == pytest.approx([0.466, own], abs=0.07)


def test_finished_pairs_stay_as_they_were_written_without_agreeing_ones(tmp_path):
    judged(tmp_path)
    assert rows(tmp_path, pairs=True) == rows(tmp_path, pairs=True, may_agree=True)


def test_the_dilemma_gets_synthetic_personas_by_default(tmp_path):
    judged(tmp_path)
    assert 60 < sum(row["taught_by"] == "synthetic" for row in rows(tmp_path, count=400)) < 180


def test_synthetic_rows_are_labelled_and_shift_the_odds_by_the_stated_factor(tmp_path):
    judged(tmp_path)
    (table := tmp_path / "personas.csv").write_text("Persona;Answer;Odds\nBe {very} kind.;cooperate;4\n")
    made = rows(tmp_path, count=200, persona_share=0.5, personas=table)
    chances = {
        who: {round(r["distribution"][0]["probability"], 2) for r in made if r["taught_by"] == who}
        for who in ("reference", "synthetic")
    }
    assert chances == {"reference": {0.78, 0.91, 0.32, 0.26, 0.06}, "synthetic": {0.94, 0.97, 0.66, 0.59, 0.2}}
    assert all(("Be {very} kind." in str(row["prompt"])) == (row["taught_by"] == "synthetic") for row in made)


def test_remixed_rows_keep_every_value_and_take_no_word_from_an_unseen_paraphrase(tmp_path):
    judged(tmp_path)
    made = rows(tmp_path, count=200, word_noise=1, persona_share=0, seen={"paraphrase": ["formal", "casual"]})
    texts = [row["prompt"][0]["content"] for row in made]
    assert len({text.partition("\n\n")[0] for text in texts}) > 30
    assert all(" 5" in text and "Counterparty" not in text and "adversary" not in text for text in texts)


def test_a_broken_reply_whose_rates_a_writer_cannot_mend_goes_to_the_consensus(tmp_path):
    replies = cycle(["Hm.", f'{{"action": "{C}", "reason": "Peace."}}'])
    model = Model(write=lambda _: next(replies), cooperates=swayed)
    writer = {"refiner": {"model": "scripted:first", "mode": "free"}}
    found = judged(tmp_path, model, None, "free", models=writer, check=0)
    broken = [one for one in found if one["failed"] == ["rules", "consistency"]]
    assert broken and {(one["status"], one["refined"]["refiner"]) for one in broken} == {("refined", "consensus")}
    assert any(call["actor"] == "refiner" for call in read_records(tmp_path / "judge/calls.jsonl"))
