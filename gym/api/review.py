"""`socgym review`: a person as verifier, reasoner or refiner, in the terminal or through a spreadsheet."""

import getpass
import heapq
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.records import Json, read_records
from socgym.core.settings import PathLike
from socgym.gym.api.review_terminal import Sitting, fields_asked
from socgym.judges import review_sheet
from socgym.judges.cases import closed
from socgym.judges.checks.against_people import agreement_between_people
from socgym.judges.folders import find_judged
from socgym.judges.judging import summarise
from socgym.judges.logged import as_played
from socgym.judges.review_clashes import own_clash
from socgym.judges.review_queue import Queue, by_doubt
from socgym.judges.reviews import JUDGEMENTS, Reviews, describe_standing, read_judgements, reviewer_name

_MOST_IN_A_SITTING = 1000


def review(
    folder: PathLike,
    *,
    export: PathLike | None = None,
    load: PathLike | None = None,
    done: bool = False,
    round: int | None = None,
    limit: int | None = None,
    again: bool = False,
    reviewer: str | None = None,
    reply: str | None = None,
    undo: bool = False,
    listed: bool = False,
    twice: float | None = None,
) -> Json:
    """Write a sheet to `export`, read one back from `load`, or else ask in the terminal, perhaps about one `reply`.

    Nothing is asked with `undo`, which takes back the reviewer's latest review or sheet, with `listed`, which adds the
    reviewed replies to the result, with `twice`, the share of replies that two people are to grade, or with `done`.
    """
    if limit is not None and limit < 1:
        raise SocgymError(f"the limit must be 1 or more, not {limit}")
    asks = not (load or export or done or undo or listed or twice is not None)
    if reply and not asks:
        raise SocgymError("a reply is opened in the terminal: give its id with no sheet, and nothing else to do")
    judged, named = find_judged(Path(folder), round), reviewer_name(reviewer or "")
    reviews, queue = Reviews(judged), Queue(judged, named or _login())
    name, named = queue.reviewer, named and queue.reviewer
    result: Json = {"reviewer": name, "added": 0, "exported": 0, "undone": 0, "clashes": []}
    if twice is not None:
        queue.grade_twice(twice)
    if undo:
        if not (latest := queue.latest_own()):
            raise SocgymError(f"{name} has no review to undo in {judged.parent}")
        reviews.undo(latest, name)
        result["undone"] = len(latest)
    if load:
        result |= _load(Path(load), judged, queue, named)
    if export:
        result["exported"] = _export(Path(export), judged, Queue(judged, name), named, limit, again=again)
    if asks:
        result["added"] = _ask(judged, queue, reply, limit or _MOST_IN_A_SITTING, again=again)
    if done:
        reviews.finish()
    queue = Queue(judged, name)
    if listed:
        texts = {one["id"]: one["text"] for one in read_records(judged / JUDGEMENTS) if one["id"] in queue.histories}
        result["list"] = [row | {"reply": closed(texts[row["id"]])} for row in queue.reviewed() if row["id"] in texts]
    return result | {
        "news": [{"id": clash.review["id"], "what": clash.told_to(name)} for clash in queue.take_news()],
        "with_others": dict(queue.with_others()),
        "twice": queue.twice,
        "agreement": agreement_between_people(judged),
        "done": reviews.is_done,
        **summarise(read_judgements(judged)),
    }


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"


def _load(sheet: Path, judged: Path, queue: Queue, named: str) -> Json:
    Reviews(judged).add(found := review_sheet.read_sheet(sheet, judged, named), queue.reviewer)
    authors = {one["id"]: one.get("reviewer", queue.reviewer) for one in found}
    queue.sheet_came_back(authors.keys(), set(authors.values()))
    clashes = filter(None, (own_clash(queue.histories[reply], author) for reply, author in authors.items()))
    told = [{"id": clash.review["id"], "what": clash.told_to(queue.reviewer)} for clash in clashes]
    return {"added": len(found), "clashes": told}


def _export(sheet: Path, judged: Path, queue: Queue, named: str, limit: int | None, *, again: bool) -> int:
    """Only one person's part of the work is set aside. A sheet of everything would leave none for the others."""
    most = min(limit or review_sheet.MOST_ROWS, review_sheet.MOST_ROWS)
    order = [key for *_, key in sorted(map(by_doubt, read_records(judged / JUDGEMENTS)))]
    # A second grade must be another person's, so it goes only into a sheet with a name.
    offered = (key for key in order if named or key not in queue.histories)
    if again:
        choosing: AbstractContextManager[list[str]] = nullcontext(order[:most])
    elif named or limit:
        choosing = queue.taking_for_a_sheet(offered, most)
    else:
        choosing = nullcontext(list(islice(queue.free(offered), most)))
    with choosing as chosen:
        if not chosen:
            held = "".join(f", apart from {count:,} that are with {who}" for who, count in queue.with_others().items())
            raise SocgymError(f"every reply has been reviewed{held}; add --again to go over them once more")
        wanted = set(chosen)
        found = {one["id"]: one for one in read_records(judged / JUDGEMENTS) if one["id"] in wanted}
        earlier = {key: describe_standing(queue.histories[key]) for key in chosen if not queue.is_due(key)}
        if earlier:
            found |= {one["id"]: one for one in read_judgements(judged) if one["id"] in earlier}
        review_sheet.write_sheet(sheet, as_played([found[key] for key in chosen], judged), earlier, named)
    return len(chosen)


def _ask(judged: Path, queue: Queue, reply: str | None, most: int, *, again: bool) -> int:
    takes_all = "grade" in fields_asked(judged)
    failed = set() if takes_all else {one["id"] for one in read_judgements(judged) if one["failed"]}

    def is_wanted(key: str) -> bool:
        return key == reply if reply else (takes_all or key in failed) and (again or queue.is_due(key))

    # Enough to leave some after those that others take meanwhile.
    room = most + queue.with_others().total() + _MOST_IN_A_SITTING
    wanted = (one for one in read_records(judged / JUDGEMENTS) if is_wanted(one["id"]))
    chosen = heapq.nsmallest(room, wanted, key=by_doubt)
    if reply and not chosen:
        raise SocgymError(f"{judged} has no reply with the id '{reply[:40]}'; --list shows those that are reviewed")
    return Sitting(judged, queue).ask_about(chosen, most, again=again or bool(reply))
