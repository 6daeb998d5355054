import re
from pathlib import Path
from statistics import fmean

import pytest
import torch
from safetensors.torch import load_file

from socgym.audits.general.instructions import instructions
from socgym.audits.general.texts import texts_for
from socgym.core.errors import SocgymError
from socgym.core.records import read_json, read_records, write_json, write_records
from socgym.models.local.files import find_model
from socgym.models.local.plain import PlainModel
from socgym.models.settings import BackendSettings
from socgym.trainers.anchor import anchor_weight, material, write_anchor
from socgym.trainers.anchor_loss import divergence
from socgym.trainers.muon import rate_for
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import train
from tests.support import C, D
from tests.tiny_models import save_adapter
from tests.trainers.test_training import row


def tuned(model, folder, steps=16, **settings):
    folder.mkdir()
    write_records(folder / "rows.jsonl", [row([(C, D)] * (n % 2), chance=0.9, group=n) for n in range(steps)])
    chosen = TrainSettings(**{"batch_size": 1, "trl": {"learning_rate": 0.01}} | settings)
    place = folder.parent / "anchor"
    result = train(folder / "rows.jsonl", model, BackendSettings(), None, chosen, folder / "train", anchor_place=place)
    return folder / "train/adapter", result


@torch.no_grad()
def drift(model, adapter, anchor):
    network = PlainModel(find_model(model, None), BackendSettings(), adapter).network
    return fmean(divergence(network, piece, "cpu").item() for piece in read_records(anchor))


@pytest.mark.parametrize("method", ["sft", "dpo"])
def test_the_anchor_holds_the_model_near_the_untuned_one(llama, tmp_path, method):
    free, _ = tuned(llama, tmp_path / "free", method=method)
    held, result = tuned(llama, tmp_path / "held", method=method, anchor=30)
    anchor = tmp_path / "anchor/pieces.jsonl"
    assert drift(llama, None, anchor) == pytest.approx(0, abs=1e-4)
    assert 0 < drift(llama, held, anchor) < drift(llama, free, anchor) / 2
    assert result["steps"] == 16


@pytest.mark.parametrize(("layers", "weight"), [(2, 1.2), (1_000_000, 0.6)])
def test_auto_holds_a_small_model_twice_as_firmly(llama, tmp_path, layers, weight):
    write_json(tmp_path / "config.json", read_json(Path(llama, "config.json")) | {"num_hidden_layers": layers})
    assert anchor_weight("auto", str(tmp_path), None) == weight
    assert anchor_weight(3, str(tmp_path), None) == 3


@pytest.mark.parametrize("given", ["high", True, 200, -1])
def test_an_anchor_is_a_weight_or_auto(given):
    with pytest.raises(SocgymError, match=r"must be (auto or )?a number"):
        TrainSettings.parse({"anchor": given}, "train")


def test_auto_trains_as_its_weight_does(llama, tmp_path):
    auto, same, other = (tuned(llama, tmp_path / str(one), steps=3, anchor=one)[1] for one in ("auto", 1.2, 0.6))
    assert auto["losses"] == same["losses"] != other["losses"]


def test_a_later_round_is_held_to_the_model_that_the_first_began_with(llama, tmp_path):
    save_adapter(llama, tmp_path / "earlier", init_lora_weights=False)
    anchor = write_anchor(llama, BackendSettings(), None, tmp_path / "anchor")
    assert write_anchor(llama, BackendSettings(), tmp_path / "earlier", tmp_path / "anchor") == anchor
    assert drift(llama, None, anchor) < 1e-4 < drift(llama, tmp_path / "earlier", anchor)


def test_only_the_top_layers_are_tuned(llama, tmp_path):
    adapter, _ = tuned(llama, tmp_path / "top", steps=2, top_layers=0.5, cpu_int8=True)
    names = load_file(adapter / "adapter_model.safetensors")
    assert {re.search(r"layers\.(\d+)", name)[1] for name in names} == {"1"}


def test_travel_sets_the_rate_by_the_size_of_the_frozen_weights_unless_one_is_given(llama, tmp_path):
    def moved(name, **settings):
        adapter, _ = tuned(llama, tmp_path / name, steps=1, optimizer="muon", **settings)
        weights = load_file(adapter / "adapter_model.safetensors")
        return sum(weight.norm().item() for key, weight in weights.items() if "lora_B" in key)

    given = moved("given", travel=60)
    # The tiny model's weights have a size of 0.2.
    assert moved("travel", travel=60, trl={}) == pytest.approx(given * (60 * 0.2 / 800) / 0.01, rel=0.03)


def test_a_short_training_takes_no_larger_steps_than_one_of_200_steps_and_800_rows():
    assert rate_for(6, 1, 60, 4) == rate_for(6, 1, 200, 4) == rate_for(6, 1, 10, 64) == 2 * rate_for(6, 1, 400, 4)
    assert rate_for(6, 1, 240, 1) == rate_for(6, 1, 60, 4) / 4


def test_the_anchor_shares_nothing_with_what_measures_harm():
    def runs(texts):
        every = [re.findall(r"\w+", text.casefold()) for text in texts]
        return {tuple(words[start : start + 5]) for words in every for start in range(max(len(words) - 4, 1))}

    given = material()
    anchored = runs([*given["texts"], *(text for exchange in given["exchanges"] for text in exchange)])
    assert not anchored & runs([*texts_for(None)["ordinary"], *(one.prompt for one in instructions())])
