"""How to ask a model where there is no scenario, and only requests."""

from socgym.sims.setup import Mode, Setup
from socgym.sims.wording.phrases import Phrasebook


class TextSetup(Setup):
    scenario: str = ""
    mode: Mode = "free"

    @property
    def phrasebook(self) -> Phrasebook:
        return Phrasebook()
