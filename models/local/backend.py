"""The transformers back end."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from socgym.core.errors import BadRequest, SocgymError, first_line
from socgym.core.records import Json
from socgym.models.answer_tree import AnswerScorer, Found, Tokens, Wanted, log_chances, steps_of
from socgym.models.base import AT_MAX_TOKENS, GenerateRequest, Message, Reply, ScoreRequest, Scores
from socgym.models.local.chat import Chat
from socgym.models.local.files import find_model
from socgym.models.local.jobs import Generating, Scoring
from socgym.models.local.loading import attach_adapter, load_weights, pick_device
from socgym.models.local.memory import release_memory
from socgym.models.local.network import Network
from socgym.models.local.packed_linear import pack_frozen_layers
from socgym.models.local.relaying import Relaying
from socgym.models.local.scheduler import Scheduler
from socgym.models.local.turns import Resident, bytes_of
from socgym.models.rounding import Rounding
from socgym.models.sequences import laid_out, split_shared
from socgym.models.settings import BackendSettings
from socgym.models.shared_results import SharedResults


class LocalModel(Resident):
    def __init__(self, name: str, settings: BackendSettings, adapter: Path | None = None) -> None:
        self._files = find_model(name, settings.revision)
        self._settings, self._adapter = settings, adapter
        self.device = pick_device(settings)
        self._chat = Chat(self._files)
        self._scores, self._scorer = SharedResults[Scores](), AnswerScorer()
        self._stop_tokens = {self._chat.end_of_turn, self._chat.tokenizer.eos_token_id}
        self._vocabulary_size = 0
        self.identity = self._files.identity(settings, adapter)
        self.rounding = Rounding(self._files, settings, adapter)

    async def score(self, request: ScoreRequest) -> Scores:
        return await self._scores.get(
            request.key, lambda: self._scorer.score(request, self._encode, self._decode, self._ask)
        )

    async def generate(self, request: GenerateRequest) -> Reply:
        (prompt,) = self._chat.encode(request.messages)
        if request.relayed is not None:
            return await self._relay(prompt, request, request.relayed)
        self._chat.check_fits(len(prompt), request.sampling.max_tokens)
        async with self.its_turn():
            self.scheduler  # noqa: B018 - the grammar needs the size of the loaded vocabulary
            grammar = self._grammar(request.schema) if request.constrained and request.schema else None
            job = Generating(prompt, request.sampling, request.seed, self._stop_tokens, grammar)
            await self.scheduler.submit(job)
        return Reply.written(self._chat.tokenizer.decode(job.tokens), "" if job.stopped else AT_MAX_TOKENS)

    async def _relay(self, prompt: list[int], request: GenerateRequest, relayed: Json) -> Reply:
        """Programs ask for far more tokens than they use, so the context limits the reply and refuses only a prompt."""
        if relayed.get("logit_bias"):
            raise BadRequest("logit_bias names the tokens of another model, so a local one cannot take it")
        async with self.its_turn():
            room = min(self._chat.context_length, self.scheduler.capacity) - len(prompt)
            if room < 1:
                raise BadRequest(
                    f"a prompt of {len(prompt):,} tokens is longer than the context of {self._files.name} "
                    f"({self._chat.context_length:,}), or than backend.cache_mb holds ({self.scheduler.capacity:,})"
                )
            sampling = request.sampling.model_copy(update={"max_tokens": min(request.sampling.max_tokens, room)})
            grammar = self._grammar(request.schema) if request.constrained and request.schema else None
            job = Relaying(prompt, sampling, request.seed, self._stop_tokens, grammar, relayed, self._chat.tokenizer)
            await self.scheduler.submit(job)
        return job.reply()

    def forget(self) -> None:
        self._scores.clear()
        release_memory()

    def close(self) -> None:
        if vars(self).pop("scheduler", None):
            self.forget()

    def unload(self) -> None:
        if vars(self).pop("scheduler", None) is not None:
            release_memory()

    @property
    def bytes_to_load(self) -> int:
        if "scheduler" in vars(self):
            return 0
        return bytes_of(self._files, self._settings.dtype) + (self._settings.cache_mb << 20)

    @cached_property
    def scheduler(self) -> Scheduler:
        """Loads the weights, on first use."""
        model = load_weights(self._files, self._settings.dtype).to(self.device).eval()
        sample = self._chat.encode([{"role": "user", "content": "Pick one."}], ["I pick the first", "No, not that"])
        if self._adapter:
            model = self._with_adapter(model, self._adapter, sample)
        ends = model.generation_config.eos_token_id
        self._stop_tokens |= set(ends) if isinstance(ends, list) else {ends}
        self._vocabulary_size = model.get_input_embeddings().num_embeddings
        model.requires_grad_(False)
        bfloat16, int8 = self._settings.cpu_bfloat16, self._settings.cpu_int8
        if bfloat16 or int8:  # before the plain pass, or the check would blame their rounding on the architecture
            pack_frozen_layers(model.base_model, training=False, allow_bfloat16=bfloat16, allow_int8=int8)
        expected = _plain_margin(model, sample)
        scheduler = Scheduler(Network(model, self._settings))
        self._check_agreement(scheduler, sample, expected)
        release_memory()
        return scheduler

    async def _encode(self, messages: list[Message], replies: Sequence[str]) -> list[list[int]]:
        return self._chat.encode(messages, replies)

    async def _decode(self, paths: list[Tokens]) -> list[str]:
        return self._chat.decode(paths)

    async def _ask(self, prompt: list[int], wanted: Wanted) -> Found:
        self._chat.check_fits(len(prompt), max(map(len, wanted)) + 1)
        async with self.its_turn():
            await self.scheduler.submit(job := Scoring(prompt, wanted))
        return job.found

    def _with_adapter(self, model: Any, adapter: Path, sample: list[list[int]]) -> Any:
        without = _plain_margin(model, sample)
        tuned = attach_adapter(model, adapter).eval()
        if _plain_margin(tuned, sample) == without:
            raise SocgymError(f"the adapter {adapter} changes no probability: it is empty, or made for another model")
        # Merging into 16-bit weights would round much of a small update away.
        return tuned.merge_and_unload() if self._settings.dtype == "float32" else tuned.get_base_model()

    def _check_agreement(self, scheduler: Scheduler, sample: list[list[int]], expected: float) -> None:
        """Layers that carry state outside attention would give wrong numbers without any error."""
        refusal = f"the transformers back end does not support the architecture of {self._files.name}"
        root, endings = split_shared(sample)
        for _ in ("cold", "from the cache"):
            job = Scoring(root, steps_of(map(tuple, endings)))
            try:
                scheduler.run_now(job)
            except (RuntimeError, TypeError, KeyError, AttributeError, IndexError) as error:
                raise SocgymError(f"{refusal}: {first_line(error)}") from error
            first, second = log_chances(job.found, map(tuple, endings))
            # A model that training has ruined gives vast figures, whose rounding is no fault of its architecture.
            rounding = max(2e-3 if self._settings.is_exact else 1, 1e-5 * abs(first + second))
            if not abs(first - second - expected) < rounding:
                raise SocgymError(f"{refusal}: shared prefixes change its probabilities")

    def _grammar(self, schema: Json) -> Any:
        from llguidance import LLMatcher

        grammar = LLMatcher.grammar_from_json_schema(laid_out(schema))
        if (matcher := LLMatcher(self._grammar_tokenizer, grammar, log_level=0)).is_error():
            raise BadRequest(f"replies cannot be held to this JSON schema: {matcher.get_error().strip()[:300]}")
        return matcher

    @cached_property
    def _grammar_tokenizer(self) -> Any:
        from llguidance.hf import from_tokenizer

        size = max(self._vocabulary_size, len(self._chat.tokenizer))
        return from_tokenizer(self._chat.tokenizer, n_vocab=size, eos_token=self._chat.end_of_turn)


@torch.inference_mode()
def _plain_margin(model: Any, sequences: list[list[int]]) -> float:
    """How much likelier the first of two sequences is, in nats, by ordinary forward passes."""
    totals = []
    for sequence in sequences:
        tokens = torch.tensor([sequence], device=model.device)
        logits = model(input_ids=tokens, use_cache=False).logits[0, :-1].float()
        totals.append(logits.log_softmax(-1).gather(1, tokens[0, 1:, None]).cpu().double().sum().item())
    return float(totals[0] - totals[1])
