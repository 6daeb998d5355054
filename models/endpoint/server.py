"""The routes, the key, and the limits."""

import gc
import json
import os
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Protocol

import orjson
from aiohttp import web

from socgym.core import tasks
from socgym.core.errors import BadRequest, SocgymError, first_line
from socgym.core.records import Json
from socgym.models.base import Reply
from socgym.models.endpoint import chat
from socgym.models.endpoint.request import Request, read_request
from socgym.models.endpoint.responses import Responses, response_events

LARGEST_REQUEST = 8 << 20
_WAITING_CONNECTIONS = 2048
_OBJECTS_A_COLLECTION = 20_000


class Answerer(Protocol):
    """A `SocgymError` goes back to the caller."""

    names: Sequence[str]

    async def reply(self, request: Request) -> Sequence[Reply]:
        """One for each of its `n`."""

    async def embed(self, body: Json) -> Json: ...


def new_key() -> str:
    return f"socgym-{secrets.token_urlsafe(24)}"


@asynccontextmanager
async def serving(answerer: Answerer, key: str, port: int = 0) -> AsyncIterator[str]:
    """Yields the base URL."""
    server = web.Server(_Routes(answerer, key).handle, access_log=None)
    runner = web.ServerRunner(server, shutdown_timeout=0.01)
    await runner.setup()
    # With hundreds of calls under way, Python's usual collections would take a third of the endpoint's time.
    if is_first := (usual := gc.get_threshold())[0] < _OBJECTS_A_COLLECTION:
        gc.set_threshold(_OBJECTS_A_COLLECTION, *usual[1:])
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port, backlog=_WAITING_CONNECTIONS).start()
        except OSError as error:
            raise SocgymError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        if is_first:
            gc.set_threshold(*usual)
        await runner.cleanup()


class _Routes:
    def __init__(self, answerer: Answerer, key: str) -> None:
        self._answerer, self._authorization, self._responses = answerer, f"Bearer {key}".encode(), Responses()
        self._posts: dict[str, Callable[[Json], Awaitable[web.Response]]] = {
            "/v1/chat/completions": self._chat,
            "/v1/completions": self._complete,
            "/v1/responses": self._respond,
            "/v1/embeddings": self._embed,
        }

    async def handle(self, request: web.BaseRequest) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(given, self._authorization):
            return _error(401, "socgym's endpoint wants its own key: let the client read OPENAI_API_KEY")
        if (request.method, request.path) == ("GET", "/v1/models"):
            models = [
                {"id": one, "object": "model", "created": 0, "owned_by": "socgym"} for one in self._answerer.names
            ]
            return _whole({"object": "list", "data": models})
        if request.method != "POST" or request.path not in self._posts:
            return _error(404, f"socgym serves POST {', '.join(self._posts)} and GET /v1/models")
        raw = bytearray()
        async for part in request.content.iter_any():
            raw += part
            if len(raw) > LARGEST_REQUEST:
                return _error(413, f"a request may have up to {LARGEST_REQUEST >> 20} MB")
        try:
            with _reading():
                body = {**orjson.loads(raw)}
            return await self._posts[request.path](body)
        except SocgymError as error:
            return _error(400 if isinstance(error, BadRequest) else 502, str(error))

    async def _completed(self, request: Request) -> Json:
        return chat.chat_completion(request, await self._answerer.reply(request))

    async def _chat(self, body: Json) -> web.Response:
        with _reading():
            request = read_request(body)
        whole = await self._completed(request)
        return _streamed(chat.chat_chunks(whole, body)) if body.get("stream") else _whole(whole)

    async def _complete(self, body: Json) -> web.Response:
        with _reading():
            requests = chat.read_completions(body)
        whole = chat.completion(requests[0], await tasks.each(requests, self._completed))
        return _streamed(chat.completion_chunks(whole, body)) if body.get("stream") else _whole(whole)

    async def _respond(self, body: Json) -> web.Response:
        with _reading():
            request = self._responses.read(body)
        whole = self._responses.write(request, await self._completed(request), body)
        return _streamed(response_events(whole), named=True) if body.get("stream") else _whole(whole)

    async def _embed(self, body: Json) -> web.Response:
        return _whole(await self._answerer.embed(body))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadRequest(f"the request is not of OpenAI's form ({type(error).__name__}: {first_line(error)})") from None


def _whole(value: Json, status: int = 200) -> web.Response:
    return web.Response(text=json.dumps(value), status=status, content_type="application/json")


def _streamed(events: Iterable[Json], *, named: bool = False) -> web.Response:
    """A reply is mapped back and logged before any of it is sent, so its events come all at once."""
    lines = [(f"event: {one['type']}\n" if named else "") + f"data: {json.dumps(one)}\n\n" for one in events]
    return web.Response(text="".join(lines) + "data: [DONE]\n\n" * (not named), content_type="text/event-stream")


def _error(status: int, message: str) -> web.Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return _whole({"error": {"message": message, "type": kind, "param": None, "code": None}}, status)
