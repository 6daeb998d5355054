"""A program's file as a scenario: each run starts the program, with an endpoint of its own."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import create_model

from socgym.core import tasks
from socgym.core.copies import content_of
from socgym.core.errors import SocgymError
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.settings import Settings, UserFile, files_in
from socgym.models.endpoint.request import Request
from socgym.models.endpoint.server import new_key, serving
from socgym.models.opening import anchored
from socgym.models.recorded import Address
from socgym.models.scripted import ScriptedModel
from socgym.models.unrecorded import Unrecorded
from socgym.sims.engine import Run
from socgym.sims.measures import Between
from socgym.sims.programs.format import FILES, SEED, ProgramFile
from socgym.sims.programs.process import Failed, environment, own_seed, read_metrics, run_program
from socgym.sims.programs.session import PROGRAM, Session
from socgym.sims.scenario import Metrics, Scenario, Treatment
from socgym.sims.text.prompt import is_off_the_list
from socgym.sims.text.setup import TextSetup

_REHEARSAL_SEED, _MOST_CALLS_REHEARSED = 500_000_000, 5000
_slots = WeakKeyDictionary[asyncio.AbstractEventLoop, dict[Path, asyncio.Semaphore]]()


@dataclass(frozen=True)
class _Played:
    steps: list[int]
    metrics: Json | None
    failure: str | None = None
    is_repeatable: bool = True


@dataclass(frozen=True, eq=False)
class _Program:
    file: ProgramFile
    path: Path

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {name: metric.range for name, metric in self.file.metrics.items()}

    async def play(self, run: Run, params: Settings) -> Metrics:
        session, end = Session(self.file, run), Address(run.seed, 0, PROGRAM, "result")
        if not session.log:
            requests, played = _rehearsed(self, params.model_dump_json(), tuple(map(content_of, files_in(params))))
            await _replay(session, requests, played)
        elif noted := session.log.noted(end):
            await _replay(session, session.requests, played := _Played(**noted))
        elif not (played := await self.start(session, run.seed, params)).failure:
            session.log.note(end, vars(played))
        for address in sorted(session.outcomes):
            run.record(address, session.outcomes[address])
        run.notes |= {
            "reworded": session.reworded,
            "off_the_list": sum(is_off_the_list(one.decision, one.answer) for one in session.outcomes.values()),
            "idle": [f"models.{name}" for name in run.condition.models if name not in session.asked_for],
            **({"failure": played.failure} if played.failure else {}),
            **({} if played.is_repeatable else {"started_afresh": True}),
        }
        return played.metrics or {name: Between(*ends) for name, ends in self.ranges.items()}

    async def start(self, session: Session, seed: int, params: Settings) -> _Played:
        command, key = self.file.filled({**dict(params), SEED: own_seed(seed)}), new_key()
        slots = _slots.setdefault(asyncio.get_running_loop(), {})
        async with slots.setdefault(self.path, asyncio.Semaphore(self.file.at_once)), serving(session, key) as url:
            session.begin()
            variables = environment(url, key, seed, self.file.pass_env)
            try:
                last_line, output, failure = await run_program(command, self.path.parent, variables, session.check)
            finally:
                await session.settle()
        steps = sorted(session.steps)
        try:
            session.raise_any_stop()
            if failure:
                raise failure
            if not steps:
                raise Failed(
                    "never called the endpoint with success: its client must read OPENAI_BASE_URL and "
                    "OPENAI_API_KEY, with any cache of its own off"
                )
            return _Played(steps, read_metrics(last_line, self.ranges), None, not session.left_its_log)
        except Failed as why:
            refused = f" A request was refused: {session.refusal}." * bool(session.refusal)
            shown = f"Its output ends: {output}" if output else "It printed nothing"
            return _Played(steps, None, f"the program {why}, with the seed {own_seed(seed)}.{refused} {shown}")


async def _replay(session: Session, requests: list[Request], played: _Played) -> None:
    """The program is not started, so it need not be repeatable."""
    for step in played.steps:
        await session.replay(step, requests[step])


@lru_cache(32)
def _rehearsed(program: _Program, params: str, versions: object) -> tuple[list[Request], _Played]:
    """One run with a scripted model stands for all, since no wording changes what that answers.

    The program may well fail on such replies. What it has asked until then is still known.
    """
    say(f"Starting {program.path.name} once with a scripted model, to see its prompts")
    given = _params_of(program).model_validate_json(params)
    run = Run(_REHEARSAL_SEED, TextSetup(), Unrecorded(ScriptedModel("random")), lambda *_: None)
    most = min(program.file.max_calls, _MOST_CALLS_REHEARSED)
    session = Session(program.file.model_copy(update={"max_calls": most}), run)
    played = tasks.run_to_end(program.start(session, run.seed, given))
    if not played.steps:
        raise SocgymError(f"{program.path}: {played.failure}")
    return session.requests, played


@lru_cache(32)
def _params_of(program: _Program) -> type[Settings]:
    """Its scripts are among them, so that a run folder knows when one has been edited."""
    fields: dict[str, Any] = {name: (_kind_of(value), value) for name, value in program.file.params.items()}
    for path in (files := program.file.files_in(program.path.parent)):
        if not path.is_file():
            raise SocgymError(f"{program.path}: files: {path} does not exist")
    return create_model("Params", __base__=Settings, **fields, **{FILES: (list[UserFile], files)})  # type: ignore[call-overload, no-any-return]


def _kind_of(default: object) -> object:
    return int | float if type(default) in (int, float) else type(default)


def read_program(data: Json, path: Path) -> Scenario[Any]:
    program = _Program(file := ProgramFile.parse(data, str(path)), path.resolve())
    return Scenario(
        domain="program",
        description=file.description,
        params=_params_of(program),
        play=program.play,
        ranges=lambda _: program.ranges,
        treatment=Treatment(**dict(file.treatment)) if file.treatment else None,
        file=path,
        program_models={name: anchored(model, path.parent) for name, model in file.models.items()},
    )
