"""Choice mode is the default, and many hosted models cannot give it. Then the model writes its replies."""

from collections.abc import Callable, Iterable
from pathlib import Path

from socgym.core.errors import GivesNoProbabilities
from socgym.core.progress import say
from socgym.core.records import Json, write_text
from socgym.core.settings import Overrides
from socgym.core.stage import has_results
from socgym.core.yamlfiles import read_yaml

_CHOSEN = ".mode"


def in_a_mode_that_works(
    work: Callable[[Overrides], Json], overrides: Overrides, folder: Path, named: Iterable[object] = ()
) -> Json:
    """Unless the user has set one, on the command line or in a file among `named`. A capable server pays no call."""
    files = (Path(name) for name in map(str, named) if name.lower().endswith((".yaml", ".yml")))
    if "mode" in (overrides or {}) or any(file.is_file() and "mode" in read_yaml(file) for file in files):
        return work(overrides)
    if not (folder / _CHOSEN).is_file():
        before = None if has_results(folder) else set(folder.rglob("*"))
        try:
            return work(overrides)
        except GivesNoProbabilities:
            if before is None:
                raise
        _remove_new_files(folder, before)
        write_text(folder / _CHOSEN, "free\n")
    say("The model gives no probabilities, so it writes its replies, as with --mode free.")
    return work({**(overrides or {}), "mode": "free"})


def _remove_new_files(folder: Path, before: set[Path]) -> None:
    """The tally of calls stays, for the caps."""
    for path in sorted(set(folder.rglob("*")) - before, reverse=True):
        if path.relative_to(folder).parts[0] != "usage" and not (path.parent == folder and path.name.startswith(".")):
            path.rmdir() if path.is_dir() else path.unlink()
