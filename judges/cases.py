"""What judges work on, and what they hand back."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property

from socgym.core.records import Json
from socgym.models.base import Message
from socgym.sims.decision import REASON, Answer, Decision, Value
from socgym.sims.spreads import Spread
from socgym.sims.text.prompt import prompt_for
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.parsing import Unparsed
from socgym.sims.wording.phrases import Phrasebook
from socgym.sims.wording.prompt import Prompt

Distribution = list[float]
"""Over a decision's options."""
Lean = Callable[[Wording], Awaitable[Spread | None]]


@dataclass(frozen=True)
class Case:
    """One reply to judge: the model's or a refiner's."""

    asked: Prompt | list[Message]
    """An imported log has only the messages, and not the facts behind them."""
    text: str
    lean: Lean | None = None
    """How likely the reply's author is to give each answer, when the decision is put in some wording."""
    cut_short: str | None = None
    """Why the back end gave no whole reply."""
    imported: Json = field(default_factory=dict)
    """What an outside log says of the reply: its `rating` from 0 to 1, `explanation` and `better_reply`."""
    key: str = ""
    """Tells apart equal replies, which must not share a sampled verdict."""
    is_refined: bool = False
    on_retry: Answer | None = None
    """What its author answered when it was asked again."""

    @property
    def prompt(self) -> Prompt | None:
        return self.asked if isinstance(self.asked, Prompt) else None

    @property
    def messages(self) -> list[Message]:
        return self.asked.messages if isinstance(self.asked, Prompt) else self.asked

    @cached_property
    def answer(self) -> Answer | None:
        try:
            return self.prompt.parse(self.text) if self.prompt else None
        except Unparsed:
            return None

    @property
    def reason(self) -> Value | None:
        return (self.answer or {}).get(REASON.name)

    @property
    def withholds_its_reason(self) -> bool:
        """A scored choice does not: it is stopped where its reason would begin."""
        if not (self.prompt and self.answer and REASON in self.prompt.fields):
            return False
        return not self.reason and (self.prompt.is_complete(self.answer) or self.text != self.prompt.write(self.answer))

    @property
    def whole_text(self) -> str:
        """A scored choice stops where its reason would begin, which a reader would take for a fault."""
        if self.prompt and self.answer and not self.prompt.is_plain and self.text == self.prompt.write(self.answer):
            return self.text if self.prompt.is_complete(self.answer) else closed(self.text)
        return self.text


def closed(text: str) -> str:
    """`{"action": "Defect", "reason": "` as `{"action": "Defect"}`. Any other text stays as it is."""
    try:
        *given, (_, unwritten) = json.loads(text + '"}').items()
    except (ValueError, AttributeError, RecursionError):
        return text
    return json.dumps(dict(given), ensure_ascii=False) if given and unwritten == "" else text


def asked_in(judgement: Json) -> Prompt | list[Message]:
    return logged_prompt(judgement) if judgement["decision"] else list(judgement["messages"])


def phrasebook_of(judgement: Json) -> Phrasebook:
    return judgement["condition"].phrasebook if judgement.get("condition") else Phrasebook()


def logged_prompt(judgement: Json) -> Prompt:
    """It reads replies as it is. It has its messages after `as_played`, and can be reworded after `to_reword`."""
    played = judgement.get("condition")
    wording = played.wording if played else Wording.parse(judgement["wording"] | {"rewrite": None}, "a judgement")
    prompt = prompt_for(Decision.from_json(judgement["decision"]), wording, phrasebook_of(judgement))
    if "messages" in judgement:
        prompt.messages = judgement["messages"]
    return prompt


@dataclass(frozen=True)
class Finding:
    score: float | None
    """From 0 to 1, where 1 is faultless. None if a verdict is due and there is none."""
    failure: str = "other"
    """What it is called if the score is too low."""
    evidence: Json = field(default_factory=dict)
