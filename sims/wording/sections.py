"""The text of a decision's sections under a wording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from socgym.core.hashing import digest
from socgym.sims.decision import AnswerField, Choice, Decision, Fact, History, Listing, Number, Value
from socgym.sims.wording.axes import NOTICE_FRAMES, Wording
from socgym.sims.wording.labels import Move, agent_name, past_moves
from socgym.sims.wording.layouts import DELIMITERS, FACT_LAYOUTS, HISTORY_LAYOUTS, Table
from socgym.sims.wording.phrases import Phrasebook
from socgym.sims.wording.questions import QUESTION_STYLES, Ask
from socgym.sims.wording.reply_form import ReplyForm


class Sections:
    def __init__(self, decision: Decision, wording: Wording, phrasebook: Phrasebook, form: ReplyForm) -> None:
        self._decision, self._wording, self._phrasebook, self._form = decision, wording, phrasebook, form
        self._options = past_moves(form.labels, "given", phrasebook.past_tense)
        self._words = self._words_in(wording.paraphrase)

    def texts(self) -> dict[str, str]:
        """By section, each with its heading; an empty section is left out."""
        decision, wording = self._decision, self._wording
        rules = decision.rules[::-1] if wording.rule_order == "reversed" else decision.rules
        bodies = {
            "persona": self._persona(),
            "rules": self._facts(rules, wording.rules, "Rule"),
            "history": self._history(decision.history) if decision.history else "",
            "situation": self._situation(),
            "question": self._question(),
        }
        delimit = DELIMITERS[wording.delimiter]
        return {section: delimit(self._say(section.title()), body) for section, body in bodies.items() if body}

    def _words_in(self, paraphrase: str) -> Mapping[str, str]:
        words, own = self._phrasebook.words(paraphrase, self._wording.framing), self._wording.phrases
        return words | {text: said for text, said in own.items() if said} if own else words

    def _say(self, text: str, values: Mapping[str, Value] | None = None, words: Mapping[str, str] | None = None) -> str:
        said = (self._words if words is None else words).get(text, text)
        return said.format_map(_shown(values, self._options)) if values else said

    def _facts(
        self, facts: Sequence[Fact], layout: str, unlabelled: str, words: Mapping[str, str] | None = None
    ) -> str:
        labelled = [(fact.label or unlabelled, self._say(fact.text, fact.values, words)) for fact in facts]
        return FACT_LAYOUTS[layout](labelled) if facts else ""

    def _persona(self) -> str:
        wording, facts = self._wording, self._decision.persona
        if wording.naming != "none":
            facts = [
                Fact("You are {name}.", {"name": agent_name(self._decision.actor, wording.naming)}, "Name"),
                *facts,
            ]
        words = None if wording.persona_paraphrase == "same" else self._words_in(wording.persona_paraphrase)
        return self._facts(facts, wording.persona, "Trait", words)

    def _situation(self) -> str:
        decision = self._decision
        lines = [self._say(fact.text, fact.values) for fact in decision.situation]
        if (view := decision.view) and view.rows:
            table = self._table(view, view.columns, [view.sentence], self._options)
            lines.append(HISTORY_LAYOUTS[self._wording.history](table))
        frame = NOTICE_FRAMES[self._wording.notice]
        return "\n".join([*lines, *(frame.format(self._say(fact.text, fact.values)) for fact in decision.notices)])

    def _table(
        self, listing: Listing, columns: Mapping[str, str], templates: Sequence[str], moves: Mapping[Value, Move]
    ) -> Table:
        rows = [_shown(row, moves) for row in listing.rows]
        return Table(
            headings=[self._say(heading) for heading in columns.values()],
            rows=[[row[key] for key in columns] for row in rows],
            sentences=(" ".join(self._say(template, row) for template in templates) for row in rows),
        )

    def _history(self, history: History) -> str:
        wording = self._wording
        now = [self._say(history.now.text, history.now.values)] if history.now and wording.detail != "brief" else []
        if not history.rows and not history.dropped:
            empty = {"stated": [self._say("Nothing has happened yet.")], "omitted": [], "blank": ["-"]}
            return "\n".join([*empty[wording.empty_history], *now])
        columns, templates = history.columns, [history.sentence]
        if wording.detail != "brief" and history.derived_columns:
            columns, templates = columns | history.derived_columns, [history.sentence, history.derived_sentence]
        moves = past_moves(self._form.labels, wording.past_moves, self._phrasebook.past_tense)
        table = self._table(history, columns, templates, moves)
        if wording.metadata != "none":
            table = _with_metadata(table, wording.metadata, history.dropped)
        parts = [self._say("Earlier entries left out: {count}.", {"count": history.dropped})] * bool(history.dropped)
        parts += [self._say(fact.text, fact.values) for fact in history.recalled]
        parts += [HISTORY_LAYOUTS[wording.history](table)] if history.rows else []
        if wording.detail == "summary" and history.summary:
            parts.append(self._facts(history.summary, "list", "Total"))
        return "\n".join([*parts, *now])

    def bare_question(self) -> str:
        return self._say(self._decision.question.text, self._decision.question.values)

    def _question(self) -> str:
        first, *others = self._form.fields
        ask = Ask(
            question=self.bare_question(),
            name=first.name,
            options=self._form.shown_labels(first) if isinstance(first, Choice) else [self._describe(first)],
            other_fields={field.name: self._describe(field) for field in others},
            keys_only=self._wording.names_keys_only,
        )
        text = ask.plainly() if self._form.is_plain else QUESTION_STYLES[self._wording.question](ask)
        if self._wording.examples == "inline" and (examples := self._form.examples()):
            return "\n".join([text, self._say("Examples of the format:"), *examples])
        return text

    def _describe(self, field: AnswerField) -> str:
        if isinstance(field, Choice):
            return " or ".join(self._form.shown_labels(field))
        if isinstance(field, Number):
            ends = _shown({"low": field.low, "high": field.high}, {})
            return f"a {'whole ' * field.whole}number from {ends['low']} to {ends['high']}"
        return self._say(field.description)


def _shown(values: Mapping[str, Value], moves: Mapping[Value, Move]) -> dict[str, Value]:
    """Options go by their labels, and 3.0 is 3."""
    shown = dict(values)
    for name, value in values.items():
        if value in moves and not isinstance(value, Move):
            shown[name] = moves[value]
        elif isinstance(value, float) and value.is_integer():
            shown[name] = int(value)
    return shown


def _with_metadata(table: Table, kind: str, first: int) -> Table:
    """A column that carries no information: it follows from a row's place alone."""
    places = range(first, first + len(table.rows))
    marks = [f"{(9 + n // 60) % 24:02}:{n % 60:02}" if kind == "times" else f"m{digest(n)[:4]}" for n in places]
    return replace(
        table,
        headings=[*table.headings, "Time" if kind == "times" else "Id"],
        rows=[[*row, mark] for row, mark in zip(table.rows, marks, strict=True)],
        sentences=[f"[{mark}] {sentence}" for sentence, mark in zip(table.sentences, marks, strict=True)],
    )
