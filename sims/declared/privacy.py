"""Following private attributes through updates and messages, to the prompts that would show them to others."""

from collections import defaultdict
from collections.abc import Iterator

from socgym.sims.declared.ledger import Flow, Key, Ledger
from socgym.sims.declared.problems import Problem

Secret = tuple[str, str, bool]
"""A role, its private attribute, and whether it is another's than the holder's."""


def find_leaks(ledger: Ledger) -> Iterator[Problem]:
    """An agent's answer carries no secret, since it chose to give it."""
    held: defaultdict[Key, set[Secret]] = defaultdict(set)
    readers: defaultdict[Key, list[Flow]] = defaultdict(list)
    for name, declared in ledger.spec.roles.items():
        for attribute in declared.private:
            held[name, attribute].add((name, attribute, False))
    for flow in (flow for flow in ledger.flows if not flow.reveals):
        for read in flow.reads:
            readers[read.owner, read.name].append(flow)

    def carried(flow: Flow) -> set[Secret]:
        return {
            (role, attribute, foreign or read.foreign)
            for read in flow.reads
            for role, attribute, foreign in held[read.owner, read.name]
        }

    waiting = set(held)
    while waiting:
        for flow in readers[waiting.pop()]:
            if flow.target and not carried(flow) <= held[flow.target]:
                held[flow.target] |= carried(flow)
                waiting.add(flow.target)
    for flow in (flow for flow in ledger.flows if flow.target is None and not flow.reveals):
        for role, attribute, _ in sorted(secret for secret in carried(flow) if secret[2]):
            yield ledger.problem(
                flow.place,
                "private",
                f"this shows others a {role}'s private {attribute}, or something worked out from it; "
                "if that is meant, add reveals: true to the step that passes it on",
            )
