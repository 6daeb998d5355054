"""A natural-language-inference model as a back end: a message is the premise, and the options are hypotheses."""

from functools import cached_property
from typing import Any

import torch
import transformers

from socgym.core.errors import SocgymError, first_line
from socgym.models.base import GenerateRequest, Reply, ScoreRequest, Scores
from socgym.models.local.files import find_model
from socgym.models.local.loading import pick_device
from socgym.models.local.memory import release_memory
from socgym.models.local.turns import Resident, bytes_of
from socgym.models.settings import BackendSettings

_MOST_TOKENS = 512


class EntailmentModel(Resident):
    def __init__(self, name: str) -> None:
        self._files = find_model(name, None)
        self.device = pick_device(BackendSettings())
        self.identity = self._files.identity(BackendSettings(), None)

    async def score(self, request: ScoreRequest) -> Scores:
        """For each hypothesis, the log-odds of entailment over contradiction."""
        premises = [request.messages[-1]["content"]] * len(request.options)
        async with self.its_turn():
            logits = self._logits(premises, [request.prefix + option for option in request.options])
            entailed, contradicted = self._loaded[2]
        return Scores((logits[:, entailed] - logits[:, contradicted]).tolist())

    def chance_of_same_meaning(self, one: str, other: str) -> float:
        """The lower chance of entailment in the two directions. Unlike in `score`, a neutral pair counts against."""
        return float(self._logits([one, other], [other, one]).softmax(-1)[:, self._loaded[2][0]].min())

    def _logits(self, premises: list[str], hypotheses: list[str]) -> torch.Tensor:
        tokenizer, model, _ = self._loaded
        tokens = tokenizer(
            premises, hypotheses, padding=True, truncation="only_first", max_length=_MOST_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            logits: torch.Tensor = model(**tokens.to(model.device)).logits
        return logits

    async def generate(self, request: GenerateRequest) -> Reply:
        raise SocgymError(f"{self._files.name} scores entailment, and cannot write")

    def close(self) -> None:
        if vars(self).pop("_loaded", None):
            release_memory()

    unload = close

    @property
    def bytes_to_load(self) -> int:
        return 0 if "_loaded" in vars(self) else bytes_of(self._files, "float32")

    @cached_property
    def _loaded(self) -> tuple[Any, Any, tuple[int, int]]:
        self._files.fetch_weights()
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        try:
            # A reason that spells a control token must stay text.
            tokenizer = transformers.AutoTokenizer.from_pretrained(self._files.folder, split_special_tokens=True)
            model = transformers.AutoModelForSequenceClassification.from_pretrained(
                self._files.folder, dtype=torch.float32, use_safetensors=True
            )
        except Exception as error:  # transformers and safetensors share no error type
            raise SocgymError(f"cannot load {self._files.name} as an entailment model: {first_line(error)}") from error
        labels = {label.casefold(): index for index, label in model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise SocgymError(f"{self._files.name} has no labels 'entailment' and 'contradiction': use an NLI model")
        return (
            tokenizer,
            model.to(self.device).eval(),
            (labels["entailment"], labels["contradiction"]),
        )
