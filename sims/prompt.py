"""A decision under a wording: the messages to send, and the form that a reply takes."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property

from socgym.core.models.base import Message, ScoreRequest
from socgym.core.records import Json
from socgym.sims.decision import Answer, AnswerField, Choice, Decision, Fact, History, Number, Value
from socgym.sims.layouts import DELIMITERS, FACT_LAYOUTS, HISTORY_LAYOUTS, Table
from socgym.sims.parsing import parse_reply
from socgym.sims.phrases import Phrasebook
from socgym.sims.questions import QUESTION_STYLES, Ask, marker
from socgym.sims.wording import SECTION_ORDERS, SYSTEM_SECTIONS, Wording

_RELABEL = {"given": str, "lower": str.lower, "upper": str.upper}


class _Move(str):
    """An option as a history writes it. In a template, `{name:past}` gives its past tense."""

    past: str

    def __format__(self, spec: str) -> str:
        return self.past if spec == "past" else super().__format__(spec)


class Prompt:
    def __init__(self, decision: Decision, wording: Wording, phrasebook: Phrasebook) -> None:
        self.decision, self.wording, self._phrasebook = decision, wording, phrasebook
        self.fields = decision.required_fields if wording.output == "answer_only" else list(decision.answer)
        self._labels: dict[Value, str] = {
            option: _RELABEL[wording.labels](option)
            for field in self.fields
            if isinstance(field, Choice)
            for option in field.options
        }

    @cached_property
    def messages(self) -> list[Message]:
        decision, wording = self.decision, self.wording
        rules = decision.rules[::-1] if wording.rule_order == "reversed" else decision.rules
        bodies = {
            "persona": self._facts(decision.persona, wording.persona, "Trait"),
            "rules": self._facts(rules, wording.rules, "Rule"),
            "history": self._history(decision.history) if decision.history else "",
            "situation": self._facts(decision.situation, "lines", "Fact"),
            "question": self._question(),
        }
        by_role: dict[str, list[str]] = {"system": [], "user": []}
        for section in SECTION_ORDERS[wording.section_order]:
            if bodies[section]:
                role = "system" if section in SYSTEM_SECTIONS[wording.placement] else "user"
                by_role[role].append(DELIMITERS[wording.delimiter](self._say(section.title()), bodies[section]))
        return [{"role": role, "content": "\n\n".join(parts)} for role, parts in by_role.items() if parts]

    @property
    def schema(self) -> Json:
        properties = {field.name: self._field_schema(field) for field in self.fields}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    @property
    def shown_options(self) -> Sequence[Value]:
        return self._in_shown_order(self.decision.options)

    def score_request(self) -> ScoreRequest:
        """Scores `shown_options` at the place where a free reply gives its answer."""
        quote = '"' if isinstance(self.fields[0], Choice) else ""
        prefix = f"{{{json.dumps(self.fields[0].name, ensure_ascii=False)}:{quote and ' '}{quote}"
        whole = [self.write({self.fields[0].name: option}).removeprefix(prefix) for option in self.shown_options]
        bare = [text.removesuffix(quote + self._after_answer()) for text in whole]
        # Without its ending, "1" would collect the probability of "10" as well.
        ambiguous = any(one != other and other.startswith(one) for one in bare for other in bare)
        return ScoreRequest(self.messages, prefix, whole if ambiguous else bare)

    def write(self, answer: Answer) -> str:
        """The reply that gives `answer`. It stops short of the first field that the answer leaves out."""
        given = {}
        for field in self.fields:
            if field.name not in answer:
                return json.dumps(given, ensure_ascii=False)[:-1] + ","
            value = answer[field.name]
            given[field.name] = self._labels[value] if isinstance(field, Choice) else value
        return json.dumps(given, ensure_ascii=False)

    def is_complete(self, answer: Answer) -> bool:
        return all(field.name in answer for field in self.fields)

    def parse(self, text: str) -> Answer:
        """Canonical values. Raises `Unparsed`, with the reason, if the reply gives no single legal answer."""
        first = self.fields[0]
        shown = self._in_shown_order(first.options) if isinstance(first, Choice) else ()
        markers = {marker(self.wording.question, index): str(option) for index, option in enumerate(shown)}
        return parse_reply(text, self.decision.answer, {mark: option for mark, option in markers.items() if mark})

    def _after_answer(self) -> str:
        return "," if len(self.fields) > 1 else "}"

    def _in_shown_order(self, options: Sequence[Value]) -> Sequence[Value]:
        return options[::-1] if self.wording.option_order == "reversed" else options

    def _shown_labels(self, field: Choice) -> list[str]:
        return [self._labels[option] for option in self._in_shown_order(field.options)]

    def _say(self, text: str, values: Mapping[str, Value] | None = None) -> str:
        text = self._phrasebook.say(text, self.wording.paraphrase, self.wording.framing)
        return text.format_map({name: self._shown(value) for name, value in values.items()}) if values else text

    def _shown(self, value: Value) -> Value:
        if isinstance(value, _Move):
            return value
        return int(value) if isinstance(value, float) and value.is_integer() else self._labels.get(value, value)

    def _past_moves(self) -> dict[Value, _Move]:
        style = self.wording.past_moves
        if style == "initial" and len({label[0].upper() for label in self._labels.values()}) < len(self._labels):
            style = "given"
        moves = {}
        for option, label in self._labels.items():
            moves[option] = move = _Move({"given": label, "lower": label.lower(), "initial": label[0].upper()}[style])
            move.past = self._phrasebook.past_tense.get(str(option), f"chose {move}")
        return moves

    def _facts(self, facts: Sequence[Fact], layout: str, unlabelled: str) -> str:
        labelled = [(fact.label or unlabelled, self._say(fact.text, fact.values)) for fact in facts]
        return FACT_LAYOUTS[layout](labelled) if facts else ""

    def _history(self, history: History) -> str:
        if not history.rows:
            return self._say("Nothing has happened yet.")
        columns, templates = history.columns, [history.sentence]
        if self.wording.detail != "brief" and history.derived_columns:
            columns, templates = columns | history.derived_columns, [history.sentence, history.derived_sentence]
        moves = self._past_moves()
        rows = [{key: moves.get(value, value) for key, value in row.items()} for row in history.rows]
        table = Table(
            headings=[self._say(heading) for heading in columns.values()],
            rows=[[self._shown(row[key]) for key in columns] for row in rows],
            sentences=[" ".join(self._say(template, row) for template in templates) for row in rows],
        )
        parts = [HISTORY_LAYOUTS[self.wording.history](table)]
        if history.dropped:
            parts.insert(0, self._say("The {count} oldest entries are left out.", {"count": history.dropped}))
        if self.wording.detail == "summary" and history.summary:
            parts.append(self._facts(history.summary, "list", "Total"))
        return "\n".join(parts)

    def _question(self) -> str:
        first, *others = self.fields
        ask = Ask(
            question=self._say(self.decision.question.text, self.decision.question.values),
            name=first.name,
            options=self._shown_labels(first) if isinstance(first, Choice) else [self._describe(first)],
            other_fields={field.name: self._describe(field) for field in others},
        )
        return QUESTION_STYLES[self.wording.question](ask)

    def _describe(self, field: AnswerField) -> str:
        if isinstance(field, Choice):
            return " or ".join(self._shown_labels(field))
        if isinstance(field, Number):
            return f"a {'whole ' * field.whole}number from {self._shown(field.low)} to {self._shown(field.high)}"
        return self._say("a short sentence")

    def _field_schema(self, field: AnswerField) -> Json:
        if isinstance(field, Choice):
            return {"type": "string", "enum": self._shown_labels(field)}
        if isinstance(field, Number):
            kind = "integer" if field.whole else "number"
            return {"type": kind, "minimum": self._shown(field.low), "maximum": self._shown(field.high)}
        return {"type": "string", "maxLength": field.max_length}
