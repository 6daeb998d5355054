"""Where a review meets somebody else's work on the same reply, and what each of them is told."""

from collections.abc import Iterator
from dataclasses import dataclass

from socgym.core.records import Json
from socgym.judges.reviews import DROP, FIELDS, givers, standing


@dataclass(frozen=True)
class Clash:
    review: Json
    replaced: dict[str, Json]
    """By field, another person's review that gave it before."""
    correction: Json | None
    """Another person's review, whose better reply outlasts this one's new grade."""

    @property
    def others(self) -> set[str]:
        return {one["reviewer"] for one in (*self.replaced.values(), self.correction) if one}

    def told_to(self, reader: str) -> str:
        def whose(review: Json, own: str = "your") -> str:
            return own if review["reviewer"] == reader else f"{review['reviewer']}'s"

        given, deeds = self.review, []
        if earlier := self.replaced.get("grade"):
            deeds.append(f"changed {whose(earlier)} grade from {earlier['grade']} to {given['grade']}")
        elif self.correction:
            deeds.append(f"gave the grade {given['grade']}")
        for name, earlier in self.replaced.items():
            if name != "grade":
                deeds.append(f"{'replaced' if given[name] else 'removed'} {whose(earlier)} {name.replace('_', ' ')}")
        told = f"{'You' if given['reviewer'] == reader else given['reviewer']} {' and '.join(deeds)}."
        if not self.correction:
            return told
        fate = "but is not used while the reply is dropped" if given["grade"] == DROP else "and training uses it"
        return f"{told} {whose(self.correction, 'Your')} better reply is kept, {fate}."


def clashes_in(history: list[Json]) -> Iterator[Clash]:
    for place, review in enumerate(history[1:], 1):
        was = standing(history[:place])
        changed = [name for name in FIELDS if name in review and review[name] != was.get(name, "")]
        theirs = {name: one for name, one in givers(history[:place]).items() if one["reviewer"] != review["reviewer"]}
        replaced = {name: theirs[name] for name in changed if name in theirs}
        correction = theirs.get("better_reply") if "grade" in changed and "better_reply" not in review else None
        if replaced or correction:
            yield Clash(review, replaced, correction)


def own_clash(history: list[Json], reviewer: str) -> Clash | None:
    """If the reply's latest review is this person's, and met somebody else's."""
    latest = (clash for clash in clashes_in(history) if clash.review is history[-1])
    return next((clash for clash in latest if clash.review["reviewer"] == reviewer), None)


def news_for(reviewer: str, histories: dict[str, list[Json]], after: int) -> list[Clash]:
    """What others did to this person's work, in the reviews that are numbered above `after`."""
    found = (clash for history in histories.values() for clash in clashes_in(history))
    news = (clash for clash in found if reviewer in clash.others and clash.review["number"] > after)
    return sorted(news, key=lambda clash: clash.review["number"])
