import http.client
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pytest

from socgym import gym
from tests.mock_server import MockServer
from tests.support import SOCGYM

HOSTILE = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
SHORT = {"params.rounds": 3, "params.persona": {"Style": HOSTILE}}


@dataclass
class Workbench:
    folder: Path
    url: str
    port: int
    token: str

    def ask(self, route, form=None, headers=None, *, token=True, **query):
        """The status, and the text or where it leads."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        own = {"Authorization": f"Bearer {self.token}"} if token else {}
        method, body = ("GET", None) if form is None else ("POST", urlencode(form))
        connection.request(method, f"{route}?{urlencode(query, doseq=True)}", body, own | (headers or {}))
        reply = connection.getresponse()
        return reply.status, reply.getheader("location") or reply.read().decode()

    def read(self, route, **query):
        status, text = self.ask(route, **query)
        assert status == 200, text
        return text


@contextmanager
def serving(folder, port=0):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder.parent / "cache")}
    command = [*SOCGYM, "serve", str(folder), "--port", str(port), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Workbench(folder, **json.loads("".join(iter(process.stdout.readline, "}\n")) + "}"))
        finally:
            process.terminate()


@pytest.fixture(scope="package")
def bench(tmp_path_factory):
    runs = tmp_path_factory.mktemp("web") / "runs"
    suite = SHORT | {"seeds": 8, "perturbations": ["option_order"], "claim": None, "settings": {}}
    for name in ("first", "random"):
        gym.audit("trails_framing", f"scripted:{name}", runs / f"audit-{name}", overrides=suite)
    gym.simulate("prisoners_dilemma", "scripted:random", runs / "game", seeds=3, overrides=SHORT)
    gym.judge(runs / "game")
    gym.simulate("culture", "scripted:random", runs / "village", seeds=1, preset="small")
    gym.simulate("echo_chamber", "scripted:random", runs / "forum", seeds=1, preset="small")
    with serving(runs) as served:
        yield served


@pytest.fixture(scope="package")
def server():
    with MockServer() as mock:
        yield mock


@pytest.fixture(scope="package")
def browser(server):
    """After the mock server, which cannot start beside Playwright's event loop."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=[only_loopback], chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def open_page(browser, bench):
    """Each page is another person's. None may run into an error, run a model's text, or ask another host."""
    troubles, contexts = [], []

    def opened(route=""):
        contexts.append(
            browser.new_context(viewport={"width": 1280, "height": 800}, base_url=f"http://127.0.0.1:{bench.port}")
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(45_000)
        page.on("pageerror", troubles.append)
        page.on("request", lambda sent: f"127.0.0.1:{bench.port}" in sent.url or troubles.append(sent.url))
        page.on("console", lambda said: "Content Security Policy" in said.text and troubles.append(said.text))
        page.goto(bench.url)
        if route:
            page.goto(route)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not troubles
