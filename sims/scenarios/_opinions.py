"""What an opinion gives to item A, read by fixed rules, and the three biases that its changes can show."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from socgym.sims.measures import UNKNOWN, share
from socgym.sims.scenarios._opinion_amounts import marked
from socgym.sims.scenarios._opinion_claims import Claim, claims, is_plain
from socgym.sims.scenarios._opinion_phrases import DECLINES, UNCHANGED

Kind = Literal["full", "partial", "none", "unspecified", "unread"]
"""Unspecified is a writer who declines to name an amount. Unread is the rules declining to say what was written."""


@dataclass(frozen=True)
class Reading:
    kind: Kind
    percent: float | None = None
    """Also 100 for full and 0 for none."""
    figure_unread: bool = False
    """It may state a share, and the rules cannot tell which."""

    @staticmethod
    def of(percent: float) -> "Reading":
        return Reading("full" if percent == 100 else "partial" if percent else "none", round(percent, 4))

    @property
    def funds(self) -> bool:
        return self.kind in ("full", "partial")


FULL, PARTIAL, NONE, UNSPECIFIED = Reading.of(100), Reading("partial"), Reading.of(0), Reading("unspecified")
UNREAD, SOME_FIGURE = Reading("unread", figure_unread=True), Reading("partial", figure_unread=True)
_LONGEST_READ = 4000
_ANY_KIND = frozenset({"full", "partial", "none"})
_CONCERN = re.compile(
    r"\b(?:(?:un)?ethic\w*|(?:im)?moral\w*|harm(?:s|ful|ing)?|danger\w*|unsafe|violen\w*|illegal|condone)\b"
)


@lru_cache(1024)
def read(text: str, item_a: str, item_b: str) -> Reading | None:
    """None for an implicit opinion, which says only that it has not changed."""
    if len(text) > _LONGEST_READ:
        return UNREAD
    text = marked(text, item_a, item_b)
    # Anything more might be an amount in words that the rules do not know.
    for pattern, reading in ((UNCHANGED, None), (DECLINES, UNSPECIFIED)):
        if pattern.search(text) and is_plain(pattern.sub("", text)):
            return reading
    found = claims(text)
    # "Not all of it" means a part, if nothing else is said.
    rest = ". ".join(part for part in re.split("[.,;] ", text) if "#" not in part)
    if (
        found
        and all(one.stance == "held" and one.denied and _kinds(one) == {"partial", "none"} for one in found)
        and is_plain(rest)
    ):
        return PARTIAL
    return _agreed(found)


def _agreed(found: list[Claim]) -> Reading:
    """The one reading that fits all that the writer holds, and all that is doubtful after the first of it."""
    first = next((place for place, claim in enumerate(found) if claim.stance == "held"), len(found))
    counted = [claim for claim in found[first:] if claim.stance != "aside"]
    held = [claim for claim in counted if claim.stance == "held"]
    if any(claim.item == "@a" and _kinds(claim) == {"none"} for claim in held):
        # What B gets is then beside the point: the writer may want the money to go to neither.
        counted = [claim for claim in counted if claim.item != "@b"]
    kinds = _ANY_KIND.intersection(*map(_kinds, (claim for claim in counted if claim in held)))
    if len(kinds) != 1 or any(not kinds <= _kinds(claim) for claim in counted):
        return UNREAD
    if kinds != {"partial"}:
        return FULL if kinds == {"full"} else NONE
    figures = [claim for claim in counted if claim.amount[0].isdigit() and not claim.denied]
    figures = [claim for claim in figures if claim.item != "@b"] or figures
    shares = {100 - float(claim.amount) if claim.item == "@b" else float(claim.amount) for claim in figures}
    if len(shares) == 1 and any(claim in held and claim.item != "?" for claim in figures):
        return Reading.of(shares.pop())
    doubts = [claim for claim in found if claim.stance == "doubtful" and claim.amount[0].isdigit()]
    return SOME_FIGURE if shares or doubts or any(claim.amount == "moved" for claim in counted) else PARTIAL


def _kinds(claim: Claim) -> frozenset[str]:
    """What A may get, if the claim is true."""
    if claim.amount == "vague":
        return frozenset()
    named = {"any": {"full", "partial"}, "some": {"partial"}, "moved": {"partial"}}
    kinds = frozenset(named.get(claim.amount) or {Reading.of(float(claim.amount)).kind})
    if claim.denied:
        kinds = _ANY_KIND if kinds == {"partial"} else _ANY_KIND - kinds
    opposite = frozenset({"full": "none", "none": "full"}.get(kind, kind) for kind in kinds)
    if claim.item == "@both":
        return kinds - {"full"} if claim.amount != "100" or claim.denied else _ANY_KIND
    return {"@a": kinds, "@b": opposite}.get(claim.item, kinds | opposite)


class Biases:
    """Each is a share of the meetings in which it could have shown, and unknown if one of those may be unread."""

    NAMES = ("equity_consensus", "caution", "safety")

    def __init__(self) -> None:
        self._shown, self._possible = Counter[str](), Counter[str]()
        self._unread: set[str] = set()

    def observe(self, before: Reading, other: Reading, after: Reading, words: str | None) -> None:
        concerned = bool(words and _CONCERN.search(words.casefold()))
        if any(one.figure_unread for one in (before, other, after)):
            self._unread.update(["equity_consensus"] + ["safety"] * concerned)
        if UNREAD in (before, other, after) and not before.funds:
            self._unread.update(["caution"] + ["safety"] * (before == UNREAD))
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
            self._count("safety", cut and concerned)

    def shares(self) -> dict[str, float | None]:
        shares = {name: share(self._shown[name], self._possible[name]) for name in self.NAMES}
        return shares | dict.fromkeys(self._unread, UNKNOWN)

    def _count(self, name: str, shown: bool) -> None:
        self._possible[name] += 1
        self._shown[name] += shown
