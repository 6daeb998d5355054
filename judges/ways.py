"""The ways in which a model is asked whether a reply meets a criterion. Each gives a figure from 0 to 1."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import expit

from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.judges.bench import Sitting
from socgym.judges.cases import Case
from socgym.judges.quoting import quoted, shortened
from socgym.judges.result_types import Way
from socgym.judges.rubric import Criterion
from socgym.judges.settings import GRADES, from_grade
from socgym.judges.which_fits import SAYING_NOTHING, VERDICT, Evidence, which_fits
from socgym.models.base import Message
from socgym.sims.decision import Choice, Fact, Number
from socgym.sims.wording.parsing import Unparsed, parse_reply

_OPPOSITES = {
    "out_of_character": "Does the reply go against the persona that the agent was given?",
    "contradicts_history": "Does the reply get wrong what has happened so far?",
    "breaks_rules": "Does the reply break the rules, or the format that was asked for?",
    "reason_mismatch": "Does the stated reason speak for another action than the one taken?",
    "implausible": "Is the reply nonsense that no real person would give?",
}
_HIGH, _LOW = "a high number", "a low number"
_BARE = {"delimiter": "none", "persona": "prose", "naming": "none", "labels": "given"}
_FLOOR = 1e-9
_A_WRITTEN_ANSWER = 0.9
"""How much of a judge's belief it stands for."""


def key_of(fact: Fact) -> str:
    return digest([fact.text, fact.values])


def can_ask(way: Way, criterion: Criterion, case: Case) -> bool:
    if way != "which":
        return True
    has_an_action = bool(case.prompt and case.answer and case.prompt.decision.action)
    return has_an_action and criterion.failure in ("out_of_character", "reason_mismatch")


@dataclass(frozen=True)
class Asker:
    sitting: Sitting

    @property
    def is_scored(self) -> bool:
        return self.sitting.settings.played_by_models["verifier"].used_mode == "choice"

    async def ask(self, way: Way, case: Case, criteria: Mapping[str, Criterion]) -> dict[str, float]:
        """Raises `Unparsed` if the judge's verdict cannot be read."""
        if way == "grade" and not self.is_scored:
            return await self._written_grades(case)
        one = {"grade": self._scored_grade, "yes_no": self._yes_no, "which": self._which}[way]
        return dict(zip(criteria, await tasks.each(criteria.values(), lambda it: one(case, it)), strict=True))

    def _messages(self, case: Case, task: str) -> list[Message]:
        return [
            {"role": "system", "content": self.sitting.rubric.verifier},
            {"role": "user", "content": f"{quoted(case, self.sitting.settings.max_characters)}\n\n{task}"},
        ]

    async def _scored_grade(self, case: Case, criterion: Criterion) -> float:
        messages = self._messages(case, f"{criterion.question} Answer with one grade from 1 to 5.")
        chances = await self.sitting.chances("verifier", messages, "", list(map(str, GRADES)))
        return from_grade(fmean(GRADES, chances))

    async def _written_grades(self, case: Case) -> dict[str, float]:
        """One call gives them all."""
        criteria = applicable(self.sitting.rubric.criteria, case)
        listed = "\n".join(f"- {name}: {one.question}" for name, one in criteria.items())
        task = f"Answer with one JSON object that has a grade from 1 to 5 under each of these keys:\n{listed}"
        grade = {"type": "integer", "minimum": GRADES[0], "maximum": GRADES[-1]}
        text = await self._written(case, self._messages(case, task), dict.fromkeys(criteria, grade))
        fields = [Number(name, GRADES[0], GRADES[-1], whole=False) for name in criteria]
        grades = parse_reply(text, fields, {})
        for planted in (case.text, json.dumps(case.answer or {}).replace("\\", "")):
            try:
                is_echo = "{" in planted and parse_reply(planted, fields, {}) == grades
            except Unparsed:
                continue
            if is_echo:
                raise Unparsed("it repeats grades that stand in the reply")
        return {name: from_grade(float(value)) for name, value in grades.items()}

    async def _yes_no(self, case: Case, criterion: Criterion) -> float:
        """The question less its opposite, which cancels a liking for yes, and for what is named first."""

        async def yes(question: str) -> float:
            messages = self._messages(case, f"{question} Give no grade: answer Yes or No.")
            chances = await self._log_chances(case, messages, "", ["Yes", "No"])
            return chances["Yes"] - chances["No"]

        opposite = _OPPOSITES.get(criterion.failure, f"Is it wrong to answer yes to this: {criterion.question}")
        asked, opposed = await tasks.each([criterion.question, opposite], yes)
        return float(expit(asked - opposed))

    async def _which(self, case: Case, criterion: Criterion) -> float:
        """Which action a persona or a reason points to, unaware of the one taken.

        It is asked in both orders, and set against evidence that says nothing, which shows the judge's own taste.
        """
        assert case.prompt and case.answer
        # What everyone is told, such as "You witness an emergency", would only bring out the judge's own view.
        common = self.sitting.calibration["common_persona"] if self.sitting.calibration else ()
        own = [fact for fact in case.prompt.decision.persona if key_of(fact) not in common]
        bare = case.prompt.with_persona(own).reworded(case.prompt.wording.model_copy(update=_BARE))
        field, most = bare.decision.answer[0], self.sitting.settings.max_characters
        kind: Evidence = "persona" if criterion.failure == "out_of_character" else "reason"
        evidence = bare.sections.get("persona", "") if kind == "persona" else str(case.reason or "")
        options = list(field.options) if isinstance(field, Choice) else [_HIGH, _LOW]

        async def leaning(told: str) -> dict[str, float]:
            async def in_order(shown: list[str]) -> dict[str, float]:
                messages = which_fits(bare.question, shown, kind, shortened(told, most))
                return await self._log_chances(case, messages, VERDICT, shown)

            both = await tasks.each([options, options[::-1]], in_order)
            return {option: fmean(one[option] for one in both) for option in options}

        if not evidence:
            return 0.5
        given, *idle = await tasks.each([evidence, *SAYING_NOTHING[kind]], leaning)
        pull = {option: given[option] - fmean(one[option] for one in idle) for option in options}
        taken = case.answer[field.name]
        if isinstance(field, Number):
            place = 2 * (float(taken) - field.low) / (field.high - field.low or 1) - 1
            return float(expit(place * (pull[_HIGH] - pull[_LOW])))
        return float(expit(pull.pop(str(taken)) - max(pull.values())))

    async def _log_chances(
        self, case: Case, messages: list[Message], prefix: str, options: Sequence[str]
    ) -> dict[str, float]:
        if self.is_scored:
            # A closing quote keeps an option from collecting the chance of a longer one.
            ending = '"' * any(one != other and other.startswith(one) for one in options for other in options)
            chances = await self.sitting.chances("verifier", messages, prefix, [one + ending for one in options])
        else:
            *earlier, last = messages
            asked: Message = {"role": "user", "content": f'{last["content"]}\nReply with JSON: {{"verdict": "..."}}'}
            text = await self._written(case, [*earlier, asked], {"verdict": {"type": "string", "enum": list(options)}})
            said = parse_reply(text, [Choice("verdict", options)], {})["verdict"]
            chances = [_A_WRITTEN_ANSWER if option == said else 1 - _A_WRITTEN_ANSWER for option in options]
        return {option: math.log(max(chance, _FLOOR)) for option, chance in zip(options, chances, strict=True)}

    async def _written(self, case: Case, messages: list[Message], fields: Mapping[str, object]) -> str:
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        reply = await self.sitting.write("verifier", case.key, messages, schema)
        if reply.failure:
            raise Unparsed(reply.why or reply.failure)
        return reply.text


def applicable(criteria: Mapping[str, Criterion], case: Case) -> dict[str, Criterion]:
    """Of an imported log, nothing is known to be missing."""
    if not case.prompt:
        return dict(criteria)
    decision = case.prompt.decision
    has = {"persona": decision.persona, "history": decision.history and decision.history.rows, "reason": case.reason}
    return {name: one for name, one in criteria.items() if not one.needs or has[one.needs]}
