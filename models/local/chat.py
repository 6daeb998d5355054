"""Messages to tokens. Serving and training both come through here, so they cannot disagree."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import transformers
from jinja2 import TemplateError

from socgym.core.errors import SocgymError, first_line
from socgym.models.base import Message
from socgym.models.local.files import ModelFiles
from socgym.models.own_system import PROBES, is_moved, keeping, own_system
from socgym.models.sequences import TEMPLATE_SETTINGS
from socgym.models.spellings import END


class Chat:
    def __init__(self, files: ModelFiles) -> None:
        self._name = files.name
        transformers.logging.set_verbosity_error()
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(files.folder)
            config = transformers.AutoConfig.from_pretrained(files.folder).get_text_config()
        except Exception as error:  # transformers and tokenizers share no error type
            raise SocgymError(f"cannot read the tokenizer or config of {files.name}: {first_line(error)}") from error
        if not self.tokenizer.chat_template:
            raise SocgymError(f"{files.name} has no chat template: use an instruction-tuned model")
        self.context_length: int = getattr(config, "max_position_embeddings", self.tokenizer.model_max_length)
        control = {token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special}
        self._control_text = re.compile("|".join(re.escape(text) for text in control if len(text) > 1) or "(?!)")
        self.end_of_turn = self._find_end_of_turn()

    def encode(self, messages: list[Message], replies: Sequence[str] = ("",)) -> list[list[int]]:
        """The tokens of the prompt followed by each of `replies`, which may be unfinished."""
        prompt = self._render(self.as_text(messages))
        texts = [prompt + self._as_text(reply) for reply in replies]
        return list(self.tokenizer(texts, add_special_tokens=False)["input_ids"])

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        ending = self.tokenizer.decode([self.end_of_turn])
        return [self.tokenizer.decode(list(tokens)).replace(ending, END) for tokens in sequences]

    def check_fits(self, prompt_tokens: int, reply_tokens: int) -> None:
        if prompt_tokens + reply_tokens > self.context_length:
            raise SocgymError(
                f"a prompt of {prompt_tokens:,} tokens and a reply of up to {reply_tokens:,} are longer than the "
                f"context of {self._name} ({self.context_length:,}): shorten the prompt, or lower memory.tokens "
                "or sampling.max_tokens"
            )

    def as_text(self, messages: list[Message]) -> list[Message]:
        kept = keeping(self._own_system, messages) if is_moved(messages) else messages
        return [{**message, "content": self._as_text(message["content"])} for message in kept]

    @cached_property
    def _own_system(self) -> str:
        return own_system(*map(self._render, PROBES))

    def _as_text(self, content: str) -> str:
        """Break up control tokens with a zero-width space, so that no text can end a turn."""
        return self._control_text.sub(lambda match: f"{match[0][0]}\u200b{match[0][1:]}", content)

    def _render(self, messages: list[Message], *, open_reply: bool = True) -> str:
        try:
            return str(
                self.tokenizer.apply_chat_template(
                    messages, tokenize=False, add_generation_prompt=open_reply, **TEMPLATE_SETTINGS
                )
            )
        except TemplateError as error:
            raise SocgymError(f"the chat template of {self._name} refuses this prompt: {first_line(error)}") from None

    def _find_end_of_turn(self) -> int:
        """The token that the template puts after a reply, which is not always the tokenizer's EOS."""
        turns: list[Message] = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "REPLY"}]
        after_reply = self._render(turns, open_reply=False).rpartition("REPLY")[2]
        control = self._control_text.search(after_reply)
        token = self.tokenizer.convert_tokens_to_ids(control[0]) if control else self.tokenizer.eos_token_id
        if token is None:
            raise SocgymError(f"the chat template of {self._name} ends a reply with no token, and there is no EOS")
        return int(token)
