"""Generating for a program, with the stop strings, penalties and log-probabilities that it may ask for."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import torch

from socgym.core.records import Json
from socgym.models.base import AT_MAX_TOKENS, Reply, Sampling
from socgym.models.local.jobs import Generating


class Relaying(Generating):
    def __init__(
        self,
        prompt: list[int],
        sampling: Sampling,
        seed: int,
        stop_tokens: Collection[int],
        grammar: Any,
        asked: Json,
        tokenizer: Any,
    ) -> None:
        super().__init__(prompt, sampling, seed, stop_tokens, grammar)
        self._asked, self._tokenizer, self._chances = asked, tokenizer, list[Json]()
        self._stops: list[str] = asked.get("stop", [])
        self._longest_stop = max((len(stop.encode()) for stop in self._stops), default=0)

    def advance(self, log_probabilities: torch.Tensor) -> bool:
        written, row = len(self.tokens), log_probabilities[0]
        is_done = super().advance(self._penalised(log_probabilities))
        if self._asked.get("logprobs") and len(self.tokens) > written:
            likeliest = row.topk(self._asked.get("top_logprobs", 0)).indices.tolist()
            others = [self._token(token, row) for token in likeliest]
            self._chances.append({**self._token(self.tokens[-1], row), "top_logprobs": others})
        if self._stops:
            ending = self._tokenizer.decode(self.tokens[-self._longest_stop - 1 :])
            self.stopped |= any(stop in ending for stop in self._stops)
        return is_done or self.stopped

    def reply(self) -> Reply:
        text = self._tokenizer.decode(self.tokens)
        text = min((text.partition(stop)[0] for stop in self._stops), key=len, default=text)
        counts: Json = {"prompt_tokens": len(self.shareable) + 1, "completion_tokens": len(self.tokens)}
        counts |= {"logprobs": self._chances} if self._asked.get("logprobs") else {}
        return replace(Reply.written(text, "" if self.stopped else AT_MAX_TOKENS), relayed=counts)

    def _penalised(self, log_probabilities: torch.Tensor) -> torch.Tensor:
        each, once = self._asked.get("frequency_penalty", 0), self._asked.get("presence_penalty", 0)
        if not (self.tokens and (each or once)):
            return log_probabilities
        counts, lowered = Counter(self.tokens), log_probabilities.clone()
        lowered[0, list(counts)] -= lowered.new_tensor([once + each * count for count in counts.values()])
        return lowered

    def _token(self, token: int, row: torch.Tensor) -> Json:
        text = self._tokenizer.decode([token])
        return {"token": text, "logprob": float(row[token]), "bytes": list(text.encode())}
