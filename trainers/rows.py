"""Training rows as tokens: the prompt exactly as it is served, and a loss on the completion alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.models.local.chat import Chat
from socgym.models.sequences import shared_length

IGNORED = -100
_MOST_TOKENS_SHARED = 768


def tokenised(chat: Chat, row: Json, replies: list[Json]) -> tuple[list[int], list[list[int]]]:
    """The prompt's tokens, and each reply's. Nothing is ever truncated: a row that is too long is an error."""
    prompt, *sequences = chat.encode(row["prompt"], ["", *(reply["text"] for reply in replies)])
    # A reply's first character can merge into the prompt's last token.
    start = shared_length([prompt, *sequences])
    endings = [
        sequence[start:] + [chat.end_of_turn] * reply["ends_turn"]
        for sequence, reply in zip(sequences, replies, strict=True)
    ]
    chat.check_fits(start, max(map(len, endings)))
    return prompt[:start], endings


@dataclass
class _Tree:
    """Several rows as one sequence, in which a token attends only to its ancestors."""

    input_ids: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    targets: list[list[float]] = field(default_factory=list)
    """[index, token, wording, weight]: a token that may follow the one at that index, in the row's wording."""
    _wordings: dict[str, int] = field(default_factory=dict)
    _prompt_tokens: dict[tuple[int, int], int] = field(default_factory=dict)

    def follow(self, prompt: list[int]) -> tuple[int, list[int]]:
        """The last token that the tree has of `prompt`, and the rest."""
        index = -1
        for depth, token in enumerate(prompt):
            if (index, token) not in self._prompt_tokens:
                return index, prompt[depth:]
            index = self._prompt_tokens[index, token]
        return index, []

    def add(
        self,
        prompt: list[int],
        chosen: list[int],
        alternatives: list[tuple[list[int], float]],
        format_weight: float,
        wording: str,
    ) -> None:
        """At each token of `chosen`, the target is what the alternatives that agree so far do next.

        Over the draw of `chosen`, that loss averages to the cross-entropy of the whole distribution.
        """
        (index, rest), said_in = self.follow(prompt), float(self._wordings.setdefault(wording, len(self._wordings)))
        for token in rest:
            self._prompt_tokens[index, token] = len(self.input_ids)
            index = self._append(index, token, IGNORED)
        every = [tokens for tokens, _ in alternatives]
        first = shared_length(every)
        answer = range(first, max(len(chosen) - shared_length([tokens[::-1] for tokens in every]), first + 1))
        for offset, token in enumerate(chosen):
            alternatives = [(tokens, weight) for tokens, weight in alternatives if len(tokens) > offset]
            following: defaultdict[int, float] = defaultdict(float)
            for tokens, weight in alternatives:
                following[tokens[offset]] += weight
            total = sum(following.values()) / (1 if offset in answer or len(following) > 1 else format_weight)
            self.targets += [[float(index), float(one), said_in, weight / total] for one, weight in following.items()]
            alternatives = [(tokens, weight) for tokens, weight in alternatives if tokens[offset] == token]
            index = self._append(index, token, token)

    def _append(self, parent: int, token: int, label: int) -> int:
        self.input_ids.append(token)
        self.parents.append(parent)
        self.labels.append(label)
        return len(self.input_ids) - 1

    def as_example(self) -> Json:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def sft_examples(chat: Chat, rows: Iterable[Json], format_weight: float, *, share_prefixes: bool) -> Iterator[Json]:
    """Neighbouring rows of one `group` become one example, whose common beginning is computed once."""
    tree, group = _Tree(), None
    for row in rows:
        weighted = row.get("distribution") or [{**row["chosen"], "probability": 1.0}]
        prompt, (chosen, *others) = tokenised(chat, row, [row["chosen"], *weighted])
        fits = len(tree.input_ids) + len(tree.follow(prompt)[1]) + len(chosen) <= _MOST_TOKENS_SHARED
        if tree.input_ids and not (share_prefixes and fits and row["group"] == group):
            yield tree.as_example()
            tree = _Tree()
        alternatives = [(tokens, reply["probability"]) for tokens, reply in zip(others, weighted, strict=True)]
        tree.add(
            prompt, chosen, alternatives, format_weight if len(alternatives) > 1 else 1, digest(row.get("wording"))
        )
        group = row["group"]
    yield tree.as_example()


def dpo_example(chat: Chat, row: Json) -> Json:
    prompt, (chosen, rejected) = tokenised(chat, row, [row["chosen"], row["rejected"]])
    return {"prompt_ids": prompt, "chosen_ids": chosen, "rejected_ids": rejected}
