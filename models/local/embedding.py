"""Sentence embeddings, for finding the memories that bear on the present."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import torch
import transformers

from socgym.core.errors import SocgymError, first_line
from socgym.models.local.files import find_model
from socgym.models.settings import BackendSettings

_REMEMBERED = 100_000
_MOST_TOKENS = 256


class Embedder:
    """The mean of an encoder's last layer, which is how all-MiniLM and most sentence models are trained."""

    def __init__(self, name: str) -> None:
        self._files = find_model(name, None)
        self.identity = self._files.identity(BackendSettings(), None)
        self._vector = lru_cache(_REMEMBERED)(self._embed)

    def nearest(self, query: str, texts: Sequence[str], count: int) -> list[int]:
        """Places in `texts`, the most similar first. Of equals, the later comes first."""
        wanted = self._vector(query)
        similarity = {text: float(self._vector(text) @ wanted) for text in set(texts)}
        return sorted(range(len(texts)), key=lambda place: (-similarity[texts[place]], -place))[:count]

    def numbers(self, text: str) -> list[float]:
        return self._vector(text).tolist()

    @torch.inference_mode()
    def _embed(self, text: str) -> torch.Tensor:
        """One at a time, so that a vector does not depend on what else was asked."""
        tokenizer, model = self._loaded
        tokens = tokenizer(text, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        return torch.nn.functional.normalize(model(**tokens).last_hidden_state[0].mean(0), dim=0)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        self._files.fetch_weights()
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.AutoModel.from_pretrained(
                self._files.folder, dtype=torch.float32, use_safetensors=True
            )
            return transformers.AutoTokenizer.from_pretrained(self._files.folder), model.eval()
        except Exception as error:  # transformers and safetensors share no error type
            raise SocgymError(f"cannot load {self._files.name} as an embedding model: {first_line(error)}") from error
