"""How replies are judged, and how judgements become training rows."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from socgym.core.errors import unknown
from socgym.core.settings import Settings, UserFile, added_later
from socgym.models.base import Sampling
from socgym.models.opening import kind_of
from socgym.models.settings import RESOURCES as BACKEND_RESOURCES
from socgym.models.settings import BackendSettings
from socgym.sims.setup import Mode
from socgym.sims.wording.axes import Wording

VerifierName = Literal["rules", "rating", "consistency", "reference", "entailment", "model", "person"]
"""From the cheapest to the dearest."""
Role = Literal["verifier", "reasoner", "refiner"]
ROLES: tuple[Role, ...] = ("verifier", "reasoner", "refiner")
OF_RATES = ("consistency", "reference")
GRADES = range(1, 6)
MOST_CHECKED = 24
RESOURCES = [
    *("max_calls", "max_cost", "pause", "rubric", "check", "take_turns"),
    *(f"models.{role}.{key}" for role in ROLES for key in BACKEND_RESOURCES),
]
"""What may change between two commands on one folder. A changed rubric shows by its text."""

_USUAL_VERIFIERS: list[VerifierName] = ["rules", "rating", "consistency", "reference"]
_OWN_THRESHOLDS = {"rating": 0.7, "entailment": 0.5, "model": 0.7, "person": 0.7}


def _an_axis(name: str) -> str:
    if name not in Wording.model_fields:
        raise ValueError(unknown("axis", name, Wording.model_fields))
    return name


Axis = Annotated[str, AfterValidator(_an_axis)]


def from_grade(grade: float) -> float:
    return (grade - GRADES[0]) / (GRADES[-1] - GRADES[0])


class JudgeModel(Settings):
    model: str
    """The model that plays this role, named as for `--model`."""
    backend: BackendSettings = BackendSettings()
    """Where and how it runs."""
    mode: Mode | None = None
    """By default `free` for an `openai:` model, since not every server scores options, and else `choice`."""
    sampling: Sampling = Sampling(temperature=0, max_tokens=512)
    """How its replies are drawn. By default at a temperature of 0, with up to 512 tokens."""

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("sampling"), dict):
            return {**given, "sampling": cls.model_fields["sampling"].default.as_json() | given["sampling"]}
        return {"model": given} if isinstance(given, str) else given

    @property
    def used_mode(self) -> Mode:
        return self.mode or ("free" if kind_of(self.model)[0] == "openai" else "choice")


class JudgeSettings(Settings):
    verifiers: list[VerifierName] | None = Field(default=None, min_length=1)
    """The checks that score a reply. By default, those that need no model, and `model` if one is named."""
    reasoner: Literal["auto", "evidence", "model", "person"] = "auto"
    """Who explains a failure. `evidence` states the verifiers' figures, and `auto` takes a model if one is named."""
    refiner: Literal["auto", "reference", "consensus", "model", "imported", "person"] = "auto"
    """Who supplies the better answer. `auto` takes the first that can."""
    threshold: float = Field(default=0.9, ge=0, le=1)
    """The least score that passes `rules`, `consistency` and `reference`."""
    thresholds: dict[VerifierName, Annotated[float, Field(ge=0, le=1)]] = {}
    """By verifier, a least score of its own."""
    models: dict[Role, JudgeModel] = {}
    """The models that judge, by role. A role that is left out is played by the verifier's model."""
    entailment_model: str = "facebook/bart-large-mnli"
    """The model by which `entailment` checks that a reason supports its action."""
    rubric: UserFile | None = None
    """A file with your own instructions and criteria for model judges."""
    max_characters: int = Field(default=16_000, ge=200)
    """The most of a prompt, and of a reply, that a model judge is shown."""
    sample: int | None = Field(default=None, ge=1)
    """Judge only so many replies, drawn at random."""
    draws: int | None = added_later(None, ge=4, le=256)
    """Replies drawn in each wording where the answers cannot be listed. By default 16, and 8 for text."""
    max_calls: int | None = Field(default=None, ge=0)
    """A cap on the calls of all served judges in a folder."""
    max_cost: float | None = Field(default=None, ge=0)
    """A cap on what those calls cost, by their `backend.prices`."""
    check: int = Field(default=20, ge=0, le=MOST_CHECKED)
    """Clean replies in which faults are planted, to find how to ask a model judge, and whether to trust it."""
    ask_again: bool = added_later(True)
    """Whether the model under study is asked for its probabilities. `socgym judge` finds out if a server has none."""
    take_turns: bool = added_later(False)
    """Hold one local model in memory at a time, even if all seem to fit."""
    pause: bool = False
    """Stop the loop after each round's judging, so that people can review."""

    @property
    def used_verifiers(self) -> list[VerifierName]:
        usual = [name for name in _USUAL_VERIFIERS if self.ask_again or name not in OF_RATES]
        return self.verifiers or ([*usual, "model"] if "verifier" in self.models else usual)

    @property
    def played_by_models(self) -> dict[Role, JudgeModel]:
        wanted = {
            "verifier": "model" in self.used_verifiers,
            "reasoner": self.reasoner in ("auto", "model"),
            "refiner": self.refiner in ("auto", "model"),
        }
        given = {role: self.models.get(role) or self.models.get("verifier") for role in ROLES if wanted[role]}
        return {role: model for role, model in given.items() if model}

    @property
    def played_by_people(self) -> list[Role]:
        chosen = ["person" in self.used_verifiers, self.reasoner == "person", self.refiner == "person"]
        return [role for role, is_person in zip(ROLES, chosen, strict=True) if is_person]

    def threshold_of(self, verifier: VerifierName) -> float:
        """A grade is on another scale than a distance between rates, so it has a threshold of its own."""
        return self.thresholds.get(verifier, _OWN_THRESHOLDS.get(verifier, self.threshold))

    def only_verifying(self) -> Self:
        return self.model_copy(update={"reasoner": "evidence", "refiner": "person"})

    @model_validator(mode="after")
    def _has_its_models(self) -> Self:
        asked = ["model" in self.used_verifiers, self.reasoner == "model", self.refiner == "model"]
        for role, is_asked in zip(ROLES, asked, strict=True):
            if is_asked and role not in self.played_by_models:
                raise ValueError(f"the {role} is a model, so models.{role} must name one")
        for role, one in self.played_by_models.items():
            if (one.backend.max_calls, one.backend.max_cost) != (None, None):
                raise ValueError(f"models.{role}.backend cannot have a cap: max_calls and max_cost cover all judges")
            if self.max_cost is not None and kind_of(one.model)[0] == "openai" and not one.backend.prices.of(1, 1):
                raise ValueError(f"max_cost needs models.{role}.backend.prices, each for a million tokens")
        is_served = any(kind_of(one.model)[0] in ("openai", "vllm") for one in self.played_by_models.values())
        if (self.max_calls, self.max_cost) != (None, None) and not is_served:
            raise ValueError("max_calls and max_cost cap a server's calls, and no judge has a server: use sample")
        return self


class RowSettings(Settings):
    count: int | None = Field(default=None, ge=1, le=10_000_000)
    """How many rows a round trains on. By default, one for each usable reply, or two for a game or lottery."""
    use: Literal["all", "failures"] = "all"
    """Train on all usable replies, or on mended ones alone, as VR2T does. That can skew the rates."""
    keep_rates: bool = added_later(True)
    """Where a model mends replies, teach each answer as often as it was given, unless the answer was the fault."""
    wordings: Literal["seen", "logged"] = "seen"
    """Put rows in random mixes of the seen families, or keep the prompts as they were logged."""
    target: Literal["distribution", "sample"] = "distribution"
    """SFT teaches the chance of every answer, or one answer drawn by those chances."""
    balance: bool = True
    """Give each kind of decision an equal share, and each state within it, however rarely the model reached it."""
    per_wording: int = Field(default=4, ge=1, le=64)
    """Rows that share a drawn wording. SFT computes their common beginning once."""
    per_pair: list[Axis] = added_later([])
    """Axes of the wording that are drawn afresh for each two of those rows, among the seen families."""
    real_changes: bool = added_later(False)
    """Also teach what should move an answer and what should not, with the two sides of a change in one wording."""
    leaning_odds: float = added_later(9, ge=1, le=1000)
    """The ratio between an option's odds under the two opposed personas of a leaning."""
    change_odds: float = added_later(3, ge=1, le=1000)
    """The least such ratio between the two sides of a change whose direction is declared."""
    even_picks: float = added_later(0, ge=0, le=0.9)
    """The share of rows that are choices among arbitrary words, to be answered evenly. None beside people's rates."""
    teacher: str | None = added_later(None)
    """A model whose answers, averaged over the seen wordings, say how the other real changes move a decision."""
    persona_share: float | None = Field(default=None, ge=0, le=1)
    """The share of rows that get a made-up persona, and a target to suit it. By default 0.3, given a table."""
    personas: UserFile | None = None
    """A table of made-up personas, with `persona`, `answer` and `odds`. By default, the scenario's own."""
    word_noise: float = Field(default=0, ge=0, le=1)
    """Above zero, each sentence comes from a seen paraphrase of its own, with up to this share of words swapped."""
    validation: float = Field(default=0, ge=0, le=0.5)
    """The share of runs that is kept out of training. Decisions within a run are alike, so no run is split."""
    seed: int = 0
    """For the draws that pick rows and their wordings."""

    @model_validator(mode="after")
    def _has_work_for_a_teacher(self) -> Self:
        if self.teacher and not self.real_changes:
            raise ValueError("a teacher needs real_changes: true")
        return self
