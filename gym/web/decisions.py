"""One decision: its prompt, its replies, the verdicts on them, and the same decision in other words."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from fastapi import APIRouter, Response

from socgym.audits.default_suites import USUAL_PERTURBATIONS
from socgym.audits.taxonomy import wording_variants
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.core.stage import CONFIG, is_finished, read_stage
from socgym.gym.web.pages import Served, page
from socgym.gym.web.playback import SECONDS_TO_INDEX, open_simulation
from socgym.gym.web.root import NotFound, Root
from socgym.gym.web.verdicts import takes_reviews, verdicts_in
from socgym.judges.cases import closed
from socgym.judges.reviews import Reviews, read_judgements
from socgym.models.base import Message
from socgym.sims.answers import histogram, summary_of
from socgym.sims.decision import Decision, Number
from socgym.sims.index import index_of
from socgym.sims.played import played_phrases, prompt_seen, rendered
from socgym.sims.simulation import DECISIONS
from socgym.sims.wording.phrases import Phrasebook
from socgym.sims.wording.prompt import as_lines

routes = APIRouter()
_MOST_SIBLINGS, _MOST_WORDS = 200, 5000


@routes.get("/decision")
def decision(root: Served, path: str, seed: int, step: int, actor: str, purpose: str, other: str = "") -> Response:
    folder, config, index = open_simulation(root, path)
    address = {"run": _within(seed), "step": _within(step), "actor": actor, "purpose": purpose}
    if not (found := index.records(**address)):
        raise NotFound("there is no such decision")
    record = found[0]
    seen = prompt_seen(folder, record, SECONDS_TO_INDEX)
    shown: Json = {"wordings": [], "diff": None, "twin": None, "why_no_diff": None}
    try:
        phrases = played_phrases(folder)
        wordings = _other_wordings(root, folder, config, phrases or Phrasebook())
        shown["wordings"] = list(wordings)
        if other in wordings:
            wording, sibling = wordings[other]
            twin = _twin(sibling, address, record) if sibling else None
            sides: list[list[Message] | None] = [seen, twin["messages"] if twin else None]
            if not all(sides):
                sides = _rendered_anew(record, seen, config, wording, phrases)
            shown |= {"diff": _marked(*("\n".join(as_lines(side or [])) for side in sides)), "twin": twin}
    except SocgymError as error:
        shown["why_no_diff"] = str(error)
    return page(
        "decision",
        root,
        path=path,
        address=address,
        record=record,
        messages=seen,
        closed=closed,
        chances=_chances(record),
        verdicts=list(_verdicts(root, folder, address)),
        other=other,
        **shown,
    )


def _within(number: int) -> int:
    if abs(number) >= 1 << 62:
        raise NotFound("there is no such decision")
    return number


def _chances(record: Json) -> Json | None:
    """Of each option; for a number, its mean and spread, and the chances of stretches of its scale."""
    if not record["probabilities"]:
        return None
    decision = Decision.from_json(record["decision"])
    field, answers = decision.answer[0], list(zip(decision.options, record["probabilities"], strict=True))
    summary = summary_of(field, answers) if isinstance(field, Number) else None
    return {"summary": summary, "bars": list(histogram(field, answers).items())}


def _other_wordings(root: Root, folder: Path, config: Json, phrases: Phrasebook) -> dict[str, tuple[Json, Path | None]]:
    """Those that were played beside this one by the same model, with their folders; or else the usual ones."""
    condition = config["condition"]
    found: dict[str, tuple[Json, Path | None]] = {}
    is_one_of_several = folder.parent.name in ("cells", "simulate") and root.holds(folder.parent)
    for path in sorted(folder.parent.glob(f"*/{CONFIG}"))[:_MOST_SIBLINGS] if is_one_of_several else ():
        theirs = read_stage(sibling := root.folder(path.parent)).config
        own, is_same_model = theirs["condition"], theirs["model"] == config["model"]
        if is_same_model and own != condition and own | {"wording": None} == condition | {"wording": None}:
            found[sibling.name] = own["wording"], sibling
    for dimension in () if found else USUAL_PERTURBATIONS:
        for name, changes in wording_variants(dimension, phrases).items():
            if (wording := override(condition, changes)["wording"]) != condition["wording"]:
                found[name] = wording, None
    return found


def _twin(sibling: Path, address: Json, record: Json) -> Json | None:
    """The answer in the other wording, if play there had led to the very same facts."""
    found = index_of(sibling / DECISIONS, SECONDS_TO_INDEX).records(**address)
    is_same = found and found[0]["decision"] == record["decision"]
    if not is_same:
        return None
    twin = {"answer": found[0]["answer"], "fallback": found[0]["fallback"], "chances": _chances(found[0])}
    return twin | {"messages": prompt_seen(sibling, found[0], SECONDS_TO_INDEX)}


def _rendered_anew(
    record: Json, seen: list[Message] | None, config: Json, wording: Json, phrases: Phrasebook | None
) -> list[list[Message] | None]:
    wordings = [config["condition"]["wording"], wording]
    if any(one["rewrite"] for one in wordings):
        raise SocgymError("It would take a rewriting function to word this decision, and showing a run runs no code.")
    own, other = (rendered(record, config, one, phrases).messages for one in wordings)
    if seen not in (None, own):
        raise SocgymError("The sentences have changed since this was played, so it cannot be put in other words.")
    return [own, other]


def _marked(one: str, other: str) -> list[list[tuple[bool, str]]]:
    """Each side in pieces, and whether the other side lacks them."""
    sides = [re.findall(r"\w+|\W", text) for text in (one, other)]
    if max(map(len, sides)) > _MOST_WORDS:
        sides = [text.splitlines(keepends=True) for text in (one, other)]
    steps = difflib.SequenceMatcher(None, sides[0], sides[1], autojunk=False).get_opcodes()
    return [
        [(tag != "equal", "".join(side[ends[2 * n] : ends[2 * n + 1]])) for tag, *ends in steps]
        for n, side in enumerate(sides)
    ]


def _verdicts(root: Root, folder: Path, address: Json) -> Iterator[Json]:
    for place in (folder / "judge", *[folder.parent.parent / "judge"] * (folder.parent.name == "simulate")):
        if root.holds(place.parent) and place.is_dir() and is_finished(judged := root.folder(place)):
            verdicts, reviews = verdicts_in(judged), Reviews(root.folder(place.parent) / judged.name).histories()
            for one in map(verdicts.of, verdicts.replies_to.get(tuple(address.values()), ())):
                if place.parent == folder or one["source"]["simulation"] == folder.name:
                    if own := reviews.get(one["id"], []):
                        one = next(found for found in read_judgements(judged) if found["id"] == own[0]["id"])
                    yield one | {"judged": root.name(judged) if takes_reviews(judged) else None, "reviews": own}
