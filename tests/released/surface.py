"""What programs may rely on. `python -m tests.released.surface > tests/released/surface.txt` promises today's."""

import inspect
from pathlib import Path

from typer.main import get_command

from socgym import gym
from socgym.gym import reference
from socgym.gym.cli import app
from socgym.gym.web.server import make_app


def surface():
    """By what has them: the names of arguments, flags and keys. An argument that has a place is numbered."""
    found = {}
    for name in gym.__all__:
        parameters = inspect.signature(one).parameters if inspect.isfunction(one := getattr(gym, name)) else {}
        found[f"gym.{name}"] = [
            one.name if one.kind is one.KEYWORD_ONLY else f"{place}={one.name}"
            for place, one in enumerate(parameters.values())
        ]
    for name, command in get_command(app).commands.items():
        found[f"socgym {name}"] = [flag for one in command.params for flag in one.opts]
    for section in reference.sections():
        found[f"settings of {section['title']}"] = [one["key"] for one in section["keys"]]
    for path, methods in make_app(Path(), "").openapi()["paths"].items():
        for method, route in methods.items():
            found[f"{method.upper()} {path}"] = [one["name"] for one in route.get("parameters", ())]
    return found


if __name__ == "__main__":
    print(*(" ".join([f"{owner}:", *names]) for owner, names in surface().items()), sep="\n")
