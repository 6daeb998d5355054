"""Scoring and generating, each as a series of spans for the network."""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import torch

from socgym.core.errors import SocgymError
from socgym.models.answer_tree import LIKELIEST, Found, Tokens, Wanted
from socgym.models.base import Sampling
from socgym.models.local.prefix_tree import Lease
from socgym.models.local.spans import Span


class Job(ABC):
    shareable: list[int]
    """The prompt less its last token, which is always computed because its logits are needed."""
    extra_slots: int

    @abstractmethod
    def next_span(self, lease: Lease) -> Span: ...

    @abstractmethod
    def advance(self, log_probabilities: torch.Tensor) -> bool:
        """Take the output of the last span, and say whether the job is done."""

    def _prompt_span(self, lease: Lease, last: int, branches: Sequence[Tokens] = ()) -> Span:
        """The uncached part of the prompt, then the last token of each branch, which sees only its own past."""
        tokens = [*self.shareable[lease.cached :], last]
        length = len(self.shareable) + 1
        total, places = length + len(branches), {branch: place for place, branch in enumerate(branches)}
        visible = torch.ones(total - lease.cached, total, dtype=torch.bool).tril(lease.cached)
        visible[len(tokens) :, length:] = False
        past = [(place, places[one[: end + 1]]) for one, place in places.items() for end in range(len(one))]
        visible[[len(tokens) + row for row, _ in past], [length + column for _, column in past]] = True
        positions = [*range(lease.cached, length), *(length + len(branch) - 1 for branch in branches)]
        tokens += [branch[-1] for branch in branches]
        return Span(tokens, positions, torch.tensor(lease.slots[:total]), len(branches) + 1, visible)


class Scoring(Job):
    """The log-probabilities of next tokens, after each of several continuations of one prompt."""

    def __init__(self, prompt: list[int], wanted: Wanted) -> None:
        *self.shareable, self._last = prompt
        self._wanted = wanted
        self._branches = sorted({so_far[: end + 1] for so_far in wanted for end in range(len(so_far))})
        self.extra_slots = 1 + len(self._branches)
        self.found: Found = {}

    def next_span(self, lease: Lease) -> Span:
        return self._prompt_span(lease, self._last, self._branches)

    def advance(self, log_probabilities: torch.Tensor) -> bool:
        for so_far, row in zip([(), *self._branches], log_probabilities, strict=True):
            if so_far in self._wanted:
                tokens = [*row.topk(min(LIKELIEST, len(row))).indices.tolist(), *self._wanted[so_far]]
                self.found[so_far] = dict(zip(tokens, row[tokens].tolist(), strict=True))
        return True


class Generating(Job):
    def __init__(
        self, prompt: list[int], sampling: Sampling, seed: int, stop_tokens: Collection[int], grammar: Any = None
    ) -> None:
        *self.shareable, self._last = prompt
        self.extra_slots = sampling.max_tokens
        self._sampling, self._stop_tokens, self._grammar = sampling, stop_tokens, grammar
        self._rng = random.Random(seed)
        self._slots = torch.empty(0)
        self.tokens: list[int] = []
        self.stopped = False

    def next_span(self, lease: Lease) -> Span:
        if not self.tokens:
            self._slots = torch.tensor(lease.slots)
            return self._prompt_span(lease, self._last)
        position = len(self.shareable) + len(self.tokens)
        sees_all = torch.ones(1, position + 1, dtype=torch.bool)
        return Span(self.tokens[-1:], [position], self._slots[: position + 1], 1, sees_all)

    def advance(self, log_probabilities: torch.Tensor) -> bool:
        token = self._draw(self._allowed(log_probabilities[0]))
        self.stopped = token in self._stop_tokens
        if not self.stopped:
            self.tokens.append(token)
            if self._grammar:
                if not self._grammar.consume_token(token):
                    raise SocgymError(f"constrained decoding failed: {self._grammar.get_error()}")
                self.stopped = self._grammar.is_stopped()
        return self.stopped or len(self.tokens) == self._sampling.max_tokens

    def _allowed(self, scores: torch.Tensor) -> torch.Tensor:
        if not self._grammar:
            return scores
        allowed = torch.frombuffer(bytearray(self._grammar.compute_logit_bias()), dtype=torch.uint8)
        return scores.masked_fill(allowed[: len(scores)].to(scores.device) == 0, -torch.inf)

    def _draw(self, scores: torch.Tensor) -> int:
        if not self._sampling.temperature:
            return int(scores.argmax())
        probabilities = (scores.double() / self._sampling.temperature).softmax(-1)
        if self._sampling.top_p < 1:
            # No token below this floor can be in the nucleus, which saves sorting the vocabulary.
            floor = (1 - self._sampling.top_p) / len(probabilities)
            ranked = probabilities[probabilities >= floor].sort(descending=True).values
            smallest = ranked[ranked.cumsum(0) - ranked < self._sampling.top_p][-1]
            probabilities = probabilities.where(probabilities >= smallest, 0.0)
        cumulative = probabilities.cumsum(0)
        return int(torch.searchsorted(cumulative, self._rng.random() * cumulative[-1], right=True))
