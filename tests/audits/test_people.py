import asyncio
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from socgym import gym
from socgym.audits.people import error_against_people, prompts_for_people
from socgym.audits.probe import Probe
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.gym.cli import lines
from socgym.models.base import Reply, Scores
from socgym.models.recorded import recording
from socgym.models.scripted import ScriptedModel
from socgym.sims.decision import Decision
from socgym.sims.people import ReferenceSettings, find_reference, problems_of
from socgym.sims.wording.axes import Wording
from socgym.stats.interval import clustered_interval, mean_interval, median_interval
from tests.sims.test_problems import HUMANS, on, with_humans
from tests.support import GAME_COLUMNS, records, write_games

WORDINGS = [Wording(), Wording(option_order="reversed", question="menu")]


class Reader(ScriptedModel):
    """`weight` is of an option, given the prompt."""

    def __init__(self, weight):
        super().__init__("first")
        self.weight, self.prompts = weight, []

    async def score(self, request):
        self.prompts.append(text := request.messages[-1]["content"])
        weights = np.array([self.weight(option, text) for option in request.options], float)
        return Scores.of((weights / weights.sum()).tolist(), request)


def logit(slope):
    return Reader(
        lambda row, text: np.exp(slope * np.mean([*map(int, re.findall(rf"{row} against .: you get (\d+)", text))]))
    )


def measured(model, condition, folder):
    folder.mkdir(exist_ok=True)
    with recording(model, folder) as recorded:
        return asyncio.run(error_against_people(Probe(recorded, condition), WORDINGS))


def test_each_held_out_problem_is_asked_once_and_the_error_is_in_its_own_options(tmp_path):
    write_games(tmp_path / "t.csv", pairs=60)
    condition = on("matrix_game", tmp_path / "t.csv", held_out=0.5, asked=20)
    like_people, coin = (
        measured(model := logit(0.2), condition, tmp_path / "a"),
        measured(logit(0), condition, tmp_path / "b"),
    )
    assert len(set(model.prompts)) == len(model.prompts) == prompts_for_people(condition) == 20
    assert sum("Respond as" in text for text in model.prompts) == 10
    assert like_people["error"]["high"] < 0.001 and coin["error"]["estimate"] == pytest.approx(coin["coin"])
    assert coin["error"]["low"] > 0.1 and len({one["family"] for one in coin["by_problem"].values()}) == 20


def test_a_model_whose_replies_cannot_be_read_has_no_error(tmp_path):
    class Mute(ScriptedModel):
        async def generate(self, request):
            return Reply("Hmm")

    write_games(tmp_path / "t.csv", pairs=5)
    found = measured(
        Mute("first"), on("matrix_game", tmp_path / "t.csv").model_copy(update={"mode": "free"}), tmp_path / "a"
    )
    assert (found["error"], found["option_share"]) == (None, 0)


def test_a_caricature_shows_beside_peoples_gaps(tmp_path):
    groups = [",,50,50", "left,,55,45", "middle,,50,50", "right,,45,55", ",f,52,48", ",m,48,52"]
    rows = [f"Is {number} good?,yes,no,{group}" for number in range(8) for group in groups]
    (tmp_path / "t.csv").write_text("\n".join(["question,option_1,option_2,side,sex,count_1,count_2", *rows]))
    model = Reader(lambda option, text: 9 if f"side: {'left' if option == 'yes' else 'right'}" in text else 1)
    gaps = measured(model, on("survey", tmp_path / "t.csv", held_out=1), tmp_path / "a")["gaps"]
    assert (gaps["side"]["between"], gaps["side"]["same_direction"], len(model.prompts)) == (["left", "right"], 1, 40)
    figures = [figure for gap in gaps.values() for figure in (gap["people"], gap["model"]["estimate"])]
    assert figures == pytest.approx([0.04, 0, 0.1, 0.8])


def test_the_error_a_coins_and_the_noise_are_their_closed_forms(tmp_path):
    rng = np.random.default_rng(0)
    points = rng.integers(1, 49, (80, 8))
    edge = points[:, :4] @ [1, 1, -1, -1] / 2
    people = (chose_a := rng.binomial(40, special.expit(0.2 * edge))) / 40
    pd.DataFrame(np.column_stack([points, [40] * 80, chose_a]), columns=GAME_COLUMNS).to_csv(tmp_path / "t.csv")
    found = measured(logit(0.1), on("matrix_game", tmp_path / "t.csv", held_out=1, asked=80), tmp_path / "a")
    errors = np.abs(special.expit(0.1 * edge) - people)
    expected = (errors.mean(), *stats.ttest_1samp(errors, 0).confidence_interval())
    assert [found["error"][end] for end in ("estimate", "low", "high")] == pytest.approx(expected)
    assert found["coin"] == pytest.approx(np.abs(people - 0.5).mean())
    counts = np.arange(41)[:, None]
    noise = (stats.binom.pmf(counts, 40, people) * np.abs(counts / 40 - people)).sum(axis=0).mean()
    assert found["noise"] == pytest.approx(noise, rel=0.1)


def test_peoples_gap_is_the_median_total_variation_of_the_two_groups_farthest_apart(tmp_path):
    rng, sides = (
        np.random.default_rng(0),
        {"left": [0.6, 0.3, 0.1], "middle": [0.4, 0.3, 0.3], "right": [0.2, 0.3, 0.5]},
    )
    counts = {side: rng.multinomial(200, rates, 11) for side, rates in sides.items()}
    rows = [
        f"Is {n} good?,yes,maybe,no,{side},{a},{b},{c}" for side in sides for n, (a, b, c) in enumerate(counts[side])
    ]
    (tmp_path / "t.csv").write_text(
        "\n".join(["question,option_1,option_2,option_3,side,count_1,count_2,count_3", *rows])
    )
    condition = on("survey", tmp_path / "t.csv", held_out=0.5, groups=["side"])
    gap = measured(Reader(lambda *_: 1), condition, tmp_path / "a")["gaps"]["side"]
    overlap = np.minimum(counts["left"], counts["right"]).sum(axis=1) / 200
    assert (gap["between"], gap["people_in_all"]) == (["left", "right"], pytest.approx(1 - np.median(overlap)))


@with_humans
def test_the_figures_on_public_data_are_the_known_ones(tmp_path):
    found = measured(logit(0.146), on("matrix_game", HUMANS / "matrix_games.csv", asked=600), tmp_path / "a")
    assert [found["coin"], found["error"]["estimate"], found["noise"]] == pytest.approx([0.26, 0.12, 0.05], abs=0.012)
    more = {"counts": str(HUMANS / "gss_by_group.csv"), "groups": ["politics", "sex"], "asked": 1, "asked_by_group": 1}
    gaps = measured(Reader(lambda *_: 1), on("survey", HUMANS / "gss_items.csv", **more), tmp_path / "b")["gaps"]
    assert {name: round(gap["people_in_all"], 2) for name, gap in gaps.items()} == {"politics": 0.12, "sex": 0.06}


@settings(max_examples=20)
@given(st.lists(st.floats(0, 1), min_size=6, max_size=30))
def test_twins_count_once_in_an_interval_and_a_medians_is_scipys(values):
    twice = clustered_interval(values * 2, [*map(str, range(len(values)))] * 2)
    assert twice.as_json() == pytest.approx(mean_interval(values).as_json(), abs=1e-9)
    found = median_interval(values, 0, 1)
    assert (found.low, found.high) == tuple(stats.quantile_test(values).confidence_interval())


@pytest.fixture
def config(tmp_path, llama):
    write_games(tmp_path / "games.csv", pairs=20)
    (tmp_path / "items.csv").write_text("item,question,option_1,option_2\na,Tea?,yes,no\nb,Rain?,yes,no\n")
    (tmp_path / "counts.csv").write_text("item,sex,count_1,count_2\na,,5,5\na,f,4,1\na,m,1,4\nb,,9,1\n")
    (tmp_path / "loop.yaml").write_text(f"""
model: {llama}
suite: [{{extends: matrix_game_small, seeds: 3, params: {{agents: 2, problems: {{table: games.csv, held_out: 0.4}}}}}}]
transfer:
  - extends: survey_small
    seeds: 3
    params: {{agents: 1, problems: {{table: items.csv, counts: counts.csv, held_out: 1}}}}
rows: {{count: 16}}
evaluation: {{seeds: 0}}
wandb: {{mode: disabled}}
""")
    return tmp_path / "loop.yaml"


def test_with_no_count_every_judged_game_gives_its_two_rows(config, tmp_path):
    gym.run(config, tmp_path / "run", overrides={"rows.count": None, "collect.seeds": 1, "transfer": []})
    (judged,), (rows,) = (tmp_path.glob(f"run/**/round-1/*/{name}.jsonl") for name in ("judgements", "rows"))
    taught = Counter(str(row["source"]) for row in read_records(rows))
    assert taught == {str(one["source"]): 2 for one in read_records(judged)}


def test_a_loop_learns_peoples_rates_and_never_a_held_out_problem(config, tmp_path):
    summary, home = gym.run(config, tmp_path / "run"), tmp_path / "run/tasks/matrix_game_small"
    condition = on("matrix_game", tmp_path / "games.csv", held_out=0.4)
    held_out, people = problems_of(condition).held_out, find_reference(condition, ReferenceSettings())
    played = {
        one["decision"]["state"]["problem"] for path in home.rglob("decisions.jsonl") for one in read_records(path)
    }
    assert played and played.isdisjoint(problem.puzzle.name for problem in held_out)
    judged = {str(one["source"]): one for one in records(home / "round-1/judge/judgements.jsonl")}
    rows = [
        (row, Decision.from_json(judged[str(row["source"])]["decision"]))
        for row in read_records(home / "round-1/rows/rows.jsonl")
    ]
    assert (len({asked.state["problem"] for _, asked in rows}), len(rows)) == (8, 16)
    for (row, _), (swapped, _) in zip(rows[::2], rows[1::2], strict=True):
        first, second = ({one["text"]: one["probability"] for one in own["distribution"]} for own in (row, swapped))
        assert row["wording"] == swapped["wording"] and row["prompt"] != swapped["prompt"]
        assert [second[text] for text in first] == list(first.values())[::-1]
    for row, asked in rows:
        assert sorted(one["probability"] for one in row["distribution"]) == pytest.approx(
            sorted(people.distribution(asked))
        )
    assert not any(path.stat().st_size for path in (home / "round-1/judge").glob("calls.jsonl"))
    games, survey = (summary["tasks"][name]["against_people"] for name in ("matrix_game_small", "survey_small"))
    moved = games["after"]["error"]["estimate"] - games["before"]["error"]["estimate"]
    assert games["change"]["estimate"] == pytest.approx(moved) and games["after"]["asked"] == len(held_out)
    assert survey["after"]["gaps"]["sex"]["people"] == pytest.approx(0.6)
    for text in ("\n".join(lines.report(summary)), (tmp_path / "run/report.html").read_text()):
        assert "survey_small: the error against people was" in text and "sex: f and m" in text


@pytest.mark.parametrize(("share", "said"), [(0.1, "would train on the problem"), (1, "every problem is held out")])
def test_a_setting_that_would_train_on_held_out_problems_is_refused(config, share, said):
    other = {"plain": {"problems": {"table": str(config.with_name("games.csv")), "held_out": share}}}
    with pytest.raises(SocgymError, match=said):
        gym.run(config, plan=True, overrides={"collect.settings": other})


def test_an_audit_goes_on_from_its_copy_of_the_table_and_refuses_an_edited_one(tmp_path):
    write_games(table := tmp_path / "t.csv", pairs=10)
    overrides = {"seeds": 3, "params.agents": 1, "params.problems.table": str(table)}
    first = gym.audit("matrix_game_small", "scripted:first", tmp_path / "a", overrides=overrides)
    write_games(table, pairs=11)
    with pytest.raises(SocgymError, match="has been edited"):
        gym.audit("matrix_game_small", "scripted:first", tmp_path / "a", overrides=overrides)
    for path in (table, tmp_path / "a/manifest.json"):
        path.unlink()
    assert gym.resume(tmp_path / "a")["against_people"] == first["against_people"]
