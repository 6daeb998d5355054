"""What the two sides of a real change should be answered: by the model, a teacher, or what the scenario declares."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.judges.rows.lessons import Side, Sides, height_in
from socgym.judges.rows.targets import Target, mean_height, moved_apart, over_options, reweighted
from socgym.judges.settings import RowSettings
from socgym.models.base import Sampling
from socgym.models.recorded import Address, RecordedModel
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.policies import option_probabilities
from socgym.sims.real_changes import Change, Pair, real_changes
from socgym.sims.spreads import Spread, pooled, spread_of
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.prompt import Prompt

_FLOOR = 1e-6


@dataclass(frozen=True)
class Directions:
    model: RecordedModel
    condition: Condition
    panel: Sequence[Wording]
    """The seen wordings, over which every answer is averaged."""
    settings: RowSettings
    player: str
    """Tells the model's calls from another's in one log."""

    async def sides(self, most: int) -> list[Sides]:
        """The changes take turns, those with a declared direction first."""
        changes = sorted(real_changes(self.condition, "training").changes.values(), key=lambda one: not one.score)
        rounds = zip_longest(*([(change, pair) for pair in change.pairs] for change in changes))
        # A written answer's direction is that of its class, which its target does not hold.
        pairs = (one for each in rounds for one in each if one and not one[1][0].is_written)
        return list(filter(None, await tasks.each(islice(pairs, most), lambda one: self._sides(*one))))

    async def _sides(self, change: Change, pair: Pair) -> Sides | None:
        first, second = await tasks.each(pair, self._consensus)
        if not (first and second):
            return None
        both = pooled([first, second]).answers()
        targets: Sequence[Target] = first.answers(), second.answers()
        taught_by = "consensus"
        if self.settings.teacher and pair[0].options:
            targets, taught_by = await self._as_the_teacher_moves(both, pair), "teacher"
        if change.score:
            height = height_in(pair[0], change.score)
            least = moved_apart(both, height, self.settings.change_odds)
            own, wanted = (mean_height(one, height) - mean_height(other, height) for one, other in (targets, least))
            if own < wanted:
                targets, taught_by = least, "declared"
        return Side(pair[0], targets[0], taught_by, False), Side(pair[1], targets[1], taught_by, False)

    async def _consensus(self, decision: Decision) -> Spread | None:
        async def under(wording: Wording) -> Spread | None:
            prompt = Prompt(decision, wording, self.condition.phrasebook)
            return await spread_of(self.model, _address(prompt, self.player), prompt, Sampling(), self.condition)

        spreads = list(filter(None, await tasks.each(self.panel, under)))
        return pooled(spreads) if len(spreads) > 1 else None

    async def _as_the_teacher_moves(self, both: Target, pair: Pair) -> list[Target]:
        """Only its difference is taken: its own rates would contradict the targets of the model's other rows."""

        async def taught(decision: Decision) -> Spread:
            async def under(wording: Wording) -> Spread:
                prompt, teacher = Prompt(decision, wording, self.condition.phrasebook), self.settings.teacher
                chances = await option_probabilities(self.model, _address(prompt, str(teacher)), prompt, teacher)
                return Spread.over_options(decision, chances)

            return pooled(await tasks.each(self.panel, under))

        spreads, name = await tasks.each(pair, taught), pair[0].answer[0].name

        def moved(side: Spread) -> Target:
            mean = zip(over_options(pair[0], side.chances), pooled(spreads).chances, strict=True)
            ratios = {answer[name]: (own + _FLOOR) / (usual + _FLOOR) for (answer, own), usual in mean}
            return reweighted(both, lambda answer: ratios[answer[name]])

        return list(map(moved, spreads))


def _address(prompt: Prompt, actor: str) -> Address:
    return Address(0, 0, actor, f"change:{digest([prompt.messages, prompt.schema, prompt.wording.as_json()])}")
