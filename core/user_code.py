"""Loading Python files that the user names."""

import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from socgym.core.errors import SocgymError, first_line


@cache
def import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"socgym_user_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise SocgymError(f"the Python file {path} does not exist")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (SyntaxError, ImportError) as error:
        raise SocgymError(f"cannot load {path}: {first_line(error)}") from error
    return module


@cache
def import_function(name: str) -> Any:
    path, _, function = name.rpartition(":")
    if not path.endswith(".py"):
        raise SocgymError(f"'{name}' must name a function as file.py:function")
    if not callable(found := getattr(import_file(Path(path)), function, None)):
        raise SocgymError(f"{path} has no function '{function}'")
    return found
