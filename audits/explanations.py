"""For each verdict, a plain sentence to stand beside it: what it means, and why it was given."""

from collections.abc import Iterable

from socgym.audits.comparison_types import Gaps, Shift
from socgym.audits.result_types import AuditResult, CardRow, Sensitivity
from socgym.audits.sentences import Scale, why_no_credit

_SHIFTS = {
    "reduced": "wording matters less than it did: the typical gap fell by more than chance explains, and the model "
    "still responds to real changes",
    "increased": "wording matters more than it did: the typical gap rose by more than chance explains",
    "not shown": "the interval for the change includes zero, so the typical gap may have fallen, risen or stayed",
    "unguarded": "the typical gap fell, but nothing checked that the model still responds to real changes, and one "
    "that ignores everything has no gap either",
    "smaller": "wording matters less here than in the first audit, by more than chance explains. A model that "
    "ignores real changes has a small gap too, so read its response as well",
    "larger": "wording matters more here than in the first audit, by more than chance explains",
}
_NO_DIFFERENCE = "the interval for the difference from the first audit includes zero, so either gap may be the wider"


def explain_verdict(found: Sensitivity | Gaps, scale: Scale | None, kind: str | None = "equivalent") -> str:
    """The sentence has figures where the worst gap and its scale are known."""
    word, why, worst = found["verdict"], found.get("why"), found["worst_gap"]
    variants = "wordings" if kind == "equivalent" else "variants"
    outcome = scale.label if scale else "outcome"
    margin = f"the margin of {scale.gap(scale.margin)}" if scale else "the margin"
    if word == "sensitive":
        apart = f" The two furthest apart differ by {scale.gap(worst['estimate'])}." if worst and scale else ""
        cause = "wording alone moves" if kind == "equivalent" else "this real change moves"
        fault = "" if kind == "equivalent" else " That limits the result's scope, and is no fault."
        return (
            f"Sensitive: {cause} the {outcome}, since two {variants} differ by more than chance explains.{apart}{fault}"
        )
    if word == "stable":
        small = " A real gap exists, but it is smaller than that." * bool(found.get("small_gap"))
        return f"Stable: every two {variants} are shown to put the {outcome} within {margin} of each other.{small}"
    if word == "inconclusive":
        reach = (
            f"{scale.gap(worst['high'])} apart, and stable needs less than" if worst and scale else "further apart than"
        )
        cause = f"no two {variants} are shown to differ, but two may still be {reach} {margin}"
        cause = f"no gap beyond {margin} was found, but stability is not shown, because {why}" if why else cause
        runs = found.get("runs_needed")
        needed = f" If these figures hold, a verdict needs about {runs:,} runs each." if runs else ""
        return f"Inconclusive: {cause}.{needed}"
    if word == "withheld":
        return f"Withheld: the runs can support no verdict, because {why or 'too much about them is unknown'}."
    if word == "unaudited":
        return f"Unaudited: nothing is known either way, because {why or 'no equivalent wording was tried'}."
    return f"{word.capitalize()}: there is no verdict."


def explain_worst(word: str, parts: Iterable[tuple[str, Sensitivity | Gaps]], scale: Scale, kind: str | None) -> str:
    """A verdict over several named parts is that of the worst, so the sentence is about that one."""
    named = list(parts)
    alike = [(name, one) for name, one in named if one["verdict"] == word]
    if not alike:
        return explain_verdict({"verdict": word, "typical_gap": None, "worst_gap": None}, scale, kind)
    name, worst = max(alike, key=lambda part: gap["high"] if (gap := part[1]["worst_gap"]) else 0)
    if len(named) == 1:
        return explain_verdict(worst, scale, kind)
    if word == "stable":
        return f"{explain_verdict(worst, scale, kind)} That holds in all {len(named)} comparisons."
    which = f"Of the {len(named)} comparisons, that sentence is about {name}, where the interval reaches furthest."
    return f"{explain_verdict(worst, scale, kind)} {which}"


def explain_card_row(audit: AuditResult, row: CardRow, scale: Scale) -> str:
    if audit["perturbations"][row["name"]].get("mixed"):
        return f"Inconclusive: {row['why']}."
    groups = [
        (f"the situation '{group['setting']}'" if group["setting"] and not group["within"] else f"'{name}'", group)
        for name, group in audit["groups"].items()
        if group["perturbation"] == row["name"]
    ]
    if not groups:
        untried: Sensitivity = {
            "verdict": row["verdict"],
            "why": row["why"] or "",
            "typical_gap": None,
            "worst_gap": None,
        }
        return explain_verdict(untried, scale, row["kind"])
    return explain_worst(row["verdict"], groups, scale, row["kind"])


def explain_shift(shift: Shift, word: str | None = None) -> str:
    """`word` is a verdict that was given in place of the shift's own."""
    word = word or shift["verdict"]
    if word == "withheld":
        return f"The change is withheld: the two gaps cannot be compared, because {shift['why']}."
    if word == "no credit":
        return f"No credit: a small gap counts only in a model that is still of use, and here {why_no_credit(shift)}."
    return explain_shift_word(word, is_difference="against" in shift)


def explain_shift_word(word: str, *, is_difference: bool = False) -> str:
    """Where only the word is stored."""
    if word == "withheld":
        return "The change is withheld: too much is unknown about the runs before or after to compare the two gaps."
    if word == "no credit":
        return "No credit: a small gap counts only in a model that is unharmed and still responds to real changes."
    return f"{word.capitalize()}: {_NO_DIFFERENCE if is_difference and word == 'not shown' else _SHIFTS[word]}."
