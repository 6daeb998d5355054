"""Embeddings that no server makes, in the form that one would give them."""

import base64
from collections.abc import Callable, Sequence

import numpy as np

from socgym.core.errors import BadRequest
from socgym.core.hashing import derive_seed
from socgym.core.records import Json

_MOST_TEXTS = 2048
_USUAL_DIMENSIONS, _MOST_DIMENSIONS = 1536, 8192


def embeddings(body: Json, vector: Callable[[str], Sequence[float]]) -> Json:
    texts = [given] if isinstance(given := body.get("input"), str) else given
    if not (isinstance(texts, list) and 0 < len(texts) <= _MOST_TEXTS and all(type(one) is str for one in texts)):
        raise BadRequest(f"input must be a text, or a list of up to {_MOST_TEXTS:,}")

    def encoded(text: str) -> object:
        numbers = np.asarray(vector(text), dtype="<f4")
        if body.get("dimensions") not in (None, len(numbers)):
            raise BadRequest(f"the embedder gives {len(numbers)} dimensions, and not {body['dimensions']}")
        return base64.b64encode(numbers.data).decode() if body.get("encoding_format") == "base64" else numbers.tolist()

    data = [{"object": "embedding", "index": index, "embedding": encoded(text)} for index, text in enumerate(texts)]
    return {
        "object": "list",
        "model": body.get("model"),
        "data": data,
        "usage": {"prompt_tokens": 0, "total_tokens": 0},
    }


def scripted_embeddings(body: Json) -> Json:
    """Each text has a direction of its own, which means nothing."""
    size = (
        min(size, _MOST_DIMENSIONS) if type(size := body.get("dimensions")) is int and size > 0 else _USUAL_DIMENSIONS
    )
    return embeddings(body, lambda text: np.random.default_rng(derive_seed(text)).normal(0, size**-0.5, size).tolist())
