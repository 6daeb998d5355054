"""How written refinements move the answers, and rows in which mending a reason or a format moves none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from scipy.special import bdtrc

from socgym.core.records import Json
from socgym.judges.result_types import Moved
from socgym.sims.decision import Decision, Value

KEPT = "kept"
"""What teaches a row that holds only the model's own answer."""
_WRITERS = ("model", "person")
_MOST_STATES, _ALPHA = 50, 0.05
_State = tuple[str, tuple[tuple[str, str], ...]]


def _answers(judgement: Json) -> tuple[_State, Value, Value] | None:
    """Its question and state, the model's own answer, and the one that stands after refinement."""
    decision = judgement.get("decision")
    if not decision or (field := decision["answer"][0])["kind"] == "text":
        return None
    if (own := (judgement["answer"] or {}).get(field["name"], judgement.get("own_answer"))) is None:
        return None
    after = judgement["refined"]["answer"][field["name"]] if _is_rewritten(judgement) else own
    return (field["name"], tuple(sorted(decision["state"].items()))), own, after


def _is_rewritten(judgement: Json) -> bool:
    return bool(judgement["status"] == "refined" and judgement["refined"]["refiner"] in _WRITERS)


def _must_stay(judgement: Json) -> bool:
    return "own_answer" in judgement and "review" not in judgement


def _is_a_guess(judgement: Json) -> bool:
    """A refiner model chose the action, since nothing shows what the author of a broken reply would have."""
    if not (_is_rewritten(judgement) and judgement.get("decision")) or "review" in judgement or _answers(judgement):
        return False
    return Decision.from_json(judgement["decision"]).action is not None


def moves_in(judgements: Iterable[Json]) -> list[Moved]:
    """For each question, all states together and then the commonest ones. Empty if no reply was written anew."""
    pairs, has_any = defaultdict[_State, Counter[tuple[Value, Value]]](Counter), False
    for judgement in judgements:
        if found := _answers(judgement):
            (name, state), own, after = found
            has_any |= _is_rewritten(judgement)
            for key in {(name, ()), (name, state)}:
                pairs[key][own, after] += 1
    ranked = sorted(pairs, key=lambda key: (key[0], bool(key[1]), -pairs[key].total()))[:_MOST_STATES]
    return [
        Moved(
            answer=name,
            state=dict(state),
            replies=pairs[name, state].total(),
            changed=sum(count for (own, after), count in pairs[name, state].items() if own != after),
            before=_level(pairs[name, state], 0),
            after=_level(pairs[name, state], 1),
        )
        for name, state in ranked * has_any
    ]


def _level(pairs: Counter[tuple[Value, Value]], side: int) -> dict[str, float]:
    """Each option's share, or a number's mean."""
    answers = sorted({answer for pair in pairs for answer in pair}, key=str)
    if not isinstance(answers[0], str):
        return {"mean": fmean([float(pair[side]) for pair in pairs], list(pairs.values()))}
    return {str(one): fmean([pair[side] == one for pair in pairs], list(pairs.values())) for one in answers}


def move_rows(moves: Sequence[Moved]) -> list[list[str]]:
    def shown(level: dict[str, float], is_a_number: bool) -> str:
        return ", ".join(f"{name} {one:.3g}" if is_a_number else f"{name} {one:.0%}" for name, one in level.items())

    rows = [["Answer", "State", "Replies", "Changed", "The model's own", "After refinement"]]
    for one in moves:
        state = ", ".join(f"{key.replace('_', ' ')}: {value}" for key, value in one["state"].items()) or "all"
        levels = (shown(level, list(level) == ["mean"]) for level in (one["before"], one["after"]))
        rows.append([one["answer"], state, f"{one['replies']:,}", f"{one['changed']:,}", *levels])
    return rows


def one_sided(judgements: Iterable[Json]) -> Iterator[str]:
    """Where more answers were changed one way than the other, by a sign test."""
    toward, away, held = (Counter[tuple[str, str]]() for _ in range(3))
    guesses, knows_any = 0, False
    for judgement in judgements:
        guesses += _is_a_guess(judgement)
        knows_any |= bool(found := _answers(judgement))
        if found and found[1] != found[2]:
            (name, _), own, after = found
            sides = ("a lower number", "a higher number")
            to, of = (str(after), str(own)) if isinstance(own, str) else sides[:: -1 if float(after) > own else 1]
            toward[name, to] += 1
            away[name, of] += 1
            held[name, to] += _must_stay(judgement)
    if guesses:
        fate = (
            "Under rows.keep_rates, they are not trained on"
            if knows_any
            else "They teach the judge's view of what to choose"
        )
        yield f"The refiner chose the answer of {guesses:,} broken replies, since the model gave none there. {fate}."
    for key, count in toward.items():
        if 2 * bdtrc(count - 1, count + away[key], 0.5) < _ALPHA:
            yield (
                f"Refinement favours one {key[0]}: it changed {count:,} answers to {key[1]}, and {away[key]:,} the "
                f"other way. {held[key]:,} of them were to mend only a reason or a format, which rows.keep_rates does "
                "not teach."
                + " The others teach the judge's view of what an agent should choose."
                * (count > held[key])
            )


def with_rates_kept(judgements: Sequence[Json], usable: Sequence[Json], *, pairs: bool) -> list[Json]:
    """`usable`, such that each answer is taught as often as the model gave it, but for those that were found wrong."""
    if any(map(_answers, judgements)):
        usable = [one for one in usable if not _is_a_guess(one)]
    if not any("own_answer" in one for one in judgements):
        return list(usable)
    strays = {
        one["id"]: found for one in usable if _must_stay(one) and (found := _answers(one)) and found[1] != found[2]
    }
    if pairs:
        # A pair that leads from one answer to another stays if another in its state leads back.
        flows = Counter(strays.values())
        allowed = {
            (state, own, after): min(count, flows[state, after, own]) for (state, own, after), count in flows.items()
        }
        kept = []
        for one in usable:
            if flow := strays.get(one["id"]):
                allowed[flow] -= 1
            kept += [one] * (not flow or allowed[flow] >= 0)
        return kept
    whole = {one["id"] for one in usable} - strays.keys()
    rows = (one if one["id"] in whole else _answer_alone(one) for one in judgements)
    return list(filter(None, rows))


def _answer_alone(judgement: Json) -> Json | None:
    """A row that stops after the model's own answer, in place of one whose text cannot be taught."""
    if not ((judgement["status"] == "passed" or _must_stay(judgement)) and (found := _answers(judgement))):
        return None
    if not Decision.from_json(judgement["decision"]).action:
        return None
    alone = {"refiner": KEPT, "text": "", "answer": {found[0][0]: found[1]}, "distribution": None}
    return {**judgement, "status": "refined", "refined": alone}
