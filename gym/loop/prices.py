"""What a loop's steps will cost, from rehearsals with no model. Retries are not counted."""

from dataclasses import replace
from statistics import fmean

from socgym.audits.plan import price_of
from socgym.audits.price import Computed, Price
from socgym.audits.rehearsal import Rehearsal, rehearsal_of
from socgym.audits.sharing import ANSWER_TOKENS, USUAL_REPLY_TOKENS, new_share
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.task import Task
from socgym.judges.rows.even_picks import share_of_picks
from socgym.judges.settings import JudgeSettings
from socgym.sims.condition import Condition
from socgym.sims.spreads import draws_of
from socgym.trainers.anchor import material

_INSTRUCTION_TOKENS, _SCORES_A_VERDICT, _CASES_A_CLEAN_REPLY = 300, 8, 12
_NEW_IN_A_FURTHER_ROW, _TOKENS_A_PIECE, _TOKENS_A_PICK = 0.45, 45, 120


def of_audits(loop: Loop, done: int) -> Price:
    prices = loop.config.backend.prices
    audits = [price_of(task.design, prices) for task in loop.tasks]
    return sum([*audits, *(map(_of_evaluating, loop.trained) if done == loop.config.rounds else ())], Price())


def of_judging(loop: Loop, number: int = 1) -> Price:
    collected = [
        _judged(task, one, len(seeds), task.judging) for task in loop.trained for one, seeds, _ in task.collection(1)
    ]
    checks = [_of_checking(task) for task in loop.trained if number == 1]
    return sum([*collected, *checks, *map(_of_evaluating, loop.trained)], Price())


def of_training(loop: Loop) -> Price:
    """Rows that share a wording compute their common beginning once."""
    runs = [[(rehearsal_of(one), len(seeds)) for one, seeds, _ in task.collection(1)] for task in loop.trained]
    replies = [sum(run.calls * seeds for run, seeds in own) for own in runs]
    lengths = [sum(run.tokens * seeds for run, seeds in own) / max(n, 1) for own, n in zip(runs, replies, strict=True)]
    weights, train = [task.weight for task in loop.trained], loop.config.train
    passes = train.trl_arguments()["num_train_epochs"] * {"sft": 1, "dpo": 2, "sft+dpo": 3}[train.method]
    sample, rows = loop.config.judge.sample, loop.config.rows
    picks = [share_of_picks(task.rows, task.suite.baseline, has_people=bool(task.reference())) for task in loop.trained]
    lengths = [own + (_TOKENS_A_PICK - own) * share for own, share in zip(lengths, picks, strict=True)]
    count, length = rows.count or sum(min(own, sample or own) for own in replies), fmean(lengths, weights)
    together = rows.per_wording if train.method == "sft" and rows.wordings == "seen" else 1
    is_written = "refiner" in loop.config.judge.played_by_models
    a_row = length * (1 + _NEW_IN_A_FURTHER_ROW * (together - 1)) / together
    a_row += USUAL_REPLY_TOKENS if is_written else ANSWER_TOKENS
    given = material()
    pieces = len(given["texts"]) + len(given["exchanges"])
    anchor = bool(train.anchor) * max(count / together, pieces) * _TOKENS_A_PIECE
    return Price(
        trained_tokens=round(count * length * passes), expected=Computed(trained=count * a_row * passes + anchor)
    )


def _of_evaluating(task: Task) -> Price:
    settings, baseline = task.loop.evaluation, task.suite.baseline
    played = baseline.model_copy(update={"mode": settings.mode or baseline.mode})
    in_one_wording = _judged(task, played, settings.seeds, task.loop.evaluation_judge)
    return sum([in_one_wording] * len(task.suite.seen), Price())


def _judged(task: Task, condition: Condition, runs: int, judge: JudgeSettings) -> Price:
    """Each decision is asked again in the other seen wordings, or drawn in each if its answers cannot be listed."""
    run, wordings = rehearsal_of(condition), len(task.suite.seen) if "consistency" in judge.used_verifiers else 1
    draws = (n * draws_of(run.decisions[kind], condition, judge.draws) for kind, n in run.unlisted.items())
    drawn = wordings * sum(draws)
    calls = run.calls + (wordings - 1) * (run.calls - run.unlisted.total()) + drawn
    prompt = round(runs * calls * run.tokens / max(run.calls, 1))
    reply = round(runs * (run.written + drawn) * run.tokens_a_reply)
    likely = Computed(prompt * new_share([condition], runs), reply * min(USUAL_REPLY_TOKENS / run.tokens_a_reply, 1))
    own = Price(runs, runs * calls, prompt, reply, cost=task.loop.backend.prices.of(prompt, reply), expected=likely)
    return own + _of_model_judges(judge, min(runs * run.calls, judge.sample or runs * run.calls), run)


def _of_checking(task: Task) -> Price:
    """At most, a weak judge is asked in every way. Those questions mostly share their beginning."""
    run, clean = rehearsal_of(task.suite.baseline), task.judging.check
    most, usual = (_of_model_judges(task.judging, cases * clean, run) for cases in (_CASES_A_CLEAN_REPLY, 4))
    return replace(most, expected=usual.likely)


def _of_model_judges(judge: JudgeSettings, replies: int, run: Rehearsal) -> Price:
    """Each reply is verified, diagnosed, refined and verified again."""
    total, length = Price(), _INSTRUCTION_TOKENS + run.tokens / max(run.calls, 1) + run.tokens_a_reply
    for role, one in judge.played_by_models.items():
        is_scored = one.used_mode == "choice" and role != "refiner"
        calls = replies * (2 * (_SCORES_A_VERDICT if is_scored else 1) if role == "verifier" else 1)
        prompt, reply = round(calls * length), 0 if is_scored else calls * one.sampling.max_tokens
        cost = one.backend.prices.of(prompt, reply)
        # The questions about one reply share their beginning, and all share the instructions.
        read = replies * (run.tokens / max(run.calls, 1) + USUAL_REPLY_TOKENS) * (1 + (role == "verifier"))
        likely = Computed(judge_read=read, judge_written=0 if is_scored else calls * USUAL_REPLY_TOKENS)
        total += Price(calls=calls, cost=cost, judge_prompt_tokens=prompt, judge_reply_tokens=reply, expected=likely)
    return total
