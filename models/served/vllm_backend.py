"""The `vllm:` back end: a served model whose server is ours, and whose prompts are tokenised as in training."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.progress import duration, say, waiting
from socgym.core.records import Json
from socgym.models.answer_tree import Tokens
from socgym.models.base import GenerateRequest, Message, Reply, ScoreRequest
from socgym.models.local.chat import Chat
from socgym.models.local.files import adapter_digest, find_model
from socgym.models.rounding import Rounding
from socgym.models.sequences import TEMPLATE_SETTINGS, laid_out
from socgym.models.served.backend import OWN_FORMS, ServedModel
from socgym.models.served.client import Client
from socgym.models.served.dialects import Post, Vllm, exact_scores
from socgym.models.served.faults import Fault
from socgym.models.served.vllm_process import BASE, VllmProcess
from socgym.models.settings import BackendSettings
from socgym.models.usage import Meter

_SAMPLE = ScoreRequest([{"role": "user", "content": "Pick one."}], "", ["I pick the first", "No, not that"])
_RECOMPUTING_NOISE = 1e-4


class _WithOurTokenizer(Vllm):
    def __init__(self, chat: Chat, template_settings: Json) -> None:
        super().__init__(template_settings)
        self._chat = chat

    async def encode(self, post: Post, messages: list[Message], replies: Sequence[str]) -> list[list[int]]:
        return self._chat.encode(messages, replies)

    async def decode(self, post: Post, paths: list[Tokens]) -> list[str]:
        return self._chat.decode(paths)


class VllmModel(ServedModel):
    def __init__(self, name: str, settings: BackendSettings, adapter: Path | None, meter: Meter) -> None:
        self._files = find_model(name, settings.revision)
        self._tokens = Chat(self._files)
        identity = self._files.identity(settings, adapter)
        # Under its digest, no other adapter's cached keys and values can be taken for its own.
        self._adapter = (f"adapter-{adapter_digest(adapter)}", adapter) if adapter else None
        template = TEMPLATE_SETTINGS | settings.extra_body.get("chat_template_kwargs", {})
        body = {"stop_token_ids": [self._tokens.end_of_turn], **settings.extra_body, "chat_template_kwargs": template}
        super().__init__(
            self._adapter[0] if self._adapter else BASE, settings.model_copy(update={"extra_body": body}), meter
        )
        self.identity = {**identity, "name": f"vllm:{identity['name']}", "extra_body": settings.extra_body}
        self._label, self.rounding = self.identity["name"], Rounding(self._files, settings, adapter)
        self._process: VllmProcess | None = None

    async def generate(self, request: GenerateRequest) -> Reply:
        """Tools are put as in training, and not through vLLM's parsers."""
        relayed = request.relayed and {key: one for key, one in request.relayed.items() if key not in OWN_FORMS}
        messages, schema = self._tokens.as_text(request.messages), request.schema and laid_out(request.schema)
        return await super().generate(replace(request, messages=messages, relayed=relayed, schema=schema))

    def start_again(self) -> None:
        if not self._process or self._process.cause_of_death():
            super().start_again()

    def close(self) -> None:
        super().close()
        self._stop_server()

    def _stop_server(self) -> None:
        if self._process:
            self._process.stop()
            self._process = None

    async def _connect(self) -> None:
        self._stop_server()  # of a start that was cancelled
        self._files.fetch_weights()
        self._process = process = VllmProcess(self._files.folder, self._settings, self._adapter, self._meter.folder)
        say(f"Starting vLLM; its log is {process.log}")
        with waiting(lambda seconds: f"Waiting for vLLM to load the model: {duration(seconds)}."):
            await process.ready()
        self._client = Client([process.url], process.key, self._settings, self._meter, process.cause_of_death)
        self.server, self._dialect = (
            "vllm",
            _WithOurTokenizer(self._tokens, self._settings.extra_body["chat_template_kwargs"]),
        )
        if self._adapter:
            await self._prove_adapter_active(self._dialect, self._adapter[1])

    async def _prove_adapter_active(self, dialect: Vllm, adapter: Path) -> None:
        try:
            base, tuned = [
                (await exact_scores(dialect, partial(self._post, run=0, model=model), _SAMPLE)).log_probabilities
                for model in (BASE, self._name)
            ]
        except Fault as fault:
            await self._stop_for(fault)
        if max(abs(one - other) for one, other in zip(base, tuned, strict=True)) < _RECOMPUTING_NOISE:
            raise SocgymError(
                f"vLLM loaded the adapter {adapter}, and it changes no probability: it is empty, made for another "
                "model, or tunes layers that vLLM passes over"
            )
