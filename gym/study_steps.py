"""A study as a graph."""

from functools import partial
from pathlib import Path

from socgym.audits.price import Price
from socgym.core import tasks
from socgym.core.records import Json, write_json
from socgym.core.stage import is_finished
from socgym.gym.graph.steps import Graph, Load, Site, Spread, Step
from socgym.models.lineup import Lineup
from socgym.models.source import MODEL, Source
from socgym.research.reports.prose import stored_prose
from socgym.research.reports.rendering import write_document
from socgym.research.studies import running
from socgym.research.studies.layout import FEWEST_SEEDS, Layout
from socgym.research.studies.settings import Study
from socgym.sims.shards import Shard


def source_of(study: Study) -> Source:
    return Source(model=str(study.model), adapter=study.adapter, backend=study.backend)


def stored_study_graph(stored: Json, folder: Path) -> Graph:
    return study_graph(Layout(Study.parse(stored, "the study")), folder)


def study_graph(layout: Layout, folder: Path) -> Graph:
    study, source = layout.study, source_of(layout.study)

    def note_the_model(site: Site) -> None:
        """For resuming where the study's file is missing."""
        if not running.has_begun(folder):
            write_json(folder / MODEL, site.pinned(source).as_json())

    def pilot(site: Site) -> None:
        note_the_model(site)
        tasks.run_to_end(running.pilot(layout, site.model, folder))

    def play(model: Lineup, shard: Shard) -> None:
        tasks.run_to_end(running.play_shard(layout, model, folder, shard))

    def finish(site: Site) -> Json:
        note_the_model(site)
        with site.claim() as stage:
            result = tasks.run_to_end(running.run_study(layout, site.model, stage))
            write_json(folder / MODEL, site.pinned(source).as_json())
            write_document(result | stored_prose(result, folder), folder)
        return result

    def price() -> Price:
        """At most, if a pilot chooses the seeds."""
        cost = layout.cost(study.seeds or study.power.most, source.backend.prices)
        return Price(**{key: value for key, value in cost.items() if key != "seeds"})

    further = sorted({name for group in study.all_groups.values() for name in group.condition.models.values()})
    loads = Load([source.beside(name) for name in further])
    first = [] if study.seeds else [Step("pilot", "simulate", pilot, model=source, loads=loads)]
    spread = Spread("study-play", "audit", len(study.all_groups) * (study.seeds or FEWEST_SEEDS), play)
    after, is_done = tuple(step.name for step in first), partial(is_finished, folder)
    last = Step(
        "study", "audit", finish, after, source, loads=loads, spread=spread, has_its_result=is_done, price=price
    )
    return Graph(folder, [*first, last], [source], claim=partial(running.claim, study, folder))
