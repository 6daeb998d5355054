"""The ways in which a model may write an option, of those that the parser accepts."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

from socgym.models.spellings import END, Spellings
from socgym.sims.decision import AnswerField, Choice, Value
from socgym.sims.wording.parsing import DECORATION, Unparsed, parse_reply

MARKED = (
    "{mark}",
    *(form + rest for form in ("{mark})", "({mark})", "{mark}.", "{mark}:") for rest in ("", " {label}")),
)


@lru_cache(256)
def spellings(
    field: AnswerField, options: tuple[Value, ...], markers: tuple[tuple[str, str], ...], is_plain: bool
) -> Spellings:
    """Each goes on from the reply's prefix and closes the answer. `field` has its options as the prompt shows them."""
    marks = {label: mark for mark, label in markers}

    def accepted(label: Value) -> Iterator[str]:
        for place, (text, reply) in enumerate(_candidates(field, str(label), marks.get(str(label)), is_plain)):
            with suppress(Unparsed):
                if place == 0 or parse_reply(reply, [field], dict(markers))[field.name] == label:
                    yield text

    labels = field.options if isinstance(field, Choice) else options
    # What closes the answer, tells two options apart or is part of a number is no decoration.
    meaningful = "".join(map(str, labels)) + '"' * (not is_plain) + "." * (not isinstance(field, Choice))
    decoration = set(DECORATION) - set(meaningful) if is_plain or isinstance(field, Choice) else set()
    return Spellings([accepted(label) for label in labels], decoration)


def _candidates(field: AnswerField, label: str, mark: str | None, is_plain: bool) -> Iterator[tuple[str, str]]:
    """Each with a whole reply that holds it. Letter case, spacing and decoration need no entries of their own."""
    words = [label, *(form.format(mark=mark, label=label) for form in MARKED if mark)]
    if is_plain:
        for word, form in product(words, ("{}", "{}.", "{}\n", "{name}: {}")):
            yield (reply := form.format(word, name=field.name)) + END, reply
    elif isinstance(field, Choice):
        # The quote alone closes nothing: a model that repeats the question goes on with ` or "…"`.
        for word, closing in product(words, (",", "}")):
            yield json.dumps(word, ensure_ascii=False)[1:] + closing, json.dumps({field.name: word})
    else:
        opening = json.dumps({field.name: 0}).removesuffix("0}")
        for word in (label, f"{label}.0", f"{label}.00", f'"{label}"', f"'{label}'", f"[{label}]"):
            yield from ((word + closing, opening + word + closing) for closing in ",}")
