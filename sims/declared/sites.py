"""A place in a scenario file, and what the names in its expressions mean there."""

import keyword
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from socgym.core.errors import unknown
from socgym.sims.declared.expressions import understand
from socgym.sims.declared.ledger import MAIL, METRICS, PARAMS, RULES, WORLD, Flow, Key, Ledger, Place, Variable
from socgym.sims.declared.problems import Faulty
from socgym.sims.declared.terms import (
    ANY_TEXT,
    KIND_NAMES,
    Kind,
    Mistake,
    Read,
    Term,
    common_kind,
    fits,
    shared,
    texts_of,
)
from socgym.sims.declared.world import Frame, Member

EVERYONE = "everyone"
COMPANY = ("partner", "group", "neighbours")
_TAKEN = {EVERYONE, *COMPANY, WORLD, PARAMS, MAIL, METRICS, RULES, "true", "false", "reason", "decide", "classifier"}
_TAKEN |= {"id", "name", "role", "place", "round", "rounds", "agents", "synthetic", *keyword.kwlist}


@dataclass(frozen=True)
class Site:
    ledger: Ledger
    place: Place = ()
    roles: tuple[str, ...] = ()
    """Of the agents for whom expressions here are worked out; none for the world."""
    reveals: bool = False
    guard: frozenset[Read] = frozenset()
    """What decides whether this happens at all."""
    at_start: bool = False

    def __truediv__(self, key: str | int) -> "Site":
        return replace(self, place=(*self.place, key))

    @property
    def top(self) -> "Site":
        return Site(self.ledger)

    def fault(self, kind: str, message: str) -> None:
        self.ledger.problems.append(self.ledger.problem(self.place, kind, message))

    def fail(self, message: str) -> NoReturn:
        """While the scenario is played."""
        raise Faulty([self.ledger.problem(self.place, "play", message)])

    def roles_named(self, names: Sequence[str]) -> tuple[str, ...]:
        known = self.ledger.spec.roles
        for name in sorted(set(names) - {*known, EVERYONE}):
            self.fault("name", unknown("role", name, [*known, EVERYONE]))
        chosen = tuple(role for role in known if role in names or EVERYONE in names)
        return chosen or tuple(known) * bool(names)

    def term(self, source: str, kind: Kind | None = None, *, many: bool = False) -> Term:
        """After a mistake, one that fits anywhere, so that the rest of the file can still be checked."""
        try:
            term = understand(source, self)
            term = term.needs(kind, f"'{source[:60]}'") if kind else term
            if many != bool(term.over):
                wanted = "a list, such as ROLE.variable" if many else "one value: take the list's mean, sum or count"
                raise Mistake("type", f"'{source[:60]}' must be {wanted}")
            if term.is_constant:
                _carefully(term.run, None)
        except Mistake as mistake:
            self.fault(mistake.kind, str(mistake))
            return Term()
        self.ledger.used.update(read.name for read in term.reads)
        self.ledger.passes[2 if self.roles and term.quadratic else 1 if self.roles or term.reads else 0] += 1

        def run(frame: Frame) -> Any:
            try:
                return _carefully(term.run, frame)
            except Mistake as mistake:
                self.fail(f"'{source[:60]}' fails in round {frame.world.round}: {mistake}")

        return replace(term, run=run)

    def check_free(self, name: str, further: Iterable[str] = ()) -> None:
        if name in _TAKEN or name in further:
            self.fault("name", f"the name '{name}' is taken: choose another")

    def claim(self, owner: str, name: str) -> None:
        """A name means one thing, or an expression could silently read another."""
        spec, variables = self.ledger.spec, self.ledger.facts.variables
        rivals = {PARAMS: "a param", WORLD: "a variable of the world", MAIL: "a message"}
        self.check_free(name, spec.roles)
        for rival in (one for one in rivals if one != owner and (one, name) in variables):
            self.fault("name", f"'{name}' is {rivals[rival]}, and cannot be set here")

    def set(self, owner: str, name: str, term: Term, *, is_decision: bool = False) -> None:
        self.claim(owner, name)
        variables = self.ledger.facts.variables
        before = variables.get((owner, name), Variable())
        if not fits(term.kind, before.kind):
            self.fault("type", f"{name} holds {KIND_NAMES[str(before.kind)]}, and gets {KIND_NAMES[str(term.kind)]}")
        else:
            variables[owner, name] = Variable(before.kind or term.kind, before.texts | term.texts)
        self.ledger.ready.add((owner, name))
        self.flow((owner, name), term.reads, is_decision=is_decision)

    def flow(self, target: Key | None, reads: Iterable[Read], *, is_decision: bool = False) -> None:
        reads = frozenset(reads) | (self.guard if target else frozenset())
        self.ledger.flows.append(Flow(self.place, target, reads, self.reveals, is_decision))

    def join(self, how: str, roles: Sequence[str], others: Sequence[str], reads: Iterable[Read] = ()) -> None:
        companions = self.ledger.facts.companions
        for role in roles:
            companions[role, how] = companions.get((role, how), frozenset()) | set(others)
            self.ledger.ready.add((role, how))
            replace(self, reveals=True).flow((role, how), reads)

    def company(self, holder: str) -> tuple[tuple[str, ...], frozenset[Read]]:
        """The roles that `holder` can stand for, and what decides who they are."""
        ledger = self.ledger
        if self.at_start:
            raise Mistake("order", f"'{holder}' cannot be read before the first round")
        if holder not in COMPANY:
            return tuple(role for role in ledger.spec.roles if holder in (role, EVERYONE)), frozenset()
        if not self.roles:
            raise Mistake("name", f"only agents have '{holder}', and this is the world's: add who, or name a role")
        if holder == "neighbours":
            if not ledger.spec.network:
                raise Mistake("name", "there are no neighbours, since the file has no network")
            return tuple(ledger.spec.roles), frozenset()
        for role in (role for role in self.roles if (role, holder) not in ledger.ready):
            raise Mistake("order", f"a {role}'s {holder} is read before it is set: put a pair phase first")
        found = {other for role in self.roles for other in ledger.facts.companions[role, holder]}
        return tuple(sorted(found)), frozenset(Read(role, holder) for role in self.roles)

    def look_up(self, name: str) -> Term:
        variables = self.ledger.facts.variables
        if name in (*COMPANY, EVERYONE, *self.ledger.spec.roles):
            return self._across(name, lambda member: True, Term(kind="flag"))
        if (MAIL, name) in variables:
            return self.arrived(name, needs="value")
        for owner in (PARAMS, WORLD):
            if (owner, name) in variables:
                return replace(self._variable([owner], name), run=lambda frame: frame.world.values.get(name))
        if not any((role, name) in variables for role in self.roles):
            if owners := [owner for owner, held in variables if held == name and owner in self.ledger.spec.roles]:
                raise Mistake(
                    "name", f"{name} belongs to each {owners[0]}: write partner.{name} or mean({owners[0]}.{name})"
                )
            known = {held for owner, held in variables if owner in (PARAMS, WORLD, MAIL, *self.roles)}
            hint = f" (text is written as [{name}])" * self.at_start
            raise Mistake("name", unknown("name", name, known) + hint)
        return replace(self._variable(self.roles, name), run=lambda frame: frame.me.values.get(name), personal=True)

    def look_into(self, holder: str, name: str) -> Term:
        if holder not in (holders := [*COMPANY, EVERYONE, *self.ledger.spec.roles]):
            raise Mistake("name", unknown("role", holder, holders))
        term = self._variable(self.company(holder)[0], name, foreign=True)
        return self._across(holder, lambda member: member.values.get(name), term)

    def arrived(self, name: str, needs: str) -> Term:
        """The values of the messages called `name`."""
        ledger = self.ledger
        if name not in ledger.facts.hearers:
            raise Mistake("name", unknown("message", name, ledger.facts.hearers))
        if not self.roles or self.at_start or not ledger.facts.hearers[name] & set(self.roles):
            raise Mistake("unreachable", f"the message {name} never reaches {' or '.join(self.roles) or 'the world'}")
        ledger.used.add(name)
        sent = next(p for p in ledger.spec.phases if name in (getattr(p, "message", 0), getattr(p, "broadcast", 0)))
        if getattr(sent, needs) is None:
            raise Mistake("type", f"the message {name} has no '{needs}'")
        held, crowd = ledger.facts.variables[MAIL, name], getattr(sent, "to", "") not in COMPANY
        return Term(
            lambda frame: [letter.value for letter in frame.world.inbox(frame.me, name)],
            held.kind,
            held.texts,
            name,
            frozenset([Read(MAIL, name, True)]),
            personal=True,
            crowd=crowd and bool(getattr(sent, "who", 0)),
        )

    def _variable(self, owners: Sequence[str], name: str, *, foreign: bool = False) -> Term:
        variables = self.ledger.facts.variables
        for owner in owners:
            if (owner, name) not in variables:
                known = [held for one, held in variables if one == owner]
                raise Mistake("name", f"of a {owner}, {unknown('variable', name, known)}")
            if (owner, name) not in self.ledger.ready:
                if owner == PARAMS:
                    raise Mistake("order", f"{name} is not known yet at this point")
                home = "a start under world" if owner == WORLD else f"a start in the {owner}'s state"
                raise Mistake("order", f"{name} is read before it is set: move this later, or give it {home}")
        held = [Term(kind=variables[owner, name].kind, texts=variables[owner, name].texts) for owner in owners]
        reads = frozenset(Read(owner, name, foreign or owner == WORLD) for owner in owners)
        return Term(kind=common_kind([one.kind for one in held], name), texts=texts_of(held), reads=reads)

    def _across(self, holder: str, take: Callable[[Member], Any], term: Term) -> Term:
        reads = term.reads | self.company(holder)[1] | {Read(PARAMS, "agents")}
        term = replace(term, reads=reads, personal=holder in COMPANY)
        if holder == "partner":
            return replace(term, run=lambda frame: take(frame.me.partner) if frame.me.partner else None)

        def run(frame: Frame) -> list[Any]:
            return list(map(take, frame.world.company(frame.me, holder)))

        return shared(replace(term, run=run, over=holder, crowd=holder not in COMPANY))


def built_in(ledger: Ledger, owner: str, name: str, kind: Kind, texts: Iterable[str] = (ANY_TEXT,)) -> None:
    ledger.facts.variables[owner, name] = Variable(kind, frozenset(texts if kind == "text" else ()))
    ledger.ready.add((owner, name))


def _carefully(run: Callable[[Any], Any], frame: Frame | None) -> Any:
    try:
        return run(frame)
    except OverflowError:
        raise Mistake("limit", "a number grows beyond all limits") from None
    except (ArithmeticError, ValueError) as error:
        raise Mistake("play", f"its arithmetic is undefined ({error})") from None
