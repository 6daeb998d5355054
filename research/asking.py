"""Asking a model for data. What it writes is parsed and checked, and never run."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field

from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json
from socgym.core.settings import Settings
from socgym.core.yamlfiles import MAX_BYTES, parse_mapping, read_yaml
from socgym.models.base import GenerateRequest, Message, Reply, Sampling
from socgym.models.recorded import Address, RecordedModel

S = TypeVar("S", bound=Settings)
R = TypeVar("R")
_MOST_FAULTS_SHOWN = 12


class WritingSettings(Settings):
    mode: Literal["free", "constrained"] = "constrained"
    """Whether the model writes freely, or is held to a schema. An `openai:` model writes freely by default."""
    repairs: int = Field(default=3, ge=0, le=20)
    """How often an answer may be sent back."""
    sampling: Sampling = Sampling(temperature=0.4, max_tokens=3000)
    """How its replies are drawn. By default at a temperature of 0.4, with up to 3,000 tokens."""


@dataclass(frozen=True)
class Adviser:
    model: RecordedModel
    identity: Json
    settings: WritingSettings

    @property
    def name(self) -> str:
        return str(self.identity["name"])

    async def ask(
        self,
        task: str,
        material: str,
        schema: Json,
        attempt: int = 0,
        earlier: str | None = None,
        faults: Sequence[str] = (),
    ) -> Reply:
        """`task` is a key of prompts.yaml. With `earlier`, the model is shown that answer and its faults."""
        prompts = read_yaml(Path(__file__).with_name("prompts.yaml"))
        messages: list[Message] = [
            {"role": "system", "content": prompts["system"]},
            {"role": "user", "content": f"{prompts[task]}\n{material}"},
        ]
        if earlier is not None:
            listed = "\n".join(f"- {fault}" for fault in faults[:_MOST_FAULTS_SHOWN])
            messages += [
                {"role": "assistant", "content": earlier},
                {"role": "user", "content": f"{prompts['repair']}\n{listed}"},
            ]
        seed, is_held = derive_seed(task, attempt), self.settings.mode == "constrained"
        request = GenerateRequest(messages, self.settings.sampling, seed, schema, is_held)
        address = Address(0, attempt, task, digest([self.identity, request.described()]))
        return await self.model.generate(address, request)

    async def opinion(self, task: str, material: str, kind: type[S]) -> S | None:
        """None if it cannot be read."""
        try:
            return read_reply(await self.ask(task, material, schema_of(kind)), kind)
        except Unreadable:
            return None

    async def obtain(
        self, task: str, material: str, kind: type[S], accept: Callable[[S], Awaitable[R]], schema: Json | None = None
    ) -> tuple[R | None, list[str]]:
        """What `accept` makes of an answer, which it sends back by raising `SentBack`; and each such fault."""
        earlier, faults = None, list[str]()
        for attempt in range(self.settings.repairs + 1):
            reply = await self.ask(task, material, schema or schema_of(kind), attempt, earlier, faults[-1:])
            try:
                return await accept(read_reply(reply, kind)), faults
            except SentBack as fault:
                earlier, faults = reply.text[:6000], [*faults, str(fault)]
        return None, faults


class SentBack(Exception):
    """What is wrong with a model's answer. A server's failure or a cap is a `SocgymError`, and ends the work."""


class Unreadable(SentBack):
    pass


def read_reply(reply: Reply, kind: type[S]) -> S:
    if reply.failure:
        raise Unreadable(reply.why or reply.failure)
    try:
        return kind.parse(data_in(reply.text), "the reply")
    except SocgymError as error:
        raise Unreadable(str(error)) from None


def schema_of(kind: type[Settings], **choices: Sequence[str]) -> Json:
    """Without what is not the model's to say. `choices` narrows keys to a list of values."""
    schema = kind.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        part["properties"] = {
            key: {"type": "string", "enum": list(choices[key])} if key in choices else one
            for key, one in part["properties"].items()
            if key not in ("format", "answer")
        }
    return schema


def data_in(text: str) -> Json:
    """JSON or YAML, bare or in a fence, with any words around it."""
    text = text.rpartition("</think>")[2][: MAX_BYTES // 8]
    text = fenced[1] if (fenced := re.search(r"```\w*\n(.*?)```", text, re.S)) else text
    try:
        found = json.loads(text[text.index("{") : text.rindex("}") + 1], object_pairs_hook=_once)
        return parse_mapping(json.dumps(found, ensure_ascii=False), "the reply")
    except (ValueError, RecursionError):
        return parse_mapping(text, "the reply")


def _once(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found
