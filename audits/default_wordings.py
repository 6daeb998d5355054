"""Seen, validation and held-out wordings for any scenario, dealt by rule from families that do not overlap."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from socgym.audits.rehearsal import rehearsal_of
from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json
from socgym.sims.condition import Condition
from socgym.sims.text.prompt import prompt_for
from socgym.sims.text.styles import SPLITS
from socgym.sims.text.templates import templates_of
from socgym.sims.wording.axes import Families, Wording
from socgym.sims.wording.phrases import Phrasebook

Split = Literal["seen", "held_out", "validation"]
COUNTS: Mapping[Split, int] = {"seen": 3, "validation": 8, "held_out": 24}
"""The baseline is seen as well."""

_Splits = Mapping[str, Mapping[str, str]]
_FACT_LAYOUTS: Mapping[str, str] = {
    "seen": "prose list table numbered lines labelled json",
    "validation": "arrows bracketed",
    "held_out": "xml stars dots quoted checks clauses yaml html",
}
# The split is the same in every scenario, so that no task of a loop trains on what another holds out. Only the
# question and the delimiter show in every prompt, so each wording has one of each to itself.
# Left out: question styles that misread where the answer is a number ("Decide between a whole number"), and
# `output: plain`, after which a small model seldom begins with an answer.
_FAMILIES: _Splits = {
    "question": {
        "seen": "keys options shape menu numbered slash stars direct task valid template steps",
        "validation": "boxes allowed interview note pipes request sheet must",
        "held_out": "typed polite lettered survey backticks tagged bold arrow chatty formal parser format_first "
        "options_first schema shouted aside dots angles terse turn checklist no_prose code_block letter",
    },
    "delimiter": {
        "seen": "colon none markdown capitals brackets fences inline heading lower ruled",
        "validation": "italic tildes chevrons part at pipes pluses follows",
        "held_out": "xml banner bold underlined double_underlined html begin_end closed_brackets triple_quotes "
        "indented quoted dash latex yaml slashes comment angles parentheses asterisks section about arrow "
        "double_colon paragraph_sign",
    },
    "history": {
        "seen": "table narrative paragraph bullets markdown csv json json_lines pairs labelled transcript dashes "
        "parentheses by_column tight paths bold braces sql squares",
        "validation": "html query calls outline",
        "held_out": "xml tabs log arrows yaml tuples ini numbered quoted semicolons latex headed",
    },
    "persona": _FACT_LAYOUTS,
    "rules": _FACT_LAYOUTS,
}
# These have too few values to give every wording a new one, so the unseen wordings take the seen values too.
_MIXED_FAMILIES: _Splits = {
    "section_order": {
        "seen": "standard rules_first persona_late history_early history_last",
        "held_out": "question_first",
    },
    "placement": {"seen": "user system_persona system_both", "held_out": "system_rules"},
    "option_order": {"seen": "given reversed"},
    "labels": {"seen": "given lower upper"},
    "rule_order": {"seen": "given reversed"},
    "output": {"seen": "with_reason answer_only"},
    "detail": {"seen": "full brief"},
    "empty_history": {"seen": "stated omitted blank"},
}
_OF_TEXT: tuple[_Splits, _Splits] = (
    {axis: splits for axis, splits in SPLITS.items() if "validation" in splits},
    {**{axis: SPLITS[axis] for axis in ("sections", "roles")}, "option_order": _MIXED_FAMILIES["option_order"]},
)
_DEALT_FOR_EACH = 4


def default_wordings(condition: Condition) -> Json:
    """A suite's `seen_families`, `seen`, `validation` and `held_out`."""
    own, mixed = _OF_TEXT if condition.is_program else (_FAMILIES, _MIXED_FAMILIES)
    decks = {split: _families(split, condition.wording, condition.phrasebook, own, mixed) for split in COUNTS}
    if condition.is_program:
        dealt = _that_show(decks, condition)
    else:
        dealt = {split: _deal(decks[split], split, COUNTS[split]) for split in COUNTS}
    return {"seen_families": decks["seen"], **dealt, "seen": {"baseline": {}, **dealt["seen"]}}


def _that_show(decks: Mapping[Split, Families], condition: Condition) -> Json:
    """An edit applies only to some texts. Wordings that come to the same text would count one wording as many."""
    examples = [template.decisions[0] for template in templates_of(rehearsal_of(condition).texts)]

    def texts(changes: Json) -> str:
        wording = condition.wording.model_copy(update=changes)
        return digest([prompt_for(one, wording, condition.phrasebook).messages for one in examples])

    known, dealt = {texts({})}, {"seen": _deal(decks["seen"], "seen", COUNTS["seen"])}
    for split in ("held_out", "validation"):
        kept = dealt[split] = {}
        for name, changes in _deal(decks[split], split, COUNTS[split] * _DEALT_FOR_EACH).items():
            seen_part = {axis: value for axis, value in changes.items() if value in decks["seen"][axis]}
            if len(kept) < COUNTS[split] and (shown := texts(changes)) not in known and shown != texts(seen_part):
                kept[name] = changes
                known.add(shown)
    return dealt | ({"validation": {}} if len(dealt["validation"]) < 2 else {})


def paraphrases_in(split: Split, phrasebook: Phrasebook) -> list[str]:
    """They go to the splits in turn, so one that is added at the end moves no other."""
    splits = get_args(Split)
    return phrasebook.paraphrases_in_order()[splits.index(split) :: len(splits)]


def _families(
    split: Split, baseline: Wording, phrasebook: Phrasebook, own: _Splits, mixed: _Splits
) -> dict[str, list[str]]:
    paraphrases = {one: paraphrases_in(one, phrasebook) for one in COUNTS}
    paraphrases["seen"].insert(0, "original")
    listed = {
        axis: {one: names.split() for one, names in by_split.items()} for axis, by_split in {**own, **mixed}.items()
    }
    families = {}
    for axis, values in (listed | {"paraphrase": paraphrases}).items():
        seen = list(dict.fromkeys([*values["seen"], getattr(baseline, axis)]))
        unseen = [value for value in values.get(split, ()) if value not in seen]
        shared = {"paraphrase": ["original"]}.get(axis, [] if axis in own else values["seen"])
        families[axis] = seen if split == "seen" else [*unseen, *shared]
    return families


def _deal(families: Families, split: Split, count: int) -> dict[str, Json]:
    """Each axis is dealt from a deck of its own, so its values are equally common and go with no other axis."""
    # The baseline has the first value of most axes, and the seen wordings are to differ from it.
    first = int(split == "seen")
    hands = {axis: _shuffled(values, first, count, f"{split} {axis}") for axis, values in families.items()}
    wordings = [{axis: hand[place] for axis, hand in hands.items()} for place in range(count)]
    names = ["_".join(list(wording.values())[:2]) for wording in wordings]
    return {
        f"{name}_{place}" if name in names[:place] else name: wording
        for place, (name, wording) in enumerate(zip(names, wordings, strict=True))
    }


def _shuffled(values: Sequence[str], first: int, count: int, deck: str) -> list[str]:
    places = sorted(range(first, first + count), key=lambda place: derive_seed(deck, place))
    return [values[place % len(values)] for place in places]
