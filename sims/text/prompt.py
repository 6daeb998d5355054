"""A request under a wording: the messages to send, and how the reply gets back to the labels of the request."""

import re
from collections.abc import Sequence
from functools import cached_property

from socgym.core.copying import changed
from socgym.core.records import Json
from socgym.models.base import GenerateRequest, Message, Sampling
from socgym.models.endpoint.request import Request
from socgym.models.endpoint.tools import plain_messages, schema_of
from socgym.models.own_system import unmarked
from socgym.models.spellings import END, Spellings
from socgym.sims.decision import Answer, Choice, Decision, Fact, Number, Text, TextDecision, Value
from socgym.sims.text.moving import can_move
from socgym.sims.text.options import Options, find_options
from socgym.sims.text.replies import REPLY, Reader, reader_for, relabelled
from socgym.sims.text.rewording import reworded
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.parsing import DECORATION, Unparsed
from socgym.sims.wording.phrases import Phrasebook
from socgym.sims.wording.prompt import Prompt, as_lines, rewritten
from socgym.sims.wording.spellings import MARKED

USUAL_TOKENS = 1024
"""For a local model, where a program sets no limit."""
_AS_WRITTEN = Wording()
_OURS = ("n", "seed", *Sampling.model_fields)
_JSON_KEY = re.compile(r"""\{\s*["'](\w{1,40})["']\s*:""")
_WORDS_OF_A_BARE_ANSWER = 3
_AS_LISTED = ("{label}", *MARKED)


def prompt_for(decision: Decision, wording: Wording, phrasebook: Phrasebook) -> Prompt:
    return (TextPrompt if isinstance(decision, TextDecision) else Prompt)(decision, wording, phrasebook)


def reader_of(decision: TextDecision) -> Reader | None:
    request = decision.request
    return reader_for(request.messages, request.settings, find_options(request.messages))


def is_off_the_list(decision: Decision, answer: Answer) -> bool:
    """Whether a written reply gives none of the answers that its prompt lists."""
    reader = reader_of(decision) if isinstance(decision, TextDecision) and not decision.options else None
    return reader is not None and reader.read(str(answer[REPLY])) is None


def as_decision(request: Request, *, by_choice: bool = False) -> TextDecision:
    """`by_choice` makes it a choice among the answers that it lists, unless it asks for a form of its own."""
    decision = TextDecision(question=Fact(""), answer=[Text(REPLY)], fallback={REPLY: ""}, request=request)
    if by_choice and not (schema_of(request.settings) or request.settings.get("logprobs")):
        listed = (reader := reader_of(decision)) and changed(decision, answer=[reader.field])
        if listed and listed.options:
            return changed(listed, fallback={REPLY: listed.options[0]})
    return decision


class TextPrompt(Prompt):
    """An answer holds the reply as the program gets it or, for a choice, the option that it names."""

    def __init__(self, decision: Decision, wording: Wording, phrasebook: Phrasebook) -> None:
        assert isinstance(decision, TextDecision)
        self.decision, self.wording, self._phrasebook = decision, wording, phrasebook
        self.fields, self.is_plain, self.labels = list(decision.answer), True, {}
        self._request, self._keeps_order = decision.request, decision.keeps_order
        if isinstance(field := self.fields[0], Choice):
            shown = self._options.labels if self._options and self._options.labels else field.options
            self.labels = {
                name: self._swaps.get(label, label) for name, label in zip(field.options, shown, strict=True)
            }

    @cached_property
    def _options(self) -> Options | None:
        return find_options(self._request.messages)

    @cached_property
    def _is_moved(self) -> bool:
        if self.wording.option_order != "reversed" or self._keeps_order or not self._options:
            return False
        return can_move(self._options, self._request.messages, self._request.settings)

    @cached_property
    def _swaps(self) -> dict[str, str]:
        """Between the labels of the request and those shown, either way."""
        labels = self._options.labels if self._is_moved and self._options else ()
        return dict(zip(labels, labels[::-1], strict=True))

    @cached_property
    def reader(self) -> Reader | None:
        return reader_for(self._request.messages, self._request.settings, self._options)

    @cached_property
    def _edited(self) -> list[Json]:
        wording = self.wording
        phrases = self._phrasebook.extended_by(wording.phrasebook).words(wording.paraphrase, wording.framing)
        if wording == _AS_WRITTEN:
            return self._request.messages
        edited = reworded(
            self._request.messages, wording, phrases | wording.phrases, self._options, moved=self._is_moved
        )
        if wording.rewrite and all(message.keys() <= Message.__annotations__.keys() for message in edited):
            return list(map(dict, rewritten(wording.rewrite, unmarked(plain_messages(edited, {})))))
        return edited

    @property
    def is_reworded(self) -> bool:
        return self._edited != self._request.messages

    @cached_property
    def messages(self) -> list[Message]:
        return plain_messages(self._edited, self._request.settings)

    @property
    def sections(self) -> dict[str, str]:
        return {"whole": "\n".join(as_lines(self.messages))}

    @property
    def schema(self) -> Json:
        """That of the request, or else a guess at what it asks for, which only a scripted model is given."""
        if own := schema_of(self._request.settings):
            return own
        if not self.reader:
            return {}
        if isinstance(field := self.reader.field, Number):
            guess = self._field_schema(field)
        else:
            guess = {"enum": list(self.reader.labels or self._in_shown_order(field.options))}
        key = _JSON_KEY.search("\n".join(message["content"] for message in self._request.messages[::-1]))
        return {"type": "object", "properties": {key[1]: guess}} if key else guess

    def generate_request(
        self, sampling: Sampling, seed: int, constrained: bool = False, model: str | None = None
    ) -> GenerateRequest:
        """With the request's own sampling and form, whatever is given."""
        settings = self._request.settings
        relayed = {key: value for key, value in settings.items() if key not in _OURS}
        relayed |= {} if "max_tokens" in settings else {"max_tokens": None}
        relayed |= {} if self.messages == self._edited else {"messages": unmarked(self._edited)}
        asked = self.messages, self.sampling(sampling), seed, (own := schema_of(settings)), bool(own)
        return GenerateRequest(*asked, model=model, relayed=relayed, likely_schema=lambda: self.schema)

    def spellings(self) -> Spellings:
        """A label may come with its option's text, as the prompt lists it, or the text alone."""
        if not (self._options and self._options.labels):
            return super().spellings()
        by_option = [
            [form.format(mark=self.labels[name], label=name) + end + END for form in _AS_LISTED for end in ("", ".")]
            for name in self.shown_options
        ]
        return Spellings(by_option, set(DECORATION) - set("".join(map(str, self.shown_options))) - {"."})

    def sampling(self, usual: Sampling) -> Sampling:
        given = {key: self._request.settings[key] for key in Sampling.model_fields if key in self._request.settings}
        return Sampling(**{"max_tokens": USUAL_TOKENS} | given)

    def restored(self, text: str) -> str:
        """A reply to these messages, as one to the request. Raises `Unparsed` if that cannot be done safely."""
        if (found := self._relabelled(text)) is None:
            raise Unparsed("the options had moved, and the reply's labels could not be mapped back")
        return found

    def _relabelled(self, text: str) -> str | None:
        return relabelled(text, self._swaps, self._options.names) if self._swaps and self._options else text

    def parse(self, text: str, *, cut: bool = False) -> Answer:
        if isinstance(self.fields[0], Text):
            return {REPLY: self.restored(text)}
        if not self.reader or (read := self.reader.read(self.restored(text))) is None:
            raise Unparsed("the reply gives none of the listed answers")
        return {REPLY: read}

    def write(self, answer: Answer) -> str:
        value = answer[REPLY]
        return self.restored(str(value)) if isinstance(self.fields[0], Text) else self.labels.get(value, str(value))

    def is_complete(self, answer: Answer) -> bool:
        """A text that stops short of its sentence's end may have been cut, and must not teach stopping there."""
        text = str(answer[REPLY]).rstrip()
        is_short = not isinstance(self.fields[0], Text) or len(text.split()) <= _WORDS_OF_A_BARE_ANSWER
        return (
            is_short
            or text.endswith((".", "!", "?", '"', "}", "]", ")", "`"))
            or len(text.rpartition("\n")[2].split()) <= _WORDS_OF_A_BARE_ANSWER
        )

    def able_to_say(self, answers: Sequence[Answer]) -> Prompt:
        texts = [str(answer[REPLY]) for answer in answers] if self._swaps and isinstance(self.fields[0], Text) else []
        shown = (self._relabelled(text) for text in texts)
        if all(one is not None and self._relabelled(one) == text for one, text in zip(shown, texts, strict=True)):
            return self
        return self.in_given_order()

    def in_given_order(self) -> "TextPrompt":
        return TextPrompt(changed(self.decision, keeps_order=True), self.wording, self._phrasebook)

    def _in_shown_order(self, options: Sequence[Value]) -> Sequence[Value]:
        return options[::-1] if self._is_moved else options

    @property
    def _markers(self) -> dict[str, str]:
        return {}
