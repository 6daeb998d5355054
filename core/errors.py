"""Errors whose message is meant for the user."""

import difflib
import importlib.util
from collections.abc import Iterable


class SocgymError(Exception):
    """A problem that the user can fix. The command line prints it as one line, with no traceback."""


class Paused(SocgymError):
    """The work waits for a person, and goes on when the same command is given again."""


class CannotScore(SocgymError):
    """A server gives no probabilities."""


class GivesNoProbabilities(CannotScore):
    """Nor has it given any to this command."""


class BadRequest(SocgymError):
    """The model cannot take one request. A program that sent it is told so, and may go on."""


class Interrupted(KeyboardInterrupt):
    """The scheduler wants its nodes back, and the work so far is saved. asyncio lets this pass as it does Ctrl-C."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known name, or else the choices."""
    choices = sorted(known)
    by_folded = {choice.casefold(): choice for choice in choices}
    containing = [folded for folded in by_folded if len(name) > 2 and name.casefold() in folded]
    if close := difflib.get_close_matches(name.casefold(), by_folded, n=1) or sorted(containing, key=len):
        return f"did you mean '{by_folded[close[0]]}'?"
    if not choices:
        return "there are none to choose from"
    return f"choose from {', '.join(choices[:30])}{', ...' if len(choices) > 30 else ''}"


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    return f"unknown {what} '{name}'; {suggest(name, known)}"


def first_line(error: BaseException) -> str:
    return next((line.strip() for line in str(error).splitlines() if line.strip()), type(error).__name__)


def require_train_extra(purpose: str, modules: Iterable[str] = ("torch", "transformers", "peft", "trl")) -> None:
    require_extra("train", purpose, modules)


def require_extra(extra: str, purpose: str, modules: Iterable[str]) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise SocgymError(
                f"{purpose} needs the '{extra}' extra ({module} is missing): in a socgym checkout, "
                f"run pip install '.[{extra}]'"
            )
