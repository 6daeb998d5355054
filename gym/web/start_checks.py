"""All that can be found wrong with a form before a folder is made, and what its user should agree to first."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from socgym import gym
from socgym.audits.price import Price
from socgym.audits.rehearsal import Rehearsal, rehearsal_of
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.gym.api.resume import COMMANDS
from socgym.gym.api.stages import MOST_SEEDS, USUAL_SEEDS
from socgym.gym.api.study import read_study
from socgym.gym.cli import lines as terminal
from socgym.gym.graph.steps import Graph
from socgym.gym.grid.reading import read_audit
from socgym.gym.grid.request import AnyAudit
from socgym.gym.grid.steps import audit_graph
from socgym.gym.loop.checks import check_without_torch
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.steps import loop_graph
from socgym.gym.loop.task import beside_the_model
from socgym.gym.study_steps import study_graph
from socgym.models.opening import weights_of
from socgym.models.reach import check_lead, check_reach
from socgym.models.settings import BackendSettings
from socgym.models.source import Source
from socgym.sims.condition import Condition

_CALLS_OF_A_SMALL_RUN, _MOST_SUITES = 200, 3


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
        return arguments, _check_simulation(name, arguments["model"], seeds or USUAL_SEEDS, overrides)
    if command == "audit":
        return arguments, _check_audit(read_audit(name, arguments["model"], (), overrides), folder)
    if command == "run":
        return arguments, _check_loop(Loop(read_loop_config(name, overrides), folder))
    layout, source = read_study(name, overrides)
    groups = layout.study.all_groups.values()
    _check_models(source, (one for group in groups for one in group.condition.further_models()))
    plan = terminal.study_plan(gym.study(name, folder, overrides=overrides)["plan"])
    caps = _caps_in_the_way(source.backend, partial(_price_of, study_graph(layout, folder)))
    return arguments | {"consent": True}, [*plan, *caps]


def model_in(settings: Json) -> str:
    if not (isinstance(model := settings.get("model"), str) and model):
        raise SocgymError("name a model, such as scripted:random")
    return model


def seeds_in(settings: Json) -> int | None:
    if (seeds := settings.get("seeds")) is not None and not (type(seeds) is int and 1 <= seeds <= MOST_SEEDS):
        raise SocgymError(f"seeds must be a whole number from 1 to {MOST_SEEDS:,}, not {str(seeds)[:60]}")
    return seeds


def _check_simulation(scenario: str, model: str, seeds: int, overrides: Json) -> list[str]:
    source, rest = Source.named(model, None, overrides)
    condition = Condition.parse(override({"scenario": scenario}, rest), "settings")
    _check_models(source, condition.further_models())
    if not _is_quick_to_rehearse(condition):
        return []

    def price() -> Price:
        run = rehearsal_of(condition)
        cost = source.backend.prices.of(run.tokens, run.written * run.tokens_a_reply)
        return Price(calls=seeds * run.calls, cost=seeds * cost)

    return list(_caps_in_the_way(source.backend, price))


def _check_audit(asked: AnyAudit, folder: Path) -> list[str]:
    source = next(iter(asked.players.values())).source
    _check_models(source, (name for one in asked.suites for name in one.suite.named_models))
    if len(asked.suites) > _MOST_SUITES or not all(_is_quick_to_rehearse(one.suite.baseline) for one in asked.suites):
        return []
    return list(_caps_in_the_way(source.backend, partial(_price_of, audit_graph(asked, folder))))


def _check_loop(loop: Loop) -> list[str]:
    if not weights_of((source := loop.source_after(0)).model):
        raise SocgymError(f"{source.model} has no weights to tune: give a hub name or a model folder")
    check_lead(source)
    for other in beside_the_model(loop.config).models:
        check_reach(other)
    if len(loop.tasks) > _MOST_SUITES or not all(_is_quick_to_rehearse(task.suite.baseline) for task in loop.tasks):
        return []
    check_without_torch(loop)
    return list(_caps_in_the_way(source.backend, partial(_price_of, loop_graph(loop))))


def _check_models(lead: Source, further: Iterable[str]) -> None:
    check_lead(lead)
    for name in dict.fromkeys(further):
        check_reach(lead.beside(name))


def _is_quick_to_rehearse(condition: Condition) -> bool:
    """A large world takes minutes, so the run itself checks it. Trying also finds settings that name no agent."""
    return not condition.is_program and Rehearsal(condition, _CALLS_OF_A_SMALL_RUN).calls < _CALLS_OF_A_SMALL_RUN


def _price_of(graph: Graph) -> Price:
    return sum((step.price() for step in graph.steps), Price())


def _caps_in_the_way(backend: BackendSettings, price: Callable[[], Price]) -> Iterator[str]:
    """No error, since the price is an estimate, and a user may want to spend in stages."""
    if (backend.max_calls, backend.max_cost) == (None, None):
        return
    needed, then = price(), "will probably stop it before its end. You can then raise the cap and go on."
    if backend.max_calls is not None and needed.calls > backend.max_calls:
        yield f"It needs up to about {needed.calls:,} calls, so backend.max_calls={backend.max_calls} {then}"
    if backend.max_cost is not None and needed.cost > backend.max_cost:
        yield f"It costs up to about {needed.cost:,.4g}, so backend.max_cost={backend.max_cost:g} {then}"
