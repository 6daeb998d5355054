"""A request's messages in a wording. What the model or a tool said earlier is never edited."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

from socgym.core.records import Json
from socgym.sims.text.layout import with_fields, with_headings, with_markers, with_sections
from socgym.sims.text.lines import BULLET, NUMBERED, QUOTES, SENTENCE_END, Line, lines_of
from socgym.sims.text.options import Options
from socgym.sims.text.spacing import with_spacing
from socgym.sims.text.styles import GIVEN
from socgym.sims.wording.axes import Wording

# In this order, since each looks for what the program wrote, and those after it would have changed that.
_EDITS: Mapping[str, Callable[[Sequence[Line], str], list[Line]]] = {
    "fields": with_fields,
    "sections": with_sections,
    "headings": with_headings,
    "markers": with_markers,
    "spacing": with_spacing,
}


def reworded(
    messages: Sequence[Json], wording: Wording, phrases: Mapping[str, str], options: Options | None, *, moved: bool
) -> list[Json]:
    edits = [(edit, style) for axis, edit in _EDITS.items() if (style := getattr(wording, axis)) != GIVEN]
    edited = []
    for number, message in enumerate(messages):
        content, own = message["content"], options if options and options.message == number else None
        if (edits or phrases or (own and moved)) and message["role"] in ("system", "user"):
            lines = _lines(content, own, moved)
            lines = [_paraphrased(line, phrases) for line in lines] if phrases else lines
            for edit, style in edits:
                lines = edit(lines, style)
            content = "\n".join(line.text for line in lines)
        edited.append({**message, "content": content})
    return _with_roles(edited, wording.roles)


def _lines(content: str, options: Options | None, moved: bool) -> Sequence[Line]:
    lines = lines_of(content)
    if not options:
        return lines
    starts = list(accumulate((len(line.text) + 1 for line in lines), initial=0))
    first, last = options.slots[0][0], options.slots[-1][1]
    texts = (options.reversed_in(content) if moved else content).split("\n")
    return [
        Line(
            text,
            "option" if options.has_own_lines and line.kind == "free" and start <= last and first < end else line.kind,
        )
        for line, text, start, end in zip(lines, texts, starts, starts[1:], strict=False)
    ]


def sentences_in(line: Line) -> list[str]:
    """Those that may be paraphrased."""
    return SENTENCE_END.split(_prose(line)) if line.kind == "free" and not QUOTES.search(line.text) else []


def _prose(line: Line) -> str:
    """Without a list's marker, which a paraphrase must leave in place."""
    marker = BULLET.match(line.text) or NUMBERED.match(line.text)
    return line.text[marker.end() if marker else 0 :].strip()


def _paraphrased(line: Line, phrases: Mapping[str, str]) -> Line:
    said = sentences_in(line)
    if not any(sentence in phrases for sentence in said):
        return line
    return line._replace(text=line.text.replace(_prose(line), " ".join(phrases.get(one, one) for one in said)))


def _with_roles(messages: list[Json], style: str) -> list[Json]:
    first, roles = messages[0], [message["role"] for message in messages[:2]]
    if style == "in_user" and roles == ["system", "user"]:
        joined = f"{first['content']}\n\n{messages[1]['content']}"
        return [{**messages[1], "content": joined, "moved": True}, *messages[2:]]
    if style == "in_system" and roles[0] == "user":
        lines = lines_of(first["content"])
        gaps = (
            n
            for n, line in enumerate(lines)
            if line.is_blank and line.kind == "free" and n and not lines[n - 1].is_blank
        )
        if gap := next(gaps, None):
            opening, rest = ("\n".join(line.text for line in part) for part in (lines[:gap], lines[gap + 1 :]))
            if rest.strip():
                system = {"role": "system", "content": opening, "moved": True}
                return [system, {**first, "content": rest}, *messages[1:]]
    return messages
