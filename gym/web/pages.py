"""What the routes share: the served folder, forms, and rendering a page."""

from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import parse_overrides
from socgym.gym.web.form_words import as_a_sentence, in_form_words
from socgym.gym.web.guard import INLINE, MOST_BODY_BYTES, pass_for
from socgym.gym.web.root import Root
from socgym.stats.numbers import number

_TEMPLATES = Environment(loader=PackageLoader("socgym.gym.web"), autoescape=True, undefined=StrictUndefined)


def link(route: str, **query: object) -> str:
    given = {key: value for key, value in query.items() if value is not None}
    given |= {"pass": pass_for(query["path"])} if route == "file" else {}
    return f"/{route}?{urlencode(given, doseq=True)}" if given else f"/{route}"


_TEMPLATES.globals |= {"link": link, "inline": INLINE}
_TEMPLATES.filters |= {"in_form_words": in_form_words, "as_a_sentence": as_a_sentence}
_TEMPLATES.filters["number"] = lambda value: "undefined" if value is None else number(value)


def page(template: str, root: Root, status: int = 200, /, **shown: object) -> Response:
    text = _TEMPLATES.get_template(f"{template}.html.j2").render(served=root.path.name, **shown)
    return HTMLResponse(text.encode(errors="replace"), status)


def go_to(route: str, **query: object) -> Response:
    return RedirectResponse(link(route, **query), 303)


def _root(request: Request) -> Root:
    root: Root = request.app.state.root
    return root


async def _form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_BODY_BYTES:
            raise SocgymError(f"the form is larger than the limit of {MOST_BODY_BYTES >> 20} MB")
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    return {key: value.replace("\r\n", "\n") for key, value in fields}


def overrides_in(form: dict[str, str]) -> Json:
    lines = [line for line in form.get("settings", "").splitlines() if line.strip()]
    return parse_overrides(lines) | ({"backend.base_url": [url]} if (url := form.get("base_url", "").strip()) else {})


def settings_in(form: dict[str, str]) -> Json:
    """With the model, as one of them."""
    return overrides_in(form) | ({"model": model} if (model := form.get("model", "").strip()) else {})


Served = Annotated[Root, Depends(_root)]
Form = Annotated[dict[str, str], Depends(_form)]
