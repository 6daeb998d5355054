"""The review queue, and the list of reviewed replies. They share the log and the queue of `socgym review`."""

from pathlib import Path

from fastapi import APIRouter, Response

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.stage import is_finished
from socgym.gym.web.pages import Form, Served, go_to, page
from socgym.gym.web.root import Root
from socgym.gym.web.verdicts import verdicts_in
from socgym.judges import review_sheet
from socgym.judges.cases import closed
from socgym.judges.checks.against_people import agreement_between_people, describe_between_people
from socgym.judges.folders import find_judged
from socgym.judges.logged import as_played
from socgym.judges.review_clashes import clashes_in, own_clash
from socgym.judges.review_queue import Queue
from socgym.judges.reviews import (
    FIELDS,
    REMOVE,
    Reviews,
    WouldNotBeUsed,
    checked_review,
    refuse_unused,
    reviewer_name,
    rubric_of,
    standing,
)

routes = APIRouter()
_ROWS_A_PAGE = 50


def _opened(root: Root, path: str, reviewer: str) -> tuple[Path, Queue]:
    judged = root.folder(find_judged(root.folder(path)))
    root.folder(judged.parent)  # the reviews lie there
    return judged, Queue(judged, reviewer_name(reviewer))


def _opened_by_name(root: Root, path: str, reviewer: str) -> tuple[Path, Queue]:
    if not reviewer_name(reviewer):
        raise SocgymError("a review needs the reviewer's name")
    return _opened(root, path, reviewer)


@routes.get("/review")
def next_reply(root: Served, path: str, reviewer: str = "", reply: str = "", after: str = "") -> Response:
    """`after` is the reply that was last skipped."""
    judged, queue = _opened(root, path, reviewer)
    verdicts = verdicts_in(judged)
    order = [verdicts.of(reply)["id"]] if reply else verdicts.after(after)
    free = queue.take(order) if queue.reviewer else next(queue.free(order), None)
    return _page(root, path, judged, queue, reply or free, after)


def _page(
    root: Root, path: str, judged: Path, queue: Queue, reply: str | None, after: str, typed: Json | None = None
) -> Response:
    """`typed` is a form that was refused, and `why`."""
    verdicts = verdicts_in(judged)
    one = verdicts.of(reply) if reply else None
    history = queue.histories[reply] if reply and not queue.is_due(reply) else []
    stands, clash = standing(history), own_clash(history, queue.reviewer)
    undone = Reviews(judged).just_undone(queue.reviewer)
    form = {prefix + name: str(stands.get(name, "")) for name in FIELDS for prefix in ("", "was_")} | (typed or {})
    return page(
        "review",
        root,
        422 if typed else 200,
        path=path,
        after=after or None,
        queue=queue,
        columns=one.get("columns", {}) if one else {},
        one=review_sheet.shown(as_played([one], judged)[0]) if one else None,
        history=history,
        stands=stands,
        undone=undone if undone and undone["id"] == reply else None,
        clash=clash.told_to(queue.reviewer) if clash else None,
        counts=(len(queue.histories.keys() & verdicts.offsets.keys()), len(verdicts.offsets)),
        failures=[name for name in dict.fromkeys([*rubric_of(judged).failures, form["failure"]]) if name],
        form=form,
        is_done=Reviews(judged).is_done,
        has_rows=any(is_finished(judged.parent / place) for place in ("rows", "sft/rows", "dpo/rows")),
        why=typed["why"] if typed else None,
    )


def _changed_in(form: dict[str, str]) -> dict[str, str]:
    """What the page showed is not given again, or it would put back what somebody has changed since."""
    changed = [name for name in FIELDS if name in form and form[name].strip() != form.get(f"was_{name}", "").strip()]
    return {name: form[name].strip() or REMOVE for name in changed}


@routes.post("/review")
def save(root: Served, form: Form, path: str, reply: str, after: str = "") -> Response:
    judged, queue = _opened_by_name(root, path, form.get("reviewer", ""))
    judgement, history = verdicts_in(judged).of(reply), queue.histories.get(reply, [])
    is_blind, has_clashed = not any(form.get(f"was_{name}") for name in FIELDS), False
    try:
        review = checked_review(judgement, _changed_in(form), rubric_of(judged))
        if is_blind and not review:
            raise SocgymError("give a grade, an explanation or a better reply")
        refuse_unused(review, history)
    except WouldNotBeUsed as error:
        # So that the grade in the form counts as given, if it is saved again.
        return _page(root, path, judged, queue, reply, after, form | {"was_grade": "drop", "why": str(error)})
    except (ValueError, SocgymError) as error:
        return _page(root, path, judged, queue, reply, after, form | {"why": str(error)})
    if review:
        (reviews := Reviews(judged)).add([{"id": reply, **review, "blind": is_blind}], queue.reviewer)
        has_clashed = own_clash(reviews.histories()[reply], queue.reviewer) is not None
    stays = has_clashed or bool(form.get("stay"))
    return go_to("review", path=path, reviewer=queue.reviewer, after=after or None, reply=reply if stays else None)


@routes.post("/review/undo")
def undo(root: Served, path: str, reviewer: str, reply: str, number: int, after: str = "") -> Response:
    """By its number, so that a second click undoes nothing more."""
    judged, queue = _opened_by_name(root, path, reviewer)
    found = [one for one in queue.histories.get(reply, ()) if one["number"] == number]
    if found and found[0]["reviewer"] != queue.reviewer:
        raise SocgymError(f"only {found[0]['reviewer']} can undo that review: give your own instead")
    Reviews(judged).undo(found, queue.reviewer)
    return go_to("review", path=path, reviewer=queue.reviewer, after=after or None, reply=reply)


@routes.post("/review/restore")
def restore(root: Served, path: str, reviewer: str, reply: str, after: str = "") -> Response:
    judged, queue = _opened_by_name(root, path, reviewer)
    if (undone := Reviews(judged).just_undone(queue.reviewer)) and undone["id"] == reply:
        Reviews(judged).add([undone], queue.reviewer)
    return go_to("review", path=path, reviewer=queue.reviewer, after=after or None, reply=reply)


@routes.post("/review/told")
def mark_told(root: Served, path: str, reviewer: str, number: int) -> Response:
    _opened_by_name(root, path, reviewer)[1].mark_told(number)
    return Response(status_code=204)


@routes.post("/review/free")
def free_replies(root: Served, path: str, reviewer: str, holder: str) -> Response:
    _opened_by_name(root, path, reviewer)[1].free_from(holder)
    return go_to("review", path=path, reviewer=reviewer)


@routes.get("/reviews")
def reviewed(root: Served, path: str, reviewer: str = "", only: str = "", skip: int = 0) -> Response:
    judged, queue = _opened(root, path, reviewer)
    verdicts, skip = verdicts_in(judged), max(skip, 0)
    rows = [row for row in queue.reviewed() if row["id"] in verdicts.offsets]
    kinds = {
        "": rows,
        "mine": [row for row in rows if queue.reviewer in row["reviewers"]],
        "clashes": [row for row in rows if any(clashes_in(queue.histories[row["id"]]))],
    }
    chosen = kinds.get(only, rows)
    return page(
        "reviews",
        root,
        path=path,
        queue=queue,
        only=only,
        counts={kind: len(found) for kind, found in kinds.items()},
        rows=[row | {"reply": closed(verdicts.of(row["id"])["text"])} for row in chosen[skip : skip + _ROWS_A_PAGE]],
        newer=max(skip - _ROWS_A_PAGE, 0) if skip else None,
        older=skip + _ROWS_A_PAGE if chosen[skip + _ROWS_A_PAGE :] else None,
        agreement=list(map(describe_between_people, agreement_between_people(judged))),
    )


@routes.post("/reviews")
def grade_twice(root: Served, form: Form, path: str, reviewer: str = "") -> Response:
    queue = _opened(root, path, reviewer)[1]
    try:
        queue.grade_twice(float(form.get("percent", "")) / 100)
    except (ValueError, SocgymError):
        raise SocgymError("the share to grade twice must be a percentage from 0 to 100") from None
    return go_to("reviews", path=path, reviewer=reviewer or None)


@routes.post("/reviewed")
def finish(root: Served, path: str, reviewer: str = "") -> Response:
    Reviews(_opened(root, path, reviewer)[0]).finish()
    return go_to("review", path=path, reviewer=reviewer or None)
