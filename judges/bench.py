"""The models that judge: opening them, and asking them through the stage's log."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from socgym.core.errors import require_train_extra
from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json
from socgym.judges.result_types import Calibration
from socgym.judges.rubric import Rubric, read_rubric
from socgym.judges.settings import JudgeSettings, Role
from socgym.models.base import Backend, GenerateRequest, Message, Reply, ScoreRequest
from socgym.models.lineup import Lineup
from socgym.models.opening import check_settings_apply, kind_of, open_model
from socgym.models.recorded import Address, RecordedModel, recording
from socgym.models.settings import BackendSettings
from socgym.models.usage import JUDGE, Meter

ENTAILMENT = "entailment"


@dataclass(frozen=True)
class Bench:
    settings: JudgeSettings
    rubric: Rubric
    models: Mapping[str, Backend]
    """By role."""
    calibration: Calibration | None = None

    @property
    def identity(self) -> Json:
        """Everything about the judges that can change a judgement."""
        settings = self.settings
        asked: Json = {
            role: {"mode": one.used_mode, "sampling": one.sampling.as_json()}
            for role, one in settings.played_by_models.items()
        }
        return {
            **settings.model_dump(mode="json", include={"reasoner", "refiner", "sample", "max_characters", "draws"}),
            "thresholds": {name: settings.threshold_of(name) for name in settings.used_verifiers},
            "person_threshold": settings.threshold_of("person"),
            "people": settings.played_by_people,
            "models": {role: {**model.identity, **asked.get(role, {})} for role, model in self.models.items()},
            "rubric": self.rubric.as_json(),
            **({"calibration": self.calibration} if self.calibration else {}),
        }

    @contextmanager
    def sitting(self, player: Backend | None, folder: Path) -> Iterator["Sitting"]:
        """`player` wrote the replies, and can be asked again."""
        lineup = Lineup.of_roles(player, self.models)
        with self._sharing_memory(lineup.lead), recording(lineup, folder) as model:
            yield Sitting(self.settings, self.rubric, model, self.calibration)

    def _sharing_memory(self, player: Backend) -> AbstractContextManager[None]:
        is_local = any(kind_of(one.model)[0] == "local" for one in self.settings.played_by_models.values())
        if not (is_local or ENTAILMENT in self.models):
            return nullcontext()
        from socgym.models.local.turns import taking_turns

        return taking_turns([player, *self.models.values()], always=self.settings.take_turns)


@dataclass(frozen=True)
class Sitting:
    settings: JudgeSettings
    rubric: Rubric
    model: RecordedModel
    calibration: Calibration | None = None

    async def chances(self, role: str, messages: list[Message], prefix: str, options: list[str]) -> list[float]:
        request = ScoreRequest(messages, prefix, options, model=role)
        return (await self.model.score(Address(0, 0, role, digest(request.described())), request)).probabilities

    async def write(self, role: Role, key: str, messages: list[Message], schema: Json | None) -> Reply:
        played = self.settings.played_by_models[role]
        held = played.used_mode != "free" and schema is not None
        request = GenerateRequest(messages, played.sampling, derive_seed(role, key), schema, held, model=role)
        return await self.model.generate(Address(0, 0, role, digest(request.described())), request)


@contextmanager
def open_bench(settings: JudgeSettings, folder: Path | None) -> Iterator[Bench]:
    """Calls to servers are counted toward `folder`. Roles that name the same model share it."""
    rubric, models = read_rubric(settings.rubric), dict[str, Backend]()
    caps = BackendSettings.model_construct(max_calls=settings.max_calls, max_cost=settings.max_cost)
    with ExitStack() as stack:
        meter, opened = stack.enter_context(closing(Meter(caps, folder, JUDGE))), dict[str, Backend]()
        for role, one in settings.played_by_models.items():
            check_settings_apply(one.model, one.backend)
            if (same := digest([one.model, one.backend.as_json()])) not in opened:
                opened[same] = stack.enter_context(open_model(one.model, one.backend, None, meter))
            models[role] = opened[same]
        if ENTAILMENT in settings.used_verifiers:
            require_train_extra("the entailment verifier", ("torch", "transformers"))
            from socgym.models.local.entailment import EntailmentModel

            models[ENTAILMENT] = stack.enter_context(closing(EntailmentModel(settings.entailment_model)))
        yield Bench(settings, rubric, models)


def check_bench(settings: JudgeSettings) -> None:
    """Finds every model. It loads no weights, and may run where the GPU is not."""
    backends = {role: one.backend.model_copy(update={"device": "cpu"}) for role, one in settings.models.items()}
    models = {role: settings.models[role].model_copy(update={"backend": one}) for role, one in backends.items()}
    with open_bench(settings.model_copy(update={"models": models}), None):
        pass
