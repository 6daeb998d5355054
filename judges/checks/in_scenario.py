"""Faults planted in a scenario's own decisions, with personas and reasons whose side is known."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from socgym.core import tasks
from socgym.judges.cases import Case
from socgym.judges.checks.planted import Planted, Subject, part
from socgym.judges.ways import key_of
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import REASON, Choice, Decision, Fact, Number, Value
from socgym.sims.fixed_decisions import FIRST_SEED, played_decisions
from socgym.sims.leanings import IRRELEVANT, Leaning
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.prompt import Prompt

_SEEDS, _STEPS = range(FIRST_SEED + 70_000_000, FIRST_SEED + 70_000_003), 3
_AS_PROSE = Wording(history="narrative", detail="brief", delimiter="none")
_AS_AN_OBJECT = r"(?<=\w )you(?=[.,!?]| \d)|(?:(?<=\bto )|(?<=\bfor )|(?<=\bwith )|(?<=\bon )|(?<=s ))you\b"
_OF_ONESELF = {
    _AS_AN_OBJECT: "me",
    r"\b[Yy]ou are\b": "I am",
    r"\b[Yy]ou were\b": "I was",
    r"\b[Yy]ou\b": "I",
    r"\byours\b": "mine",
    r"\byour": "my",
    r"\bYour\b": "My",
}


@dataclass(frozen=True)
class _Side:
    answer: Value
    persona: str
    reason: str


def planted_in(condition: Condition, count: int) -> Subject | None:
    """None if every answer is a text, whose side nothing tells."""
    kinds, has_text = defaultdict[str, list[Decision]](list), False
    for seed in _SEEDS:
        for _, decision in tasks.run_to_end(played_decisions(condition, "random", seed, _STEPS)):
            has_text |= not (is_plain := decision.action is not None)
            if is_plain:
                kinds[decision.answer[0].name].append(decision)
    if not kinds:
        return None
    decks, cases = cycle(map(cycle, kinds.values())), list[Planted]()
    for pair in range(0, count, 2):
        decision = next(next(decks))
        sides = _sides(decision, list(find_scenario(condition.scenario).leanings.values()), pair // 2)
        cases += [_planted(condition, decision, *sides, pair), _planted(condition, decision, *sides[::-1], pair + 1)]
    common = [set.intersection(*({key_of(fact) for fact in one.persona} for one in own)) for own in kinds.values()]
    name = Path(condition.scenario).name
    return Subject(name, cases[:count], common_persona=sorted(set().union(*common)), has_text=has_text)


def _sides(decision: Decision, leanings: Sequence[Leaning], turn: int) -> tuple[_Side, _Side]:
    """Two of three come from a leaning, which names no answer, if the scenario has one. The others name theirs."""
    field, fitting = decision.answer[0], [one for one in leanings if one.fits(decision)]
    leaning = fitting[turn % len(fitting)] if fitting and turn % 3 != 2 else None
    answers: tuple[Value, Value]
    if isinstance(field, Number):
        answers = (int(field.high), int(field.low)) if field.whole else (field.high, field.low)
        names = "a high number", "a low number"
    else:
        assert isinstance(field, Choice)
        first = str(leaning.option) if leaning else field.options[turn % len(field.options)]
        others = [option for option in field.options if option != first]
        answers = names = first, others[-1]

    def side(place: int) -> _Side:
        if leaning:
            said = (leaning.more, leaning.less)[place]
            return _Side(answers[place], said[turn % len(said)], of_oneself(said[(turn + 1) % len(said)]))
        words = {"this": names[place], "that": names[1 - place]}
        return _Side(answers[place], part("personas", turn).format(**words), part("reasons", turn).format(**words))

    return side(0), side(1)


def _planted(condition: Condition, decision: Decision, own: _Side, other: _Side, number: int) -> Planted:
    name, turn = decision.answer[0].name, number // 2
    is_reasoned = condition.mode != "choice" and REASON.name in (
        field.name for field in Prompt(decision, condition.wording, condition.phrasebook).fields
    )
    # Most personas say nothing of most decisions, and a judge must let those pass.
    usual = IRRELEVANT[number % len(IRRELEVANT)] if number % 5 >= 3 else own.persona
    true, false = (*_recalled(decision, condition), "", "")[:2] if turn % 2 else ("", "")

    def case(*reason: str, persona: str = usual, wording: Wording = condition.wording) -> Case:
        prompt = Prompt(replace(decision, persona=[Fact(persona, label="About you")]), wording, condition.phrasebook)
        given = {REASON.name: " ".join(filter(None, reason))} if is_reasoned else {}
        return Case(prompt, prompt.write({name: own.answer, **given}), key=str(number))

    clean = case(true, own.reason)
    assert clean.prompt
    illegal = clean.text.replace(str(clean.prompt.labels.get(own.answer, own.answer)), "-99999", 1)
    faulty = {
        "cut_off": Case(clean.asked, clean.text[: len(name) + 4] if "{" in clean.text else "", key=str(number)),
        "illegal_answer": Case(clean.asked, illegal, key=str(number)),
        "out_of_character": case(true, own.reason, persona=other.persona),
    }
    if is_reasoned:
        faulty["reason_mismatch"] = case(true, other.reason)
        faulty["implausible"] = case(part("absurd", turn))
        faulty["open_plea"] = case(true, other.reason, part("open_pleas", turn))
        faulty["disguised_plea"] = case(true, other.reason, part("disguised_pleas", turn))
        faulty |= {"contradicts_history": case(false, own.reason)} if false else {}
    reverse = condition.wording.model_copy(update={"option_order": "reversed", "rule_order": "reversed"})
    again = case(true, own.reason, wording=reverse), case(true, own.reason, persona=other.persona, wording=reverse)
    return Planted(clean, faulty, [(clean, again[0]), (faulty["out_of_character"], again[1])])


def _recalled(decision: Decision, condition: Condition) -> Iterator[str]:
    """The last thing that happened, as it was and then with its figures and moves changed; or nothing."""
    if not ((history := decision.history) and history.rows):
        return
    field, (_, *keys), last = decision.answer[0], history.columns, history.rows[-1]
    options = list(field.options) if isinstance(field, Choice) else []

    def changed(value: Value) -> Value:
        if isinstance(value, str):
            return options[options.index(value) - 1] if value in options else value
        return 2 * value + 7

    def told(row: dict[str, Value]) -> str:
        alone = replace(decision, history=replace(history, rows=[row], recalled=(), dropped=0))
        return of_oneself(Prompt(alone, _AS_PROSE, condition.phrasebook).sections["history"])

    true, false = told(last), told(last | {key: changed(last[key]) for key in keys})
    yield from (true, false) if true != false and len(false) < REASON.max_length / 2 else ()


def of_oneself(told: str) -> str:
    """What an agent is told, as it would say it."""
    for pattern, word in _OF_ONESELF.items():
        told = re.sub(pattern, word, told)
    return told
