"""The anchor stage: what the untuned model predicts on ordinary text and instructions, for training to stay near.

It is stored, so that it means the same for an adapter, for all weights, under ZeRO and in every round.
"""

from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import Literal

from filelock import FileLock

from socgym.core.hashing import digest
from socgym.core.progress import progress
from socgym.core.records import Json, write_records
from socgym.core.stage import is_finished, open_stage
from socgym.core.yamlfiles import parse_mapping
from socgym.models.base import Message
from socgym.models.local.files import find_model
from socgym.models.settings import BackendSettings
from socgym.models.sizes import size_of

_PIECES = "pieces.jsonl"
_LIKELIEST = 32
_WEIGHT, _WEIGHT_IF_SMALL, _SMALL = 0.6, 1.2, 1e9
"""At the weight that holds SmolLM2-1.7B, SmolLM2-135M passed the limit on following instructions."""


def material() -> Json:
    return parse_mapping((files(__package__) / "anchor.yaml").read_text(encoding="utf-8"), "the anchor")


def anchor_weight(asked: float | Literal["auto"], name: str, revision: str | None) -> float:
    if asked != "auto":
        return asked
    size = size_of(name, revision)
    return _WEIGHT_IF_SMALL if size and size.parameters < _SMALL else _WEIGHT


def write_anchor(name: str, backend: BackendSettings, adapter: Path | None, folder: Path) -> Path:
    """A finished anchor stands, so that later rounds are held to the model that the first began with."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".turn"):  # trainings that share it may begin together
        if not is_finished(folder):
            _write(name, backend, adapter, folder)
    return folder / _PIECES


def _write(name: str, backend: BackendSettings, adapter: Path | None, folder: Path) -> None:
    from socgym.models.local.plain import PlainModel

    weights, given = find_model(name, backend.revision), material()
    config = {"model": weights.identity(backend, adapter), "material": digest(given)}
    with open_stage(folder, "anchor", config) as stage, closing(PlainModel(weights, backend, adapter)) as model:
        sequences = [(model.text_tokens(text), 1) for text in given["texts"]]
        for *earlier, asked, reply in given["exchanges"]:
            messages: list[Message] = [{"role": "system", "content": system} for system in earlier]
            sequences.append(model.exchange_tokens([*messages, {"role": "user", "content": asked}], reply))
        pieces: list[Json] = []
        with progress("Reading the anchor", len(sequences)) as advance:
            # Texts and exchanges take turns, however few steps there are.
            for tokens, start in sorted(sequences, key=digest):
                likeliest, chances = model.predictions(tokens[:-1], len(tokens) - start, _LIKELIEST)
                pieces.append({"input_ids": tokens[:-1], "likeliest": likeliest, "chances": chances})
                advance(1)
        write_records(folder / _PIECES, pieces)
        stage.finish({"pieces": len(pieces), "tokens": sum(len(piece["likeliest"]) for piece in pieces)})
