"""YAML without its traps: `no` is a word, `1e-5` a number, and a repeated key an error."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import yaml

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.textfiles import read_text

MAX_BYTES = 1 << 20
MAX_DEPTH = 30
MAX_VALUES = 100_000

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9][0-9_]{0,30}",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$")) for tag, pattern in _SCALARS.items()]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be plain text", problem_mark=key.start_mark)
            if key.value in keys:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is repeated", problem_mark=key.start_mark)
            keys.add(key.value)
            if not key.tag.endswith(":merge"):
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


# PyYAML would read 010 as octal.
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value.replace("_", "")))


class _Dumper(yaml.SafeDumper):
    """It quotes whatever this reader, or any other, would not take as text."""

    yaml_implicit_resolvers: dict[Any, Any] = yaml.SafeDumper.yaml_implicit_resolvers | _Loader.yaml_implicit_resolvers

    def ignore_aliases(self, data: Any) -> bool:
        return True


def dump_yaml(data: Json) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def _check_size(text: str) -> None:
    """Count values as if aliases were spelled out, without spelling them out."""
    values = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            anchor_sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor has no end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            anchor_sizes[anchor] = values - start
        values += anchor_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_collections) > MAX_DEPTH or values > MAX_VALUES:
            problem = f"the file exceeds the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=cast(yaml.Mark, event.start_mark))


def parse_yaml(text: str, source: str) -> Any:
    try:
        _check_size(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "\\t" in str(error.problem) else ""
        raise SocgymError(f"{source}{line}: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SocgymError(f"{source} is not YAML: {' '.join(str(error).split())}") from None


def parse_mapping(text: str, source: str) -> Json:
    data = parse_yaml(text, source)
    if not isinstance(data, dict):
        raise SocgymError(f"{source} is empty" if data is None else f"{source} must hold 'key: value' lines")
    return data


def read_yaml(path: Path) -> Json:
    return parse_mapping(read_text(path, MAX_BYTES), str(path))


@dataclass
class LineFinder:
    """For a text that has been parsed without error."""

    text: str

    def __call__(self, place: Sequence[str | int]) -> int:
        """The line of the deepest of these keys that is there."""
        node, line = self._root, 0
        for part in place:
            if isinstance(node, yaml.MappingNode):
                found = [(key, value) for key, value in node.value if key.value == part]
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
                found = [(item, item) for item in node.value[part : part + 1]]
            else:
                break
            if not found:
                break
            line, node = found[0][0].start_mark.line, found[0][1]
        return line + 1

    @cached_property
    def _root(self) -> Any:
        return yaml.compose(self.text, _Loader)
