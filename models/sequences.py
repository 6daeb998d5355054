"""What the back ends share about token sequences."""

from collections.abc import Sequence
from itertools import takewhile

from socgym.core.records import Json

# Llama 3's template inserts today's date unless it is given one, and Qwen3's starts to think unless told not to.
TEMPLATE_SETTINGS = {"date_string": "26 Jul 2024", "enable_thinking": False}


def shared_length(sequences: Sequence[Sequence[int]]) -> int:
    """How many tokens all the sequences start with."""
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*sequences, strict=False)))


def split_shared(sequences: list[list[int]]) -> tuple[list[int], list[list[int]]]:
    """The common beginning, and each one's ending, which keeps at least one token."""
    shared = min(shared_length(sequences), min(map(len, sequences)) - 1)
    return sequences[0][:shared], [sequence[shared:] for sequence in sequences]


def laid_out(schema: Json) -> Json:
    """For llguidance: as json.dumps writes it, so that a constrained answer stands where a scored one does."""
    return {**schema, "x-guidance": {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}}
