"""What a condition may set for a program, and what only for a program."""

from socgym.core.errors import SocgymError
from socgym.sims.agents.mail import MailSettings
from socgym.sims.agents.memory import MemorySettings
from socgym.sims.setup import Setup
from socgym.sims.text.styles import TEXT_VALUES
from socgym.sims.wording.axes import Wording

_OF_ANY_PROMPT = ("option_order", "paraphrase", "phrases", "phrasebook", "rewrite")


def check_wording(wording: Wording, *, is_text: bool) -> None:
    for axis in wording.changes_from(Wording()):
        if axis not in _OF_ANY_PROMPT and is_text and axis not in TEXT_VALUES:
            known = ", ".join([*TEXT_VALUES, *_OF_ANY_PROMPT])
            raise SocgymError(f"wording.{axis} needs a scenario's facts, and a program's prompts are text: use {known}")
        if axis in TEXT_VALUES and not is_text:
            raise SocgymError(f"wording.{axis} edits the text of a program's prompts, and this is a scenario")


def check_for_a_program(setup: Setup) -> None:
    given = {
        "policy": setup.policy != "direct",
        "memory": setup.memory != MemorySettings(embedder=setup.memory.embedder),
        "messages": setup.messages != MailSettings(),
        "interventions": bool(setup.interventions),
        "constrained mode": setup.mode == "constrained",
    }
    for name in (name for name, is_set in given.items() if is_set):
        raise SocgymError(f"{name} cannot be set for a program, which decides that itself")
