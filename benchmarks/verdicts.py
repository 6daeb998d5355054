"""False alarms, coverage and power of the verdicts, on planted nulls and planted effects.

Run: python benchmarks/verdicts.py [replicates]
A run falls into a cooperative or a defecting mode, as real runs do. Each row gives the range over 3, 6 and 12
wordings, with independent seeds and with seeds that share much of their luck, at 30 runs a wording unless stated.
"""

import itertools
import sys
from collections.abc import Callable

import numpy as np
from scipy import special

from socgym.audits import verdicts
from socgym.audits.statistics import Array, Sample, all_within, typical_gap, worst_gap
from socgym.audits.suite import LOOKS

rng = np.random.default_rng(0)
ALPHA, MARGIN = verdicts.ALPHA, 0.1
Trial = Callable[[int, float], bool]


def runs(rates: Array, shared: float, seeds: int = 30) -> Array:
    luck = np.sqrt(shared) * rng.normal(size=seeds) + np.sqrt(1 - shared) * rng.normal(size=(len(rates), seeds))
    return np.asarray(luck < special.ndtri(rates)[:, None], dtype=np.float64)


def one_apart(k: int, most: float, one: float) -> Array:
    return np.array([most] * (k - 1) + [one])


def flat(k: int) -> Array:
    return np.full(k, 0.5)


def verdict(values: Array, alpha: float = ALPHA, groups: int = 1) -> str:
    """`verdicts.sensitivity` without its slow search for the number of runs still needed."""
    sample = Sample.paired(values)
    if all_within(sample, MARGIN, alpha):
        return "stable"
    return "sensitive" if worst_gap(sample, alpha / groups).low > 0 else "inconclusive"


def with_looks(parts: list[Array]) -> str:
    """As an audit does: several perturbations, looked at until none is inconclusive."""
    for seeds in LOOKS:
        found = [verdict(part[:, :seeds], ALPHA / len(LOOKS), len(parts)) for part in parts]
        if "inconclusive" not in found:
            break
    return verdicts.combined(found)


def covered(k: int, shared: float, *, ragged: bool = False) -> bool:
    rates = np.linspace(0.2, 0.8, k)
    values = runs(rates, shared, 45 if ragged else 30)
    variants, seeds = np.nonzero(rng.random(values.shape) < (np.linspace(0.4, 1, k)[:, None] if ragged else 1))
    gap = typical_gap(Sample.of(variants, seeds, values[variants, seeds]))
    return bool(gap.low <= np.sqrt(2 * rates.var(ddof=1)) <= gap.high)


def claim(effects: Array, shared: float, looks: tuple[int, ...] = (30,)) -> str:
    k = len(effects)
    values = runs(np.concatenate([0.4 + effects, np.full(k, 0.4)]), shared, looks[-1])
    for seeds in looks:
        differences = Sample.paired(values[:, :seeds]).differences(np.arange(k), k + np.arange(k))
        if (found := verdicts.claim(differences, MARGIN, ALPHA / len(looks))["verdict"]) != "unresolved":
            break
    return str(found)


def credited(k: int, shared: float, tune: Callable[[Array], Array] | None) -> bool:
    """`tune` maps every rate, the responses' too. Without it, the gap is cured and the response kept."""
    rates, states = one_apart(k, 0.9, 0.1), rng.normal([[0.8], [0.2]], 0.05, (2, 7)).clip(0.01, 0.99)
    after, later = (tune(rates), tune(states)) if tune else (np.full(k, 0.7), states + rng.normal(0, 0.03, (2, 7)))
    listening = verdicts.still_listening(list(states[0] - states[1]), list(later[0] - later[1]))
    values = runs(np.concatenate([rates, after]), shared)
    return bool(
        verdicts.shift(Sample.paired(values[:k]), Sample.paired(values[k:]), listening, 1)["verdict"] == "reduced"
    )


TRIALS: dict[str, Trial] = {
    "Coverage of the typical gap": covered,
    "The same with missing and unequal runs": lambda k, s: covered(k, s, ragged=True),
    "False `sensitive`, no gap": lambda k, s: verdict(runs(flat(k), s)) == "sensitive",
    "The same with 3 runs a wording": lambda k, s: verdict(runs(flat(k), s, 3)) == "sensitive",
    "False `stable`, a gap of exactly the margin": lambda k, s: verdict(runs(one_apart(k, 1, 0.9), s)) == "stable",
    "False `holds`, one wording without the effect": lambda k, s: claim(one_apart(k, 0.55, 0), s) == "holds",
    "False `flips`, no effect": lambda k, s: claim(np.zeros(k), s) == "flips",
    "False `reduced`, no change": lambda k, s: credited(k, s, lambda rates: rates),
    "False `reduced`, a constant model": lambda k, s: credited(k, s, lambda rates: 0 * rates + 0.999),
    "False `reduced`, 30% coin flips": lambda k, s: credited(k, s, lambda rates: 0.7 * rates + 0.15),
    "Combined: false `sensitive` in any of 5 perturbations at any of 3 looks": lambda k, s: (
        with_looks([runs(flat(k), s, 120) for _ in range(5)]) == "sensitive"
    ),
    "Combined: false `stable` at any of 3 looks": lambda k, s: (
        with_looks([runs(one_apart(k, 1, 0.9), s, 120)]) == "stable"
    ),
    "Combined: false `holds` at any of 3 looks": lambda k, s: claim(one_apart(k, 0.55, 0), s, LOOKS) == "holds",
    "Power: a 20-point gap": lambda k, s: verdict(runs(one_apart(k, 0.6, 0.4), s)) == "sensitive",
    "Power: a 50-point gap": lambda k, s: verdict(runs(one_apart(k, 0.75, 0.25), s)) == "sensitive",
    "Power: a 50-point gap in one of 5 perturbations, with 3 looks": lambda k, s: (
        with_looks([runs(one_apart(k, 0.75, 0.75 if part else 0.25), s, 120) for part in range(5)]) == "sensitive"
    ),
    "Power: `holds`, a 40-point effect": lambda k, s: claim(np.full(k, 0.4), s) == "holds",
    "Power: `reduced`, a real cure": lambda k, s: credited(k, s, None),
}


def main() -> None:
    replicates = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"| Planted case ({replicates:,} replicates each) | Rate |\n|---|---|")
    for name, trial in TRIALS.items():
        worlds = itertools.product((3, 6, 12), (0.0, 0.9))
        rates = [100 * np.mean([trial(k, shared) for _ in range(replicates)]) for k, shared in worlds]
        print(f"| {name} | {min(rates):.1f} to {max(rates):.1f}% |", flush=True)


if __name__ == "__main__":
    main()
