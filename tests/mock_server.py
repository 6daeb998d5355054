"""An OpenAI-compatible server on loopback that does what a test tells it to."""

import asyncio
import inspect
import json
import threading
import time
from dataclasses import dataclass

from aiohttp import web

ANSWER = '{"action": "Cooperate", "reason": "Trust."}'


def completion(content=ANSWER, finish="stop", usage=None, logprobs=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return {
        "model": "mock-2026",
        "choices": [{**choice, "logprobs": logprobs}],
        "usage": {"prompt_tokens": 200, "completion_tokens": 10, **(usage or {})},
    }


def error(status, message, headers=None, **details):
    return web.json_response({"error": {"message": message, **details}}, status=status, headers=headers)


@dataclass
class Seen:
    body: dict
    headers: dict
    at: float


class MockServer:
    """`answer(body)` returns JSON or a response, and may be async."""

    def __init__(self, answer=lambda body: completion(), latency=0.0, models=()):
        self.answer, self.latency, self.models = answer, latency, models
        self.seen, self.busy, self.most_busy = [], 0, 0

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        for path in ("/v1/embeddings", "/api/chat"):
            app.router.add_post(path, self._complete)
        app.router.add_get("/v1/models", self._list)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _list(self, request):
        return web.json_response({"data": list(self.models)})

    async def _complete(self, request):
        body = json.loads(await request.read())
        self.seen.append(Seen(body, dict(request.headers), time.monotonic()))
        self.busy += 1
        self.most_busy = max(self.most_busy, self.busy)
        try:
            await asyncio.sleep(self.latency)
            answer = self.answer(body)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.busy -= 1
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)
