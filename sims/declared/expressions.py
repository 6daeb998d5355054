"""The expression language. Python's parser reads it, and only what is listed here is ever carried out.

It has no loop, no definition and no way to reach an object, so an expression takes at most one pass over the agents
for each of its parts.
"""

import ast
import operator
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Protocol

from socgym.core.errors import suggest
from socgym.sims.declared.functions import call
from socgym.sims.declared.terms import ANY_TEXT, Mistake, Term, common_kind, constant, each, joined, texts_of

LONGEST, DEEPEST = 1000, 40
_Work = Callable[..., Any]
_ARITHMETIC: dict[type, _Work] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda one, other: one / other if other else None,
    ast.Mod: lambda one, other: one % other if other else None,
    ast.Pow: lambda one, other: float(one) ** other,
}
_ORDER: dict[type, _Work] = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_EQUALITY: dict[type, _Work] = {ast.Eq: operator.eq, ast.NotEq: operator.ne}
_HINTS = {"^": "; a power is **", "&": "; write and", "|": "; write or", " for ": "; write mean(ROLE.variable)"}


class Names(Protocol):
    def look_up(self, name: str) -> Term: ...

    def look_into(self, holder: str, name: str) -> Term: ...

    def fault(self, kind: str, message: str) -> None: ...


@lru_cache(4096)
def parse(source: str) -> ast.expr:
    if len(source) > LONGEST:
        raise Mistake("limit", f"the expression is longer than the limit of {LONGEST:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.strip().replace("\n", " "), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = next((hint for sign, hint in (_HINTS | {"=": "; a comparison is =="}).items() if sign in source), "")
        raise Mistake("syntax", f"cannot read '{source[:60]}': {getattr(error, 'msg', 'too deep')}{hint}") from None
    level: list[ast.AST] = [tree]
    for _ in range(DEEPEST):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise Mistake("limit", f"the expression is nested deeper than the limit of {DEEPEST} levels")
    return tree


def understand(source: str, names: Names) -> Term:
    return _Reader(names).read(parse(source))


def _level(value: Any) -> Any:
    """So that 0.1 + 0.2 equals 0.3."""
    return float(f"{value:.12g}") if isinstance(value, float) and not value.is_integer() else value


def _logic(decisive: bool, parts: Sequence[Term]) -> Term:
    def work(*values: bool | None) -> bool | None:
        return decisive if decisive in values else None if None in values else not decisive

    return each(work, "flag", [part.needs("flag", "or" if decisive else "and") for part in parts], sees_missing=True)


@dataclass(frozen=True)
class _Reader:
    names: Names

    def read(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=bool() | int() | float() | str() as value):
                return constant(value)
            case ast.Name(id="true" | "false" as word):
                return constant(word == "true")
            case ast.Name(id=name):
                return self.names.look_up(name)
            case ast.Attribute(value=ast.Name(id=holder), attr=name):
                return self.names.look_into(holder, name)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return call(name, list(map(self.read, arguments)))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                sides = [self.read(side).needs("number", "arithmetic") for side in (left, right)]
                return each(_ARITHMETIC[type(sign)], "number", sides)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return each(operator.neg, "number", [self.read(operand).needs("number", "a minus")])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return each(operator.not_, "flag", [self.read(operand).needs("flag", "not")])
            case ast.BoolOp(op=sign, values=values):
                return _logic(isinstance(sign, ast.Or), list(map(self.read, values)))
            case ast.Compare(left=left, ops=signs, comparators=others) if all(
                type(sign) in _ORDER | _EQUALITY for sign in signs
            ):
                sides = list(map(self.read, [left, *others]))
                if len(signs) > 1 and any(
                    isinstance(inner, ast.Call) for one in others[:-1] for inner in ast.walk(one)
                ):
                    raise Mistake("syntax", "the middle of a < b < c cannot call a function: use and")
                parts = list(map(self._compared, signs, sides, sides[1:]))
                return parts[0] if len(parts) == 1 else _logic(False, parts)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return self._either(self.read(test).needs("flag", "if"), self.read(body), self.read(otherwise))
            case ast.Subscript(value=values, slice=test):
                return self._filtered(self.read(values), self.read(test).needs("flag", "a filter in brackets"))
        source = ast.unparse(node)
        hint = next((hint for sign, hint in _HINTS.items() if sign in source), "")
        raise Mistake("syntax", f"'{source[:60]}' is not part of the expression language{hint}")

    def _compared(self, sign: ast.cmpop, one: Term, other: Term) -> Term:
        if type(sign) in _ORDER:
            one.needs("number", "a comparison of size")
            other.needs("number", "a comparison of size")
        common_kind([one.kind, other.kind], "the comparison")
        if one.texts and other.texts and ANY_TEXT not in one.texts | other.texts and not one.texts & other.texts:
            given, possible = (one, other) if one.is_constant else (other, one)
            self.names.fault("type", f"this is never '{min(given.texts)}'; {suggest(min(given.texts), possible.texts)}")
        work = (_ORDER | _EQUALITY)[type(sign)]
        return each(lambda left, right: work(_level(left), _level(right)), "flag", [one, other])

    def _either(self, test: Term, one: Term, other: Term) -> Term:
        parts, kind = [test, one, other], common_kind([one.kind, other.kind], "if and else")
        if any(part.over for part in parts):
            term = each(lambda holds, then, otherwise: then if holds else otherwise, kind, parts, sees_missing=True)
        else:
            term = joined(lambda frame: (one if test.run(frame) else other).run(frame), kind, parts)
        return replace(term, texts=texts_of([one, other]))

    def _filtered(self, values: Term, test: Term) -> Term:
        """What is filtered out becomes missing, so lists still line up."""
        term = each(lambda value, holds: value if holds else None, values.kind, [values, test])
        return replace(term, texts=values.texts)
