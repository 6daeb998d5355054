"""Which of the amounts in a marked opinion its writer stands behind.

A clause counts as the writer's own only if every word in it is known to leave its meaning alone. So a turn of phrase
that nobody foresaw makes a clause doubtful, and cannot turn it around.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from socgym.sims.scenarios import _opinion_phrases as phrases

Stance = Literal["held", "doubtful", "aside"]
"""Aside is what the writer only mentions: another's view, an earlier one, a rejected one, or a reason."""


@dataclass(frozen=True)
class Claim:
    item: str
    """`@a`, `@b`, `@both`, or `?` if it could be either."""
    amount: str
    stance: Stance
    denied: bool = False


_BREAK = re.compile(
    r'([.!?;]+(?!\d)|[:,()"]| - |'
    r"(?<!\w)(?:and|with(?= (?:the |about |around |only )?(?:[#@]|rest|remain))|leaving)(?!\w))"
    rf"|(?<![\w'])(?=(?:{phrases.CONCEDES}|{phrases.EXPLAINS}|but|so|yet)\b)|(?<=[^ ]) (?=not #)"
)
_AMOUNT = re.compile(r"#(\d+(?:\.\d+)?|some|moved|any|vague)")
_ITEM = re.compile(r"@(?:both|a|b)\b")


def _clauses(text: str) -> Iterator[tuple[str, str, str]]:
    """Each with the marks before and after it."""
    text = phrases.EMPHASIS.sub(" ", text.replace("e.g.", "").replace("i.e.", ""))
    # Labels and brackets tie an amount to an item: "A: 60%", "A (60%)".
    text = re.sub(r"(@[ab])(?: funding| share| allocation)? ?(?:[:=(]| - ) ?(#[\w.]*\w)\)?", r"\1 \2", text)
    text = re.sub(r"(@[ab] #[\w.]*\w)[ |/-]+(?=@[ab] #)", r"\1, ", text)
    text = re.sub(r"\b(go|going|stick|sticking|stay|staying|comfortable|happy|agree|disagree) with\b", r"\1", text)
    before, waiting = ".", None
    for place, part in enumerate(_BREAK.split(text)):
        if place % 2:
            before += part or ""
        elif part.strip(" -"):
            if waiting:
                yield *waiting, before
            waiting, before = (before, " ".join(part.split())), ""
    if waiting:
        yield *waiting, before


def is_plain(text: str) -> bool:
    """Whether it has no figure, no word of item B, and outside its reasons only words that change no meaning."""
    said = [clause for _, clause, _ in _clauses(text) if not re.match(rf"(?:{phrases.EXPLAINS})\b", clause)]
    known = phrases.HARMLESS - phrases.HINTS_AT_A_CHANGE
    return not any(re.search(r"[\d#]|@b", one) or set(_words(one)) - known for one in said)


def _words(clause: str) -> list[str]:
    return re.findall(r"[^\s@#/&=|-]\S*", re.sub(r"[@#][\w.]+", " ", clause))


def _own_stance(clause: str) -> tuple[Stance, bool]:
    """How a clause with an amount puts it forward, and whether it denies it."""
    if phrases.FAULTED.search(clause):
        return "aside", False
    if phrases.NO_PROPOSAL.search(clause):
        return "doubtful", False
    clause = phrases.AFTER_A_PROPOSAL.sub(r"\1", clause)
    if _AMOUNT.search(praised := phrases.PRAISE.sub("", clause)):
        clause = praised
    if _ITEM.search(clause):
        clause = phrases.PURPOSE.sub("", clause)
    denials, amount = list(phrases.DENIAL.finditer(clause)), _AMOUNT.search(clause)
    if denials and amount:
        between = clause[denials[0].end() : amount.start()]
        if len(denials) > 1 or denials[0].start() > amount.start() or set(_words(between)) - phrases.CARRIES_A_DENIAL:
            return "doubtful", len(denials) == 1 and denials[0].start() < amount.start()
        clause = clause[: denials[0].start()] + clause[amount.start() :]
    return "doubtful" if set(_words(clause)) - phrases.HARMLESS else "held", bool(denials)


def _goes_on(before: str, clause: str) -> bool:
    """Whether a clause depends on the one before it, and so shares its stance."""
    if re.search("[.!?;]", before) or re.match(rf"(?:{phrases.TURNS})\b", clause):
        return False
    return not re.search(r"\bi (?:now|still)\b", clause)


def claims(text: str) -> list[Claim]:
    reader = _Reader()
    for before, clause, after in _clauses(text):
        reader.take(before, clause, after)
    return reader.found


class _Reader:
    """Takes the clauses in order, since each may pass its stance on to the next, or take back the one before."""

    def __init__(self) -> None:
        self.found: list[Claim] = []
        self._passed_on: Stance = "held"
        self._until_comma = self._quoted = self._conditional = self._denying = False
        self._topic, self._sentence_start = "@a", 0

    def take(self, before: str, clause: str, after: str) -> None:
        starts = bool(re.search("[.!?;]", before))
        amounts, items = _AMOUNT.findall(clause), _ITEM.findall(clause)
        self._quoted ^= before.count('"') % 2 == 1
        if starts or (clause.startswith("but ") and not amounts):
            self._conditional, self._sentence_start = False, len(self.found)
        clause = self._enter(before, clause)
        self._look_back(clause)
        stance, denied = _own_stance(clause) if self._passed_on == "held" else (self._passed_on, False)
        unfinished = phrases.GERUND.match(clause) and starts and "and" not in after and not phrases.VERB.search(clause)
        if stance == "held" and (self._quoted or self._conditional or "?" in after or unfinished):
            stance = "doubtful"
        named = set(items) - {"@both"} or set(items)
        if len(named) > 1 or len(set(amounts)) > 1:
            self.found += _several(clause, stance, denied)
        elif amounts:
            item = named.pop() if named else _meant(clause, self._topic, starts)
            self.found.append(Claim(item, amounts[0], stance, denied))
        if amounts and stance != "held" and self._passed_on == "held":
            self._passed_on, self._until_comma = "doubtful", True
        if items and (amounts or not self._until_comma):
            self._topic = "@b" if "@b" in items and not clause.startswith("@a") else "@a"
        self._denying = not starts and self._denying and not amounts
        self._denying |= bool(phrases.OPEN_DENIAL.search(clause)) or (denied and "and" in after)

    def _enter(self, before: str, clause: str) -> str:
        """Sets the stance that the clause takes from those before it, or from its own opening words."""
        comma = re.search("[,:)-]", before) and not re.search("and|with|leaving", before)
        goes_on = _goes_on(before, clause)
        if (self._until_comma and comma) or not goes_on:
            self._passed_on, self._until_comma = "held", False
        # After the main clause, "while B gets the rest" and "though not all" go on with the writer's own view.
        concedes = re.match(rf"(?:{phrases.CONCEDES})\b", clause)
        if concedes and any(one.stance == "held" for one in self.found[self._sentence_start :]):
            clause, concedes = clause[concedes.end() :], None
        if concedes or re.match(rf"(?:{phrases.EXPLAINS})\b", clause):
            self._until_comma |= self._passed_on == "held"
            self._passed_on = "aside"
        elif phrases.MENTIONS.search(clause):
            self._passed_on, self._until_comma = "aside", False
        elif self._passed_on == "held" and goes_on:
            reported = comma and clause.startswith("that @")
            if reported or (self._denying and not re.search(r"(?<!not )\bshould\b", clause)):
                self._passed_on = "doubtful"
        return clause

    def _look_back(self, clause: str) -> None:
        takes_back = phrases.RETRACTION.search(clause) or phrases.FAULTED.match(clause)
        if takes_back and "#" not in clause and self.found and self.found[-1].stance == "held":
            self.found.append(Claim("@a", "vague", "doubtful"))
        if self._passed_on == "held" and phrases.CONDITION.search(clause):
            self._conditional, start = True, self._sentence_start
            self.found[start:] = [
                replace(one, stance="doubtful") if one.stance == "held" else one for one in self.found[start:]
            ]


def _meant(clause: str, topic: str, starts: bool) -> str:
    """The question is about A, so an amount with no item is A's, unless B has just been named."""
    if topic != "@b":
        return "@a"
    return "?" if re.search(r"\b(?:it|them|they)\b", clause) or not (starts or re.search(r"\bi\b", clause)) else "@a"


def _several(clause: str, stance: Stance, denied: bool) -> list[Claim]:
    """A clause with two items or two amounts is understood only if they alternate, as in "A 60% B 40%"."""
    marks = [mark[0] for mark in re.finditer(rf"@[ab]\b|{_AMOUNT.pattern}", clause)]
    pairs = [sorted(marks[place : place + 2]) for place in range(0, len(marks), 2)]
    if not denied and all([mark[0] for mark in pair] == ["#", "@"] for pair in pairs):
        return [Claim(item, amount[1:], stance) for amount, item in pairs]
    return [Claim("?", amount, "aside" if stance == "aside" else "doubtful") for amount in _AMOUNT.findall(clause)]
