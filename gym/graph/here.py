"""Running a graph's steps in this process."""

from collections.abc import Generator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from itertools import groupby

from filelock import FileLock, Timeout

from socgym.core.activity import on_doing
from socgym.core.progress import say
from socgym.gym.graph.steps import Graph, Site, Step

_LOCKS = ".locks"


def run_here(graph: Graph) -> object:
    """Returns what the last step did."""
    graph.check()
    for source in graph.models:
        with source.open():
            pass
    result, models = None, list(dict.fromkeys(source.model for source in graph.models))
    names, done = [step.name for step in graph.steps], list[str]()
    with graph.claim() as held, closing(_in_turn(graph)) as in_turn:
        if models and any(step.stage == "train" for step in graph.steps):
            say(f"Tuning {', '.join(models)}, in {len(names):,} stages")
        for source, steps in groupby(in_turn, lambda step: step.model):
            with source.open(graph.folder) if source else nullcontext() as opened:
                for step in steps:
                    on_doing(models=models, steps={"all": names, "done": done, "now": step.name})
                    result = step.work(Site(opened, claim=lambda: nullcontext(held)))
                    done.append(step.name)
    return result


def _in_turn(graph: Graph) -> Generator[Step, None, None]:
    """In a shared graph, a step that another command is working on is put off, and later finds its work done."""
    if not graph.is_shared:
        yield from graph.steps
        return
    (graph.folder / _LOCKS).mkdir(exist_ok=True)
    left = {step.name: step for step in graph.steps}
    while left:
        step, lock = _take_one(graph, [step for step in left.values() if left.keys().isdisjoint(step.after)])
        with lock:
            yield left.pop(step.name)


def _take_one(graph: Graph, ready: list[Step]) -> tuple[Step, AbstractContextManager[object]]:
    for step in ready:
        with suppress(Timeout):
            return step, FileLock(graph.folder / _LOCKS / step.name).acquire(blocking=False)
    return ready[0], FileLock(graph.folder / _LOCKS / ready[0].name).acquire()
