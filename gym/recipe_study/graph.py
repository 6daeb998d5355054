"""The order of a study's stages: train and validate every arm, choose, and only then touch the test."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from socgym.audits.price import Price
from socgym.core.errors import SocgymError
from socgym.core.records import Json, write_json
from socgym.core.stage import CONFIG, is_finished, open_stage, read_finished, read_stage
from socgym.gym.documents import write_report
from socgym.gym.graph.steps import Graph, Load, Site, Spread, Step
from socgym.gym.loop.checks import check_with_torch
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.summary import SUMMARY
from socgym.gym.loop.task import beside_the_model
from socgym.gym.recipe_study.prices import Prices
from socgym.gym.recipe_study.request import RecipesRequest
from socgym.gym.recipe_study.results import CHOICE, choose, chosen_in, gather
from socgym.gym.recipe_study.settings import UNTUNED
from socgym.gym.recipe_study.stages import Stages, untuned_source

_ROWS_OF_THE_CHOSEN = "chosen-rows"


def recipes_graph(asked: RecipesRequest, folder: Path) -> Graph:
    stages = Stages(asked.study, folder)
    order = _Order(asked, stages, Prices(stages))
    steps = list(order.validating())
    if asked.test:
        steps.append(Step(CHOICE, "report", lambda _: choose(stages), _ends(steps)))
        steps += order.testing()
    steps.append(Step("report", "report", lambda _: _report(stages), _ends(steps)))

    def check() -> None:
        for config in asked.loops:
            check_with_torch(Loop(config, folder))

    return Graph(folder, steps, [stages.source(UNTUNED)], check, partial(_claim, asked, folder), is_shared=True)


def _ends(steps: list[Step]) -> tuple[str, ...]:
    """Those that no other waits for."""
    awaited = {name for step in steps for name in step.after}
    return tuple(step.name for step in steps if step.name not in awaited)


@contextmanager
def _claim(asked: RecipesRequest, folder: Path) -> Iterator[None]:
    """Only for a moment, since several commands may work on one study. Each stage guards its own settings."""
    if not ((folder / CONFIG).is_file() and read_stage(folder).kind == "recipes"):
        with open_stage(folder, "recipes", {}):
            pass
    if is_finished(folder / CHOICE) and (late := set(asked.arms) - read_finished(folder / CHOICE, CHOICE)[0].keys()):
        raise SocgymError(f"{folder} has used its test, so the arm {min(late)} cannot be added: use another folder")
    yield


def _report(stages: Stages) -> Json:
    write_json(stages.folder / SUMMARY, result := gather(stages))
    write_report(result, stages.folder)
    return result


@dataclass(frozen=True)
class _Order:
    """No step is passed over for having a result, since only the stage can tell whether that is of these settings."""

    asked: RecipesRequest
    stages: Stages
    prices: Prices

    @cached_property
    def _trained(self) -> dict[str, LoopConfig]:
        return {arm: self.stages.loop(arm) for arm in self.asked.arms if self.asked.study.is_trained(arm)}

    def validating(self) -> Iterator[Step]:
        stages, sharing = self.stages, defaultdict[str, list[str]](list)
        for arm, config in self._trained.items():
            sharing[stages.data_name(config)].append(arm)
        # The untuned arm goes first, since controls replay its calls.
        for arm in sorted((arm for arm in self.asked.arms if arm not in self._trained), key=lambda arm: arm != UNTUNED):
            yield from self._validation(arm, ())
        # Side by side, each could spend a judge's whole cap.
        is_capped = any(one.judge.max_calls or one.judge.max_cost for one in self._trained.values())
        earlier: tuple[str, ...] = ()
        for name, arms in sharing.items():
            yield (rows := self._rows(name, [self._trained[arm] for arm in arms], earlier))
            earlier = (rows.name,) * is_capped
            for arm in arms:
                work, price = partial(stages.tune, arm=arm), partial(self.prices.training, [self._trained[arm]])
                yield self._training(f"arm-{arm}-train", work, rows.name, [self._trained[arm]], price)
                yield from self._validation(arm, (f"arm-{arm}-train",))

    def _rows(self, name: str, configs: list[LoopConfig], after: tuple[str, ...]) -> Step:
        """For arms that learn from the same runs."""

        def work(site: Site) -> None:
            for config in configs:
                self.stages.write_rows(config, site.model)

        runs = sum(len(seeds) for _, seeds, _ in self.stages.collection(configs[0]))
        return Step(
            f"data-{name}-judge",
            "judge",
            work,
            after,
            model=untuned_source(configs[0]),
            loads=beside_the_model(*configs),
            spread=Spread(f"data-{name}-simulate", "simulate", runs, partial(self.stages.play, configs[0])),
            price=partial(self.prices.judging, configs),
        )

    def _validation(self, arm: str, after: tuple[str, ...]) -> Iterator[Step]:
        work = partial(self.stages.examine, arm=arm, split="validation")
        yield self._measuring(f"arm-{arm}-validation", work, after, partial(self.prices.exam, arm, "validation"))
        if arm == UNTUNED or not self.stages.is_control(arm):
            yield from self._general(f"arm-{arm}-general", partial(self.stages.measure_general, arm=arm), after)

    def _general(self, name: str, work: Callable[[Site], object], after: tuple[str, ...]) -> Iterator[Step]:
        if self.asked.study.is_across:
            yield self._measuring(name, work, after, self.stages.loop(UNTUNED).general.price)

    def testing(self) -> Iterator[Step]:
        for arm in self.asked.arms:
            work = partial(self.stages.examine, arm=arm, split="test")
            yield self._measuring(f"arm-{arm}-test", work, (CHOICE,), partial(self.prices.exam, arm, "test"))
        if not all(map(self.stages.is_control, self.asked.arms)):
            yield from self._confirming()
        if self._trained and self.asked.study.transfer:
            yield from self._transferring()

    def _confirming(self) -> Iterator[Step]:
        stages, study, any_arm = self.stages, self.asked.study, list(self._trained.values())
        whole_runs = partial(self.prices.audit, *stages.whole_runs.values())
        yield self._measuring("audit-untuned", partial(stages.audit, arm=UNTUNED), (CHOICE,), whole_runs)
        yield self._measuring("seed-0-audit", self._of_the_chosen(stages.audit), (CHOICE,), whole_runs)
        if any_arm and (study.training_seeds > 1 or study.transfer):
            work, price = self._of_the_chosen(stages.write_further_rows), self.prices.further_rows
            yield Step(_ROWS_OF_THE_CHOSEN, "judge", work, (CHOICE,), model=untuned_source(any_arm[0]), price=price)
        for seed in range(1, study.training_seeds if any_arm else 1):
            tune, price = self._of_the_chosen(stages.tune, seed=seed), partial(self.prices.training, any_arm)
            yield (trained := self._training(f"seed-{seed}-train", tune, _ROWS_OF_THE_CHOSEN, any_arm, price))
            exam = self._of_the_chosen(stages.examine, split="test", seed=seed)
            yield self._measuring(
                f"seed-{seed}-test", exam, (trained.name,), partial(self.prices.exam, UNTUNED, "test")
            )
            general = self._of_the_chosen(stages.measure_general, seed=seed)
            yield from self._general(f"seed-{seed}-general", general, (trained.name,))
            audit = self._of_the_chosen(stages.audit, seed=seed)
            yield self._measuring(f"seed-{seed}-audit", audit, (trained.name,), whole_runs)

    def _transferring(self) -> Iterator[Step]:
        stages, any_arm = self.stages, list(self._trained.values())
        price, tune = partial(self.prices.audit, stages.transfer.suite), self._of_the_chosen(stages.tune_on_both)
        yield self._measuring("transfer-untuned", partial(stages.audit_transfer, arm=UNTUNED), (CHOICE,), price)
        yield self._measuring("transfer-chosen", self._of_the_chosen(stages.audit_transfer), (CHOICE,), price)
        yield self._training("transfer-train", tune, _ROWS_OF_THE_CHOSEN, any_arm, self.prices.training_on_both)
        yield self._measuring("transfer-both", self._of_the_chosen(stages.audit_both), ("transfer-train",), price)

    def _of_the_chosen(self, stage: Callable[..., object], **arguments: object) -> Callable[[Site], object]:
        """Which arm that is, a step finds out when it runs."""
        return lambda site: stage(site, arm=chosen_in(self.stages.folder), **arguments)

    def _measuring(
        self, name: str, work: Callable[[Site], object], after: tuple[str, ...], price: Callable[[], Price]
    ) -> Step:
        """It opens its model itself, which may not be known yet."""
        return Step(name, "audit", work, after, loads=Load([untuned_source(self.asked.loops[0])]), price=price)

    def _training(
        self,
        name: str,
        work: Callable[[Site], object],
        after: str,
        any_of: list[LoopConfig],
        price: Callable[[], Price],
    ) -> Step:
        loads = (Load([untuned_source(one).in_this_process()], one.train) for one in any_of)
        return Step(name, "train", work, (after,), loads=max(loads, key=lambda load: load.gpus), price=price)
