"""The order of a loop's stages: audit, then collect, judge and tune for some rounds, then audit again."""

import shlex
from collections.abc import Iterator
from functools import partial

from socgym.audits.audit import audit, first_look, is_audited
from socgym.audits.general.stage import measure
from socgym.audits.general.texts import check_apart
from socgym.core import tasks
from socgym.core.errors import Paused
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.stage import is_finished, read_stage
from socgym.gym import logbook
from socgym.gym.graph.steps import Graph, Load, Site, Spread, Step
from socgym.gym.loop import prices
from socgym.gym.loop.checks import check_with_torch, naming
from socgym.gym.loop.evaluation import evaluate
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.harm import limit_of
from socgym.gym.loop.summary import conclude
from socgym.gym.loop.task import Task, beside_the_model
from socgym.judges.bench import open_bench
from socgym.judges.reviews import Reviews
from socgym.judges.rows.mix import mix_rows, shares
from socgym.judges.rows.stage import ROWS, VALIDATION
from socgym.models.lineup import Lineup
from socgym.models.opening import weights_of
from socgym.sims.shards import Shard
from socgym.sims.simulation import simulate_shard
from socgym.trainers import settings as training
from socgym.trainers.training import train


def loop_graph(loop: Loop) -> Graph:
    return Graph(
        loop.folder, list(loop_steps(loop)), [loop.source_after(0)], partial(check_with_torch, loop), loop.claim
    )


def loop_steps(loop: Loop) -> Iterator[Step]:
    """Each step covers all tasks, so that a model is loaded once for them."""
    rounds, ready, measures = loop.config.rounds, tuple[str, ...](), list[str]()
    for done in range(rounds + 1):
        if done in loop.audited:
            yield _audit_step(loop, done, ready)
        if done < rounds:
            yield _judge_step(loop, done + 1, ready)
        if done in loop.audited:
            yield _general_step(loop, done, ready)
            measures += [f"audit-{done}", f"general-{done}"]
        if done < rounds:
            yield _train_step(loop, done + 1, (f"round-{done + 1}-judge", *["general-0"] * (not done)))
            ready = (f"round-{done + 1}-train",)

    def report(site: Site) -> Json:
        with site.claim() as stage:
            return conclude(loop, stage)

    yield Step("report", "report", report, tuple(measures))


def _general_step(loop: Loop, done: int, after: tuple[str, ...]) -> Step:
    """It has no result to go by, since what it measures may change. What it has measured is not measured again."""
    settings, source = loop.config.general, loop.source_after(done)

    def work(site: Site) -> None:
        measure(settings, site.pinned(source), loop.general_place(done))

    return Step(
        f"general-{done}",
        "audit",
        work,
        after,
        loads=Load([loop.source_after(0)]),
        price=settings.price,
    )


def _audit_step(loop: Loop, done: int, after: tuple[str, ...]) -> Step:
    def play(model: Lineup, shard: Shard) -> None:
        cells = [one for task in loop.tasks for one in first_look(task.suite, model, task.audit_place(done))]
        tasks.run_to_end(simulate_shard(cells, shard))

    def work(site: Site) -> None:
        if not done:
            with open_bench(loop.config.judge, loop.folder) as bench:
                for task in loop.trained:
                    with naming(task):
                        task.check_judges_early(bench)
        for task in loop.tasks:
            with naming(task):
                _audit(loop, task, done, site.model)
            if task.is_listed:
                site.model.forget()

    runs = sum(len(task.design.cells) * task.suite.looks[0] for task in loop.tasks)

    return Step(
        f"audit-{done}",
        "audit",
        work,
        after,
        model=loop.source_after(done),
        loads=beside_the_model(loop.config),
        spread=Spread(f"audit-{done}-play", "audit", runs, play),
        has_its_result=lambda: all(is_audited(task.suite, task.audit_place(done)) for task in loop.tasks),
        price=partial(prices.of_audits, loop, done),
    )


def _audit(loop: Loop, task: Task, done: int, model: Lineup) -> None:
    if done == loop.config.rounds and task.weight:
        evaluate(task, done, model)
    say(label := task.titled(f"Audit after round {done}" if done else "Audit before tuning"))
    result = tasks.run_to_end(audit(task.suite, model, task.audit_place(done), label))
    with loop.tracking(_run_name(task, f"audit-{done}"), "audit", [result["suite_hash"], result["model"]]) as tracker:
        for used in loop.tuned_in(done):
            tracker.uses(used)
        logbook.log_audit(tracker, result)


def _judge_step(loop: Loop, number: int, after: tuple[str, ...]) -> Step:
    collected = [one for task in loop.trained for one in task.collection(number)]

    def play(model: Lineup, shard: Shard) -> None:
        simulations = [(condition, model, seeds, place) for condition, seeds, place in collected]
        tasks.run_to_end(simulate_shard(simulations, shard))

    def work(site: Site) -> None:
        say(f"Round {number} of {loop.config.rounds}: simulate, judge, tune")
        judged = _play_and_judge(loop, number, site.model)
        _wait_for_people(loop, number)
        usable = sum(one["judge"]["passed"] + one["judge"]["refined"] for one in judged.values())
        total, weights = loop.config.rows.count or max(usable, len(judged)), loop.weights
        share = shares(total, weights) if len(weights) > 1 else {}
        for task in loop.trained:
            with naming(task):
                place = task.place(number)
                rows = task.write_rows(site.model, place / "judge", place / "rows", share.get(task.name), number)
            _log_round(loop, task, number, {**judged[task.name], "rows": rows})

    return Step(
        f"round-{number}-judge",
        "judge",
        work,
        after,
        model=loop.source_after(number - 1),
        loads=beside_the_model(loop.config),
        spread=Spread(f"round-{number}-simulate", "simulate", sum(len(seeds) for _, seeds, _ in collected), play),
        has_its_result=lambda: all(is_finished(task.place(number) / "rows") for task in loop.trained),
        price=partial(prices.of_judging, loop, number),
    )


def _play_and_judge(loop: Loop, number: int, model: Lineup) -> dict[str, Json]:
    """All tasks play first, so that the judges are loaded once."""
    played, judged = {}, dict[str, Json]()
    for task in loop.trained:
        with naming(task):
            evaluate(task, number - 1, model)
            played[task.name] = task.simulate(number, model, task.place(number) / "judge")
    with open_bench(loop.config.judge, loop.folder) as bench:
        for task in loop.trained:
            with naming(task):
                counts = task.judge(list(played[task.name]), model, task.place(number) / "judge", bench)
            simulated = {path.name: {**result, "answers_by_step": None} for path, result in played[task.name].items()}
            judged[task.name] = {"simulate": simulated, "judge": counts}
    return judged


def _wait_for_people(loop: Loop, number: int) -> None:
    judge, places = loop.config.judge, {task.home: task.place(number) for task in loop.trained}
    waiting = [home for home, at in places.items() if not (Reviews(at / "judge").is_done or is_finished(at / "rows"))]
    if waiting and (judge.pause or judge.played_by_people):
        quoted = (shlex.quote(str(home)) for home in waiting)
        how = "; ".join(f"socgym review {home}, then socgym review {home} --done" for home in quoted)
        raise Paused(f"round {number} waits for review. Run {how}, and then the same command as now")


def _log_round(loop: Loop, task: Task, number: int, sections: Json) -> None:
    rows, player = task.place(number) / "rows", loop.tuned_in(number - 1)
    with loop.tracking(_run_name(task, f"round-{number}-judge"), "judge", read_stage(rows).config) as tracker:
        for used in player:
            tracker.uses(used)
        for name, values in sections.items():
            tracker.log(name, {key: value for key, value in values.items() if key != "moves"})
        logbook.log_folder(tracker, _run_name(task, f"rows-{number}"), "dataset", rows, "*.jsonl", player)


def _train_step(loop: Loop, number: int, after: tuple[str, ...]) -> Step:
    config, place = loop.config, loop.place(number)
    inputs = [*(_run_name(task, f"rows-{number}") for task in loop.trained), *loop.tuned_in(number - 1)]

    def work(site: Site) -> None:
        places = {task.name: task.place(number) / "rows" for task in loop.trained}
        rows = place / "mix" if len(places) > 1 else next(iter(places.values()))
        if len(places) > 1:
            mix_rows(places, rows)
        check_apart(config.general.text, rows / ROWS)
        source, settings = site.pinned(loop.source_after(number - 1)), config.train
        version = [read_stage(rows).config, settings.model_dump(exclude=set(training.RESOURCES))]
        with loop.tracking(f"round-{number}-train", "train", version) as tracker, site.allocation() as allocation:
            for used in inputs:
                tracker.uses(used)
            result = train(
                rows / ROWS,
                str(weights_of(source.model)),
                source.backend,
                source.adapter,
                settings,
                place / "train",
                rows / VALIDATION,
                allocation,
                lambda entry: tracker.log("train", entry, "step"),
                loop.folder / "anchor",
                limit_of(
                    config.general, site.pinned(loop.source_after(0)), loop.folder, number, is_swept=loop.is_swept
                ),
                loop.place(number - 1) / "train" / settings.product if number > 1 else None,
            )
            tracker.log("trained", result)
            logbook.log_folder(
                tracker, loop.tuned_in(number)[0], "model", place / "train" / settings.product, "*", inputs
            )

    return Step(
        f"round-{number}-train",
        "train",
        work,
        after,
        loads=Load([loop.source_after(0).in_this_process()], config.train),
        has_its_result=partial(is_finished, place / "train"),
        price=partial(prices.of_training, loop),
    )


def _run_name(task: Task, stage: str) -> str:
    return f"{task.name}-{stage}" if task.is_listed else stage
