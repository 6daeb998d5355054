"""Who may ask. A login node is shared, and any page in the user's browser can send requests to loopback."""

import re
import secrets
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

MOST_BODY_BYTES = 4 << 20
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(?::(\d{1,5}))?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
Next = Callable[[Request], Awaitable[Response]]


def guard(token: str) -> Callable[[Request, Next], Awaitable[Response]]:
    def is_right(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), token.encode())

    async def check(request: Request, go_on: Next) -> Response:
        # Any port will do, since a tunnel may use another.
        hosts = request.headers.getlist("host")
        if not (host := len(hosts) == 1 and _LOOPBACK.fullmatch(hosts[0])):
            return PlainTextResponse("The workbench answers only to localhost and 127.0.0.1.", 400)
        cookie = f"socgym-{host[2] or 80}"
        is_shown = is_right(request.query_params.get("token")) or is_right(
            request.headers.get("authorization", "").rpartition(" ")[2]
        )
        if not (is_shown or is_right(request.cookies.get(cookie))):
            return PlainTextResponse("Open the address with the token that socgym serve printed.", 401)
        if request.method not in ("GET", "HEAD"):
            origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site", "same-origin")
            is_own = origin == f"http://{hosts[0]}" if origin else is_shown
            if not is_own or site != "same-origin":
                return PlainTextResponse("A write must come from the workbench's own pages.", 403)
        response = await go_on(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if is_shown:
            response.set_cookie(cookie, token, httponly=True, samesite="strict")
        return response

    return check
