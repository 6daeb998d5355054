import asyncio
import math
from dataclasses import replace

import pytest
import torch
import transformers
from safetensors.torch import load_file

from socgym.core.errors import SocgymError
from socgym.core.records import write_records
from socgym.models.local.backend import LocalModel
from socgym.models.local.chat import Chat
from socgym.models.local.files import find_model
from socgym.models.local.packed_linear import pack_frozen_layers
from socgym.models.settings import BackendSettings
from socgym.trainers.callbacks import Bookkeeping
from socgym.trainers.muon import BatchedMuon
from socgym.trainers.rows import dpo_example, sft_examples
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import train
from socgym.trainers.trl_trainers import TargetCollator
from tests.support import C, D, prompt_for


def row(past=(), chosen=C, chance=0.7, group=0, **wording):
    prompt = prompt_for(past, {"persona": {}}, **wording)
    replies = {a: {"text": prompt.write({"action": a}), "ends_turn": prompt.is_complete({"action": a})} for a in (C, D)}
    return {
        "prompt": prompt.messages,
        "chosen": replies[chosen],
        "rejected": replies[D if chosen == C else C],
        "distribution": [{**replies[C], "probability": chance}, {**replies[D], "probability": 1 - chance}],
        "group": group,
    }


def fit(name, folder, rows, start_from=None, method="sft", batch_size=1, **trl):
    folder.mkdir(exist_ok=True)
    write_records(folder / "rows.jsonl", rows)
    settings = TrainSettings(method=method, batch_size=batch_size, trl={"learning_rate": 0.01, **trl})
    return train(folder / "rows.jsonl", name, BackendSettings(), start_from, settings, folder / "train")


def test_labels_cover_what_was_supplied_and_the_prompt_is_tokenised_as_served(tiny_model):
    chat = Chat(find_model(tiny_model, None))
    rows = [row(output="answer_only"), row([(C, D)], D, group=1)]
    batch = TargetCollator(chat.end_of_turn)(list(sft_examples(chat, rows, 1, share_prefixes=True)))
    labelled = [chat.tokenizer.decode(labels[labels != -100]) for labels in batch["labels"]]
    assert labelled == [
        '{"action": "Cooperate"}' + chat.tokenizer.decode(chat.end_of_turn),
        '{"action": "Defect", "reason": "',
    ]
    (served,) = chat.encode(rows[1]["prompt"], ['{"action": "'])
    assert batch["input_ids"][1, : len(served)].tolist() == served
    pair = dpo_example(chat, rows[1])
    assert (pair["prompt_ids"] + pair["rejected_ids"])[: len(served)] == served
    assert [chat.tokenizer.decode(pair[side]) for side in ("chosen_ids", "rejected_ids")] == [
        '{"action": "Defect", "reason": "',
        '{"action": "Cooperate", "reason": "',
    ]


def test_the_loss_is_told_which_rows_of_an_example_share_a_wording(llama):
    chat, orders = Chat(find_model(llama, None)), ["given", "reversed", "given"]
    rows = [
        row([(C, D)] * number, option_order=order) | {"wording": {"option_order": order}}
        for number, order in enumerate(orders)
    ]
    for own in ([0, 1], [0, 2]):
        (example,) = sft_examples(chat, [rows[place] for place in own], 1, share_prefixes=True)
        wordings = TargetCollator(chat.end_of_turn)([example])["target_places"][:, 3]
        assert len(wordings.unique()) == len({orders[place] for place in own})


def test_rows_that_share_a_prefix_train_as_they_would_apart(tiny_model, tmp_path):
    pasts = [(), [(C, C)], [(C, C), (D, C)]]
    shared = fit(tiny_model, tmp_path / "a", [row(past) for past in pasts], max_steps=4, logging_steps=1)
    rows = [row(past, group=index) for index, past in enumerate(pasts)]
    apart = fit(tiny_model, tmp_path / "b", rows, max_steps=4, logging_steps=1, batch_size=3)
    assert (shared["examples"], apart["examples"]) == (1, 3)
    assert [entry["loss"] for entry in shared["losses"]] == pytest.approx(
        [e["loss"] for e in apart["losses"]], rel=1e-3
    )


def test_a_distribution_is_learned_even_though_every_row_drew_one_answer(llama, tmp_path):
    fit(llama, tmp_path, [row(chance=0.7), row(chosen=D, chance=0.7)] + [row(chance=0.7)] * 4, max_steps=80)
    backend = LocalModel(llama, BackendSettings(), tmp_path / "train/adapter")
    scores = asyncio.run(backend.score(replace(prompt_for((), {"persona": {}}).score_request(), spellings=None)))
    assert scores.probabilities[0] == pytest.approx(0.7, abs=0.05)


def test_each_round_of_dpo_starts_from_its_own_reference(llama, tmp_path):
    first = fit(llama, tmp_path / "1", [row()] * 6, method="dpo")
    second = fit(llama, tmp_path / "2", [row()] * 6, tmp_path / "1/train/adapter", method="dpo")
    for result in (first, second):
        assert result["losses"][0]["loss"] == pytest.approx(math.log(2), abs=1e-4)
        assert result["losses"][-1]["loss"] < 0.6


@pytest.mark.parametrize("method", ["sft", "dpo"])
def test_interrupted_training_skips_a_torn_checkpoint_and_ends_like_unbroken_training(
    llama, tmp_path, monkeypatch, capsys, method
):
    rows = [row([(C, D)] * (index % 3), group=index) for index in range(8)]
    options = {"method": method, "save_steps": 2}
    fit(llama, tmp_path / "earlier", rows, **options)
    options["start_from"] = tmp_path / "earlier/train/adapter"
    fit(llama, tmp_path / "unbroken", rows, **options)
    mark_complete = Bookkeeping.on_save

    def killed_while_saving(self, args, state, control, **_):
        if state.global_step == 6:
            raise KeyboardInterrupt
        mark_complete(self, args, state, control)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Bookkeeping, "on_save", killed_while_saving)
        fit(llama, tmp_path / "resumed", rows, **options)
    fit(llama, tmp_path / "resumed", rows, **options)
    assert (
        "Passing over checkpoint-6, which was only partly written\nTraining goes on from step 4"
        in capsys.readouterr().err
    )
    adapters = [
        load_file(tmp_path / name / "train/adapter/adapter_model.safetensors") for name in ("unbroken", "resumed")
    ]
    torch.testing.assert_close(*adapters)


def test_packed_layers_give_ordinary_gradients(llama):
    gradients = []
    for packed in (False, True):
        model = transformers.AutoModelForCausalLM.from_pretrained(llama).requires_grad_(False)
        if packed:
            pack_frozen_layers(model, training=True)
        embeddings = torch.linspace(-1, 1, 5 * 32).reshape(1, 5, 32).requires_grad_()
        model(inputs_embeds=embeddings).logits[..., 3].sum().backward()
        gradients.append(embeddings.grad)
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("trl", "message"),
    [
        ({"learning_rte": 1}, "did you mean 'learning_rate'"),
        ({"learning_rate": "fast"}, "must be a number"),
        ({"learning_rate": 0}, "adapter that is empty"),
    ],
)
def test_bad_trainer_settings_are_named(llama, tmp_path, trl, message):
    with pytest.raises(SocgymError, match=message):
        fit(llama, tmp_path, [row()], **trl)


def test_batched_muon_follows_torchs():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(8, 40), (8, 40), (40, 8)]]
    ours, theirs = ([torch.nn.Parameter(matrix.clone()) for matrix in start] for _ in range(2))
    shared = {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.1}
    optimizers = BatchedMuon(ours, **shared), torch.optim.Muon(theirs, **shared, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=0.005, rtol=0)


@pytest.mark.parametrize("optimizer", ["trl", "muon"])
def test_dpo_on_a_tree_of_tokens_learns_what_trl_alone_does(llama, tmp_path, monkeypatch, optimizer):
    rows = [row([(C, D)] * (index % 3), [C, D][index % 2], history=["csv", "json"][index // 4]) for index in range(8)]
    write_records(tmp_path / "rows.jsonl", rows)
    trl = {"learning_rate": 0.01, "per_device_train_batch_size": 4, "num_train_epochs": 3}
    settings = TrainSettings(method="dpo", optimizer=optimizer, trl=trl)

    def losses(name):
        result = train(tmp_path / "rows.jsonl", llama, BackendSettings(), None, settings, tmp_path / name)
        return [entry["loss"] for entry in result["losses"]]

    as_one_tree = losses("tree")
    monkeypatch.setattr("socgym.trainers.shared_prefixes._MOST_TOKENS", 100)
    as_several = losses("trees")
    monkeypatch.setattr("socgym.trainers.fitting._takes_a_mask", lambda _: False)
    plain = pytest.approx(losses("plain"), rel=1e-3)
    assert as_one_tree == plain
    assert as_several == plain
    assert max(as_one_tree) - min(as_one_tree) > 0.005


@pytest.mark.parametrize("method", ["sft", "dpo"])
def test_a_whitened_training_resumes_to_the_same_adapter(llama, tmp_path, monkeypatch, method):
    write_records(
        tmp_path / "rows.jsonl", [row([(C, D)] * (n % 3), chance=0.2 + n % 3 / 4, group=n // 2) for n in range(12)]
    )

    def weights(name, whiten=True):
        trl = {"learning_rate": 0.01, "save_steps": 2}
        settings = TrainSettings(method=method, optimizer="muon", whiten=whiten, contrast=0.8, batch_size=1, trl=trl)
        train(tmp_path / "rows.jsonl", llama, BackendSettings(), None, settings, tmp_path / name)
        return torch.cat(
            [w.flatten() for w in load_file(tmp_path / name / "adapter/adapter_model.safetensors").values()]
        )

    def killed(self, args, state, control, **_):
        if state.global_step == 4:
            raise KeyboardInterrupt
        mark_complete(self, args, state, control)

    mark_complete, unbroken = Bookkeeping.on_save, weights("unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Bookkeeping, "on_save", killed)
        weights("broken")
    assert torch.allclose(weights("broken"), unbroken, atol=1e-5)
    assert not torch.allclose(weights("plain", whiten=False), unbroken, atol=1e-2)
