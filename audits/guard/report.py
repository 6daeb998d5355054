"""The guard's findings in sentences and blocks."""

from collections.abc import Iterator, Mapping

from socgym.audits.comparison_types import Shift, Shifts
from socgym.audits.guard.result_types import Collapse, Guard, GuardShift, ResponseShift
from socgym.audits.guard.variety import describe_collapse
from socgym.audits.result_types import AuditResult
from socgym.audits.sentences import RATE, group_name
from socgym.audits.verdicts import REAL_RESPONSE
from socgym.reports.blocks import NOTHING, Block, Paragraph, Table, Text, aside
from socgym.sims.scenario import CONTRAST

_FINDINGS = {
    "kept": "kept",
    "lost": "not shown to keep half",
    "gained": "gained",
    "unclear": "not clear",
    "none": "no response",
    "wrong way": "wrong direction",
}
HOW_RESPONSES = (
    "A response is how far a real change moves the answers to fixed decisions, in points of probability or of the "
    "scale. Where a change has no declared direction, only what agrees across wordings counts, and the interval is "
    "at 99%."
)
_HOW = (
    f"{HOW_RESPONSES} Variety is how far apart two answers lie: any two under one wording, or those of the most unlike "
    "personas."
)
RESPONSE_HEADINGS = ["Real change", "Before", "After", "Weakest wording, after", "Finding"]


def describe_collapses(audit: AuditResult) -> list[str]:
    """For the headline of an audit."""
    collapses: Mapping[str, Collapse] = audit.get("collapses", {})
    places = {name: f" on the {group_name(name)}" for name in audit["groups"]} | {
        "equivalent": " on the equivalent wordings"
    }
    return [describe_collapse(one, where=name and places.get(name, f" in {name}")) for name, one in collapses.items()]


def responds_to_nothing(guards: Mapping[str, Guard]) -> bool:
    """Some real change was put to the model, and none clearly moved it."""
    found = [one["response"] for guard in guards.values() for one in guard["responses"].values()]
    return bool(found) and not any(one["estimate"] >= REAL_RESPONSE and one["low"] > 0 for one in found)


def describe_guard(shift: Shift) -> str | None:
    """For a shift of `compare`. One that an earlier release stored has no guard."""
    guard: GuardShift | None = shift.get("guard")
    if not guard:
        return None
    responses = [f"{_title(name)} {_went(one)}" for name, one in guard["responses"].items()]
    varieties = [
        f"{what} from {_points(was)} to {_points(now)}"
        for what, was, now in _varieties(guard)
        if None not in (was, now)
    ]
    said = [
        f"Still listening: {'yes' if guard['passed'] else 'no'}. Responses in points: {'; '.join(responses)}."
        if responses
        else f"Nothing could check that the model responds to real changes. {_unchecked(guard['unchecked'])}".strip()
    ]
    return " ".join(said + [f"Variety: {'; '.join(varieties)}."] * bool(varieties))


def shift_blocks(comparison: Shifts, group: str) -> Iterator[Block]:
    """Each response and variety before and after, in one group of a comparison."""
    guard: GuardShift | None = comparison[group].get("guard")
    if not guard:
        return
    if collapse := guard["collapse"]["before"]:
        yield Paragraph(describe_collapse(collapse, "The first model"), "note")
    if guard["responses"]:
        rows = [response_row(name, one) for name, one in guard["responses"].items()]
        yield Table([RESPONSE_HEADINGS, *rows], f"Responses to real changes, on the {group_name(group)}")
    else:
        yield Paragraph(
            "Nothing could check that the model responds to real changes, so it can earn no credit.", "warning"
        )
    varieties = [[what.capitalize(), _points(was), _points(now)] for what, was, now in _varieties(guard)]
    yield Table([["Variety, in points", "Before", "After"], *varieties])
    yield Paragraph(f"{_HOW} {_unchecked(guard['unchecked'])}".strip(), "quiet")


def response_row(name: str, one: ResponseShift) -> list[Text]:
    return [
        [_title(name).capitalize(), aside(one["description"])],
        *(RATE.interval(interval) for interval in (one["before"], one["after"])),
        RATE.gap(one["weakest_after"]),
        _FINDINGS[one["finding"]],
    ]


def audit_blocks(audit: AuditResult) -> Iterator[Block]:
    guards: Mapping[str, Guard] = audit.get("guard", {})
    for setting, guard in guards.items():
        rows: list[list[Text]] = [
            [
                [_title(name).capitalize(), aside(one["description"])],
                RATE.interval(one["response"]),
                RATE.gap(one["weakest"]),
            ]
            for name, one in guard["responses"].items()
        ]
        title = (
            f"Responses to real changes, over {guard['wordings']} wordings"
            + f", in the situation '{setting}'" * bool(setting)
        )
        if rows:
            yield Table([["Real change", "Response", "Weakest wording"], *rows], title)
        else:
            yield Paragraph("Nothing could check that the model responds to real changes.", "warning")
        within, between = guard["variety_within_wording"], guard["variety_between_personas"]
        varieties = f"Variety in points, within a wording: {_points(within)}; between personas: {_points(between)}."
        yield Paragraph(f"{varieties} {_unchecked(guard['unchecked'])}".strip())
    if guards:
        yield Paragraph(_HOW, "quiet")


def _varieties(guard: GuardShift) -> Iterator[tuple[str, float | None, float | None]]:
    for what, one in (
        ("within a wording", guard["variety_within_wording"]),
        ("between personas", guard["variety_between_personas"]),
    ):
        yield what, one["before"], one["after"]


def _went(response: ResponseShift) -> str:
    was, now = (RATE.number(interval["estimate"]) for interval in (response["before"], response["after"]))
    return f"from {was} to {now} ({_FINDINGS[response['finding']]})"


def _unchecked(reasons: Mapping[str, str]) -> str:
    by_reason = {why: [_title(name) for name in reasons if reasons[name] == why] for why in reasons.values()}
    listed = "; ".join(f"{', '.join(names)} ({why})" for why, names in by_reason.items())
    return listed and f"Not checked: {listed}."


def _title(name: str) -> str:
    return "declared states" if name == CONTRAST else name.replace("_", " ")


def _points(share: float | None) -> str:
    return NOTHING if share is None else RATE.number(share)
