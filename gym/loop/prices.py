"""What a loop's steps will cost, from rehearsals with no model. Model judges and retries are not counted."""

from statistics import fmean

from socgym.audits.plan import cost
from socgym.audits.price import Price
from socgym.audits.rehearsal import rehearsal_of
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.task import Task
from socgym.judges.settings import JudgeSettings
from socgym.sims.condition import Condition
from socgym.sims.spreads import draws_of


def of_audits(loop: Loop, done: int) -> Price:
    prices = loop.config.backend.prices
    audits = [Price(**cost(task.design, task.suite.looks[-1], prices)) for task in loop.tasks]
    return sum([*audits, *(map(_of_evaluating, loop.trained) if done == loop.config.rounds else ())], Price())


def of_judging(loop: Loop) -> Price:
    collected = [
        _judged(task, one, len(seeds), task.judging) for task in loop.trained for one, seeds, _ in task.collection(1)
    ]
    return sum([*collected, *map(_of_evaluating, loop.trained)], Price())


def of_training(loop: Loop) -> Price:
    """At most: rows that share a beginning compute it once."""
    runs = [[(rehearsal_of(one), len(seeds)) for one, seeds, _ in task.collection(1)] for task in loop.trained]
    replies = [sum(run.calls * seeds for run, seeds in own) for own in runs]
    lengths = [sum(run.tokens * seeds for run, seeds in own) / max(n, 1) for own, n in zip(runs, replies, strict=True)]
    weights, train = [task.weight for task in loop.trained], loop.config.train
    passes = train.trl_arguments()["num_train_epochs"] * {"sft": 1, "dpo": 2, "sft+dpo": 3}[train.method]
    return Price(trained_tokens=round((loop.config.rows.count or sum(replies)) * fmean(lengths, weights) * passes))


def _of_evaluating(task: Task) -> Price:
    return _judged(task, task.suite.baseline, task.loop.evaluation.seeds * len(task.suite.seen), task.loop.judge)


def _judged(task: Task, condition: Condition, runs: int, judge: JudgeSettings) -> Price:
    """Each decision is asked again in the other seen wordings, or drawn in each if its answers cannot be listed."""
    run, wordings = rehearsal_of(condition), len(task.suite.seen) if "consistency" in judge.used_verifiers else 1
    draws = (n * draws_of(run.decisions[kind], condition, judge.draws) for kind, n in run.unlisted.items())
    drawn = wordings * sum(draws)
    calls = run.calls + (wordings - 1) * (run.calls - run.unlisted.total()) + drawn
    prompt = round(runs * calls * run.tokens / max(run.calls, 1))
    reply = round(runs * (run.written + drawn) * run.tokens_a_reply)
    return Price(runs, runs * calls, prompt, reply, cost=task.loop.backend.prices.of(prompt, reply))
