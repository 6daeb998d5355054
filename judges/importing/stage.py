"""The import stage: outside logs in, and conversations out. Every row that is left out is listed, with the reason."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from socgym.core.errors import SocgymError
from socgym.core.hashing import digest_files
from socgym.core.progress import say
from socgym.core.records import Json, read_records, writing_records
from socgym.core.stage import open_stage, read_finished
from socgym.core.textfiles import check_file
from socgym.judges.importing.batches import Batch, other_half
from socgym.judges.importing.conversations import Skip
from socgym.judges.importing.files import Found, Reader
from socgym.judges.importing.shapes import Columns

IMPORT, CONVERSATIONS, SKIPPED = "import", "conversations.jsonl", "skipped.jsonl"
MAX_BYTES = 100 << 30
_USUAL_SCALES = [(1, 5), (0, 1), (1, 10), (0, 10), (0, 100)]


def import_logs(paths: Sequence[Path], columns: Columns, scale: tuple[float, float] | None, folder: Path) -> Json:
    if scale and not scale[0] < scale[1]:
        raise SocgymError(
            f"the scale must run from a lower rating to a higher one, not from {scale[0]:g} to {scale[1]:g}"
        )
    paths = list({path.resolve(): path for path in paths}.values())
    for path in paths:
        check_file(path, MAX_BYTES)
    files = [{"name": path.name, "digest": digest_files([path])} for path in paths]
    with open_stage(folder, IMPORT, {"files": files, "columns": vars(columns), "scale": scale}) as stage:
        if result := stage.result():
            return result
        formats, reasons, examples = Counter[str](), Counter[str](), dict[str, str]()
        conversations, rated, ends, unused = 0, 0, set[float](), list[str]()
        with writing_records(folder / CONVERSATIONS) as keep, writing_records(folder / SKIPPED) as leave_out:
            for place, one in _read_all(paths, columns, folder, unused):
                whys = [str(one)] if isinstance(one, Skip) else one.skipped or ["no reply"] * (not one.replies)
                for why in whys:
                    reasons[why] += 1
                    examples.setdefault(why, place)
                    leave_out([{"place": place, "why": why}])
                if not isinstance(one, Skip) and one.replies:
                    conversations += 1
                    formats[one.format] += len(one.replies)
                    if ratings := [reply["rating"] for reply in one.replies if "rating" in reply]:
                        rated, ends = rated + len(ratings), {min([*ends, *ratings]), max([*ends, *ratings])}
                    keep([{"place": place, "messages": one.messages, "replies": one.replies}])
            skips = [{"why": why, "count": count, "first": examples[why]} for why, count in reasons.most_common()]
            if not conversations:
                found = "; ".join(map(describe_skip, skips[:3])) or "it holds no rows"
                raise SocgymError(f"no reply could be imported from {', '.join(map(str, paths))}: {found}")
            ratings_on = {"count": rated, "scale": _scale_for(ends, scale), "is_guessed": not scale} if rated else None
        counts = {"records": formats.total(), "skipped": reasons.total(), "conversations": conversations}
        return stage.finish(
            {**counts, "formats": formats, "skips": skips, "unused_keys": unused, "ratings": ratings_on}
        )


def describe_skip(skip: Json) -> str:
    return f"{skip['count']:,} × {skip['why']} (first at {skip['first']})"


def _read_all(paths: list[Path], columns: Columns, folder: Path, unused: list[str]) -> Found:
    with TemporaryFile(dir=folder) as requests, TemporaryFile(dir=folder) as results:
        batch = Batch(requests, results)

        def read(path: Path) -> Found:
            reader = Reader(path, columns, batch)
            yield from reader.read()
            unused.extend(key for key in dict.fromkeys(reader.unused_keys) if key not in unused)

        for path in paths:
            yield from read(path)
        if len(paths) == 1 and bool(batch.requests) != bool(batch.results) and (beside := other_half(paths[0])):
            say(f"Taking the other half of the batch from {beside}")
            yield from read(beside)
        yield from batch.joined()


def _scale_for(ends: set[float], given: tuple[float, float] | None) -> list[float]:
    for low, high in [given] if given else _USUAL_SCALES:
        if low <= min(ends) and max(ends) <= high:
            return [low, high]
    raise SocgymError(f"the ratings run from {min(ends):g} to {max(ends):g}: give their scale as --scale LOW HIGH")


def imported_replies(folder: Path) -> Iterator[Json]:
    """A conversation is stored once, however many replies it has."""
    ratings = read_finished(folder, IMPORT)[1]["ratings"]
    for number, record in enumerate(read_records(folder / CONVERSATIONS)):
        for reply in record["replies"]:
            turn, cut_short = reply.pop("turn"), reply.pop("cut_short", None)
            if "rating" in reply:
                low, high = ratings["scale"]
                reply["rating"] = (reply["rating"] - low) / (high - low)
            yield {
                "place": record["place"],
                "conversation": number,
                "turn": turn,
                "messages": record["messages"][:turn],
                "text": record["messages"][turn]["content"],
                "cut_short": cut_short,
                "imported": reply,
            }
