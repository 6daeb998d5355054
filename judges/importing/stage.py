"""The import stage: outside logs in, and conversations out. Every row that is left out is listed, with the reason."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

from socgym.core.errors import SocgymError
from socgym.core.hashing import digest, digest_files
from socgym.core.progress import say
from socgym.core.records import Json, read_json, read_records, writing_records
from socgym.core.stage import Stage, open_stage, read_finished
from socgym.core.textfiles import check_file
from socgym.judges.importing.batches import Batch, other_half
from socgym.judges.importing.conversations import Conversation
from socgym.judges.importing.fields import Skip
from socgym.judges.importing.files import MAX_BYTES, Found, LogFile, checked
from socgym.judges.importing.mapping import Mapping
from socgym.judges.quoting import shortened
from socgym.models.base import Message

IMPORT, CONVERSATIONS, SKIPPED = "import", "conversations.jsonl", "skipped.jsonl"
DATASET = "dataset.json"
MOST_COLUMNS = 2000
_NARROW_SCALES, _WIDE_SCALES = [(1, 5), (0, 1)], [(1, 10), (0, 10), (0, 100)]
_LONGEST_SHOWN, _MOST_TURNS_SHOWN = 300, 6


@dataclass
class _Tally:
    conversations: int = 0
    rated: int = 0
    ends: dict[float, str] = field(default_factory=dict)
    """The lowest and the highest rating, each with its first place."""
    formats: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    columns: dict[str, None] = field(default_factory=dict)
    good: set[str] = field(default_factory=set)
    bad: set[str] = field(default_factory=set)
    example: Json | None = None

    def add(self, place: str, one: Conversation) -> None:
        self.conversations += 1
        self.formats[one.format] += len(one.replies)
        self.example = self.example or _example(place, one)
        for reply in one.replies:
            self.columns |= dict.fromkeys(one.columns | reply.get("columns", {}))
            if "rating" in reply:
                ends = {reply["rating"]: place} | self.ends
                self.rated, self.ends = self.rated + 1, {end: ends[end] for end in (min(ends), max(ends))}
            if "label" in reply:
                self.labels["good" if reply["label"] else "paired" if "better_reply" in reply else "bad"] += 1
            if reply.get("label") or _is_marked_bad(reply):
                (self.good if reply["label"] else self.bad).add(_identity(one.messages, reply["turn"]))
        if len(self.columns) > MOST_COLUMNS:
            raise SocgymError(f"{place}: the rows have more than {MOST_COLUMNS:,} different columns; remove some")


def _is_marked_bad(reply: Json) -> bool:
    """A rejected reply is only worse than another."""
    return reply.get("label") is False and "better_reply" not in reply


def _identity(messages: Sequence[Message], turn: int) -> str:
    return digest(messages[: turn + 1])


def import_logs(paths: Sequence[Path], mapping: Mapping, scale: tuple[float, float] | None, folder: Path) -> Json:
    if scale and not scale[0] < scale[1]:
        raise SocgymError(
            f"the scale must run from a lower rating to a higher one, not from {scale[0]:g} to {scale[1]:g}"
        )
    paths = list({path.resolve(): path for given in paths for path in _files_of(given)}.values())
    for path in paths:
        check_file(path, MAX_BYTES)
    files = [{"name": path.name, "digest": digest_files([path])} for path in paths]
    with open_stage(folder, IMPORT, {"files": files, "columns": mapping.as_json(), "scale": scale}) as stage:
        return stage.result() or import_into(stage, paths, mapping, scale)


def import_into(stage: Stage, paths: list[Path], mapping: Mapping, scale: tuple[float, float] | None) -> Json:
    folder = stage.folder
    tally, reasons, examples, unused = _Tally(), Counter[str](), dict[str, str](), list[str]()
    with writing_records(folder / CONVERSATIONS) as keep, writing_records(folder / SKIPPED) as leave_out:
        for place, one in _read_all(paths, mapping, folder, unused):
            whys = [str(one)] if isinstance(one, Skip) else one.skipped or ["no reply"] * (not one.replies)
            for why in whys:
                reasons[why] += 1
                examples.setdefault(why, place)
                leave_out([{"place": place, "why": why}])
            if not isinstance(one, Skip) and one.replies:
                tally.add(place, one)
                keep([{"place": place, "messages": one.messages, "replies": one.replies, "columns": one.columns}])
        skips = [{"why": why, "count": count, "first": examples[why]} for why, count in reasons.most_common()]
        if not tally.conversations:
            found = "; ".join(map(describe_skip, skips[:3])) or "it holds no rows"
            raise SocgymError(f"no reply could be imported from {', '.join(map(str, paths))}: {found}")
        for flag in (flag for flag in mapping.named if flag not in mapping.used):
            known = ", ".join(map(repr, list(tally.columns)[:40])) or "none"
            raise SocgymError(f"no row has --{flag} {mapping.named[flag]}. The other columns are: {known}")
        if mapping.good_values and not tally.labels["good"]:
            raise SocgymError(f"no reply has a value that --rating {mapping.rating} calls good")
        ratings = tally.rated and {
            "count": tally.rated,
            "scale": _scale_for(tally.ends, scale, may_have_codes=set(tally.formats) != {"YuLan-OneSim"}),
            "is_guessed": not scale,
        }
    counts = {"records": tally.formats.total(), "skipped": reasons.total(), "conversations": tally.conversations}
    read = {"formats": tally.formats, "skips": skips, "unused_keys": unused, "ratings": ratings or None}
    kept = {"labels": tally.labels, "columns": list(tally.columns), "disputed": len(tally.good & tally.bad)}
    return stage.finish({**counts, **read, **kept, "example": tally.example})


def _files_of(path: Path) -> list[Path]:
    """An exported training set stands for its files."""
    about = path if path.name == DATASET else path / DATASET
    if not (about.is_file() and about.with_name("README.md").is_file() and about.stat().st_size < 1 << 20):
        return [path]
    try:
        return [about.with_name(name) for one in read_json(about)["sets"].values() for name in one["files"].values()]
    except (SocgymError, KeyError, TypeError, AttributeError, ValueError):
        return [path]  # the user's own file of that name


def _example(place: str, one: Conversation) -> Json:
    def short(value: object) -> object:
        return shortened(value, _LONGEST_SHOWN) if isinstance(value, str) else value

    reply = dict(one.replies[0])
    turn, columns = reply.pop("turn"), one.columns | reply.pop("columns", {})
    asked = one.messages[:turn]
    asked = asked if len(asked) <= _MOST_TURNS_SHOWN else [*asked[:2], *asked[2 - _MOST_TURNS_SHOWN :]]
    return {
        "place": place,
        "format": one.format,
        "prompt": [{"role": message["role"], "content": short(message["content"])} for message in asked],
        "turns_left_out": turn - len(asked),
        "reply": short(one.messages[turn]["content"]),
        **{name: short(value) for name, value in reply.items()},
        "columns": {name: short(value) for name, value in columns.items()},
    }


def describe_skip(skip: Json) -> str:
    return f"{skip['count']:,} × {skip['why']} (first at {skip['first']})"


def _read_all(paths: list[Path], mapping: Mapping, folder: Path, unused: list[str]) -> Found:
    with TemporaryFile(dir=folder) as requests, TemporaryFile(dir=folder) as results:
        batch = Batch(requests, results)

        def read(path: Path) -> Found:
            yield from (file := LogFile(path, mapping, batch)).read()
            unused.extend(key for key in file.unused_keys if key not in unused)

        for path in paths:
            yield from read(path)
        if len(paths) == 1 and bool(batch.requests) != bool(batch.results) and (beside := other_half(paths[0])):
            say(f"Taking the other half of the batch from {beside}")
            yield from read(beside)
        for place, row, found in batch.joined():
            for one in [found] if isinstance(found, Skip) else found:
                yield place, checked(place, one, mapping, row)


def _scale_for(ends: dict[float, str], given: tuple[float, float] | None, *, may_have_codes: bool) -> list[float]:
    """A wide scale is guessed only if a rating reaches its top: 7, 9 or 99 may be another scale's top, or a code."""
    least, most = min(ends), max(ends)
    wide = [one for one in _WIDE_SCALES if one[1] == most or not may_have_codes]
    usual = [] if may_have_codes and least == most == 1 else [*_NARROW_SCALES, *wide]
    for low, high in [given] if given else usual:
        if low <= least and most <= high:
            return [low, high]
    advice = "If it is a code for a missing rating, delete its row or empty its cell"
    if given:
        odd = least if least < given[0] else most
        raise SocgymError(f"{ends[odd]}: the rating {odd:g} lies outside --scale {given[0]:g} {given[1]:g}. {advice}")
    raise SocgymError(
        f"the ratings run from {least:g} ({ends[least]}) to {most:g} ({ends[most]}), which does not show their scale: "
        f"give it as --scale LOW HIGH. {advice.replace('If it', 'If either')}"
    )


def imported_replies(folder: Path) -> Iterator[Json]:
    """A conversation is stored once, however many replies it has. A label is a rating of 0 or 1."""
    result = read_finished(folder, IMPORT)[1]
    ratings, records = result["ratings"], read_records(folder / CONVERSATIONS) if result.get("disputed") else ()
    bad = {
        _identity(one["messages"], said["turn"]) for one in records for said in filter(_is_marked_bad, one["replies"])
    }
    for number, record in enumerate(read_records(folder / CONVERSATIONS)):
        for reply in record["replies"]:
            turn, cut_short = reply.pop("turn"), reply.pop("cut_short", None)
            columns = record.get("columns", {}) | reply.pop("columns", {})
            if "rating" in reply:
                low, high = ratings["scale"]
                reply["rating"] = (reply["rating"] - low) / (high - low)
            if bad and reply.get("label") and _identity(record["messages"], turn) in bad:
                reply |= {"label": False, "explanation": "Its log marks the same reply as good and as bad."}
            if reply.get("label") is False:
                reply |= {"rating": 0, "explanation": reply.get("explanation", "Its log marks it as a bad reply.")}
            elif "label" in reply:
                reply.setdefault("rating", 1)
            yield {
                "place": record["place"],
                "conversation": number,
                "turn": turn,
                "messages": record["messages"][:turn],
                "text": record["messages"][turn]["content"],
                "cut_short": cut_short,
                "imported": reply,
                **({"columns": columns} if columns else {}),
            }
