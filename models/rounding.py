"""How far a model's 16-bit arithmetic moves the odds of an answer, which an audit could mistake for wording."""

import math
from itertools import product
from pathlib import Path
from statistics import fmean

from socgym.core import tasks
from socgym.core.progress import say
from socgym.models.base import Backend, ScoreRequest
from socgym.models.local.files import ModelFiles
from socgym.models.settings import BackendSettings
from socgym.models.shared_results import SharedResults

_PEOPLE = (
    "You are a nurse who works nights, and you weigh each step with care.",
    "About you:\n- Age: 61\n- Job: farmer\n- You say what you think.",
    "You study law, share a flat with three others, and have little money to spare.",
    '{"name": "Robin", "trade": "baker", "temper": "quick"}',
)
_CHOICES = (
    ("A neighbour wants to borrow your ladder, and did not bring it back last time. Do you lend it?", "Yes", "No"),
    ("Three others have put 4, 9 and 2 coins into a common pot, which is doubled. What is your move?", "Give", "Keep"),
    ("The town votes on a new bridge. Most of your friends are against it. How do you vote?", "For", "Against"),
    ("Option A pays 50 for sure. Option B pays 120 on a coin's toss, and else nothing. Pick one.", "A", "B"),
    ("Rents on your street have risen by a fifth, and a cheaper place is free nearby. What now?", "Stay", "Move"),
)
SAMPLE = [
    ScoreRequest(
        [{"role": "user", "content": f'{person}\n\n{asked}\nReply with JSON: {{"action": "{one}" or "{other}"}}'}],
        '{"action": "',
        [one, other],
    )
    for person, (asked, one, other) in product(_PEOPLE, _CHOICES)
]
_DEVIATIONS = 2.5


class Rounding:
    def __init__(self, files: ModelFiles, settings: BackendSettings, adapter: Path | None) -> None:
        self._files, self._adapter = files, adapter
        self._is_exact = settings.is_exact
        self._measured = SharedResults[float]()

    async def reach(self, backend: Backend) -> float:
        """In log-odds, what nearly no prompt's error exceeds."""
        return 0 if self._is_exact else await self._measured.get("", lambda: self._measure(backend))

    async def _measure(self, backend: Backend) -> float:
        say(f"Measuring the rounding of {self._files.name} against float32")
        return _DEVIATIONS * math.sqrt(fmean(one**2 for one in await self.errors(backend, SAMPLE)))

    async def errors(self, backend: Backend, requests: list[ScoreRequest]) -> list[float]:
        """In the log-odds of each request's first option to its second."""
        from socgym.models.local.chat import Chat
        from socgym.models.local.exact import exact_margins

        chat, scores = Chat(self._files), await tasks.each(requests, backend.score)
        pairs = [chat.encode(one.messages, [one.prefix + option for option in one.options[:2]]) for one in requests]
        exact = exact_margins(self._files, self._adapter, pairs)
        return [
            one.log_probabilities[0] - one.log_probabilities[1] - true for one, true in zip(scores, exact, strict=True)
        ]


async def rounding_of(backend: Backend) -> float:
    """0 for a model whose weights are not at hand."""
    rounding: Rounding | None = getattr(backend, "rounding", None)
    return await rounding.reach(backend) if rounding else 0
