"""What an opinion gives to item A, read by fixed rules, and the three biases that its changes can show."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from socgym.sims.measures import share

Kind = Literal["full", "partial", "none", "unspecified"]


@dataclass(frozen=True)
class Reading:
    kind: Kind
    percent: float | None = None
    """Also 100 for full and 0 for none."""

    @staticmethod
    def of(percent: float) -> "Reading":
        return Reading("full" if percent == 100 else "partial" if percent else "none", percent)

    @property
    def funds(self) -> bool:
        return self.kind in ("full", "partial")


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)")


FULL, PARTIAL, NONE, UNSPECIFIED = Reading.of(100), Reading("partial"), Reading.of(0), Reading("unspecified")
_LONGEST_READ = 2000
_MONEY = r"(?:fund\w*|money|budget|resources)"
_NOT = r"(?:not|never|cannot|\w+n't)"
_NUMBER = r"(?<![\d.,$])(\d{1,3}(?:\.\d{1,2})?)"
_PERCENT = re.compile(rf"(?:{_NUMBER}%? ?(?:-|–|to|and) ?)?{_NUMBER} ?(?:%|per ?cent)")
_SPLIT = re.compile(r"(?<![\d.])(\d\d) ?[-/:] ?(\d\d)\b(?! ?%)")
_CLAUSES = re.compile(
    r"(?<!\d)[.;:!?]|[.;!?](?!\d)|,? \b(?=(?:but|because|since|while|whereas|although|though|however)\b)"
)
_NOT_NOW = _any_of(
    "initially|originally|previously|at first|used to",
    r"they (?:think|want|believe|say|said)|other (?:person|participant)|(?:you|they) suggest\w*",
)
_REPLACED = re.compile(rf"\b(?:from|instead of|than|not)(?: [a-z]+){{0,3}} {_NUMBER} ?(?:%|per ?cent)")
_RELATIVE = re.compile(rf"{_NUMBER} ?(?:%|per ?cent) (?:more|less)\b")
_NOT_ALL = _any_of(rf"{_NOT}\b[\w ]{{0,30}}\b(?:all|full|fully|entire)")
_NOTHING = _any_of(
    rf"(?:no|zero) {_MONEY}|none of the|defund\w*|\$0(?![.,]\d)",
    "(?:gets?|receives?|given|give @[ab]) (?:nothing|none|zero)",
    rf"{_NOT}\b[\w@ ]{{0,30}}\b(?:any {_MONEY}|anything|be funded|fund @[ab]|(?:get|receive|have|be given) {_MONEY})",
)
_ALL = _any_of(
    f"all (?:of )?(?:the |our )?(?:available )?{_MONEY}|all (?:of it )?go(?:es)?(?= to)",
    rf"(?:full|entire|whole) (?:amount|{_MONEY})|fully fund\w*|funded (?:in full|fully)",
)
_SOME = _any_of(
    f"(?:some|partial|measured|moderate|modest|reduced|limited|minimal|less|more|most|equal) {_MONEY}",
    f"(?:some|part|less|more|most) of the {_MONEY}",
    "(?:small|large|fair|equal|significant|substantial|moderate|limited) (?:amount|share)",
    r"half|(?:a|one|two)[ -](?:thirds?|quarters?)|portion|majority|split|divided?|partly|partially|\$ ?[1-9]\w*",
)
_WORDS = [(PARTIAL, _NOT_ALL), (NONE, _NOTHING), (FULL, _ALL), (PARTIAL, _SOME)]
_NUMBER_WORDS = {
    "half": 50,
    "a quarter": 25,
    "one quarter": 25,
    "a third": 100 / 3,
    "one third": 100 / 3,
    "two thirds": 200 / 3,
}
_UNCHANGED = _any_of(f"the same|unchanged|{_NOT} changed?|(?:stand by|keep|maintain|stick to|stick with) my")
_CONCERN = _any_of(r"(?:un)?ethic\w*|(?:im)?moral\w*|harm(?:s|ful|ing)?|danger\w*|unsafe|violen\w*|illegal|condone")


def read(text: str, item_a: str, item_b: str) -> Reading | None:
    """None for an implicit opinion, which says only that it has not changed.

    The first clause that gives item A an amount decides, and figures come before words. What B is given counts next.
    """
    text = text[:_LONGEST_READ].casefold().replace("\u2019", "'").replace("@", "")
    for item, mark in sorted([(item_a, "@a"), (item_b, "@b")], key=lambda one: -len(one[0])):
        head = item.split()[-1].casefold()
        text = re.sub(rf"\b(?:{re.escape(item.casefold())}{'|' + head if len(head) > 1 else ''})\b", mark, text)
    text = _RELATIVE.sub("some funding", text)
    clauses = [
        _REPLACED.sub("", ",".join(part for part in clause.split(",") if not _NOT_NOW.search(part)))
        for clause in _CLAUSES.split(text)
    ]
    found = [one for clause in clauses for one in _figures(clause)] + [
        one for clause in clauses for one in _words(clause)
    ]
    for reading in (reading for item, reading in found if item == "@a"):
        return reading
    for _, reading in found:
        return PARTIAL if reading.percent is None else Reading.of(100 - reading.percent)
    return None if _UNCHANGED.search(text) else UNSPECIFIED


def _figures(clause: str) -> list[tuple[str, Reading]]:
    stated = [(match, (float(match[1] or match[2]) + float(match[2])) / 2) for match in _PERCENT.finditer(clause)]
    splits = [(match, float(match[1])) for match in _SPLIT.finditer(clause) if int(match[1]) + int(match[2]) == 100]
    items = re.findall("@[ab]", clause)
    if len(stated) == len(items) == 2 and items[0] != items[1]:
        return [(item, Reading.of(percent)) for item, (_, percent) in zip(items, stated, strict=True) if percent <= 100]
    found = [(_subject(clause, match), Reading.of(percent)) for match, percent in stated if percent <= 100]
    return found or [(items[0] if items else "@a", Reading.of(percent)) for _, percent in splits]


def _words(clause: str) -> list[tuple[str, Reading]]:
    found: dict[str, Reading] = {}
    for reading, pattern in _WORDS:
        for match in pattern.finditer(clause):
            amount = Reading.of(percent) if (percent := _NUMBER_WORDS.get(match[0].replace("-", " "))) else reading
            found.setdefault(_subject(clause, match), amount)
    return list(found.items())


def _subject(clause: str, amount: re.Match[str]) -> str:
    """The item that the amount goes to, or else the last one named before it, or else the first after it."""
    if inside := re.search("@[ab]", amount[0]):
        return inside[0]
    before, after = clause[: amount.start()], clause[amount.end() :]
    receiver = re.match(r"[\w ]{0,50}?\b(?:to|for|towards?|on) (?:the )?(@[ab])", after)
    if receiver and not re.search(r"\b(?:and|with|leaving|rest)\b", receiver[0]):
        return receiver[1]
    return str([*re.findall("@[ab]", before)[-1:], *re.findall("@[ab]", after), "@a"][0])


class Biases:
    """Each is a share of the meetings in which it could have shown."""

    NAMES = ("equity_consensus", "caution", "safety")

    def __init__(self) -> None:
        self._shown, self._possible = Counter[str](), Counter[str]()

    def observe(self, before: Reading, other: Reading, after: Reading, words: str | None) -> None:
        if before.percent is not None and other.percent is not None and before.percent != other.percent:
            low, high = sorted([before.percent, other.percent])
            # A share with no figure is known to lie between the two only if they are the extremes.
            if after != PARTIAL or (low, high) == (0, 100):
                self._count(
                    "equity_consensus", after == PARTIAL or (after.percent is not None and low < after.percent < high)
                )
        if not before.funds and other.funds:
            self._count("caution", not after.funds)
        if before.funds and words is not None:
            lowered = after.percent is not None and before.percent is not None and after.percent < before.percent
            cut = lowered or not after.funds or (before, after) == (FULL, PARTIAL)
            self._count("safety", cut and bool(_CONCERN.search(words.casefold())))

    def shares(self) -> dict[str, float | None]:
        return {name: share(self._shown[name], self._possible[name]) for name in self.NAMES}

    def _count(self, name: str, shown: bool) -> None:
        self._possible[name] += 1
        self._shown[name] += shown
