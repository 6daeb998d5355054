"""For each criterion: the way of asking that tells planted faults best, and where to draw the line."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from socgym.core import tasks
from socgym.core.progress import progress
from socgym.judges.cases import Case
from socgym.judges.checks.planted import Planted, Subject
from socgym.judges.result_types import Cut, Way
from socgym.judges.rubric import Criterion
from socgym.judges.ways import Asker, applicable, can_ask
from socgym.sims.wording.parsing import Unparsed
from socgym.stats.agreement import auc

Cuts = dict[str, list[Cut]]
_GOOD_ENOUGH = 0.95
_BEYOND_CHANCE = 1.645
_COST_OF_AN_ALARM = 2
"""In misses. A reply fails on any one criterion, so their false alarms add up."""
_LEAST_GAIN = 0.25
_FEW_ALARMS = 0.1


@dataclass(frozen=True)
class RememberingAsker(Asker):
    """Cuts are fitted many times over, on the same answers."""

    heard: dict[tuple[Way, int, str], float | None] = field(default_factory=dict)

    async def ask(self, way: Way, case: Case, criteria: Mapping[str, Criterion]) -> dict[str, float]:
        if new := {name: one for name, one in criteria.items() if (way, id(case), name) not in self.heard}:
            found: Mapping[str, float | None] = dict.fromkeys(self.sitting.rubric.criteria if way == "grade" else new)
            with suppress(Unparsed):
                found = await super().ask(way, case, new)
            self.heard.update({(way, id(case), name): figure for name, figure in found.items()})
        known = {name: figure for name in criteria if (figure := self.heard[way, id(case), name]) is not None}
        if len(known) < len(criteria):
            raise Unparsed("it is not in the form that was asked for")
        return known


@dataclass(frozen=True)
class Trial:
    """How one way of asking scored one criterion, by planted case."""

    way: Way
    clean: Mapping[int, float]
    faulty: Mapping[int, float]

    def without(self, left_out: Iterable[int]) -> tuple[list[float], list[float]]:
        kept = (self.clean.keys() | self.faulty.keys()) - {*left_out}
        return [v for at, v in self.clean.items() if at in kept], [v for at, v in self.faulty.items() if at in kept]


async def trials_of(asker: RememberingAsker, subject: Subject) -> dict[str, list[Trial]]:
    """The cheapest way is tried first, and the others only while none is good enough."""
    ways: list[Way] = ["which", "grade", "yes_no"] if asker.is_scored else ["grade", "which", "yes_no"]
    trials: dict[str, list[Trial]] = {name: [] for name in asker.sitting.rubric.criteria}
    for way in ways:
        wanted = {
            name: one
            for name, one in asker.sitting.rubric.criteria.items()
            if _is_worth_trying(way, trials[name], subject, one.failure)
        }
        heard = await _heard(asker, way, wanted, subject) if wanted else []
        for name in wanted:
            clean, faulty = ({at: one[key] for at, one in enumerate(heard) if key in one} for key in _keys(name))
            trials[name] += [Trial(way, clean, faulty)] * bool(clean)
    return trials


async def _heard(
    asker: Asker, way: Way, criteria: Mapping[str, Criterion], subject: Subject
) -> list[dict[tuple[str, bool], float]]:
    async def of_one(planted: Planted) -> dict[tuple[str, bool], float]:
        found = await _figures(asker, way, criteria, planted)
        advance(1)
        return found

    with progress(f"Trying a way to ask the verifier ({way.replace('_', ' or ')})", len(subject.cases)) as advance:
        return await tasks.each(subject.cases, of_one, 4)


def _keys(name: str) -> list[tuple[str, bool]]:
    return [(name, False), (name, True)]


def _is_worth_trying(way: Way, so_far: Sequence[Trial], subject: Subject, fault: str) -> bool:
    if not any(fault in one.faulty for one in subject.cases):
        return way == "grade"
    enough = [one for one in so_far if (auc(*one.without(())) or 0) >= _GOOD_ENOUGH]
    return not any(one.way != "which" or not subject.has_text for one in enough)


async def _figures(
    asker: Asker, way: Way, criteria: Mapping[str, Criterion], planted: Planted
) -> dict[tuple[str, bool], float]:
    """By criterion, and by whether the reply has that criterion's fault."""
    found = {}
    for name, criterion in criteria.items():
        for is_faulty, case in enumerate([planted.clean, planted.faulty.get(criterion.failure)]):
            if case and applicable({name: criterion}, case) and can_ask(way, criterion, case):
                with suppress(Unparsed):
                    found[name, bool(is_faulty)] = (await asker.ask(way, case, {name: criterion}))[name]
    return found


def fitted(
    trials: Mapping[str, Sequence[Trial]], usual: float, is_firm: bool, left_out: Sequence[int] = ()
) -> Cuts | None:
    """None if the judge tells no fault in any way.

    `usual` is the line for grades where nothing speaks for another. If `is_firm`, no line for grades lies below it.
    """
    cuts = {name: list(_telling(own, usual, is_firm, left_out)) for name, own in trials.items()}
    if not any(cuts.values()):
        return None
    for name, own in trials.items():
        # A criterion that could not be shown to work stays, unless it would fail clean replies.
        graded = [figure for one in own if one.way == "grade" for figure in one.without(left_out)[0]]
        is_shown = any(cut["way"] != "which" for cut in cuts[name])
        was_tried = bool(graded) or not (cuts[name] or _fails_clean_replies(trials, usual, left_out))
        if not is_shown and was_tried and (is_firm or _share_below(graded, usual) <= _FEW_ALARMS):
            cuts[name].append(Cut(way="grade", at=usual))
    return cuts


def _fails_clean_replies(trials: Mapping[str, Sequence[Trial]], usual: float, left_out: Sequence[int]) -> bool:
    graded = [one.without(left_out)[0] for own in trials.values() for one in own if one.way == "grade"]
    return any(_share_below(figures, usual) > _FEW_ALARMS for figures in graded)


def _telling(trials: Sequence[Trial], usual: float, is_firm: bool, left_out: Sequence[int]) -> Iterator[Cut]:
    """Best first."""
    found: list[tuple[float, Cut]] = []
    for trial in trials:
        clean, faulty = trial.without(left_out)
        gain, at = best_line(clean, faulty, usual if trial.way == "grade" else None)
        if ranks_beyond_chance(clean, faulty) and gain >= _LEAST_GAIN:
            found.append((gain, Cut(way=trial.way, at=max(at, usual) if is_firm and trial.way == "grade" else at)))
    return (cut for _, cut in sorted(found, key=lambda one: -one[0]))


def best_line(clean: Sequence[float], faulty: Sequence[float], preferred: float | None) -> tuple[float, float]:
    """What is gained by failing all below the line, and the line: midway in a gap, unless `preferred` is as good."""
    lines = [(low + high) / 2 for low, high in pairwise(sorted({*clean, *faulty}))]
    gains = [
        (round(_share_below(faulty, at) - _COST_OF_AN_ALARM * _share_below(clean, at), 9), at)
        for at in [*filter(None, [preferred]), *lines]
    ]
    return max(gains, key=lambda one: one[0], default=(0, 0))


def ranks_beyond_chance(clean: Sequence[float], faulty: Sequence[float]) -> bool:
    """Mann and Whitney's test, one-sided at 5%."""
    if (area := auc(clean, faulty)) is None:
        return False
    return area - 0.5 > _BEYOND_CHANCE * math.sqrt((len(clean) + len(faulty) + 1) / (12 * len(clean) * len(faulty)))


def _share_below(figures: Sequence[float], line: float) -> float:
    return fmean(figure < line for figure in figures) if figures else 0
