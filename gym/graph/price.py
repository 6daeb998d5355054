"""The price of a graph, before anything is spent."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from socgym.audits.price import Price
from socgym.core.records import Json
from socgym.gym.graph.needs import needs_of, unsized
from socgym.gym.graph.speeds import read_speeds
from socgym.gym.graph.steps import Graph
from socgym.models.cards import gpu_memory_here
from socgym.models.main_memory import memory_limit
from socgym.models.sizes import GB
from socgym.slurm.profile import Stage
from socgym.trainers.memory_needed import TOKENS_AN_EXAMPLE

_OVER_STEPS: dict[str, Callable[[Iterable[float]], float]] = {
    "gpu_memory_gb": max,
    "memory_gb": max,
    "hours": sum,
    "most_hours": sum,
    "gpu_hours": sum,
    "disk_gb": sum,
}


def plan_of(graph: Graph, *, has_gpus: Callable[[Stage], bool] | None = None) -> Json:
    """`plan` holds the sums, and `steps` each step's part. Without `has_gpus`, it is for this machine."""
    steps, total = list[Json](), Price()
    for step in graph.steps:
        is_on_gpus = has_gpus(step.stage) if has_gpus else bool(gpu_memory_here())
        needs = needs_of(step.load if is_on_gpus else step.load.on_a_processor(), price := step.price())
        total += price
        steps.append(
            {
                "name": step.name,
                "after": list(step.after),
                **price.counts,
                **asdict(needs),
                "gpu_hours": needs.gpu_hours,
            }
        )
    needed = {
        key: None if None in (each := [step[key] for step in steps]) else over(each)
        for key, over in _OVER_STEPS.items()
    }
    plan = {**total.counts, **needed}
    plan["tokens"] = sum(count for key, count in total.counts.items() if key.endswith("_tokens"))
    assumptions = [*_assumptions(graph, steps), *_too_large_for_this_machine(needed) * (not has_gpus)]
    return {"kind": "plan", "plan": {**plan, "assumptions": assumptions}, "steps": steps}


def _too_large_for_this_machine(needed: Json) -> list[str]:
    here = {"memory_gb": memory_limit() / GB, "gpu_memory_gb": gpu_memory_here() or 0}
    return [
        f"It would not fit here: it needs about {needed[key]:,.0f} GB of {what}, and there are {here[key]:,.0f}."
        for key, what in (("memory_gb", "memory"), ("gpu_memory_gb", "each GPU's memory"))
        if (needed[key] or 0) > here[key]
    ]


def _assumptions(graph: Graph, steps: list[Json]) -> Iterator[str]:
    yield "Replies count at their limit. Retries do not count, and caching counts only toward the hours."
    if any(step["judge_prompt_tokens"] for step in steps):
        yield "A model judge counts as if it had to mend every reply."
    for name in dict.fromkeys(name for step in graph.steps for name in unsized(step.load)):
        yield f"No config.json was found for {name}, so nothing checks that it fits: check its name, or prefetch it."
    yield f"Memory follows from each model's config, for training examples of {TOKENS_AN_EXAMPLE:,} tokens."
    if speeds := read_speeds(is_gpu=any(step["gpus"] for step in steps)):
        whose = "measured on" if speeds.is_measured else "a guess for"
        yield f"Speeds are {whose} {speeds.device}."
    if not (speeds and speeds.is_measured):
        yield "For your own node's speeds, run socgym doctor --gpu."
