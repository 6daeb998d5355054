"""All that can be found wrong with a form before a folder is made, and what its user should agree to first."""

from collections.abc import Callable, Iterator
from pathlib import Path

from socgym import gym
from socgym.audits.price import Price
from socgym.audits.rehearsal import Rehearsal, rehearsal_of
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.gym.api.resume import COMMANDS
from socgym.gym.api.stages import _MOST_SEEDS, _USUAL_SEEDS
from socgym.gym.api.study import read_study
from socgym.gym.cli import lines as terminal
from socgym.gym.graph.steps import Graph
from socgym.gym.grid.reading import read_audit
from socgym.gym.grid.steps import audit_graph
from socgym.gym.loop.sweep import loops_graph, read_loops
from socgym.gym.study_steps import study_graph
from socgym.models.reach import check_lead, check_reach
from socgym.models.settings import BackendSettings
from socgym.models.source import Source
from socgym.sims.condition import Condition


def checked_arguments(command: str, name: str, settings: Json, folder: Path) -> tuple[Json, list[str]]:
    """For the command's function, with the lines to agree to. `settings` holds the model too."""
    overrides = dict(settings)
    arguments: Json = {COMMANDS[command]: name, "overrides": overrides}
    if command in ("simulate", "audit"):
        arguments["model"] = model_in(overrides)
        del overrides["model"]
    if command == "simulate":
        arguments["seeds"] = seeds = seeds_in(overrides)
        overrides.pop("seeds", None)
        return arguments, _check_simulation(name, arguments["model"], seeds or _USUAL_SEEDS, overrides)
    if command == "audit":
        return arguments, _check_graph(audit_graph(read_audit(name, arguments["model"], (), overrides), folder))
    if command == "run":
        return arguments, _check_graph(loops_graph(read_loops(name, overrides, None), folder))
    caps = _check_graph(study_graph(read_study(name, overrides)[0], folder))
    plan = terminal.study_plan(gym.study(name, folder, overrides=overrides)["plan"])
    return arguments | {"consent": True}, [*plan, *caps]


def model_in(settings: Json) -> str:
    if not (isinstance(model := settings.get("model"), str) and model):
        raise SocgymError("name a model, such as scripted:random")
    return model


def seeds_in(settings: Json) -> int | None:
    if (seeds := settings.get("seeds")) is not None and not (type(seeds) is int and 1 <= seeds <= _MOST_SEEDS):
        raise SocgymError(f"seeds must be a whole number from 1 to {_MOST_SEEDS:,}, not {str(seeds)[:60]}")
    return seeds


def _check_simulation(scenario: str, model: str, seeds: int, overrides: Json) -> list[str]:
    source, rest = Source.named(model, None, overrides)
    condition = Condition.parse(override({"scenario": scenario}, rest), "settings")
    check_lead(source)
    for name in condition.further_models():
        check_reach(source.beside(name))
    if not condition.is_program:
        Rehearsal(condition, most_calls=1)  # some settings are checked only once the agents are there

    def price() -> Price:
        run = rehearsal_of(condition)
        cost = source.backend.prices.of(run.tokens, run.written * run.tokens_a_reply)
        return Price(calls=seeds * run.calls, cost=seeds * cost)

    return list(_caps_in_the_way(source.backend, price))


def _check_graph(graph: Graph) -> list[str]:
    others = {one.model_dump_json(): one for step in graph.steps for one in step.loads.models}
    for source in graph.models:
        check_lead(source)
    for source in (one for one in others.values() if one not in graph.models):
        check_reach(source)
    return list(_caps_in_the_way(graph.models[0].backend, lambda: sum((one.price() for one in graph.steps), Price())))


def _caps_in_the_way(backend: BackendSettings, price: Callable[[], Price]) -> Iterator[str]:
    """No error, since the price is an estimate, and a user may want to spend in stages."""
    if (backend.max_calls, backend.max_cost) == (None, None):
        return
    needed, then = price(), "will probably stop it before its end. You can then raise the cap and go on."
    if backend.max_calls is not None and needed.calls > backend.max_calls:
        yield f"It needs up to about {needed.calls:,} calls, so backend.max_calls={backend.max_calls} {then}"
    if backend.max_cost is not None and needed.cost > backend.max_cost:
        yield f"It costs up to about {needed.cost:,.4g}, so backend.max_cost={backend.max_cost:g} {then}"
