"""Loading Python files that the user names, afresh whenever they, or any file that they have read, are edited."""

import ast
import builtins
import importlib.util
import os
import site
import sys
from collections.abc import Sequence
from contextlib import chdir, nullcontext, suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from socgym.core.copies import keeper_of, open_copy, original_of, working_folder
from socgym.core.errors import SocgymError, first_line
from socgym.core.hashing import digest
from socgym.core.reading import READER, Reader, is_installed


class _Code:
    """A file with the user's modules that it imports. They are its own, so two versions can be loaded at once."""

    def __init__(self, path: Path) -> None:
        self.reader = Reader(path)
        self._path, keeper = path, keeper_of(path)
        self._modules: dict[str, ModuleType | None] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._builtins |= {"open": partial(open_copy, keeper, original_of(working_folder(keeper)))} if keeper else {}
        try:
            with chdir(working_folder(keeper)) if keeper else nullcontext():
                self.module = self._load(path.stem, path)
        except (SyntaxError, ImportError, OSError) as error:
            raise SocgymError(f"cannot load {path}: {first_line(error)}") from error

    def _load(self, name: str, path: Path) -> ModuleType:
        """From the source, since Python's bytecode cache misses an edit within the second."""
        module = ModuleType(f"socgym_user_{digest(str(self._path))[:8]}_{name}")
        self._modules[name] = sys.modules[module.__name__] = module
        vars(module).update(
            {"__builtins__": self._builtins, "__package__": name.rpartition(".")[0], READER: self.reader}
        )
        if path.is_dir():
            module.__package__, module.__path__, path = name, [str(path)], path / "__init__.py"
        if path.is_file():
            module.__file__ = str(path)
            self.reader.note(path)
            try:
                source = ast.parse(path.read_bytes(), path)
                self.reader.note_unwatchable(source, path.parent)
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            except BaseException:
                del self._modules[name]
                raise
        return module

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        whole = importlib.util.resolve_name("." * level + name, globals["__package__"]) if level else name
        if not (top := self._own(whole.partition(".")[0])):
            return builtins.__import__(whole, fromlist=fromlist)
        if not (module := self._own(whole)):
            raise ModuleNotFoundError(f"No module named '{whole}'", name=whole)
        for part in fromlist or ():
            if not hasattr(module, part):
                self._own(f"{whole}.{part}")
        return module if fromlist else top

    def _own(self, name: str) -> ModuleType | None:
        if name in self._modules:
            return self._modules[name]
        above, _, last = name.rpartition(".")
        if above:
            parent = self._own(above)
            if found := _source_of(last, getattr(parent, "__path__", ())):
                setattr(parent, last, self._load(name, found))
        elif _is_installed(name):
            self._modules[name] = None
        elif found := _source_of(name, [self._path.parent, *(one for one in sys.path if one not in _editable())]):
            self._load(name, found)
        return self._modules.get(name)


def _is_installed(name: str) -> bool:
    if name in ("socgym", "__main__", *sys.stdlib_module_names):
        return True
    with suppress(ValueError):
        if spec := importlib.util.find_spec(name):
            return any(is_installed(Path(one)) for one in spec.submodule_search_locations or [str(spec.origin)])
    return False


@cache
def _editable() -> set[str]:
    """The folders of packages that were installed with `pip install -e`."""
    lists = (file for folder in site.getsitepackages() for file in Path(folder).glob("*.pth"))
    return {line for file in lists for line in file.read_text(errors="replace").splitlines() if line}


def _source_of(name: str, folders: Sequence[str | Path]) -> Path | None:
    places = [Path(os.path.abspath(folder), name) for folder in folders]  # noqa: PTH100
    for place in places:
        if (place / "__init__.py").is_file():
            return place
        if (file := place.with_suffix(".py")).is_file():
            return file
    return next((place for place in places if place.is_dir()), None)


_loaded: dict[Path, _Code] = {}


def _code(path: Path) -> _Code:
    if (path := path.absolute()) not in _loaded or _loaded[path].reader.is_stale():
        if not path.is_file():
            raise SocgymError(f"the Python file {path} does not exist")
        _loaded[path] = _Code(path)
    return _loaded[path]


def import_file(path: Path) -> ModuleType:
    return _code(path).module


def reader_of(path: Path) -> Reader | None:
    """If the file has been loaded."""
    return _loaded[path].reader if path in _loaded else None


def import_function(name: str) -> Any:
    path, _, function = name.rpartition(":")
    if not path.endswith(".py"):
        raise SocgymError(f"'{name}' must name a function as file.py:function")
    if not callable(found := getattr(import_file(Path(path)), function, None)):
        raise SocgymError(f"{path} has no function '{function}'")
    return found
