"""The sentences that a scenario shows to a model, and the checks of a paraphrase that need no model."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from socgym.audits.rehearsal import Rehearsal
from socgym.core import tasks
from socgym.models.recorded import Address
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import Choice, Decision, Fact, Value
from socgym.sims.engine import Run
from socgym.sims.policies import Outcome
from socgym.sims.setup import CLASSIFIER
from socgym.sims.text.prompt import reader_of
from socgym.sims.text.templates import templates_of

_FEWEST_WORDS = 3
_LONGEST = 600
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_AMOUNT = re.compile(
    r"\d+(?:[.,]\d+)*|%|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|"
    r"thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|half|third|quarter|twice|doubl|tripl)"
    r"(?:\b|(?<=l))"
)
_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|nobody|neither|nor|cannot|without|unless)\b|n't\b")
_PERSONS = (re.compile(r"\byou(?:r|rs|rself)?\b"), re.compile(r"\b(?:i|me|my|we|us|our)\b"))


@dataclass(frozen=True)
class Sentence:
    text: str
    values: Mapping[str, Value]
    """From one decision that showed it."""
    options: frozenset[str] = frozenset()

    def filled(self, text: str) -> str:
        return text.format_map(self.values) if self.values else text

    def fault_of(self, draft: str) -> str | None:
        """Why the draft is no paraphrase, as far as its letters tell."""
        try:
            theirs, ours = _placeholders(draft), _placeholders(self.text)
        except ValueError:
            return "placeholders"
        # Where two have the same value, the filled sentences would hide that they had changed places.
        tell_apart = len({self.values[name] for name, _, _ in ours}) == len({name for name, _, _ in ours})
        if (sorted(theirs) != sorted(ours) if tell_apart else theirs != ours) or (not ours and {*"{}"} & {*draft}):
            return "placeholders"
        one, other = _own_words(self.text), _own_words(draft)
        checks = {
            "form": draft.isprintable() and len(draft) <= 2 * len(self.text) + 40 and ("?" in one) == ("?" in other),
            "numbers": Counter(_AMOUNT.findall(one)) == Counter(_AMOUNT.findall(other)),
            "negation": len(_NEGATION.findall(one)) == len(_NEGATION.findall(other)),
            "person": all(bool(person.search(one)) == bool(person.search(other)) for person in _PERSONS),
            "options": all(_mentions(one, option) == _mentions(other, option) for option in self.options),
        }
        return next((fault for fault, holds in checks.items() if not holds), None)


def words_of(text: str) -> tuple[str, ...]:
    """Two texts that differ only in case and punctuation are one."""
    return tuple(re.findall(r"\w+", text.casefold()))


def sentences_of(conditions: Iterable[Condition]) -> list[Sentence]:
    """From a scripted run of each condition, the most often shown first."""
    shown, examples = Counter[str](), dict[str, Sentence]()

    def hear(address: Address, outcome: Outcome) -> None:
        decision = outcome.decision
        options = frozenset(one for field in decision.answer if isinstance(field, Choice) for one in field.options)
        for fact in _facts(decision) if outcome.mode != "scripted" and address.purpose != CLASSIFIER else ():
            shown[fact.text] += 1
            if fact.text not in examples or _variety(fact.values) > _variety(examples[fact.text].values):
                examples[fact.text] = Sentence(fact.text, fact.values, options)

    async def play(condition: Condition, stand_in: Rehearsal) -> None:
        await find_scenario(condition.scenario).play(Run(0, condition, stand_in, hear), condition.scenario_params())

    for condition in conditions:
        for template in templates_of((rehearsal := Rehearsal(condition)).texts):
            reader = reader_of(template.decisions[0])
            listed = frozenset(reader.field.options if reader and isinstance(reader.field, Choice) else ())
            examples |= {text: Sentence(text, {}, listed) for text in template.fixed_sentences()}
            shown.update(dict.fromkeys(template.fixed_sentences(), template.calls))
        if not condition.is_program:
            tasks.run_to_end(play(condition, rehearsal))
    return [examples[text] for text, _ in shown.most_common() if _can_be_reworded(examples[text])]


def _facts(decision: Decision) -> Iterator[Fact]:
    yield from (decision.question, *decision.rules, *decision.persona, *decision.situation, *decision.notices)
    for listing in (decision.history, decision.view):
        if listing and listing.rows:
            yield Fact(listing.sentence, listing.rows[-1])


def _variety(values: Mapping[str, Value]) -> int:
    return len(set(values.values()))


def _can_be_reworded(sentence: Sentence) -> bool:
    """Braces that are no placeholders could not be told from them in a paraphrase."""
    text = sentence.text
    if "{{" in text or "}}" in text or (not sentence.values and {*"{}"} & {*text}):
        return False
    is_simple = all(name in sentence.values for name, _, _ in _placeholders(text))
    return is_simple and len(text) <= _LONGEST and len(_WORD.findall(_own_words(text))) >= _FEWEST_WORDS


def _placeholders(text: str) -> list[tuple[str, str, str]]:
    parts = string.Formatter().parse(text)
    return [(name, spec or "", conversion or "") for _, name, spec, conversion in parts if name is not None]


def _own_words(text: str) -> str:
    return re.sub(r"\{[^{}]*\}", " ", text).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _mentions(text: str, option: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(option.casefold())}", text))
