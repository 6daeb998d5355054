"""Pairs of a program's requests that differ in what they say, for the guard."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from socgym.sims.decision import Decision, TextDecision
from socgym.sims.text.prompt import reader_of
from socgym.sims.text.templates import likeness, templates_of

_MOST_COMPARED = 30
Pair = tuple[Decision, Decision]


def _words(decision: TextDecision) -> frozenset[str]:
    return frozenset(" ".join(message["content"] for message in decision.request.messages).split())


def _are_comparable(one: TextDecision, other: TextDecision) -> bool:
    """Both must offer the same answers in the same places, or a model that likes a place would seem to respond."""
    return (reader := reader_of(one)) is not None and reader == reader_of(other)


def readable(decisions: Sequence[Decision]) -> list[list[TextDecision]]:
    """By template, some whose answers can be compared."""
    templates = templates_of(one for one in decisions if isinstance(one, TextDecision))
    return [
        own for template in templates if (own := list(islice(filter(reader_of, template.decisions), _MOST_COMPARED)))
    ]


def treated_pairs(treated: Sequence[Decision], untreated: Sequence[Decision]) -> Iterator[Pair]:
    """Each new prompt under the treatment, with the nearest one without it."""
    known = {repr(one) for one in untreated}
    others = [one for own in readable(untreated) for one in own]
    for new in (one for own in readable(treated) for one in own if repr(one) not in known):
        if alike := [one for one in others if _are_comparable(new, one)]:
            yield new, max(alike, key=lambda one: likeness(_words(new), _words(one)))


def unlike_pairs(decisions: Sequence[Decision]) -> Iterator[Pair]:
    """Within each template, the most unlike first, with no prompt in two pairs."""
    for own in readable(decisions):
        words, used = list(map(_words, own)), set[int]()
        for a, b in sorted(combinations(range(len(own)), 2), key=lambda pair: likeness(words[pair[0]], words[pair[1]])):
            if used.isdisjoint((a, b)) and _are_comparable(own[a], own[b]):
                used |= {a, b}
                yield own[a], own[b]
