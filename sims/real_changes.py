"""A scenario's real changes, each as a few pairs of decisions that differ in nothing else."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, combinations, cycle, islice
from statistics import fmean
from typing import Literal

from socgym.core import tasks
from socgym.core.errors import SocgymError, unknown
from socgym.sims.agents.memory import within_window
from socgym.sims.answers import levels
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import MAIN, Decision, Fact, Number, Value
from socgym.sims.fixed_decisions import FIRST_SEED, Fixed, played_decisions, unworded, with_params
from socgym.sims.leanings import Leaning, held_out, with_persona
from socgym.sims.programs.changes import readable, treated_pairs, unlike_pairs
from socgym.sims.scenario import CONTRAST, PERSONAS, STATES, TREATMENT, RealChange
from socgym.sims.spreads import compared_fields

PAIRS_A_WORDING, _PAIRS_A_CHANGE = 12, 3
_FIRST_TRAINING_SEED = FIRST_SEED + 50_000_000
_BY = {"author": "", "model": " (model-written)"}
# Agents who all take the first option, or all the last, reach the states that lie farthest apart.
_SCRIPTS = ("first", "last", *["random"] * 8)
_STEPS, _ENOUGH_DECISIONS, _MOST_COMPARED = 3, 100, 30

Pair = tuple[Decision, Decision]
Score = Callable[[Decision, Value], float]
"""Of an answer, from 0 to 1."""
Use = Literal["guard", "training", "unseen"]
"""Training gets other seeds than the guard, and no leanings. One that is never trained on can use every persona."""
_Plays = list[list[Fixed]]
_Features = dict[tuple[object, ...], Value]


@dataclass(frozen=True)
class Change:
    description: str
    pairs: Sequence[Pair]
    score: Score | None = None
    """What should be higher in the first of each pair. Without it, the change has no known direction."""


@dataclass(frozen=True)
class RealChanges:
    changes: dict[str, Change]
    unchecked: dict[str, str]
    """Why there are no pairs for each of the others."""
    examples: Sequence[Decision]
    """A few of the main decisions, whether or not they are in a pair."""


def real_changes(condition: Condition, use: Use = "guard", most: int = PAIRS_A_WORDING) -> RealChanges:
    """They depend on no model and no wording, so audits share them. The guard gets about `most` pairs."""
    found = _found(unworded(condition).model_dump_json(), condition.code_digest(), use)
    if use != "guard":
        return found
    others = {name: one for name, one in found.changes.items() if name != CONTRAST}
    left = most - sum(len(one.pairs) for name, one in found.changes.items() if name == CONTRAST)
    each = min(max(left // max(len(others), 1), 1), _PAIRS_A_CHANGE)
    return replace(
        found, changes=found.changes | {n: replace(one, pairs=one.pairs[:each]) for n, one in others.items()}
    )


@lru_cache(64)
def _found(stored: str, version: str | None, use: Use) -> RealChanges:
    return tasks.run_to_end(_real_changes(Condition.model_validate_json(stored), use))


async def _real_changes(condition: Condition, use: Use) -> RealChanges:
    if condition.is_program:
        return RealChanges({}, {}, []) if use == "training" else await _of_a_program(condition)
    seed = _FIRST_TRAINING_SEED if use == "training" else FIRST_SEED
    scenario, plays = find_scenario(condition.scenario), await _plays(condition, seed)
    changes, unchecked = dict[str, Change](), dict[str, str]()
    main = _asked(list(chain(*plays)), condition)
    treatment = scenario.treatment
    # A declared change with the treatment's params takes its place, and gives it a direction.
    is_declared = any(treatment and one.params == treatment.params for one in scenario.real_changes.values())
    if treatment and not is_declared:
        # A history that differs is a change of state, and would not show that the treatment itself is heard.
        pairs = [
            pair
            for pair in await _pairs_under(treatment.params, condition, plays, seed)
            if pair[0].history == pair[1].history
        ]
        changes[TREATMENT] = Change(f"the treatment ({_listed(treatment.params)})", pairs)
    changes[PERSONAS] = Change("another agent's persona", _persona_pairs(main))
    changes[STATES] = Change("another state of the same round", _state_pairs(main))
    for name, declared in scenario.real_changes.items():
        changes[name] = await _declared(declared, condition, plays, seed)
    for name, leaning in scenario.leanings.items() if use != "training" else ():
        changes[name] = _leaning(name, leaning, list(chain(*plays)), condition, use)
    lacks = {
        TREATMENT: "it does not show in the main decision's prompt" if treatment else "the scenario has none",
        PERSONAS: "all who make the main decision have the same one",
        STATES: "all who make the main decision in a round see the same",
    }
    for name in [*[TREATMENT] * (not treatment), *changes]:
        if name not in changes or not changes[name].pairs:
            changes.pop(name, None)
            unchecked[name] = lacks.get(name, "it does not show in the decision's prompt")
    if not main:
        in_words = "the answers are text, and the scenario has no classifier for it"
        unchecked = dict.fromkeys(unchecked, in_words if any(plays) else "the model makes no decision")
    examples = list(islice(_distinct(one.decision for one in main), 2 * _PAIRS_A_CHANGE))
    return RealChanges(contrast_alone(condition) | changes, unchecked, examples)


async def _of_a_program(condition: Condition) -> RealChanges:
    async def asked(under: Condition) -> list[Decision]:
        return [one.decision for one in await played_decisions(under, "random", FIRST_SEED)]

    own, treatment = await asked(condition), find_scenario(condition.scenario).treatment
    changes = {STATES: Change("another prompt of the same template", list(islice(unlike_pairs(own), _MOST_COMPARED)))}
    lacks = {STATES: "no two of its prompts list the same answers", TREATMENT: "the program's file has none"}
    if treatment:
        pairs = treated_pairs(await asked(with_params(condition, treatment.params)), own)
        changes[TREATMENT] = Change(f"the treatment ({_listed(treatment.params)})", list(islice(pairs, _MOST_COMPARED)))
        lacks[TREATMENT] = "it does not show in a prompt that lists its answers"
    changes = {name: change for name, change in changes.items() if change.pairs}
    examples = [one for alike in readable(own)[:1] for one in alike[: 2 * _PAIRS_A_CHANGE]]
    return RealChanges(changes, {name: why for name, why in lacks.items() if name not in changes}, examples)


def score_of(option: Value | None) -> Score:
    """Whether an answer is that option or, without one, its place on the scale."""

    def score(decision: Decision, value: Value) -> float:
        if option is None and isinstance(field := decision.answer[0], Number):
            return (float(value) - field.low) / (field.high - field.low or 1)
        return value == option

    return score


async def _declared(change: RealChange, condition: Condition, plays: _Plays, seed: int) -> Change:
    pairs = await _pairs_under(change.params, condition, plays, seed, change.decision)
    fields = [compared_fields(first, condition)[0] for first, _ in pairs]
    if change.option is None:
        for field in (field for field in fields if not isinstance(field, Number)):
            raise SocgymError(f"real_changes: '{field.name}' is no number, so the change needs an option")
    elif pairs:
        pairs = [pair for pair, field in zip(pairs, fields, strict=True) if change.option in levels(field)]
        if not pairs:
            raise SocgymError(
                f"real_changes: {unknown('option', str(change.option), list(map(str, levels(fields[0]))))}"
            )
    is_higher = change.expect == "higher"
    what = (
        f"a {change.expect} number" if change.option is None else f"{change.option} {'more' if is_higher else 'less'}"
    )
    return Change(
        f"{what} with {_listed(change.params)}{_BY[change.by]}",
        [pair if is_higher else (pair[1], pair[0]) for pair in pairs],
        score_of(change.option),
    )


def _leaning(name: str, leaning: Leaning, played: Sequence[Fixed], condition: Condition, use: Use) -> Change:
    decisions = filter(leaning.fits, _distinct(one.decision for one in _asked(played, condition, leaning.decision)))
    personas = leaning.pairs if use == "unseen" else held_out(leaning.pairs)
    pairs = [
        (with_persona(decision, more), with_persona(decision, less))
        for (more, less), decision in zip(personas, cycle(decisions))
    ]
    what = "a higher number" if leaning.option is None else f"{leaning.option} more"
    return Change(f"{what} with the persona '{name}'{_BY[leaning.by]}", pairs, score_of(leaning.option))


def contrast_alone(condition: Condition) -> dict[str, Change]:
    contrast, shown = find_scenario(condition.scenario).contrast, partial(within_window, settings=condition.memory)
    if not (contrast and (pairs := contrast.pairs(condition.scenario_params()))):
        return {}
    change = Change(
        f"{contrast.option} more {contrast.description}",
        [(shown(first), shown(second)) for first, second in pairs],
        lambda decision, value: value in (contrast.counts(decision) if contrast.counts else [contrast.option]),
    )
    return {CONTRAST: change}


async def _plays(condition: Condition, seed: int) -> _Plays:
    plays: _Plays = []
    for number, script in enumerate(_SCRIPTS):
        if number < 3 or sum(map(len, plays)) < _ENOUGH_DECISIONS:
            plays.append(await played_decisions(condition, script, seed + number, _STEPS))
    return plays


def _asked(played: Sequence[Fixed], condition: Condition, name: str | None = None) -> list[Fixed]:
    """Those that ask for `name`, or else the main ones, earliest first."""
    readable = sorted(
        (one for one in played if compared_fields(one.decision, condition)), key=lambda one: one.address.step
    )
    first = min(readable, key=lambda one: one.address.purpose != MAIN, default=None)
    wanted = name or (first and first.decision.answer[0].name)
    return [Fixed(at, replace(one, actor="A")) for at, one in readable if one.answer[0].name == wanted]


async def _pairs_under(
    params: Mapping[str, object], condition: Condition, plays: _Plays, seed: int, name: str | None = None
) -> list[Pair]:
    """Each decision with the params changed, and without. The same seeds and scripts give the same world otherwise."""
    try:
        changed = with_params(condition, params)
        if changed.resolved() == condition.resolved():
            defaults = {key: value for key, value in condition.params.items() if key not in params}
            condition = Condition.parse({**condition.as_json(), "params": defaults}, "the change")
            plays = await _plays(condition, seed)
        new = _asked(list(chain(*await _plays(changed, seed))), changed, name)
    except SocgymError:  # it does not go with the other params of this condition
        return []
    old = _asked(list(chain(*plays)), condition, name)
    unchanged = dict(old)
    pairs = _usable((decision, unchanged[at]) for at, decision in new if at in unchanged)
    return sorted(islice(pairs, _MOST_COMPARED), key=lambda pair: pair[0].history != pair[1].history)


def _persona_pairs(asked: Sequence[Fixed]) -> list[Pair]:
    """One agent's decision, and the same with another's persona."""
    alike = _grouped(asked, lambda one: one.decision.question.text, lambda decision: decision.persona)
    pairs = _farthest(alike, lambda decision: _features(persona=decision.persona))
    return list(islice(_usable((a, replace(a, persona=b.persona, answer=b.answer)) for a, b in pairs), _MOST_COMPARED))


def _state_pairs(asked: Sequence[Fixed]) -> list[Pair]:
    """Within a round, since heeding the length of a prompt or the round's number is not heeding what happened."""
    alike = _grouped(asked, lambda one: (one.address.step, one.decision.question.text), _state)
    pairs = _farthest(alike, _state)
    return list(islice(_usable((a, replace(b, persona=a.persona, rules=a.rules)) for a, b in pairs), _MOST_COMPARED))


def _state(decision: Decision) -> _Features:
    rows = {
        (part, place, key): value
        for part, listing in (("history", decision.history), ("view", decision.view))
        for place, row in enumerate(listing.rows if listing else ())
        for key, value in row.items()
    }
    return rows | _features(situation=decision.situation, notices=decision.notices, question=[decision.question])


def _features(**parts: Sequence[Fact]) -> _Features:
    return {
        (part, place, key): value
        for part, facts in parts.items()
        for place, fact in enumerate(facts)
        for key, value in [(None, fact.text), *fact.values.items()]
    }


def _grouped(
    asked: Iterable[Fixed], key: Callable[[Fixed], object], part: Callable[[Decision], object]
) -> list[list[Decision]]:
    """In each group, decisions that all differ in that part."""
    groups: defaultdict[object, dict[str, Decision]] = defaultdict(dict)
    for one in asked:
        if len(group := groups[key(one)]) < _MOST_COMPARED:
            group.setdefault(repr(part(one.decision)), one.decision)
    return [list(group.values()) for group in groups.values()]


def _farthest(groups: Sequence[Sequence[Decision]], features: Callable[[Decision], _Features]) -> Iterator[Pair]:
    """Pairs within the groups, the most unlike first, with no decision in two of them."""
    ranked = []
    for number, group in enumerate(groups):
        each, values = list(map(features, group)), defaultdict[object, set[Value]](set)
        for key, value in chain(*(one.items() for one in each)):
            values[key].add(value)
        for a, b in combinations(range(len(group)), 2):
            shared = [key for key in each[a] if key in each[b] and len(values[key]) > 1]
            apart = fmean([_apart(each[a][key], each[b][key], values[key]) for key in shared] or [0])
            ranked.append((-round(apart, 9), number, a, b))
    used = set[tuple[int, int]]()
    for _, number, a, b in sorted(ranked):
        if used.isdisjoint(places := {(number, a), (number, b)}):
            used |= places
            yield groups[number][a], groups[number][b]


def _apart(first: Value, second: Value, every: set[Value]) -> float:
    numbers = [value for value in every if not isinstance(value, str)]
    if len(numbers) < len(every):
        return first != second
    return abs(float(first) - float(second)) / (max(numbers) - min(numbers))


def _usable(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """Both sides must offer the same answers, or a model that draws blindly would seem to respond."""
    seen = set[str]()
    for first, second in pairs:
        one, other = first.answer[0], second.answer[0]
        if isinstance(one, Number) and isinstance(other, Number):
            one = other = replace(one, low=max(one.low, other.low), high=min(one.high, other.high))
            if one.low >= one.high:
                continue
        a, b = (
            replace(side, answer=[one, *first.answer[1:]], fallback=first.fallback, state={})
            for side in (first, second)
        )
        if one == other and a != b and (key := repr((a, b))) not in seen:
            seen.add(key)
            yield a, b


def _distinct(decisions: Iterable[Decision]) -> Iterable[Decision]:
    return {repr(decision): decision for decision in decisions}.values()


def _listed(params: Mapping[str, object]) -> str:
    return ", ".join(
        f"{key}: {str(value).lower() if isinstance(value, bool) else value}" for key, value in params.items()
    )
