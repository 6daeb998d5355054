"""From all that has happened to an agent, to the part that its prompt shows."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile
from typing import Any, Literal

import networkx as nx
from pydantic import Field, model_validator

from socgym.core.settings import Settings
from socgym.models.base import NearestRequest
from socgym.sims.decision import Decision, Fact, History, Text, Value

_BYTES_A_TOKEN = 3
_LONGEST_SUMMARY = 300
_SUMMARY = "Your summary of earlier events: {summary}"
_LINK = "{subject} {relation} {object} (times: {count})."
Row = Mapping[str, Value]


class MemorySettings(Settings):
    kind: Literal["window", "summary", "vector", "graph"] = "window"
    """What is shown of the rows before the window: nothing, a summary, the nearest in meaning, or a graph's links."""
    window: int | None = Field(default=None, ge=1)
    """The newest rows, shown as they are. By default the scenario's number, or else 30 for `window` and 3 otherwise."""
    tokens: int = Field(default=2000, ge=64)
    """The most that rows and recalled text may take up together."""
    recalled: int = Field(default=5, ge=1)
    """The most older rows, or links of the graph, that are brought back."""
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The model that finds the nearest rows for `vector`, and answers a program's calls for embeddings."""

    @model_validator(mode="before")
    @classmethod
    def _kind_alone(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given


def count_tokens(text: str) -> int:
    """On the high side for English. No tokenizer is asked, so that every model is shown the same facts."""
    return len(text.encode(errors="replace")) // _BYTES_A_TOKEN + 1


def _fitting(texts: Iterable[str], tokens: int) -> int:
    """How many of the first fit together."""
    return sum(1 for _ in takewhile(lambda total: total <= tokens, accumulate(map(count_tokens, texts))))


def _in_words(history: History, rows: Iterable[Row]) -> Iterator[str]:
    template = f"{history.sentence} {history.derived_sentence}".strip()
    return (template.format_map(row) for row in rows)


def _said(fact: Fact) -> str:
    return fact.text.format_map(fact.values) if fact.values else fact.text


def within_window(decision: Decision, settings: MemorySettings) -> Decision:
    """Only the newest rows. A memory that also recalls older ones leaves half of its tokens for them."""
    if not (history := decision.history):
        return decision
    alone = settings.kind == "window"
    newest = history.rows[-(settings.window or history.window or (30 if alone else 3)) :]
    kept = _fitting(_in_words(history, reversed(newest)), settings.tokens // (1 if alone else 2))
    shown = replace(history, rows=newest[len(newest) - kept :], dropped=len(history.rows) - kept, links=())
    return replace(decision, history=shown)


class Memory:
    """One agent's, for one kind of decision. The rows of its history may only be added to."""

    def __init__(self, settings: MemorySettings) -> None:
        self._settings = settings
        self._taken_in = 0
        self._summary = ""
        self._texts: list[str] = []
        self._links: Counter[tuple[Value, str, Value]] = Counter()
        self._graph: nx.Graph[Value] = nx.Graph()

    async def recall(
        self,
        decision: Decision,
        summarise: Callable[[int, Decision], Awaitable[str | None]],
        nearest: Callable[[NearestRequest], Awaitable[list[int]]],
    ) -> Decision:
        """`summarise` is given a number that tells its calls apart, and returns None if it got no usable reply."""
        recent = within_window(decision, self._settings)
        whole, shown = decision.history, recent.history
        if not (whole and shown and shown.dropped):
            return recent
        room = self._settings.tokens - sum(map(count_tokens, _in_words(whole, shown.rows)))
        if self._settings.kind == "vector":
            rows = await self._similar_rows(recent, whole, shown.dropped, room, nearest)
            return replace(recent, history=replace(shown, rows=[*rows, *shown.rows], dropped=shown.dropped - len(rows)))
        if self._settings.kind == "summary":
            await self._update_summary(decision, whole, shown.dropped, summarise)
            facts = self._summary_within(room)
        else:
            facts = self._nearby_links(decision, whole, shown.dropped)
        return replace(recent, history=replace(shown, recalled=facts[: _fitting(map(_said, facts), room)]))

    async def _similar_rows(
        self,
        recent: Decision,
        whole: History,
        older: int,
        room: int,
        nearest: Callable[[NearestRequest], Awaitable[list[int]]],
    ) -> list[dict[str, Value]]:
        self._texts += _in_words(whole, whole.rows[len(self._texts) : older])
        view = [recent.view.sentence.format_map(row) for row in recent.view.rows] if recent.view else []
        present = [*map(_said, recent.situation), *view] or [*_in_words(whole, whole.rows[-1:])]
        settings = self._settings
        places = await nearest(
            NearestRequest(settings.embedder, " ".join(present), self._texts[:older], settings.recalled)
        )
        places = places[: _fitting((self._texts[place] for place in places), room)]
        return [whole.rows[place] for place in sorted(places)]

    async def _update_summary(
        self,
        decision: Decision,
        whole: History,
        older: int,
        summarise: Callable[[int, Decision], Awaitable[str | None]],
    ) -> None:
        half = self._settings.tokens // 2
        while self._taken_in < older:
            waiting = whole.rows[self._taken_in : older]
            rows = waiting[: _fitting(_in_words(whole, waiting), half) or 1]
            derived = whole.derived_columns, whole.derived_sentence
            asked = Decision(
                persona=decision.persona,
                rules=decision.rules,
                history=History(whole.columns, whole.sentence, rows, *derived, recalled=self._summary_within(half)),
                question=Fact("Sum up all of this history, keeping what you may need later."),
                answer=[Text("summary", min(_LONGEST_SUMMARY, half * 2), description="two short sentences")],
                fallback={"summary": self._summary},
            )
            if (summary := await summarise(self._taken_in, asked)) is None:
                return  # the same rows are offered again next time
            self._summary, self._taken_in = summary, self._taken_in + len(rows)

    def _summary_within(self, tokens: int) -> list[Fact]:
        clipped = self._summary.encode()[: (tokens - count_tokens(_SUMMARY)) * _BYTES_A_TOKEN].decode(errors="ignore")
        return [Fact(_SUMMARY, {"summary": clipped})] if clipped else []

    def _nearby_links(self, decision: Decision, whole: History, older: int) -> list[Fact]:
        """Those nearest to whoever and whatever is present come first; then the commoner, then the newer."""
        links = whole.links or [(heading, "was", key) for key, heading in list(whole.columns.items())[1:]]
        for row in whole.rows[self._taken_in : older]:
            for subject, relation, target in links:
                link = row.get(subject, subject), relation, row.get(target, target)
                self._links[link] = self._links.pop(link, 0) + 1
                self._graph.add_edge(link[0], link[2])
        self._taken_in = max(self._taken_in, older)
        present: Sequence[Row] = [
            *(fact.values for fact in decision.situation),
            *(decision.view.rows if decision.view else ()),
        ]
        entities = {value for row in present or whole.rows[-1:] for value in row.values() if value in self._graph}
        hops = nx.multi_source_dijkstra_path_length(self._graph, entities) if entities else {}
        far = len(self._graph)
        newest_first = list(self._links.items())[::-1]
        ranked = sorted(newest_first, key=lambda one: (min(hops.get(end, far) for end in one[0][::2]), -one[1]))
        return [
            Fact(_LINK, {"subject": subject, "relation": relation, "object": target, "count": count})
            for (subject, relation, target), count in ranked[: self._settings.recalled]
        ]
