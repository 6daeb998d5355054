"""Models that follow a rule, for trying a scenario or a config at no cost."""

import json
import random
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from socgym.core.errors import SocgymError, unknown
from socgym.core.records import Json
from socgym.models.base import GenerateRequest, Reply, ScoreRequest, Scores

_WEIGHTS: dict[str, Callable[[int], list[float]]] = {
    "random": lambda count: [1.0] * count,
    "first": lambda count: [1.0] + [0.0] * (count - 1),
    "last": lambda count: [0.0] * (count - 1) + [1.0],
}
_TEXTS = [f"Scripted text: {percent}%." for percent in range(0, 101, 25)]
_PLAIN_VALUES: dict[object, Sequence[object]] = {"boolean": (True, False), "null": (None,)}
_DEEPEST, _LONGEST_LIST = 12, 100


class ScriptedModel:
    """Picks among the options, as the prompt lists them: at `random`, the `first` or the `last`."""

    def __init__(self, name: str) -> None:
        if name not in _WEIGHTS:
            raise SocgymError(unknown("scripted model", name, _WEIGHTS))
        self._weights = _WEIGHTS[name]
        self.identity: Json = {"name": f"scripted:{name}"}

    async def generate(self, request: GenerateRequest) -> Reply:
        schema = request.schema or request.likely_schema()
        filled = self._fill(schema, schema, random.Random(request.seed)) if schema else "Scripted text."
        text = json.dumps(filled) if isinstance(filled, dict | list) else str(filled)
        if not (request.relayed or {}).get("logprobs"):
            return Reply(text)
        token = {"token": text, "logprob": 0.0, "bytes": list(text.encode())}
        return Reply(text, relayed={"logprobs": [{**token, "top_logprobs": [token]}]})

    async def score(self, request: ScoreRequest) -> Scores:
        weights = self._weights(len(request.options))
        total = sum(weights)
        return Scores.of([weight / total for weight in weights], request)

    def close(self) -> None:
        pass

    def _fill(self, field: Json, root: Json, rng: random.Random, depth: int = 0) -> object:
        def fill(part: Json) -> object:
            return self._fill(part, root, rng, depth + 1) if depth < _DEEPEST else None

        def pick(values: Sequence[Any]) -> Any:
            return rng.choices(values, self._weights(len(values)))[0]

        if "$ref" in field:
            return fill(reduce(lambda part, key: part.get(key, {}), field["$ref"].split("/")[1:], root))
        if "enum" in field or "const" in field:
            return pick(field.get("enum") or [field["const"]])
        if either := field.get("anyOf") or field.get("oneOf"):
            return fill(pick(either))
        kind = pick(given) if isinstance(given := field.get("type"), list) else given
        if kind == "object" or "properties" in field:
            return {name: fill(part) for name, part in field.get("properties", {}).items()}
        if kind == "array":
            return [fill(field.get("items", {})) for _ in range(min(field.get("minItems", 1), _LONGEST_LIST))]
        if kind not in ("integer", "number"):
            return pick(_PLAIN_VALUES.get(kind, _TEXTS))
        low = field["minimum"] if "minimum" in field else min(field.get("maximum", 0), 0)
        high = field.get("maximum", low + 1)
        steps = 100 if kind == "number" else int(min(high - low, 1000)) or 1
        points = [min(low + (high - low) * step / steps, high) for step in range(steps + 1)]
        return pick(points if kind == "number" else [round(point) for point in points])
