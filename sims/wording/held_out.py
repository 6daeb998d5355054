"""The families of wordings that an audit holds out. Its cells carry them along, so that none is ever trained on."""

from collections.abc import Iterable
from pathlib import Path

from socgym.core.copies import KEPT
from socgym.core.errors import SocgymError
from socgym.core.records import Json, write_json
from socgym.core.stage import CONFIG, FORMAT, read_stage, read_versioned
from socgym.sims.text.styles import GIVEN

_MARK = Path(KEPT, "held-out.json")
_DEEPEST = 5
Family = tuple[str, object]


def _held_out_by(suite: Json) -> list[Family]:
    seen = [suite["wording"], *(suite["wording"] | changes for changes in suite["seen"].values())]
    return [
        (axis, value)
        for changes in [*suite["held_out"].values(), *suite.get("validation", {}).values()]
        for axis, value in changes.items()
        if value not in [*suite["seen_families"].get(axis, ()), *(wording.get(axis, GIVEN) for wording in seen)]
    ]


def mark_held_out(suite: Json, cells: Iterable[Path]) -> None:
    families = _held_out_by(suite)
    for cell in cells if families else ():
        (cell / KEPT).mkdir(parents=True, exist_ok=True)
        write_json(cell / _MARK, {"format": FORMAT, "families": families})


def held_out_at(folder: Path) -> list[Family]:
    """By the audit that the folder lies in, or was copied from."""
    for home in [folder.resolve(), *folder.resolve().parents][:_DEEPEST]:
        if (home / _MARK).is_file():
            return [(axis, value) for axis, value in read_versioned(home / _MARK)["families"]]
        if home.parent.name == "cells" and (home.parent.parent / CONFIG).is_file():
            audit = read_stage(home.parent.parent)
            return _held_out_by(audit.config["suite"]) if audit.kind == "audit" else []
    return []


def held_out_in(wording: Json, families: Iterable[Family]) -> str:
    """In words, and empty if it has none of them."""
    return ", ".join(dict.fromkeys(f"{axis} {value}" for axis, value in families if wording.get(axis) == value))


def refuse_held_out(folder: Path, wordings: Iterable[Json], where: str, advice: str) -> None:
    families = held_out_at(folder)
    for found in filter(None, (held_out_in(wording, families) for wording in wordings)):
        raise SocgymError(f"nothing is trained on a wording that an audit holds out, and {where} {found}. {advice}")
