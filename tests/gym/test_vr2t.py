import pytest

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.core.stage import read_stage
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.evaluation import describe_rise
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.steps import _play_and_judge
from socgym.judges import bench
from socgym.models.lineup import Lineup
from socgym.models.local import backend as local
from socgym.models.local.files import adapter_digest
from socgym.models.scripted import ScriptedModel
from tests.judges.support import dislikes, imported, judge_that, judgements, served
from tests.mock_server import MockServer, completion, error
from tests.support import scenario_file, socgym

MENDED = '{"action": "Cooperate", "reason": "Peace pays."}'


def test_a_judge_joins_any_recipe_and_replaces_the_one_that_it_names():
    given = {"judge": "openai:strong", "judge.models.verifier.backend.base_url": ["http://127.0.0.1:1/v1"]}
    assert read_loop_config("jury", given).judge.used_verifiers[-2:] == ["reference", "model"]
    judge = read_loop_config("vr2t-llama-3.2-1b-dpo", given).judge
    assert {(one.model, one.backend.dtype) for one in judge.played_by_models.values()} == {("openai:strong", "float32")}
    assert socgym("run", "vr2t", "--judge", "openai:strong", "--set", "suite=bystander", "--plan").returncode == 0


def test_naming_the_recipes_own_judge_keeps_its_settings():
    usual = read_loop_config("vr2t", {}).judge.models["verifier"]
    assert read_loop_config("vr2t", {"judge": usual.model}).judge.models["verifier"] == usual
    assert not read_loop_config("vr2t", {"judge": "scripted:last"}).judge.models["verifier"].backend.cpu_int8


def test_the_recipes_beta_is_for_dpo_alone_and_yields_to_the_users():
    def betas(**given):
        train = read_loop_config("vr2t", {"train.method": "sft+dpo", **given}).train
        return [one.trl_arguments().get("beta") for one in train.in_turn()]

    assert (betas(), betas(**{"train.trl.beta": 2})) == ([None, 0.1], [None, 2])


def test_a_large_rise_is_given_as_a_multiple():
    assert describe_rise({"estimate": 0.25, "low": -0.1, "high": 2.5}) == "+25% (-10% to +250%)"
    assert describe_rise({"estimate": 20.5, "low": 10, "high": 41}) == "21.5-fold (11.0 to 42.0)"


def test_the_plan_prices_a_hosted_judge():
    judge = {"judge": "openai:strong", "judge.models.verifier.backend.prices": {"prompt": 2, "reply": 8}}
    plan = gym.run("vr2t", plan=True, overrides=judge | {"rounds": 1})["plan"]
    assert plan["cost"] == pytest.approx((2 * plan["judge_prompt_tokens"] + 8 * plan["judge_reply_tokens"]) / 1e6)
    assert plan["judge_prompt_tokens"] > 250 * 300 and plan["judge_reply_tokens"] > 0


def test_vr2t_runs_sft_and_then_dpo_on_a_users_scenario(llama, tmp_path):
    mine = scenario_file(tmp_path, phases=[{"decide": "move", "question": "Do you strike?", "options": ["yes", "no"]}])
    small = {"suite": mine, "seeds": 3, "params": {"agents": 2, "rounds": 1}, "sampling.max_tokens": 3, "rounds": 2}
    small |= {"judge": "scripted:last", "judge.check": 0, "judge.thresholds.model": 0.5, "wandb.mode": "disabled"}
    small |= {
        "model": llama,
        "train.method": "sft+dpo",
        "train.trl.beta": 0.5,
        "train.anchor": 0,
        "evaluation.seeds": 0,
    }
    summary = gym.run("vr2t", out := tmp_path / "run", overrides=small | {"train.trl.learning_rate": 1e-4})
    for number, one in enumerate(summary["rounds"], start=1):
        place = out / f"round-{number}"
        assert one["judge"]["refiners"].keys() == {"model"} and one["train"]["sft"]["steps"] and one["train"]["steps"]
        assert read_stage(place / "train").config["start_from"] == adapter_digest(place / "train-sft/adapter")
    assert "How refinement moved the answers in round 2" in (out / "report.html").read_text()
    files = {path.name: path for path in gym.export(out, dataset=True)}
    assert "rejected" in next(read_records(files["round-2-dpo.jsonl"]))
    assert "completion" in next(read_records(files["round-2-sft.jsonl"]))


@pytest.mark.parametrize("refusal", [completion(), error(400, "No log probabilities here")], ids=["none", "rejects"])
def test_a_hosted_models_replies_are_judged_trained_on_and_exported_with_defaults(llama, tmp_path, refusal):
    with MockServer(lambda body: refusal if body.get("logprobs") else completion()) as player:
        hosted = {"backend.base_url": [player.url], "mode": "free", "params.rounds": 2}
        gym.simulate("prisoners_dilemma", "openai:weak", tmp_path, seeds=1, overrides=hosted)
        with MockServer(judge_that(dislikes("Trust"), mended=MENDED)) as judge:
            result = gym.judge(tmp_path, overrides=served(judge))
    assert (result["scored_by"].keys(), result["refined"]) == ({"rules", "model"}, 4)
    assert "consistency and reference verifiers were left out" in result["notes"][0]
    with pytest.raises(SocgymError, match="no tuned model"):
        gym.export(tmp_path, model=True)
    trained = gym.train(tmp_path, method="dpo", overrides={"model": llama})
    assert trained["rows"] == 4 and "perplexity on ordinary text went from" in trained["general"]["why"]
    assert "model.safetensors" in {path.name for path in gym.export(tmp_path, model=True)}
    card = (tmp_path / "export/model/README.md").read_text()
    assert "not been audited" in card and "General ability" in card and str(tmp_path) not in card
    assert "verifier: openai:judge" in card and "simulations by openai:weak" in card
    assert gym.export(tmp_path)


def test_rows_from_a_judge_at_chance_are_not_exported_and_an_unchecked_judge_is_on_the_card(tmp_path):
    for name, check in (("checked", 6), ("unchecked", 0)):
        gym.simulate("prisoners_dilemma", "scripted:random", tmp_path / name, seeds=1, overrides={"params.rounds": 2})
        judges = {"judge.models.verifier": "scripted:last", "judge.verifiers": ["model"], "judge.check": check}
        gym.judge(tmp_path / name, overrides=judges | {"judge.thresholds.model": 0.1})
    with pytest.raises(SocgymError, match="no better than chance"):
        gym.export(tmp_path / "checked", dataset=True)
    gym.export(tmp_path / "unchecked", dataset=True)
    assert "judge.check is 0" in (tmp_path / "unchecked/dataset/dataset.json").read_text()


def test_a_model_that_was_trained_on_an_import_is_exported(llama, tmp_path):
    gym.judge(folder := imported(tmp_path, ["Yes.", "No."]))
    gym.train(folder, overrides={"model": llama, "train.stop_on_harm": False})
    assert {"model.safetensors", "README.md"} <= {path.name for path in gym.export(folder, model=True)}


def test_a_judge_and_the_backbone_that_do_not_fit_take_turns_with_the_same_result(tiny_models, tmp_path, monkeypatch):
    models, most, load = [], [0], local.load_weights

    def counting(*arguments):
        most[0] = max(most[0], 1 + sum("scheduler" in vars(one) for one in models))
        return load(*arguments)

    opened = local.LocalModel.__init__
    monkeypatch.setattr(
        local.LocalModel, "__init__", lambda self, *given: (opened(self, *given), models.append(self))[0]
    )
    monkeypatch.setattr(local, "load_weights", counting)
    settings = {
        "judge.models.verifier": tiny_models["qwen2"],
        "judge.check": 0,
        "judge.verifiers": ["consistency", "model"],
    }
    found = []
    for name, megabytes, at_once in (("roomy", 1 << 20, 2), ("tight", 1, 1)):
        gym.simulate(
            "prisoners_dilemma", tiny_models["llama"], tmp_path / name, seeds=1, overrides={"params.rounds": 2}
        )
        monkeypatch.setenv("SLURM_MEM_PER_NODE", str(megabytes))
        most[0] = 0
        gym.judge(tmp_path / name, overrides=settings | {"judge.threshold": 0, "judge.thresholds.model": 0})
        assert most[0] == at_once
        found.append([one["scores"]["model"] for one in judgements(tmp_path / name)])
    assert found[0] == pytest.approx(found[1], abs=1e-4)


def test_the_tasks_of_a_loop_share_one_opening_of_their_judge(tmp_path, monkeypatch):
    opened, open_model = [], bench.open_model
    monkeypatch.setattr(bench, "open_model", lambda name, *rest: (opened.append(name), open_model(name, *rest))[1])
    tasks = [{"extends": name, "params": {"rounds": 1}} for name in ("vaccination", "migration")]
    given = {"suite": tasks, "judge": "scripted:last", "judge.check": 0, "evaluation.seeds": 0, "judge.sample": 2}
    loop = Loop(read_loop_config("vr2t", given), tmp_path)
    judged = _play_and_judge(loop, 1, Lineup.of(ScriptedModel("random")))
    assert ([one["judge"]["replies"] for one in judged.values()], opened) == ([2, 2], ["scripted:last"])
