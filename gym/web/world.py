"""A run's agents in their places, coloured by their answers or by their traits."""

import json
import math
from collections import defaultdict
from functools import lru_cache

import networkx as nx
import pyarrow as pa
import pyarrow.compute as pc

from socgym.core.records import Json
from socgym.gym.web.charts import Palette

_TRAIT_COLOURS = ("#5b9bd0", "#f0a35e", "#7cc08f", "#b596d3", "#f2dc78", "#7fd3d8", "#e88fb4", "#b3a392")


def world_of(places: Json, decisions: pa.Table, step: int) -> Json:
    """`decisions` are of one kind."""
    palette, spots = Palette(decisions), _spots(places)
    latest = {row["actor"]: row for row in decisions.filter(pc.field("step") <= step).sort_by("step").to_pylist()}
    agents = []
    for name, (x, y) in zip(places["agents"], spots, strict=True):
        row = latest.get(name)
        colour, is_now = palette.of(row) if row else "#eef1f4", bool(row and row["step"] == step)
        agents.append({"name": name, "x": x, "y": y, "colour": colour, "is_now": is_now, "row": row})
    width = places["width"]
    return {
        "agents": agents,
        "is_grid": bool(width),
        "size": 47 / width if width else min(3.5, 22 / math.sqrt(len(spots))),
        "height": 100 * math.ceil(len(spots) / width) / width if width else 100,
        "ties": [(*spots[a], *spots[b]) for a, b in places["ties"]],
        "palette": palette,
    }


def traits_of(traits: Json, world: Json, step: int) -> Json:
    """As they are at the end of that step: a stripe for each feature, and in a grid a border between unlike agents."""
    own = [list(one) for one in traits["first"]]
    for at, place, feature, value in traits["changes"]:
        if at <= step:
            own[place][feature] = value
    features, half = traits["features"], world["size"] * (50 / 47 if world["is_grid"] else 1)
    stripes, stripe = defaultdict[str, str](str), 2 * half / len(features)
    for agent, values in zip(world["agents"], own, strict=True):
        for place, value in enumerate(values):
            corner = f"M{agent['x'] - half + place * stripe:.2f} {agent['y'] - half:.2f}"
            stripes[_colour(value)] += f"{corner}h{stripe:.2f}v{2 * half:.2f}h{-stripe:.2f}z"
    in_words = [
        ", ".join(f"{feature}: {names[value]}" for (feature, names), value in zip(features.items(), one, strict=True))
        for one in own
    ]
    has_keys = max(map(len, features.values())) <= len(_TRAIT_COLOURS)
    return {
        "title": traits["title"],
        "stripes": stripes,
        "half": half,
        "borders": _borders(own, round(50 / half)) if world["is_grid"] else {},
        "in_words": in_words,
        "different": len(set(in_words)),
        "keys": {
            name: list(zip(names, _TRAIT_COLOURS, strict=False)) if has_keys else [] for name, names in features.items()
        },
    }


def _colour(value: int) -> str:
    return _TRAIT_COLOURS[value] if value < len(_TRAIT_COLOURS) else f"hsl({value * 137.5 % 360:.0f} 55% 68%)"


def _borders(traits: list[list[int]], width: int) -> dict[float, str]:
    """Paths, by the share of features in which the two sides differ."""
    paths, side = defaultdict[float, str](str), 100 / width
    for place, own in enumerate(traits):
        y, x = divmod(place, width)
        for other, way in [(place + 1, "v")] * (x + 1 < width) + [(place + width, "h")]:
            if other < len(traits) and (unlike := sum(a != b for a, b in zip(own, traits[other], strict=True))):
                paths[round(unlike / len(own), 2)] += f"M{(x + 1) * side:.2f} {(y + 1) * side:.2f}{way}{-side:.2f}"
    return paths


def _spots(places: Json) -> list[tuple[float, float]]:
    count, width = len(places["agents"]), places["width"]
    if not width:
        return _spread_out(count, json.dumps(places["ties"]))
    return [((n % width + 0.5) * 100 / width, (n // width + 0.5) * 100 / width) for n in range(count)]


@lru_cache(32)
def _spread_out(count: int, ties: str) -> list[tuple[float, float]]:
    graph: nx.Graph[int] = nx.empty_graph(count)
    graph.add_edges_from(json.loads(ties))
    return [(round(50 + 45 * x, 2), round(50 + 45 * y, 2)) for x, y in nx.spring_layout(graph, seed=0).values()]
