"""A decision under a wording: the messages to send, together with the form of the reply."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from socgym.core.errors import SocgymError
from socgym.core.user_code import import_function
from socgym.models.base import GenerateRequest, Message, Sampling, ScoreRequest
from socgym.sims.decision import Answer, Decision, Fact
from socgym.sims.wording.axes import SECTION_ORDERS, SYSTEM_SECTIONS, Wording
from socgym.sims.wording.phrases import Phrasebook
from socgym.sims.wording.reply_form import ReplyForm
from socgym.sims.wording.sections import Sections


class Prompt(ReplyForm):
    def __init__(self, decision: Decision, wording: Wording, phrasebook: Phrasebook) -> None:
        super().__init__(decision, wording)
        self._phrasebook = phrasebook

    @property
    def sections(self) -> dict[str, str]:
        return self._sections.texts()

    @property
    def question(self) -> str:
        """Without the options and the format."""
        return self._sections.bare_question()

    @property
    def _sections(self) -> Sections:
        return Sections(self.decision, self.wording, self._phrasebook.extended_by(self.wording.phrasebook), self)

    @cached_property
    def messages(self) -> list[Message]:
        wording, texts = self.wording, self.sections
        in_system = SYSTEM_SECTIONS[wording.placement]
        order = [section for section in SECTION_ORDERS[wording.section_order] if section in texts]
        system = "\n\n".join([texts[section] for section in order if section in in_system])
        user = "\n\n".join([texts[section] for section in order if section not in in_system])
        messages: list[Message] = [{"role": "system", "content": system}] if system else []
        for example in self.examples() if wording.examples == "turns" else ():
            messages += [{"role": "user", "content": "Show the format."}, {"role": "assistant", "content": example}]
        messages.append({"role": "user", "content": user})
        messages = rewritten(wording.rewrite, messages) if wording.rewrite else messages
        if messages[0]["role"] == "system" and not wording.names_keys_only:
            return [{**messages[0], "moved": True}, *messages[1:]]
        return messages

    def reworded(self, wording: Wording) -> "Prompt":
        return type(self)(self.decision, wording, self._phrasebook)

    def with_persona(self, persona: Sequence[Fact]) -> "Prompt":
        return Prompt(replace(self.decision, persona=persona), self.wording, self._phrasebook)

    def able_to_say(self, answers: Sequence[Answer]) -> "Prompt":
        """The nearest prompt to which these can be written as replies."""
        return self

    def sampling(self, usual: Sampling) -> Sampling:
        return usual

    def generate_request(
        self, sampling: Sampling, seed: int, constrained: bool = False, model: str | None = None
    ) -> GenerateRequest:
        return GenerateRequest(self.messages, sampling, seed, self.schema, constrained, model=model)

    def score_request(self, model: str | None = None, sampling: Sampling | None = None) -> ScoreRequest:
        """Scores `shown_options` at the place where a free reply gives its answer."""
        return ScoreRequest(
            self.messages,
            *self.prefix_and_options(),
            model=model,
            spellings=self.spellings(),
            sampling=sampling or Sampling(),
        )


def as_lines(messages: Sequence[Message]) -> list[str]:
    return [line for message in messages for line in [f"[{message['role']}]", *message["content"].split("\n")]]


def difference_between(old: Sequence[Message], new: Sequence[Message]) -> str:
    return "\n".join(list(difflib.unified_diff(as_lines(old), as_lines(new), lineterm="", n=1))[2:])


def rewritten(function: str, messages: list[Message]) -> list[Message]:
    result = import_function(function)(messages)
    if (
        not isinstance(result, list)
        or not result
        or not all(isinstance(m, dict) and m.keys() == {"role", "content"} for m in result)
    ):
        raise SocgymError(f"{function} must return a list of messages, each with a role and its content")
    return result
