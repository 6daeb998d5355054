"""The review queue. It appends to the log that `socgym review` keeps."""

from pathlib import Path

from fastapi import APIRouter, Response

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.gym import review_sheet
from socgym.gym.reviewing import find_judged, most_doubtful, usual_reviewer
from socgym.gym.web.pages import Form, Served, go_to, page
from socgym.gym.web.root import NotFound, Root
from socgym.judges.judging import summarise
from socgym.judges.reviews import Reviews, checked_review, read_judgements, rubric_of

routes = APIRouter()
_LONGEST_NAME = 80


def _judged(root: Root, path: str) -> Path:
    judged = root.folder(find_judged(root.folder(path)))
    root.folder(judged.parent)  # the reviews lie there
    return judged


def _find(judged: Path, reply: str) -> Json:
    if not (found := next((one for one in read_judgements(judged) if one["id"] == reply), None)):
        raise NotFound("there is no such reply")
    return found


@routes.get("/review")
def queue(root: Served, path: str, reviewer: str = "", reply: str = "", skip: int = 0, clash: bool = False) -> Response:
    return _page(root, path, reply, max(skip, 0), {"reviewer": reviewer}, clash=clash)


def _page(
    root: Root, path: str, reply: str, skip: int, form: dict[str, str], why: str | None = None, clash: bool = False
) -> Response:
    judged = _judged(root, path)
    waiting = [_find(judged, reply)] if reply else most_doubtful(judged, skip + 1, again=False)[skip:]
    reviews = Reviews(judged)
    return page(
        "review",
        root,
        422 if why else 200,
        path=path,
        skip=skip,
        one=review_sheet.shown(waiting[0]) if waiting else None,
        earlier=[one for one in reviews if waiting and one["id"] == waiting[0]["id"]],
        counts=summarise(read_judgements(judged)),
        failures=list(rubric_of(judged).failures),
        form=form | {"reviewer": form.get("reviewer", "").strip() or usual_reviewer()},
        is_done=reviews.is_done,
        why=why,
        clash=clash,
    )


@routes.post("/review")
def save(root: Served, form: Form, path: str, reply: str, skip: int = 0) -> Response:
    judged, reviewer = _judged(root, path), form.get("reviewer", "").strip()[:_LONGEST_NAME] or usual_reviewer()
    try:
        if not (review := checked_review(_find(judged, reply), form, rubric_of(judged))):
            raise SocgymError("give a grade, an explanation or a better reply")
    except (ValueError, SocgymError) as error:
        return _page(root, path, reply, skip, form, str(error))
    (reviews := Reviews(judged)).add([{"id": reply, **review}], reviewer)
    # Both are kept, and whoever came second is shown the other's.
    has_clashed = sum(one["id"] == reply for one in reviews) > int(form.get("seen") or 0) + 1
    stays = has_clashed or bool(form.get("stay"))
    return go_to(
        "review", path=path, reviewer=reviewer, skip=skip, reply=reply if stays else None, clash=has_clashed or None
    )


@routes.post("/reviewed")
def finish(root: Served, path: str) -> Response:
    Reviews(_judged(root, path)).finish()
    return go_to("review", path=path)
