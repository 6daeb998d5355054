"""Who may ask. A login node is shared, and any page in the user's browser can send requests to loopback.

There is no cookie, since browsers send one to every port of a host. The token lies in the browser's local storage,
which belongs to one port, and the pages' script adds it to their requests.
"""

import base64
import hashlib
import hmac
import re
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from starlette.datastructures import URL

MOST_BODY_BYTES = 4 << 20
# A browser would ask for a script or a style sheet without the token, so they stand in the page.
INLINE = {path.name: path.read_text(encoding="utf-8") for path in Path(__file__).with_name("static").iterdir()}
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(?::(\d{1,5}))?", re.IGNORECASE)
_OUR_SCRIPTS = " ".join(
    f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
    for name, text in INLINE.items()
    if name.endswith(".js")
)
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src {_OUR_SCRIPTS}; style-src 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_ENTRY = (
    f'<!doctype html><title>socgym</title><link rel="icon" href="data:,"><script>{INLINE["entry.js"]}</script>'
    "<p>Open the address with the token that socgym serve printed.</p>"
)
_PASS_SECRET = secrets.token_bytes(32)
Next = Callable[[Request], Awaitable[Response]]


def pass_for(path: object) -> str:
    """Opens one file. A file runs no script that could take the token out of its address, so it has this instead."""
    return hmac.new(_PASS_SECRET, str(path).encode(errors="replace"), "sha256").hexdigest()


def guard(token: str) -> Callable[[Request, Next], Awaitable[Response]]:
    async def answer(request: Request, go_on: Next) -> Response:
        # Any port will do, since a tunnel may use another.
        hosts, query = request.headers.getlist("host"), request.query_params
        if not (len(hosts) == 1 and _LOOPBACK.fullmatch(hosts[0])):
            return PlainTextResponse("The workbench answers only to localhost and 127.0.0.1.", 400)
        is_a_file = (request.method, request.scope["path"]) == ("GET", "/file")
        in_address = _is(query.get("token"), token)
        if not (
            in_address
            or _is(request.headers.get("authorization", "").rpartition(" ")[2], token)
            or (is_a_file and _is(query.get("pass"), pass_for(query.get("path"))))
        ):
            return HTMLResponse(_ENTRY, 401)
        if request.method not in ("GET", "HEAD"):
            origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site", "same-origin")
            if (origin and origin != f"http://{hosts[0]}") or site != "same-origin":
                return PlainTextResponse("A write must come from the workbench's own pages.", 403)
        if is_a_file and in_address and request.headers.get("sec-fetch-mode") == "navigate":
            given = {"path": query.get("path", ""), "pass": pass_for(query.get("path", ""))}
            return RedirectResponse(URL("/file").include_query_params(**given), 303)
        response = await go_on(request)
        if in_address and (onward := response.headers.get("location", "")).startswith("/"):
            response.headers["location"] = str(URL(onward).include_query_params(token=token))
        return response

    async def with_headers(request: Request, go_on: Next) -> Response:
        response = await answer(request, go_on)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return with_headers


def _is(given: str | None, right: str) -> bool:
    return secrets.compare_digest((given or "").encode(), right.encode())
