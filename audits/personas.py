"""How agents of each role, attribute or persona answered. The unit is the run, and runs of one seed count as one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from socgym.audits.doubts import describe_unrecorded
from socgym.audits.persona_answers import MOST_GROUPS, ROLE, Answers, Attribute, Level, Sums, read_answers
from socgym.audits.persona_types import ByPersona, Figure, PersonaRow
from socgym.audits.result_types import AuditResult
from socgym.audits.results import LEAST_FORCED_SHARE, fallback_rate, forcing
from socgym.stats.conventions import ALPHA, FEWEST_RUNS, MOST_FALLBACKS
from socgym.stats.gaps import Sample
from socgym.stats.interval import Interval

_MOST_OPTIONS, _MOST_ATTRIBUTES, _MOST_NUMBERS, _BANDS = 6, 24, 7, 3


class _Seeds(NamedTuple):
    """By seed, on a scale from 0 to 1: what was seen, and how low and how high it could have been."""

    seen: dict[int, float]
    lowest: dict[int, float]
    highest: dict[int, float]


def personas_in_audits(audits: Mapping[str, tuple[Path, AuditResult]]) -> list[ByPersona]:
    """Of one suite: for each situation with groups, over its held-out wordings or else all equivalent ones."""
    found = []
    for situation, cells in _worded_cells(next(iter(audits.values()))[1]).items():
        withheld = {name: why for name, (_, audit) in audits.items() if (why := _why_withheld(audit, cells))}
        forced = {name: bool(forcing(audit, cells)) for name, (_, audit) in audits.items()}
        columns = {
            name: [read_answers(place / "cells" / cell, forced=forced[name]) for cell in cells]
            for name, (place, _) in audits.items()
        }
        if one := _compared(columns, withheld):
            found.append(one | {"situation": situation, "forced": any(forced.values())})
    return found


def personas_in_simulation(folder: Path) -> list[ByPersona]:
    return [found] if (found := _compared({"": [read_answers(folder, forced=False)]}, {})) else []


def _worded_cells(audit: AuditResult) -> dict[str, list[str]]:
    groups = [
        group
        for group in audit["groups"].values()
        if audit["perturbations"][group["perturbation"]]["kind"] == "equivalent" and not group["within"]
    ]
    cells = defaultdict[str, list[str]](list)
    for group in [group for group in groups if group["perturbation"] == "held_out"] or groups:
        cells[group["setting"]] += [name for name in group["cells"] if name not in cells[group["setting"]]]
    return cells or {one["setting"]: [name] for name, one in audit["cells"].items() if one["variant"] == "baseline"}


def _why_withheld(audit: AuditResult, names: Sequence[str]) -> str | None:
    """The causes that withhold a verdict, and are not about its outcome."""
    for name in names:
        if (rate := fallback_rate(cell := audit["cells"][name])) > MOST_FALLBACKS:
            return f"{rate:.1%} of the decisions under '{name}' got no usable reply"
        if cell.get("forced") and (share := cell["option_share"]) is not None and share < LEAST_FORCED_SHARE:
            return f"under '{name}' the model gives its options only {share:.1%} of its probability"
        if why := describe_unrecorded(name, cell, audit["model"]):
            return why
    return None


def _compared(columns: Mapping[str, Sequence[Answers]], withheld: dict[str, str]) -> ByPersona | None:
    every = [answers for column in columns.values() for answers in column]
    too_varied = {attribute for answers in every for attribute in answers.too_varied}
    # One that is the same for all agents of a simulation tells wordings apart, and no groups.
    varying = {
        attribute
        for answers in every
        for attribute, sums in answers.sums.items()
        if attribute.name == ROLE or len({level for level, _, _ in sums}) > 1
    }
    rows, names = list[PersonaRow](), Counter(one[:2] for one in varying)
    levels = {one: {level for answers in every for level, _, _ in answers.sums.get(one, ())} for one in varying}
    numeric = {one for one in varying if all(isinstance(level, float) for level in levels[one])}
    ordered = sorted(varying - too_varied, key=lambda one: (one.name != ROLE, one in numeric, one.name, one))
    for attribute in ordered[:_MOST_ATTRIBUTES]:
        if groups := _groups(levels[attribute]):
            title = attribute.name.replace("_", " ") + f" in “{attribute.sentence}”" * (names[attribute[:2]] > 1)
            shown = [() if name in withheld else column for name, column in columns.items()]
            rows += _rows(title, attribute, groups, shown, every)
        else:
            too_varied.add(attribute)
    if not (rows or (ordered and withheld)):
        return None
    left_out = sorted({one.name.replace("_", " ") for one in [*too_varied, *ordered[_MOST_ATTRIBUTES:]]})
    return {
        "situation": "",
        "columns": list(columns),
        "wordings": len(every) // len(columns),
        "forced": False,
        "rows": rows,
        "withheld": withheld,
        "left_out": left_out,
    }


def _groups(levels: Collection[Level]) -> dict[str, set[Level]]:
    """By name. Many numbers are put in bands, and many words give no groups."""
    numbers = sorted(level for level in levels if isinstance(level, float))
    if len(numbers) == len(levels) > _MOST_NUMBERS:
        bands = (band.tolist() for band in np.array_split(numbers, _BANDS))
        return {f"{band[0]:.10g} to {band[-1]:.10g}": set(band) for band in bands}
    if len(levels) > MOST_GROUPS:
        return {}
    personas = sorted(level for level in levels if isinstance(level, tuple))
    shared = {said for one in personas for said in one if all(said in other for other in personas)}
    groups = defaultdict[str, set[Level]](set, {f"{number:.10g}": {number} for number in numbers})
    for word in sorted(level for level in levels if isinstance(level, str)):
        groups[word].add(word)
    for persona in personas:
        groups[" ".join(said for said in persona if said not in shared) or "(nothing more)"].add(persona)
    return groups


def _rows(
    title: str,
    attribute: Attribute,
    groups: Mapping[str, set[Level]],
    columns: Sequence[Sequence[Answers]],
    every: Sequence[Answers],
) -> Iterator[PersonaRow]:
    ends = {end for answers in every for end in answers.ends.get(attribute.decision, ())}
    for group, levels in groups.items():
        for option in [*_options(attribute, every), *[None] * (len(ends) > 1)]:
            low, high = (0.0, 1.0) if option is not None else (float(min(ends)), float(max(ends)))
            first, *others = (_by_seed(column, attribute, levels, option, low, high) for column in columns)
            figures = [_mean(seeds, low, high) for seeds in (first, *others)]
            if any(figures):
                yield {
                    "attribute": title,
                    "group": group,
                    "decision": attribute.decision,
                    "option": option,
                    "range": [low, high],
                    "figures": figures,
                    "changes": [_change(first, seeds, high - low) for seeds in others],
                }


def _options(attribute: Attribute, every: Sequence[Answers]) -> list[str]:
    """The commonest, in the order of the question. Of two, the first says all."""
    lists = {options for answers in every for options in answers.options.get(attribute.decision, ())}
    listed = list(dict.fromkeys(one for options in sorted(lists, key=lambda own: (-len(own), own)) for one in options))
    chosen = Counter[str | None]()
    for answers in every:
        for (_, option, _), sums in answers.sums.get(attribute, {}).items():
            chosen[option] += round(sums.total) if option is not None else 0
    commonest = sorted(listed, key=lambda option: -chosen[option])[:_MOST_OPTIONS]
    return listed[:1] if len(listed) == 2 else [option for option in listed if option in commonest]


def _by_seed(
    column: Sequence[Answers], attribute: Attribute, levels: set[Level], option: str | None, low: float, high: float
) -> _Seeds:
    """As for an outcome, a fallback or a retry leaves a whole run unknown."""
    parts = [defaultdict[int, list[float]](list) for _ in _Seeds._fields]
    seen, lowest, highest = parts
    for answers in column:
        runs = defaultdict[int, Sums](Sums)
        for (level, own, seed), sums in answers.sums.get(attribute, {}).items():
            if own == option and level in levels:
                runs[seed] += sums
        for seed, sums in runs.items():
            value = (sums.total / sums.answered - low) / (high - low) if sums.answered else 0
            unknown = 1 if seed in answers.touched else sums.share_outside
            seen[seed] += [value] * bool(sums.answered)
            lowest[seed].append(value * (1 - unknown))
            highest[seed].append(value * (1 - unknown) + unknown)
    return _Seeds(*({seed: fmean(part[seed]) for seed in sorted(part) if part[seed]} for part in parts))


def _sample(*variants: Mapping[int, float]) -> Sample:
    places = np.repeat(np.arange(len(variants)), list(map(len, variants)))
    seeds = np.unique([seed for one in variants for seed in one], return_inverse=True)[1]
    return Sample.of(places, seeds, np.clip([value for one in variants for value in one.values()], 0, 1))


def _mean(seeds: _Seeds, low: float, high: float) -> Figure | None:
    if not seeds.seen:
        return None
    intervals = [_sample(part).levels(ALPHA)[0] for part in seeds] if len(seeds.seen) >= FEWEST_RUNS else []
    return _figure(fmean(seeds.seen.values()), intervals, len(seeds.seen), low, high - low)


def _change(before: _Seeds, after: _Seeds, span: float) -> Figure | None:
    """Runs are paired as far as they share seeds."""
    if not (count := min(len(before.seen), len(after.seen))):
        return None
    sides = [(after.seen, before.seen), (after.lowest, before.highest), (after.highest, before.lowest)]
    intervals = [_sample(*one).differences([0], [1]).intervals(ALPHA)[0] for one in sides if count >= FEWEST_RUNS]
    return _figure(fmean(after.seen.values()) - fmean(before.seen.values()), intervals, count, 0, span)


def _figure(estimate: float, intervals: Sequence[Interval], seeds: int, start: float, span: float) -> Figure:
    whole = Interval(estimate, estimate, estimate).covering(*intervals).through(lambda share: start + share * span)
    return {"estimate": whole.estimate, "ends": [whole.low, whole.high] if intervals else None, "seeds": seeds}
