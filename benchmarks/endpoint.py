"""The processor time that the endpoint adds to a call, with 256 at once, beside calling the same mock directly.

Run: python benchmarks/endpoint.py
"""

import asyncio
import json
import multiprocessing
import os
import socket
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web

AT_ONCE, WAVES, LATENCY = 256, 12, 0.5
PROMPT = (
    "You are {} years old.\n\nFacts:\n"
    + "- Both players chose to cooperate in this round.\n" * 30
    + "\nWhat now?\nA) Stay\nB) Go"
)
ANSWER = {
    "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "A"}}],
    "usage": {"prompt_tokens": 400, "completion_tokens": 1},
}
REWORDED = {"wording.option_order": "reversed", "wording.markers": "star", "wording.headings": "markdown"}


def serve(listener: socket.socket, most_busy: "multiprocessing.sharedctypes.Synchronized[int]") -> None:
    busy = 0

    async def answer(request: web.Request) -> web.Response:
        nonlocal busy
        await request.read()
        busy += 1
        most_busy.value = max(most_busy.value, busy)
        await asyncio.sleep(LATENCY)
        busy -= 1
        return web.json_response(ANSWER)

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, sock=listener, backlog=1024, print=None, access_log=None)


async def call_in_waves(url: str, key: str, endpoint: psutil.Process | None) -> dict[str, float]:
    """The first wave opens the connections, and is not counted."""

    async def call(number: int) -> None:
        body = {"model": "mock", "messages": [{"role": "user", "content": PROMPT.format(number)}]}
        async with session.post(f"{url}/chat/completions", json=body) as response:
            assert (await response.json())["choices"]

    def clocks() -> tuple[float, float, float]:
        return time.monotonic(), time.process_time(), sum(endpoint.cpu_times()[:2]) if endpoint else 0

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, headers={"Authorization": f"Bearer {key}"}) as session:
        for wave in range(WAVES + 1):
            if wave == 1:
                before = clocks()
            await asyncio.gather(*(call(wave * AT_ONCE + number) for number in range(AT_ONCE)))
        wall, caller, added = (now - was for now, was in zip(clocks(), before, strict=True))
    calls = WAVES * AT_ONCE
    return {"calls_a_second": calls / wall, "caller_ms": 1000 * caller / calls, "endpoint_ms": 1000 * added / calls}


def as_the_program() -> None:
    endpoint = psutil.Process(int(sys.argv[1]))
    print(json.dumps(asyncio.run(call_in_waves(os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"], endpoint))))


def main() -> None:
    from socgym import gym

    most_busy = multiprocessing.Value("i", 0)
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryDirectory() as scratch:
        server = multiprocessing.Process(target=serve, args=(listener, most_busy), daemon=True)
        server.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        direct = asyncio.run(call_in_waves(url, "none", None))
        print(f"Directly: {direct['calls_a_second']:.0f} calls a second, {direct['caller_ms']:.2f} ms in the caller")
        program = Path(scratch, "caller.yaml")
        command = [sys.executable, str(Path(__file__).resolve()), str(os.getpid())]
        program.write_text(json.dumps({"command": command, "metrics": {name: {"range": [0, 1e6]} for name in direct}}))
        for name, wording in {"as written": {}, "with three edits": REWORDED}.items():
            most_busy.value, overrides = 0, {"backend.base_url": url, "backend.concurrency": AT_ONCE, **wording}
            found = gym.simulate(str(program), "openai:mock", Path(scratch, name), seeds=1, overrides=overrides)[
                "metrics"
            ]
            print(
                f"Through a run's endpoint, {name}: {found['endpoint_ms']:.2f} ms added, {most_busy.value} at once, "
                f"{found['calls_a_second'] / direct['calls_a_second']:.2f} times the direct rate"
            )
        server.terminate()


if __name__ == "__main__":
    as_the_program() if sys.argv[1:] else main()
