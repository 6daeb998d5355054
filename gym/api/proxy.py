"""Serving a model to any OpenAI client."""

import asyncio
import os
import random
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from socgym.core import tasks
from socgym.core.errors import BadRequest, SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.records import Json, RecordLog, read_records, write_json
from socgym.core.settings import Overrides, PathLike, Settings, override
from socgym.core.stage import MANIFEST, open_stage
from socgym.judges.importing.mapping import Mapping
from socgym.judges.importing.stage import IMPORT, import_into
from socgym.models.base import Reply
from socgym.models.endpoint.chat import chat_completion
from socgym.models.endpoint.request import Request
from socgym.models.endpoint.server import new_key, serving
from socgym.models.lineup import Lineup
from socgym.models.recorded import Address
from socgym.models.source import MODEL, Source, with_usage
from socgym.models.unrecorded import Unrecorded
from socgym.sims.agents.memory import MemorySettings
from socgym.sims.programs.conditions import check_wording
from socgym.sims.text.prompt import TextPrompt, as_decision
from socgym.sims.text.relaying import as_sent_back, relay
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.phrases import Phrasebook

KEY_VARIABLE, REQUESTS = "SOCGYM_PROXY_KEY", "requests.jsonl"
_AT_ONCE = 256


class ProxySettings(Settings):
    """For `socgym proxy`."""

    wording: Wording = Wording()
    embedder: str = MemorySettings().embedder
    """It makes the embeddings, unless the model's own server does."""


class _Proxy:
    def __init__(self, lineup: Lineup, settings: ProxySettings, log: RecordLog | None) -> None:
        self._lineup, self._model, self._settings, self._log = lineup, Unrecorded(lineup), settings, log
        self._phrasebook = Phrasebook()
        self.names: Sequence[str] = [lineup.identity["name"]]
        self.calls = 0

    async def reply(self, request: Request) -> Sequence[Reply]:
        prompt = TextPrompt(as_decision(request), self._settings.wording, self._phrasebook)
        seed, wanted = request.settings.get("seed", random.getrandbits(63)), request.settings.get("n", 1)

        async def one(number: int) -> Reply:
            own = derive_seed(seed, number) if number else seed
            shown, replies = await relay(self._model, Address(0, 0, "", ""), prompt, own, None)
            return as_sent_back(shown, replies[-1])

        with self._going_on_after_an_outage():
            replies = await tasks.each(range(wanted), one) if wanted > 1 else [await one(0)]
        self.calls += 1
        if self._log:
            asked = {"model": request.model, "messages": request.messages, **request.settings}
            self._log.append({"request": asked, "response": chat_completion(request, replies)})
        return replies

    async def embed(self, body: Json) -> Json:
        with self._going_on_after_an_outage():
            return await self._lineup.embed(body, None, self._settings.embedder)

    @contextmanager
    def _going_on_after_an_outage(self) -> Iterator[None]:
        try:
            yield
        except SocgymError as error:
            if not isinstance(error, BadRequest):
                self._lineup.start_again()
            raise


def proxy(
    model: str,
    *,
    adapter: PathLike | None = None,
    port: int = 8000,
    out: PathLike | None = None,
    overrides: Overrides = None,
    announce: Callable[[Json], object] = print,
    until: threading.Event | None = None,
) -> Json:
    """Serve `model` on loopback, until Ctrl-C or `until`. `announce` is given its `base_url` and `api_key`.

    With `out`, the calls are recorded there, and the folder ends as an imported log.
    """
    if not 0 <= port < 1 << 16:
        raise SocgymError(f"a port is from 0 to 65535, not {port}")
    source, rest = Source.named(model, adapter, {"backend.concurrency": _AT_ONCE, **(overrides or {})})
    settings, folder = ProxySettings.parse(override({}, rest), "settings"), Path(out) if out else None
    check_wording(settings.wording, is_text=True)
    settings.wording.check_phrases(Phrasebook())
    key = os.environ.get(KEY_VARIABLE, "").strip() or new_key()

    async def serve(answerer: _Proxy) -> None:
        stop = until or threading.Event()
        async with serving(answerer, key, port) as url:
            with suppress(RuntimeError, ValueError):  # only the main thread takes signals
                for number in (signal.SIGINT, signal.SIGTERM):
                    asyncio.get_running_loop().add_signal_handler(number, stop.set)
            lineup.load()
            announce({"base_url": url, "api_key": key, "model": lineup.identity["name"]})
            while not stop.is_set():
                await asyncio.sleep(0.05)

    with source.open(folder) as lineup, _recording(folder, source, lineup, settings) as log:
        tasks.run_to_end(serve(answerer := _Proxy(lineup, settings, log)))
    return with_usage({"calls": answerer.calls}, folder) if folder else {"calls": answerer.calls}


@contextmanager
def _recording(
    folder: Path | None, source: Source, lineup: Lineup, settings: ProxySettings
) -> Iterator[RecordLog | None]:
    if not folder:
        yield None
        return
    if (folder / "judge").exists():
        raise SocgymError(f"{folder} has been judged, so no more calls can be added: choose another folder")
    with open_stage(folder, IMPORT, {"model": lineup.identity, "wording": settings.wording.as_json()}) as stage:
        write_json(folder / MODEL, source.as_json())
        (folder / MANIFEST).unlink(missing_ok=True)
        try:
            with RecordLog(folder / REQUESTS, in_parts=False) as log:
                yield log
        finally:
            if next(read_records(folder / REQUESTS), None):
                import_into(stage, [folder / REQUESTS], Mapping(None, None, None, None, ()), None)
