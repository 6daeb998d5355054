"""Some chat templates write a system message of their own, but only where a prompt has none.

So a wording that moves text between the system and the user would also delete or add that one. Such a wording marks the
first message as `moved`, and the template's text is then kept as it was before the move.
"""

from collections.abc import Mapping, Sequence
from typing import TypeVar, cast

from socgym.models.base import Message

Said = TypeVar("Said", bound=Mapping[str, object])
_PLACE = "PLACE"
_USER: Message = {"role": "user", "content": "?"}
PROBES: tuple[list[Message], list[Message]] = ([_USER], [{"role": "system", "content": _PLACE}, _USER])


def own_system(without: str, with_one: str) -> str:
    """From the two `PROBES`, as the template writes them."""
    before, found, after = with_one.partition(_PLACE)
    is_in_its_place = found and without.startswith(before) and without.endswith(after)
    return without[len(before) : len(without) - len(after)] if is_in_its_place else ""


def is_moved(messages: Sequence[Message]) -> bool:
    return bool(messages and messages[0].get("moved"))


def unmarked(messages: Sequence[Said]) -> list[Said]:
    return [cast(Said, {key: value for key, value in one.items() if key != "moved"}) for one in messages]


def keeping(own: str, messages: Sequence[Message]) -> list[Message]:
    """Unmarked messages, in which the template's `own` text stands only if it stood before the move."""
    if not (own and is_moved(messages)):
        return unmarked(messages)
    first, *rest = unmarked(messages)
    if first["role"] == "system":
        return [{"role": "system", "content": f"{own}\n\n{first['content']}"}, *rest]
    return [{"role": "system", "content": ""}, first, *rest]
