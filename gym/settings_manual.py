"""The reference of every setting, made from the schemas and the notes beside their fields."""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic_core import to_jsonable_python

from socgym.audits.suite import Suite
from socgym.core.records import Json
from socgym.core.settings import Settings
from socgym.gym.grid.lists import SuiteList
from socgym.gym.loop.config import LoopConfig
from socgym.research.asking import WritingSettings
from socgym.research.authoring.paraphrases import ParaphraseSettings
from socgym.research.studies.settings import Study
from socgym.sims.condition import Condition
from socgym.sims.programs.format import ProgramFile
from socgym.sims.text.styles import TEXT_VALUES
from socgym.sims.wording.axes import GENERIC_VALUES, Wording
from socgym.slurm.profile import Profile
from socgym.stats.methods.data import Question

_TOPS: dict[type[Settings], tuple[str, str]] = {
    Condition: ("Condition", "What `simulate` takes through `--set`. Suites and studies have these keys too."),
    ProgramFile: ("Program", "The file that names [your own simulator](programs.md)."),
    Suite: ("Suite", "For `audit`, with a [condition](#condition)'s keys. `extends` names a suite to start from."),
    SuiteList: ("List of suites", "For `audit`, in place of a suite."),
    Study: ("Study", "For `study`, with a [condition](#condition)'s keys."),
    Question: ("Analysis", "One of a study's `tests`."),
    LoopConfig: ("Loop", "For `run` and `submit`. `extends` names a config to start from."),
    Profile: ("Cluster profile", "For `--cluster`."),
    WritingSettings: ("Writing", "What `new`, `analyze --model` and `report --writer` take through `--set`."),
    ParaphraseSettings: ("Paraphrasing", "What `wordings --write` takes through `--set`, besides `params`."),
}
# By a section's title, where the manual explains its keys.
_PAGES = {
    "agents.md": ("Condition",),
    "agents.md#interventions": ("interventions", "where"),
    "agents.md#memory": ("memory",),
    "agents.md#messages": ("messages",),
    "agents.md#other-models": ("further",),
    "analysis.md": ("Analysis",),
    "audits.md#a-suite": ("Suite", "claim"),
    "audits.md#your-own-perturbations": ("perturbations",),
    "cluster.md#the-cluster-profile": ("Cluster profile",),
    "judges.md": ("judge",),
    "judges.md#model-judges": ("models",),
    "grids.md#a-list-of-your-own": ("List of suites",),
    "harm.md": ("general",),
    "loop.md#config": ("Loop", "collect"),
    "loop.md#several-tasks": ("tasks",),
    "people.md#peoples-rates": ("reference",),
    "loop.md#the-judges-score": ("evaluation",),
    "loop.md#training": ("train",),
    "loop.md#training-rows": ("rows",),
    "loop.md#weights--biases": ("wandb",),
    "models.md": ("backend", "sampling"),
    "programs.md#a-run": ("Program", "metrics", "treatment"),
    "scenarios.md#from-a-description": ("Writing",),
    "scenarios.md#wordings": ("wording",),
    "servers.md#openainame": ("prices",),
    "servers.md#vllmname": ("vllm",),
    "studies.md": ("Study", "power", "people"),
    "wordings.md#drafting-paraphrases": ("Paraphrasing",),
}
_WORDS = {str: "text", int: "whole number", float: "number", bool: "true or false", Path: "path", Any: "any"}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_HEAD = """# Settings

The keys that commands take, as `socgym settings` prints them. A key goes in a file, under its section, or on the
command line: `train: {method: dpo}` in a loop's config is the same as `--set train.method=dpo`. The defaults are those
of a file that extends nothing.

`socgym scenarios NAME` lists a scenario's `params`. [Scenario files](scenario-files.md) and
[comparisons of recipes](recipes.md#config) have pages of their own, and [Concepts](concepts.md) defines the words.
"""


def sections() -> list[Json]:
    titles = {kind: title for kind, (title, _) in _TOPS.items()}
    waiting, found = list(_TOPS), []

    def described(hint: Any, key: str) -> str:
        origin, inner = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return described(inner[0], key)
        if origin is Literal:
            return ", ".join(f"`{value}`" for value in inner)
        if origin in (Union, UnionType):
            return " or ".join(dict.fromkeys(described(one, key) for one in inner if one is not NoneType))
        if origin is dict:
            return "mapping" if inner[1] is Any else f"mapping to {described(inner[1], key)}"
        if origin in (list, tuple):
            return f"list of {described(inner[0], key)}"
        if inspect.isclass(hint) and issubclass(hint, Settings):
            if hint not in titles:
                titles[hint] = (
                    key if key not in map(str.casefold, titles.values()) else f"{key} of {titles[kind]}".lower()
                )
                waiting.append(hint)
            return f"[{titles[hint]}](#{titles[hint].lower().replace(' ', '-')})"
        return _WORDS[hint]

    for kind in waiting:
        notes, keys = dict(_notes(kind)), []
        for key, field in kind.model_fields.items():
            if key == "format" or any(key in top.model_fields for top in kind.__mro__[1:] if top in _TOPS):
                continue
            bounds = [
                f"{sign} {getattr(one, end):,}"
                for one in field.metadata
                for end, sign in _BOUNDS.items()
                if hasattr(one, end)
            ]
            is_plain = not (
                field.is_required() or field.default in (None, [], {}) or isinstance(field.default, Settings)
            )
            default = _as_written(field.default) if is_plain else "required" * field.is_required()
            named = (
                [f"`{value}`" for value in {**GENERIC_VALUES, **TEXT_VALUES}.get(key, ())] if kind is Wording else []
            )
            kinds = ", ".join(named or [described(field.annotation, key), *bounds])
            keys.append({"key": key, "type": kinds, "default": default, "note": notes.get(key, "")})
        page = next(page for page, explained in _PAGES.items() if titles[kind] in explained)
        about = f"{_TOPS[kind][1] if kind in _TOPS else ''} [More in the manual]({page}).".lstrip()
        found.append({"title": titles[kind], "about": about, "keys": keys})
    return found


def _as_written(default: object) -> str:
    return f"`{default if isinstance(default, str) and default else json.dumps(to_jsonable_python(default))}`"


def _notes(kind: type[Settings]) -> Iterator[tuple[str, str]]:
    """Read here, and not by pydantic, which would do it at every start."""
    for owner in (one for one in reversed(kind.__mro__) if issubclass(one, Settings)):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
        assert isinstance(definition, ast.ClassDef)
        for field, after in pairwise(definition.body):
            if (
                isinstance(field, ast.AnnAssign)
                and isinstance(after, ast.Expr)
                and isinstance(after.value, ast.Constant)
            ):
                yield ast.unparse(field.target), " ".join(str(after.value.value).split())


def as_markdown(found: list[Json]) -> str:
    lines = [_HEAD]
    for section in found:
        lines += [f"## {section['title']}\n", f"{section['about']}\n"]
        lines += ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
        lines += [f"| `{one['key']}` | {one['type']} | {one['default']} | {one['note']} |" for one in section["keys"]]
        lines.append("")
    return "\n".join(lines).rstrip()
