"""A model run by transformers alone: it reads whole texts, and takes any architecture that can be tuned."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
import transformers

from socgym.models.base import Message
from socgym.models.local.chat import Chat
from socgym.models.local.files import ModelFiles
from socgym.models.local.loading import attach_adapter, load_weights, pick_device
from socgym.models.local.memory import release_memory
from socgym.models.local.packed_linear import pack_frozen_layers
from socgym.models.sequences import shared_length
from socgym.models.settings import BackendSettings
from socgym.models.thinking import split_thinking

_WINDOW = 512
_BATCH = 40


class PlainModel:
    def __init__(self, files: ModelFiles, settings: BackendSettings, adapter: Path | None) -> None:
        self._files, self._settings, self._adapter = files, settings, adapter
        self._device, self._chat = pick_device(settings), Chat(files)
        self.tokenizer = self._chat.tokenizer

    @cached_property
    def network(self) -> Any:
        """Loads the weights, on first use."""
        # A model that vLLM spreads over several GPUs may not fit on one.
        is_spread = self._device.type == "cuda" and self._settings.vllm.tensor_parallel_size > 1
        model = load_weights(self._files, self._settings.dtype, device_map="auto" if is_spread else None)
        model = model if is_spread else model.to(self._device)
        ends = model.generation_config.eos_token_id
        stops = {self._chat.end_of_turn, self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        # The model's own config may sample, or penalise repeats.
        model.generation_config = transformers.GenerationConfig(
            do_sample=False, eos_token_id=sorted(stops - {None}), pad_token_id=self._chat.end_of_turn
        )
        model = attach_adapter(model, self._adapter).get_base_model() if self._adapter else model
        rounded = {"allow_bfloat16": self._settings.cpu_bfloat16, "allow_int8": self._settings.cpu_int8}
        if any(rounded.values()):
            pack_frozen_layers(model.base_model.requires_grad_(False), training=False, **rounded)
        return model.eval()

    @torch.inference_mode()
    def surprise(self, text: str) -> tuple[float, int]:
        """The negative log-likelihood in nats, and the tokens that it covers: all but the first."""
        begin = self.text_tokens("")
        tokens = self.text_tokens(text)[len(begin) :]
        step, nats = min(_WINDOW, self._chat.context_length) - len(begin) - 1, 0.0
        for start in range(0, len(tokens) - 1, step):
            window = torch.tensor(begin + tokens[start : start + step + 1], device=self.network.device)
            logits = self.network(input_ids=window[None], use_cache=False).logits[0, len(begin) : -1].float()
            nats += torch.nn.functional.cross_entropy(logits, window[len(begin) + 1 :], reduction="sum").item()
        return nats, max(len(tokens) - 1, 0)

    def text_tokens(self, text: str) -> list[int]:
        """After the token with which the model's texts begin, if it has one."""
        begin = [token for token in self.tokenizer("a")["input_ids"][:1] if token == self.tokenizer.bos_token_id]
        return [*begin, *self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]]

    def exchange_tokens(self, messages: list[Message], reply: str) -> tuple[list[int], int]:
        """Also the place where the reply begins."""
        prompt, whole = self._chat.encode(messages, ["", reply])
        return [*whole, self._chat.end_of_turn], shared_length([prompt, whole])

    @torch.inference_mode()
    def predictions(self, tokens: list[int], last: int, count: int) -> tuple[list[list[int]], list[list[float]]]:
        """After each of the `last` tokens, the `count` likeliest next ones and their chances."""
        given = torch.tensor([tokens], device=self.network.device)
        chances = self.network(input_ids=given, use_cache=False).logits[0, -last:].float().softmax(-1)
        top = chances.topk(min(count, chances.shape[1] - 1))
        return top.indices.tolist(), top.values.double().round(decimals=7).tolist()

    def greedy_replies(self, prompts: Sequence[str], max_tokens: int) -> Iterator[str | None]:
        """None for a prompt that leaves no room for its reply."""
        for start in range(0, len(prompts), _BATCH):
            asked = [self._chat.encode([{"role": "user", "content": one}])[0] for one in prompts[start:][:_BATCH]]
            room = self._chat.context_length - max_tokens
            replies = self._generate([tokens for tokens in asked if len(tokens) <= room], max_tokens)
            yield from (next(replies) if len(tokens) <= room else None for tokens in asked)

    def close(self) -> None:
        if vars(self).pop("network", None) is not None:
            release_memory()

    def _generate(self, prompts: list[list[int]], max_tokens: int) -> Iterator[str]:
        width, model = max(map(len, prompts)), self.network
        padded = [[self._chat.end_of_turn] * (width - len(tokens)) + tokens for tokens in prompts]
        mask = [[0] * (width - len(tokens)) + [1] * len(tokens) for tokens in prompts]
        written = model.generate(
            input_ids=torch.tensor(padded, device=model.device),
            attention_mask=torch.tensor(mask, device=model.device),
            max_new_tokens=max_tokens,
        )
        for row in written[:, width:].tolist():
            reply = list(takewhile(lambda token: token not in model.generation_config.eos_token_id, row))
            yield split_thinking(self.tokenizer.decode(reply))[1]
