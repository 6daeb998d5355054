"""What is tried on the random model. Each trial says whether it passed, and what it found."""

import random
import resource
import string
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from socgym.core import tasks
from socgym.core.records import Json, write_records
from socgym.models.base import Backend, GenerateRequest, Message, Sampling, ScoreRequest, normalise
from socgym.models.local.backend import LocalModel
from socgym.models.local.chat import Chat
from socgym.models.local.files import find_model
from socgym.models.local.jobs import Generating
from socgym.models.local.loading import load_weights, pick_device
from socgym.models.local.memory import release_memory
from socgym.models.opening import open_model
from socgym.models.settings import BackendSettings
from socgym.models.sizes import GB
from socgym.trainers.launch import Allocation
from socgym.trainers.result_types import TrainResult
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import train

Found = tuple[bool, str]
_OPTIONS, _CHARACTERS, _REPLY_TOKENS, _STEPS = ["x", "y", "z"], 240, 24, 3
# The most that a probability, a log-probability and a relative loss may differ by rounding.
_ROUNDING = {"float32": (1e-3, 1e-2, 1e-3), "bfloat16": (0.05, 0.3, 0.03), "float16": (0.02, 0.1, 0.01)}


@dataclass
class Trials:
    model: Path
    backend: BackendSettings
    prompts: int
    allocation: Allocation
    rates: dict[str, float] = field(default_factory=dict)
    """Tokens a second, by what was done with them."""
    _expected: list[list[float]] = field(default_factory=list)
    _alone: TrainResult | None = None

    def __post_init__(self) -> None:
        self._files, self._device = find_model(str(self.model), None), pick_device(self.backend)
        self._chat, rng = Chat(self._files), random.Random(0)
        texts = ["".join(rng.choices(string.ascii_lowercase + " ", k=_CHARACTERS)) for _ in range(self.prompts)]
        # They begin alike in pairs, as a simulation's prompts do.
        texts = [texts[n - n % 2][:60] + text[60:] for n, text in enumerate(texts)]
        self._asked: list[list[Message]] = [[{"role": "user", "content": text}] for text in texts]

    @contextmanager
    def _plain(self) -> Iterator[Any]:
        """In float32, so that the agreement shows all rounding."""
        with torch.inference_mode():
            yield load_weights(self._files, "float32").to(self._device).eval()
        release_memory()

    def _next_tokens(self, plain: Any, tokens: list[int], count: int) -> Any:
        logits = plain(input_ids=torch.tensor([tokens], device=self._device), logits_to_keep=count).logits
        return logits[0].log_softmax(-1)

    def _scores_agree(self, backend: Backend) -> Found:
        if not self._expected:
            with self._plain() as plain:
                for messages in self._asked:
                    sequences = self._chat.encode(messages, _OPTIONS)
                    row = self._next_tokens(plain, sequences[0][:-1], 1)[0]
                    self._expected.append(normalise([float(row[one[-1]]) for one in sequences]))
        started = time.monotonic()
        scores = tasks.run_to_end(tasks.each(self._asked, lambda one: backend.score(ScoreRequest(one, "", _OPTIONS))))
        self._seconds = time.monotonic() - started
        error = max(
            abs(a - b)
            for one, own in zip(scores, self._expected, strict=True)
            for a, b in zip(one.probabilities, own, strict=True)
        )
        return error < _ROUNDING[self.backend.dtype][0], f"probabilities within {error:.1e} of a plain float32 pass"

    def scoring(self) -> Found:
        with closing(LocalModel(str(self.model), self.backend)) as model:
            before = model.scheduler.tokens_computed
            agrees, how = self._scores_agree(model)
            self.rates["reading"] = (model.scheduler.tokens_computed - before) / self._seconds
        return agrees, f"{how}; {self.rates['reading']:,.0f} tokens a second"

    def generation(self) -> Found:
        """Each token that it wrote must be the likeliest, to within rounding, by a plain pass over the same tokens."""
        sampling, prompts = (
            Sampling(temperature=0, max_tokens=_REPLY_TOKENS),
            [self._chat.encode(one)[0] for one in self._asked],
        )
        with closing(LocalModel(str(self.model), self.backend)) as model:

            async def write(prompt: list[int], most: Sampling) -> list[int]:
                await model.scheduler.submit(job := Generating(prompt, most, 0, ()))
                return job.tokens

            tasks.run_to_end(tasks.each(prompts, lambda prompt: write(prompt, Sampling(max_tokens=1))))
            started = time.monotonic()
            replies = tasks.run_to_end(tasks.each(prompts, lambda prompt: write(prompt, sampling)))
            self.rates["writing"] = sum(map(len, replies)) / (time.monotonic() - started)
        with self._plain() as plain:
            rows = (
                (self._next_tokens(plain, p + reply[:-1], len(reply)), reply)
                for p, reply in zip(prompts, replies, strict=True)
            )
            error = max(float((row.amax(1) - row[range(len(reply)), reply]).max()) for row, reply in rows)
        found = f"each token within {error:.1e} nats of a plain pass's likeliest"
        found += f"; {self.rates['writing']:,.0f} tokens a second"
        return error < _ROUNDING[self.backend.dtype][1], found

    def _train(self, name: str, **settings: Any) -> tuple[TrainResult, float]:
        """Every step sees the same rows, so the loss must fall. Also the seconds of a step after the first."""
        batch, times = self.allocation.nodes * self.ranks, list[float]()
        chosen, rejected = ({"text": text, "ends_turn": True} for text in _OPTIONS[:2])
        rows = (
            {"prompt": self._asked[n % self.prompts], "chosen": chosen, "rejected": rejected, "group": n}
            for n in range(batch)
        )
        write_records(path := self.model.with_name("rows.jsonl"), rows)
        trl: Json = {"max_steps": _STEPS, "warmup_steps": 0, "learning_rate": 2e-4, "lr_scheduler_type": "constant"}
        own = TrainSettings(batch_size=batch, top_layers=0.5, trl=trl, **settings)
        where = self.allocation if own.gpus_per_node * own.nodes > 1 else Allocation()
        place = self.model.with_name(name)
        result = train(
            path, str(self.model), self.backend, None, own, place, None, where, lambda _: times.append(time.monotonic())
        )
        return result, (times[-1] - times[0]) / (len(times) - 1) / batch

    @property
    def ranks(self) -> int:
        """On each node. On a processor, two share it."""
        return torch.cuda.device_count() if self._device.type == "cuda" else 2

    def _learns(self, result: TrainResult) -> Found:
        first, *_, last = (entry["loss"] for entry in result["losses"])
        return last < first, f"the loss went from {first:.3f} to {last:.3f} in {_STEPS} steps"

    def sft(self) -> Found:
        self._alone, seconds = self._train("sft")
        self.rates["training"] = len(self._chat.encode(self._asked[0])[0]) / seconds
        learns, how = self._learns(self._alone)
        return learns, f"{how}; {self.rates['training']:,.0f} tokens a second"

    def dpo(self) -> Found:
        return self._learns(self._train("dpo", method="dpo")[0])

    def communication(self) -> Found:
        """If gradients were not shared, the losses would leave those of one process after the first step."""
        count = self.allocation.nodes * self.ranks
        if count == 1 or not self._alone:
            return count == 1, "there is one GPU, so nothing to share" if count == 1 else "not tried, since SFT failed"
        spread, _ = self._train("ranks", nodes=self.allocation.nodes, gpus_per_node=self.ranks)
        pairs = zip(self._alone["losses"], spread["losses"], strict=True)
        error = max(abs(other["loss"] / one["loss"] - 1) for one, other in pairs)
        return error < _ROUNDING[self.backend.dtype][
            2
        ], f"{count} ranks give the losses of one process, within {error:.1e}"

    def vllm(self) -> Found:
        with open_model(f"vllm:{self.model}", self.backend) as served:

            async def ask() -> bool:
                return bool((await served.generate(GenerateRequest(self._asked[0], Sampling(max_tokens=4), 0))).text)

            wrote = tasks.run_to_end(ask())
            agrees, how = self._scores_agree(served)
        return wrote and agrees, how

    def memory(self) -> Found:
        own = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 20):.1f} GB of main memory at most"
        if self._device.type != "cuda":
            return True, own
        return True, f"{own}, and {torch.cuda.max_memory_allocated() / GB:.1f} of the GPU's {self.card_gb:.0f} GB"

    @property
    def card_gb(self) -> float | None:
        return torch.cuda.get_device_properties(self._device).total_memory / GB if self._device.type == "cuda" else None
