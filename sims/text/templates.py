"""Grouping prompts by the template that a program filled in to make them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from socgym.core.hashing import digest
from socgym.sims.decision import Choice, TextDecision
from socgym.sims.text.lines import SENTENCE_END, lines_of
from socgym.sims.text.options import asking_messages
from socgym.sims.text.prompt import reader_of
from socgym.sims.text.rewording import sentences_in

MOST_TEMPLATES = 200
_SAME_QUESTION, _SAME_OPTIONS, _SAME_BODY = 0.6, 0.3, 0.5
_FILLED_IN = re.compile(r"""["“][^"”]*["”]|\S*\d\S*|(?<=[\w,] )[A-Z][a-z]+|^[A-Z][a-z]+(?=,)""")
_ASKS = re.compile(
    r"(?:\w+,? ){0,2}(answer|reply|respond|write|say|choose|pick|rate|decide|describe|summari[sz]e|give|tell|state)\b",
    re.IGNORECASE,
)
_LINES_THAT_ASK = 40


def words_in(text: str) -> frozenset[str]:
    """Without quotations, numbers and names."""
    return frozenset(re.findall(r"\w+", _FILLED_IN.sub(" ", text).casefold()))


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1


@dataclass(frozen=True)
class _Outline:
    question: str
    options: frozenset[str]
    body: frozenset[str]

    @classmethod
    def of(cls, decision: TextDecision) -> "_Outline":
        messages, reader = decision.request.messages, reader_of(decision)
        asking = [messages[n]["content"] for n in asking_messages(messages)] or [messages[-1]["content"]]
        lines = [line.text.strip() for line in lines_of(asking[0]) if line.kind != "verbatim" and not line.is_blank]
        said = [one for line in lines[-_LINES_THAT_ASK:] for one in SENTENCE_END.split(line)] or [asking[0][-200:]]
        asks = [n for n, one in enumerate(said) if _ASKS.match(one)]
        questions = [n for n, one in enumerate(said) if one.endswith("?") and not re.match(r"(?!Question)\w+: ", one)]
        listed = reader.field.options if reader and isinstance(reader.field, Choice) else ()
        options = frozenset(word for option in listed for word in words_in(f"to {option}"))
        return cls(said[(questions or asks or [-1])[-1]], options - {"to"}, words_in(" ".join(asking)))

    def is_like(self, other: "_Outline") -> bool:
        """A history makes a prompt grow, so the smaller body need only lie within the larger."""
        return (
            likeness(self.options, other.options) >= _SAME_OPTIONS
            and len(self.body & other.body) >= _SAME_BODY * min(len(self.body), len(other.body))
            and likeness(words_in(self.question), words_in(other.question)) >= _SAME_QUESTION
        )


@dataclass
class Template:
    outline: _Outline
    calls: int = 0
    decisions: list[TextDecision] = field(default_factory=list)
    """The different ones."""

    @property
    def name(self) -> str:
        return self.outline.question[:120]

    def fixed_sentences(self) -> list[str]:
        """Those that all its prompts have."""
        counts = Counter(sentence for one in self.decisions for sentence in dict.fromkeys(_sentences(one)))
        return [sentence for sentence, count in counts.items() if count == len(self.decisions)]


def _sentences(decision: TextDecision) -> Iterable[str]:
    own = (message["content"] for message in decision.request.messages if message["role"] in ("system", "user"))
    return (sentence for content in own for line in lines_of(content) for sentence in sentences_in(line))


def templates_of(decisions: Iterable[TextDecision]) -> list[Template]:
    """The most called first. The order in which the calls came changes nothing."""
    distinct, counts = dict[str, TextDecision](), Counter[str]()
    for decision in decisions:
        distinct.setdefault(key := digest(decision.request.messages), decision)
        counts[key] += 1
    templates: list[Template] = []
    for key, decision in sorted(distinct.items()):
        outline = _Outline.of(decision)
        if not (own := next((one for one in templates if one.outline.is_like(outline)), None)):
            if len(templates) == MOST_TEMPLATES:
                continue
            templates.append(own := Template(outline))
        own.calls += counts[key]
        own.decisions.append(decision)
    return sorted(templates, key=lambda template: -template.calls)
