"""Knowing before queueing: memory, time, GPUs for judges, and the proof of a node."""

import asyncio
import json
import re

import pytest
import torch
import transformers

from socgym import gym
from socgym.audits.sharing import ANSWER_TOKENS, new_share
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.gym.graph.speeds import Speeds, save_speeds
from socgym.gym.loop.config_files import read_loop_config
from socgym.models.cards import gpu_memory_of
from socgym.models.local import network
from socgym.models.local.backend import LocalModel
from socgym.models.local.chat import Chat
from socgym.models.local.files import find_model
from socgym.models.scripted import ScriptedModel
from socgym.models.served import vllm_process
from socgym.models.settings import BackendSettings
from socgym.models.sizes import Size
from socgym.sims.condition import Condition
from socgym.sims.simulation import simulate
from socgym.trainers import launch, merging
from socgym.trainers.configs import check_settings
from socgym.trainers.settings import TrainSettings
from tests.support import REAL_MODEL
from tests.tiny_models import save_adapter

KEYS = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")
SIZES = {"1.5b": (1536, 8960, 28, 12, 2), "7b": (3584, 18944, 28, 28, 4), "72b": (8192, 29568, 80, 64, 8)}
SMALL = {"seeds": 3, "params.rounds": 2}


@pytest.fixture(autouse=True)
def no_measured_speeds(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def qwen(folder, size):
    """Its config, and nothing else."""
    (folder / size).mkdir(exist_ok=True)
    config = {"model_type": "qwen2", "vocab_size": 152_064, "max_position_embeddings": 32_768}
    (folder / size / "config.json").write_text(json.dumps(config | dict(zip(KEYS, SIZES[size], strict=True))))
    return str(folder / size)


def dry_run(folder, config="demo", profile="gpu_type: a100", **overrides):
    (folder / "cluster.yaml").write_text(profile)
    overrides = SMALL | {key.replace("__", "."): value for key, value in overrides.items()}
    return gym.submit(config, folder / "cluster.yaml", folder / "run", dry_run=True, overrides=overrides)


@pytest.mark.parametrize(
    "config",
    [
        transformers.Qwen2Config(**dict(zip(KEYS, SIZES["7b"], strict=True))),
        transformers.LlamaConfig(tie_word_embeddings=True, num_hidden_layers=4),
        transformers.MixtralConfig(num_hidden_layers=2),
    ],
    ids=lambda config: config.model_type,
)
def test_a_models_size_follows_from_its_config(config):
    with torch.device("meta"):
        built = transformers.AutoModelForCausalLM.from_config(config)
    assert Size.of(config.to_dict()).parameters == pytest.approx(built.num_parameters(), rel=1e-3)


def test_a_cards_memory_follows_from_its_name():
    names = ["a100", "a100-40gb", "NVIDIA_H200", "rtx4090", "a100_3g.20gb", "a10g", "ours", None]
    assert list(map(gpu_memory_of, names)) == [80, 40, 141, 24, 20, 24, None, None]


def test_a_job_that_cannot_fit_is_refused_with_settings_that_would(tmp_path):
    given = {"model": f"vllm:{qwen(tmp_path, '72b')}", "train.lora": None, "train.optimizer": "trl"}
    with pytest.raises(SocgymError, match="GB on each GPU, and has 80") as refusal:
        dry_run(tmp_path, **given)
    advice = re.findall(r"([\w.]+)=(\S+)", str(refusal.value))
    given |= {key: int(value) if value.isdigit() else value for key, value in advice}
    assert (given["backend.vllm.tensor_parallel_size"], given["train.zero"], given["train.nodes"]) == (4, 3, 4)
    assert dry_run(tmp_path, **given)["plan"]["gpu_memory_gb"] < 80


def test_a_plan_has_memory_hours_and_disk_and_the_jobs_follow_it(tmp_path):
    result = dry_run(tmp_path, model=qwen(tmp_path, "7b"), backend__dtype="bfloat16")
    plan, steps = result["plan"], {step["name"]: step for step in result["steps"]}
    assert 15 < steps["audit-0"]["gpu_memory_gb"] < 22
    assert plan["gpu_hours"] == pytest.approx(sum(step["gpu_hours"] for step in steps.values()))
    assert (plan["gpu_hours"] > 0, plan["disk_gb"] > 0, steps["report"]["gpus"]) == (True, True, 0)
    assert any("a guess for an A100" in one for one in plan["assumptions"])
    script = (tmp_path / "run/slurm/round-1-train.sbatch").read_text()
    assert ("--mem=24G" in script, "--time=0:30:00" in script) == (True, True)


def test_a_judge_gets_a_gpu_and_the_backbones_precision(tmp_path):
    given = {"model": qwen(tmp_path, "1.5b"), "judge": qwen(tmp_path, "7b")}
    assert (
        read_loop_config("demo", given | {"backend.dtype": "bfloat16"}).judge.models["verifier"].backend.dtype
        == "bfloat16"
    )
    steps = {step["name"]: step for step in dry_run(tmp_path, **given, backend__device="cpu")["steps"]}
    assert (steps["round-1-judge"]["gpus"], steps["round-1-train"]["gpus"]) == (1, 0)
    assert steps["round-1-judge"]["gpu_memory_gb"] > 28


def test_vllm_leaves_room_on_its_card(tmp_path, monkeypatch):
    monkeypatch.setattr(vllm_process, "gpu_memory_here", lambda: 80)
    settings = BackendSettings(dtype="bfloat16", cache_mb=8192)
    assert vllm_process.share_of_the_card(qwen(tmp_path, "7b"), settings) == pytest.approx(0.32, abs=0.02)
    assert vllm_process.share_of_the_card(qwen(tmp_path, "72b"), settings) == 0.9


def test_neighbouring_steps_share_a_job_and_a_vllm(tmp_path):
    jobs = dry_run(tmp_path, "qwen2.5-7b-sft", model=f"vllm:{qwen(tmp_path, '7b')}")["jobs"]
    with_a_server = [job for job in jobs if "audit" in job["name"] or "judge" in job["name"]]
    assert sum(job["tasks"] for job in with_a_server) == 5
    after = {job["name"]: job["after"] for job in jobs}
    assert after["round-2-train"] == ("audit-1+round-2-judge",)
    assert after["audit-1+round-2-judge"] == ("round-1-train",)


def test_what_would_stop_a_training_is_found_before_it(tmp_path, monkeypatch):
    with pytest.raises(SocgymError, match=r"train\.whiten needs more"):
        check_settings(
            TrainSettings(optimizer="muon", whiten=True), BackendSettings(), tmp_path, qwen(tmp_path, "1.5b")
        )
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(launch.importlib.util, "find_spec", lambda name: True)
    with pytest.raises(SocgymError, match="C compiler"):
        launch.require_compiler(TrainSettings(method="dpo"))


def test_a_16_bit_models_logits_are_not_rounded(llama, monkeypatch):
    heads = []
    monkeypatch.setattr(network.Network, "_skip_unread_tokens", lambda self, _: heads.append(self._model.lm_head))
    LocalModel(llama, BackendSettings(dtype="bfloat16")).scheduler  # noqa: B018
    logits = heads[0](torch.randn(32, dtype=torch.bfloat16))
    assert (logits != logits.bfloat16()).float().mean() > 0.9


@pytest.mark.parametrize("options", [{}, {"use_dora": True}])
def test_a_merge_in_shards_is_the_tuned_model(tiny_model, tmp_path, monkeypatch, options):
    monkeypatch.setattr(merging, "SHARD_BYTES", 40_000)
    tuned, tokens = (
        save_adapter(tiny_model, tmp_path / "adapter", init_lora_weights=False, **options),
        torch.arange(9)[None],
    )
    merging.save_merged(find_model(tiny_model, None), "float32", tmp_path / "adapter", tmp_path / "merged")
    assert len(list((tmp_path / "merged").glob("*.safetensors"))) > 2
    merged = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "merged")
    torch.testing.assert_close(merged(tokens).logits, tuned(tokens).logits, atol=1e-3, rtol=0)


def test_the_node_check_passes_here_and_its_speeds_reach_the_plan(llama):
    assert gym.run("demo", plan=True, overrides=SMALL | {"model": llama})["plan"]["hours"] is None
    checks = {check["name"]: check for check in gym.doctor(gpu=True)}
    assert all(checks[name]["ok"] for name in ("scoring", "generation", "SFT", "DPO", "ranks", "speeds")), checks
    assert gym.run("demo", plan=True, overrides=SMALL | {"model": llama})["plan"]["hours"] > 0


def test_the_node_check_fails_a_node_that_computes_wrongly(monkeypatch):
    from socgym.gym.node_check.trials import Trials

    right = network.Network.forward
    monkeypatch.setattr(LocalModel, "_check_agreement", lambda *_: None)
    monkeypatch.setattr(network.Network, "forward", lambda *given: [one.flip(-1) for one in right(*given)])
    for name in ("sft", "dpo", "communication"):
        monkeypatch.setattr(Trials, name, lambda _: (True, ""))
    checks = {check["name"]: check["ok"] for check in gym.doctor(gpu=True)}
    assert (checks["scoring"], checks["generation"], "speeds" in checks) == (False, False, False)


def test_hours_count_what_a_cache_leaves_and_the_time_limit_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr("socgym.gym.api.cluster.settled_queue", lambda _: pytest.fail("a dry run queues nothing"))

    def audit(seeds):
        steps = dry_run(tmp_path, model=model, backend__dtype="bfloat16", seeds=seeds)["steps"]
        return next(step for step in steps if step["name"] == "audit-0")

    model = qwen(tmp_path, "7b")
    few, many = audit(100), audit(1000)
    assert many["most_hours"] > 5 * few["most_hours"]
    assert many["hours"] < 1.5 * few["hours"] < few["most_hours"], "two rounds have few distinct prompts"


@pytest.mark.parametrize(("scenario", "params"), [("prisoners_dilemma", {"rounds": 4}), ("migration", {"agents": 8})])
def test_the_share_of_new_tokens_is_near_what_a_model_computes(tmp_path, scenario, params):
    condition = Condition(scenario=scenario, params=params)
    asyncio.run(simulate(condition, ScriptedModel("random"), range(100, 140), tmp_path))
    requests = [call["request"] for call in read_records(tmp_path / "calls.jsonl")]
    chat = Chat(find_model(REAL_MODEL, None))
    prompts = [tuple(chat.encode(one["messages"])[0]) for one in requests]
    distinct = {hash(prompt[:end]) for prompt in set(prompts) for end in range(1, len(prompt) + 1)}
    computed = len(distinct) + ANSWER_TOKENS * len(set(prompts))
    assert 2 / 3 < new_share([condition], 40) / (computed / sum(map(len, prompts))) < 5 / 3


@pytest.mark.parametrize(
    ("parts", "profile", "refusal"),
    [
        (4, "gpus: 2", "uses 4 GPUs on a node, and gpus .* gives it 2"),
        (8, "gpu_type: a100", "must divide the 28 heads"),
    ],
)
def test_a_vllm_that_could_not_start_is_refused(tmp_path, parts, profile, refusal):
    with pytest.raises(SocgymError, match=refusal):
        dry_run(
            tmp_path, "demo", profile, model=f"vllm:{qwen(tmp_path, '7b')}", backend__vllm__tensor_parallel_size=parts
        )


def test_advice_keeps_to_the_gpus_that_a_node_has(tmp_path):
    given = {"model": f"vllm:{qwen(tmp_path, '72b')}", "backend.dtype": "bfloat16"}
    for gpus, advice in ((8, "tensor_parallel_size=8"), (4, "Use a smaller model")):
        with pytest.raises(SocgymError, match=advice):
            dry_run(tmp_path, "demo", f"{{gpus: {gpus}, gpu_memory: 40}}", **given)


def test_a_fit_that_is_unchecked_or_doubtful_is_said(tmp_path, capsys):
    dry_run(tmp_path, "demo", "memory: 8192M", model=qwen(tmp_path, "7b"))
    said = capsys.readouterr().err
    assert "set gpu_memory" in said and "the profile gives 8192M" in said


def test_a_job_with_a_local_judge_gets_its_time_from_the_plan_and_one_with_a_hosted_judge_the_most(tmp_path):
    def minutes(judge):
        (folder := tmp_path / f"with-{judge[-2:]}").mkdir()
        dry_run(folder, model=qwen(tmp_path, "1.5b"), judge=judge, judge__sample=10, backend__dtype="bfloat16")
        return re.search(r"--time=(\S+)", (folder / "run/slurm/round-1-judge.sbatch").read_text())[1]

    assert minutes(qwen(tmp_path, "7b")) < "2:00:00" < minutes("openai:strong") == "4:00:00"


def test_a_plan_names_a_model_that_it_cannot_size_or_that_is_too_large_for_this_machine(tmp_path, monkeypatch):
    def said(model):
        return " ".join(gym.run("demo", plan=True, overrides=SMALL | {"model": model})["plan"]["assumptions"])

    assert f"No config.json was found for {tmp_path / 'mistyped'}" in said(str(tmp_path / "mistyped"))
    assert ("would not fit here" in said(qwen(tmp_path, "72b")), "would not fit" in said(REAL_MODEL)) == (True, False)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1024")
    assert "GB of memory, and there are 1." in said(REAL_MODEL)


def test_a_plan_counts_8_bits_and_the_entailment_model(tmp_path):
    save_speeds(Speeds(device="a core", is_gpu=False, reading=6e10, writing=3e10, training=3e10))
    config = transformers.BartConfig()
    config.save_pretrained(tmp_path / "bart")
    with torch.device("meta"):
        gigabytes = 4 * transformers.BartModel(config).num_parameters() / 2**30

    def audit(**given):
        return gym.run("demo", plan=True, overrides=SMALL | {"model": qwen(tmp_path, "1.5b"), **given})["steps"][0]

    assert 2 < audit()["hours"] / audit(**{"backend.cpu_int8": True})["hours"] < 2.4
    entailed = audit(**{"judge.verifiers": ["entailment"], "judge.entailment_model": str(tmp_path / "bart")})
    assert entailed["memory_gb"] - audit()["memory_gb"] == pytest.approx(gigabytes, rel=0.02)


def test_each_job_asks_for_the_memory_of_the_models_that_it_holds(tmp_path):
    def gigabytes(name):
        return int(re.search(r"--mem=(\d+)G", (tmp_path / f"run/slurm/{name}.sbatch").read_text())[1])

    dry_run(tmp_path, "demo", "gpus: 0", model=qwen(tmp_path, "1.5b"), judge=qwen(tmp_path, "7b"))
    assert 10 < gigabytes("round-1-simulate") == gigabytes("general-0") < gigabytes("round-1-judge") / 3


def test_cards_without_bfloat16_are_advised_float16(tmp_path):
    served = {"model": f"vllm:{qwen(tmp_path, '7b')}"}
    for given, advice in (({}, "fit with backend.dtype=float16"), ({"backend.dtype": "bfloat16"}, "vLLM refuses")):
        with pytest.raises(SocgymError, match=advice):
            dry_run(tmp_path, "demo", "gpu_type: v100", **served, **given)
    assert dry_run(tmp_path, "demo", "gpu_type: v100", **served, backend__dtype="float16")["dry_run"]
