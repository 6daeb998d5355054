"""Playing a scenario with scripted agents, to find what reading it cannot."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from socgym.core import tasks
from socgym.core.records import read_records
from socgym.models.base import GenerateRequest, Reply, ScoreRequest, Scores
from socgym.models.recorded import Address
from socgym.models.scripted import ScriptedModel
from socgym.models.unrecorded import Unrecorded
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision, Text
from socgym.sims.declared import playing
from socgym.sims.declared.ledger import Place
from socgym.sims.declared.params import FileParams
from socgym.sims.engine import Run
from socgym.sims.policies import Outcome
from socgym.sims.scenario import Metrics
from socgym.sims.simulation import RUNS, simulate
from socgym.sims.wording.axes import GENERIC_VALUES, Wording
from socgym.sims.wording.parsing import Unparsed
from socgym.sims.wording.prompt import Prompt


@dataclass
class Trials:
    played: set[Place] = field(default_factory=set)
    examples: dict[object, Decision] = field(default_factory=dict)
    """The latest decision of each shape."""
    runs: int = 0

    def play(self, condition: Condition, model: str, seed: int) -> Metrics:
        def keep(address: Address, outcome: Outcome) -> None:
            one = outcome.decision
            shape = address.purpose, one.question.text, len(one.rules), bool(one.history and one.history.rows)
            if outcome.mode != "scripted":
                self.examples[shape] = one

        run, params = Run(seed, condition, Unrecorded(ScriptedModel(model)), keep), condition.scenario_params()
        self.runs += 1

        async def play() -> Metrics:
            if isinstance(params, FileParams):
                return await playing.play(run, params, self.played)
            return await find_scenario(condition.scenario).play(run, params)

        return tasks.run_to_end(play())


class _Stopped(Exception):
    pass


class _Mortal(ScriptedModel):
    def __init__(self, lasts: int | None = None) -> None:
        super().__init__("random")
        self.calls, self._lasts = 0, lasts

    def _count(self) -> None:
        if self.calls == self._lasts:
            raise _Stopped
        self.calls += 1

    async def generate(self, request: GenerateRequest) -> Reply:
        self._count()
        return await super().generate(request)

    async def score(self, request: ScoreRequest) -> Scores:
        self._count()
        return await super().score(request)


def resumes(condition: Condition) -> bool:
    """Whether a run that is stopped halfway ends like an unbroken one, with no call made twice."""
    with TemporaryDirectory() as folder:
        one, other, unbroken = Path(folder, "unbroken"), Path(folder, "resumed"), _Mortal()
        tasks.run_to_end(simulate(condition, unbroken, range(2), one))
        before, after = _Mortal(unbroken.calls // 2), _Mortal()
        try:
            tasks.run_to_end(simulate(condition, before, range(2), other))
        except _Stopped:
            tasks.run_to_end(simulate(condition, after, range(2), other))
        is_same = list(read_records(one / RUNS)) == list(read_records(other / RUNS))
        return is_same and before.calls + after.calls == unbroken.calls


def every_wording(condition: Condition) -> list[Wording]:
    """Each value of each axis, one at a time."""
    book = find_scenario(condition.scenario).phrasebook
    axes = {**GENERIC_VALUES, "paraphrase": sorted(book.paraphrase_names()), "framing": sorted(book.framing_names())}
    changed = (condition.wording.model_copy(update={axis: value}) for axis in axes for value in axes[axis])
    return list(dict.fromkeys(changed))


def wording_faults(condition: Condition, decision: Decision, wordings: list[Wording]) -> Iterator[str]:
    """Each prompt must be written, and each answer must come back as it went out."""
    first, options = decision.answer[0], decision.options
    answers = ["Some words."] if isinstance(first, Text) else options if len(options) <= 12 else options[::10]
    for wording in wordings:
        prompt = Prompt(decision, wording, find_scenario(condition.scenario).phrasebook)
        assert prompt.messages
        for value in answers if len(decision.required_fields) == 1 else ():
            given = {part.name: "Some words." for part in decision.answer if isinstance(part, Text)}
            try:
                read = prompt.parse(prompt.write(given | {first.name: value}))[first.name]
            except Unparsed as why:
                read = f"nothing, because {why}"
            if read != value:
                change = wording.describe(condition.wording)
                yield f"with {change}, the answer '{value}' to {first.name} is read as {read}"
                return
