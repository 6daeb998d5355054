"""What is wrong with a scenario file, and where."""

from collections.abc import Sequence
from dataclasses import dataclass

from socgym.core.errors import SocgymError


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None
    kind: str
    message: str
    is_error: bool = True

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.message}" if self.line else self.message


class Faulty(SocgymError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
        more = len(self.problems) - 1
        super().__init__(f"{self.problems[0]}" + f" (and {more} more, which socgym check lists)" * bool(more))
