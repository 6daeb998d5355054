"""How a run is played, as the engine knows it. It looks up no scenario."""

from abc import abstractmethod
from typing import Literal

from pydantic import Field

from socgym.core.records import Json
from socgym.core.settings import Settings
from socgym.models.base import Sampling
from socgym.sims.agents.interventions import Intervention
from socgym.sims.agents.mail import MailSettings
from socgym.sims.agents.memory import MemorySettings
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.phrases import Phrasebook

Mode = Literal["free", "constrained", "choice"]
PolicyName = Literal["direct", "chain_of_thought", "bdi", "theory_of_mind"]
CLASSIFIER = "classifier"
"""The key in `models` for one that measures, and does not play."""
REWRITER = "rewriter"
"""The key for one that rewrites personas, in place of the model under study."""


class Setup(Settings):
    scenario: str
    """A shipped scenario's name, or the path of a scenario file, a Python scenario or a program's file."""
    params: Json = {}
    """Changes to the scenario's own parameters, which `socgym scenarios NAME` lists."""
    wording: Wording = Wording()
    """How each decision is put into words."""
    policy: PolicyName = "direct"
    """How an agent decides: at once, or after writing notes of this kind in a further call."""
    mode: Mode = "choice"
    """How the model answers: freely, held to the answer's form, or by its probabilities for the options."""
    sampling: Sampling = Sampling()
    """How the model's replies are drawn."""
    memory: MemorySettings = MemorySettings()
    """What an agent is shown of earlier rounds."""
    messages: MailSettings = MailSettings()
    """Delay and loss of the messages between agents."""
    interventions: list[Intervention] = Field(default=[], max_length=1000)
    """What is done to some of the agents during a run, such as showing them a notice."""
    models: dict[str, str] = {}
    """By role or by an agent's id, who plays it in place of the model under study."""
    stream: int = Field(default=0, ge=0)
    """Another value gives the same worlds with fresh draws for the model's answers."""

    @property
    @abstractmethod
    def phrasebook(self) -> Phrasebook: ...
