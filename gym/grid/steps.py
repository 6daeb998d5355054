"""An audit request as a graph: one step for each player, over all its suites, so that each is loaded once."""

from functools import partial
from pathlib import Path

from socgym.audits.design import Design
from socgym.audits.screening import Screening
from socgym.gym.graph.steps import Graph, Load, Spread, Step
from socgym.gym.grid.folder import claim
from socgym.gym.grid.request import AnyAudit
from socgym.gym.grid.results import conclude
from socgym.gym.grid.work import Work


def audit_graph(asked: AnyAudit, folder: Path) -> Graph:
    """Its last step returns the result."""
    runs = sum(one.cells * one.suite.looks[0] for one in asked.suites)
    further = sorted({name for one in asked.suites for name in one.suite.named_models})
    steps: list[Step] = []
    last_capped: tuple[str, ...] = ()
    for key, player in asked.players.items():
        name, work = f"audit-{key}" if key else "audit", Work(asked, folder, key)
        # Side by side, each could spend the whole cap.
        is_capped = (player.source.backend.max_calls, player.source.backend.max_cost) != (None, None)
        steps.append(
            Step(
                name,
                "audit",
                work.audit_all,
                after=last_capped if is_capped else (),
                model=player.source,
                loads=Load([player.source.beside(name) for name in further]),
                spread=Spread(f"{name}-play", "audit", runs, work.play_shard) if not asked.probe_only else None,
                has_its_result=work.is_done,
                price=work.price,
            )
        )
        last_capped = (name,) if is_capped else last_capped
    report = Step("report", "report", partial(conclude, asked, folder), tuple(step.name for step in steps))
    models = [player.source for player in asked.players.values()]
    return Graph(folder, [*steps, report], models, partial(_check, asked), partial(claim, asked, folder))


def _check(asked: AnyAudit) -> None:
    for one in asked.suites if asked.probe_only else ():
        Screening(Design(one.suite))
