"""The application, and serving it on loopback."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from socgym.core.errors import SocgymError, first_line
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.gym.web import audits, decisions, experiments, going_on, playback, reviews, scenarios, starting
from socgym.gym.web.guard import guard
from socgym.gym.web.pages import page
from socgym.gym.web.root import NotFound, Root
from socgym.sims.index import StillIndexing

_OF_A_DAMAGED_FILE = (KeyError, TypeError, ValueError, IndexError, AttributeError, OSError)


def make_app(folder: Path, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None)
    app.state.root = root = Root(folder.resolve())
    app.middleware("http")(guard(token))
    for module in (experiments, starting, going_on, audits, playback, decisions, reviews, scenarios):
        app.include_router(module.routes)

    @app.get("/alive")
    async def alive() -> Response:
        """A page asks before it sends a form, which would be lost if the workbench had gone or had a new token."""
        return Response(status_code=204)

    def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, StillIndexing):
            return page("indexing", root, done=error.done, total=error.total)
        status, why = 422, str(error)
        if isinstance(error, NotFound | HTTPException):
            status, why = getattr(error, "status_code", 404), getattr(error, "detail", why)
        elif isinstance(error, RequestValidationError):
            why = f"the address lacks a sound value for {error.errors()[0]['loc'][-1]}"
        elif not isinstance(error, SocgymError):
            why = f"a file here may be damaged, or have just changed ({type(error).__name__}: {first_line(error)})"
        return page("problem", root, status, why=why)

    for kind in (SocgymError, StillIndexing, HTTPException, RequestValidationError, *_OF_A_DAMAGED_FILE):
        app.add_exception_handler(kind, explain)
    return app


def serve(folder: Path, port: int, announce: Callable[[Json], None]) -> None:
    if not folder.exists() and folder.parent.is_dir():
        say(f"{folder} is new, and holds no experiment yet")
        folder.mkdir()
    if not folder.is_dir():
        raise SocgymError(f"{folder} is not a folder")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise SocgymError(f"cannot listen on port {port} ({first_line(error)}): choose another, or 0 for any") from None
    token, port = secrets.token_hex(24), listener.getsockname()[1]
    # No access log, since addresses hold the token.
    config = uvicorn.Config(
        make_app(folder, token),
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    with listener, suppress(KeyboardInterrupt):
        announce({"url": f"http://127.0.0.1:{port}/?token={token}", "port": port, "token": token})
        uvicorn.Server(config).run(sockets=[listener])
