"""Training in several processes without SLURM."""

import math

import pytest
import torch
import transformers
from safetensors.torch import load_file

from socgym.core.errors import SocgymError
from socgym.core.records import write_records
from socgym.gym.config import SHIPPED
from socgym.gym.loop.config_files import read_loop_config
from socgym.models.settings import BackendSettings
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import train
from tests.support import REAL_MODEL, C, D
from tests.tiny_models import save_adapter
from tests.trainers.test_limit import tight, tuned
from tests.trainers.test_training import row

pytestmark = pytest.mark.cluster
ROWS = [row([(C, D)] * (index % 3), (C, D)[index % 2], group=index // 2) for index in range(13)]
# A random model is nearly even on any text, so only large steps move it far enough for the anchor to show.
ANCHORED = {"anchor": 100, "trl": {"learning_rate": 6e-3}}


def fit(model, folder, start_from=None, dtype="float32", trl=None, **settings):
    folder.mkdir()
    write_records(folder / "rows.jsonl", ROWS)
    chosen = TrainSettings(**settings, trl={"learning_rate": 1e-3, "warmup_steps": 0, "save_steps": 1, **(trl or {})})
    result = train(folder / "rows.jsonl", model, BackendSettings(dtype=dtype), start_from, chosen, folder / "train")
    return [entry["loss"] for entry in result["losses"]], load_file(next(folder.glob("train/*/*model.safetensors")))


def shipped_trainings():
    """Each different one, by the first config that has it."""
    configs = {path.stem: read_loop_config(path, {}) for path in sorted(SHIPPED.glob("*.yaml"), reverse=True)}
    return {
        (one.train.model_dump_json(), one.backend.dtype): pytest.param(one, id=name) for name, one in configs.items()
    }.values()


@pytest.fixture(scope="module")
def with_a_real_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (tokenizer := transformers.AutoTokenizer.from_pretrained(REAL_MODEL)).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, vocab_size=len(tokenizer))).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("config", shipped_trainings())
def test_every_shipped_training_takes_two_steps(config, with_a_real_template):
    """As it is written, but for its ranks, its batch and its length."""
    smaller = {"nodes": 1, "gpus_per_node": 1, "batch_size": 2, "trl": config.train.trl | {"max_steps": 2}}
    settings, home = config.train.model_copy(update=smaller), with_a_real_template.parent
    write_records(rows := home / "rows.jsonl", ROWS * 4)
    place, anchor = home / f"train-{id(config)}", home / f"anchor-{config.backend.dtype}"
    result = train(rows, str(with_a_real_template), config.backend, None, settings, place, anchor_place=anchor)
    assert (len(result["losses"]), result["zero"]) == (2, config.train.zero)


@pytest.mark.parametrize(
    ("recipe", "spread"),
    [
        ({"method": "sft"}, {}),
        ({"method": "sft", "lora": None}, {"zero": 2, "offload": True}),
        ({"method": "dpo", "lora": None}, {"zero": 3}),
        ({"method": "sft"}, {"zero": 3, "offload": True, "trl": {"activation_checkpointing": True}}),
        ({"method": "sft", "top_layers": 0.5, **ANCHORED}, {"zero": 2}),
        ({"method": "dpo", **ANCHORED}, {"zero": 3, "trl": ANCHORED["trl"] | {"activation_checkpointing": True}}),
    ],
    ids=["plain", "all weights, ZeRO-2", "all weights, ZeRO-3", "offload", "anchor, ZeRO-2", "anchor, ZeRO-3"],
)
def test_two_processes_train_as_one_does(tiny_models, tmp_path, recipe, spread):
    losses, weights = fit(tiny_models["qwen2"], tmp_path / "one", **recipe)
    spread_losses, spread_weights = fit(tiny_models["qwen2"], tmp_path / "two", gpus_per_node=2, **recipe | spread)
    assert spread_losses == pytest.approx(losses, rel=2e-3)
    if "anchor" in recipe:
        unanchored, _ = fit(tiny_models["qwen2"], tmp_path / "free", **recipe | {"anchor": 0})
        assert spread_losses != pytest.approx(unanchored, rel=1e-2)
    for name, weight in weights.items():
        # Adam turns rounding noise into a whole step where a gradient is nearly zero.
        assert ((spread_weights[name] - weight).abs() < 1e-4).float().mean() > 0.9, name


def test_a_later_round_of_dpo_under_zero_3_in_bfloat16_starts_from_its_own_reference(llama, tmp_path):
    save_adapter(llama, tmp_path / "earlier", init_lora_weights=False)
    losses, weights = fit(
        llama, tmp_path / "run", tmp_path / "earlier", "bfloat16", method="dpo", gpus_per_node=2, zero=3
    )
    assert losses[0] == pytest.approx(math.log(2), abs=0.01)
    for name, earlier in load_file(tmp_path / "earlier/adapter_model.safetensors").items():
        torch.testing.assert_close(weights[name].float(), earlier, atol=0.01, rtol=0)
        assert not weights[name].equal(earlier.to(weights[name].dtype))


@pytest.mark.parametrize("zero", [0, 3])
def test_all_ranks_stop_together_at_the_limit_and_keep_an_earlier_step(llama, tmp_path, zero):
    spread = {"gpus_per_node": 2, "zero": zero, "batch_size": 2}
    result = tuned(llama, tmp_path, 0.02, tight(llama, tmp_path, 1.1), rows=64, lora=None, **spread)
    assert 0 < result["stopped"]["kept"] < result["steps"] < 32
    assert load_file(tmp_path / "train-1/model/model.safetensors")


def test_an_error_in_a_rank_is_named(llama, tmp_path):
    with pytest.raises(SocgymError, match=r"training failed: train\.lora: .*nowhere.*workers\.log"):
        fit(llama, tmp_path / "run", gpus_per_node=2, lora={"target_modules": ["nowhere"]})
