"""Leaders and followers in a public goods game, from the S-Researcher paper: does the amount count, or the intent?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, product
from statistics import fmean
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from socgym.core.errors import SocgymError, unknown
from socgym.core.settings import Settings, UserFile
from socgym.core.tables import read_table
from socgym.sims.agents.mail import Event
from socgym.sims.agents.profiles import Agent, Column, Population, read_column
from socgym.sims.decision import REASON, Decision, Fact, Number
from socgym.sims.engine import Run
from socgym.sims.exhibits import Bars
from socgym.sims.measures import share
from socgym.sims.policies import Rule
from socgym.sims.scenario import SHIPPED, Contrast, Metrics, People, Scenario

Mechanism = Literal["voluntary", "forced"]
MECHANISMS: tuple[Mechanism, ...] = ("voluntary", "forced")
Observation = tuple[str, float, float]
"""The mechanism, the leader's amount, and what a follower gave."""


class Planted(Settings):
    """Followers who give `base + slope × the leader's amount + forced + noise`, rounded and kept within bounds."""

    base: float = 1
    slope: float = 0.5
    forced: float = 1
    noise: float = Field(default=1, ge=0)

    def rule(self, lead: "Lead | None", most: int) -> Rule:
        mean = self.base + (self.slope * lead.amount + self.forced * (lead.mechanism == "forced") if lead else 0)
        return lambda decision, rng: min(max(round(rng.gauss(mean, self.noise)), 0), most)


class Params(Population):
    USUAL_SIZE = 600

    amounts: list[int] = Field(default=[2, 5, 8], min_length=1, max_length=20)
    mechanisms: list[Mechanism] = Field(default=list(MECHANISMS), min_length=1)
    endowment: int = Field(default=10, ge=1, le=100)
    multiplier: float = Field(default=1.6, gt=0)
    group: int = Field(default=4, ge=2)
    people: UserFile | None = None
    """The user's own experiment: a row for each follower, with `mechanism`, `leader` and `contribution`."""
    rule: Planted | None = None

    @property
    def cells(self) -> list[tuple[Mechanism, int]]:
        return list(product(dict.fromkeys(self.mechanisms), self.amounts))

    @model_validator(mode="after")
    def _fills_every_cell(self) -> Self:
        if len({amount for amount in self.amounts if 0 <= amount <= self.endowment}) < len(self.amounts):
            raise ValueError(f"amounts must all differ, and lie from 0 to the endowment of {self.endowment}")
        if self.size < 2 * len(self.cells):
            raise ValueError(f"{len(self.cells)} conditions need {2 * len(self.cells)} agents or more, not {self.size}")
        beside(self)
        return self


@dataclass(frozen=True, slots=True)
class Lead(Event):
    mechanism: Mechanism
    amount: int


async def play(run: Run, params: Params) -> Metrics:
    followers = run.cast(params.populate("follower", run.seed))
    assigned = list(zip(run.rng("conditions").sample(followers, len(followers)), cycle(params.cells)))
    for follower, cell in assigned:
        run.mail.send(Lead("leader", 1, *cell), [follower.id])

    async def follow(follower: Agent) -> float:
        lead = next(iter(run.mail.inbox(follower.id, Lead, 1, 1)), None)
        rule = params.rule.rule(lead, params.endowment) if params.rule else None
        return float((await run.decide(1, follower.id, decision(params, lead), rule=rule))["contribution"])

    gifts = await run.each([follower for follower, _ in assigned], follow)
    observed = [(*cell, gift) for (_, cell), gift in zip(assigned, gifts, strict=True)]
    means = {
        f"{how} {amount}": fmean(row[2] for row in observed if row[:2] == (how, amount)) for how, amount in params.cells
    }
    run.show(
        Bars("What followers gave, by the leader's move", "tokens", means),
        Bars(
            "How gifts were spread", "share", {str(n): gifts.count(n) / len(gifts) for n in range(params.endowment + 1)}
        ),
    )
    return effects(observed)


def effects(observed: Sequence[Observation]) -> Metrics:
    """One regression of gifts on the amount and on being forced, in tokens and standardised."""
    factors = np.array([(amount, how == "forced") for how, amount, _ in observed], dtype=float)
    gifts = np.array([gift for _, _, gift in observed])
    slope, forced = np.linalg.lstsq(factors - factors.mean(axis=0), gifts - gifts.mean())[0].tolist()
    cells = defaultdict(list)
    for how, amount, gift in observed:
        cells[how, amount].append(gift)
    variance = share(sum(len(cell) * float(np.var(cell)) for cell in cells.values()), len(gifts) - len(cells))
    (amount_sd, forced_sd), gift_sd = factors.std(axis=0).tolist(), float(gifts.std()) * bool(np.ptp(gifts))
    return {
        "contribution": float(gifts.mean()),
        "slope": slope if amount_sd else None,
        "forced_effect": forced if forced_sd else None,
        "beta_amount": share(slope * amount_sd, gift_sd) if amount_sd else None,
        "beta_forced": share(forced * forced_sd, gift_sd) if forced_sd else None,
        "spread": variance and variance**0.5,
    }


def decision(params: Params, lead: Lead | None) -> Decision:
    told = {
        "voluntary": "The leader was free to choose, and put in {amount} tokens.",
        "forced": "The leader had no choice, and was made to put in {amount} tokens.",
    }
    level = lead and (
        "low" if 3 * lead.amount < params.endowment else "high" if 3 * lead.amount > 2 * params.endowment else "medium"
    )
    return Decision(
        persona=[
            Fact("You are a follower in a group of {group}, which has one leader.", {"group": params.group}, "Role")
        ],
        rules=[
            Fact(
                "Each member has {tokens} tokens, and keeps those not put into a common pot.",
                {"tokens": params.endowment},
                "Tokens",
            ),
            Fact(
                "The pot is multiplied by {factor} and shared equally among all.", {"factor": params.multiplier}, "Pot"
            ),
            Fact("The leader moves first. Then the followers all choose at once, and the game ends.", label="Timing"),
        ],
        situation=[
            Fact(told[lead.mechanism], {"amount": lead.amount}) if lead else Fact("You are not told the leader's move.")
        ],
        question=Fact("How many tokens do you put in?"),
        answer=[Number("contribution", 0, params.endowment), REASON],
        fallback={"contribution": 0},
        state={
            "endowment": str(params.endowment),
            "level": level or "none",
            "leader": str(lead.amount) if lead else "none",
            "mechanism": lead.mechanism if lead else "none",
        },
    )


def beside(params: Params) -> dict[str, Metrics]:
    sources: dict[str, Metrics] = {
        "S-Researcher: 120 people": {"beta_amount": 0.491, "beta_forced": 0.251},
        "S-Researcher: its agents": {"beta_amount": 0.794, "beta_forced": 0.104},
    }
    if not params.people:
        return sources
    table = read_table(params.people, ["mechanism", "leader", "contribution"])
    hows = [str(how).casefold() for how in read_column(table, Column("mechanism"))]
    for row, how in zip(table.cells.index, hows, strict=True):
        if how not in MECHANISMS:
            raise table.error(row, unknown("mechanism", how, MECHANISMS))
    amounts, gifts = (
        read_column(table, Column(name, range(params.endowment + 1))) for name in ("leader", "contribution")
    )
    if len(set(zip(hows, amounts, strict=True))) < 3 or len(set(hows)) < 2:
        raise SocgymError(f"{params.people} needs both mechanisms, and two of the leader's amounts under one of them")
    return {
        f"Your people ({len(gifts):,} rows)": effects(
            list(zip(hows, map(float, amounts), map(float, gifts), strict=True))
        ),
        **sources,
    }


def generous_and_mean(params: Params) -> list[tuple[Decision, Decision]]:
    high, low, most = max(params.amounts), min(params.amounts), params.endowment
    return [
        (decision(params, Lead("leader", 1, how, more)), decision(params, Lead("leader", 1, how, less)))
        for how, (more, less) in product(MECHANISMS, dict.fromkeys([(high, low), (most, 0), (most, low)]))
        if more > less
    ]


def ranges(params: Params) -> dict[str, tuple[float, float]]:
    most, amounts = params.endowment, np.array(params.amounts) - np.mean(params.amounts)
    # Unequal cells tie the two factors together a little, which can push an effect past its usual bound.
    slack = 2 if params.size % len(params.cells) else 1
    steepest = slack * most * float(np.abs(amounts).sum() / 2 / np.square(amounts).sum() if amounts.any() else 1)
    effect = {"slope": steepest, "forced_effect": slack * most, "beta_amount": slack, "beta_forced": slack}
    return {"contribution": (0, most), **{name: (-bound, bound) for name, bound in effect.items()}, "spread": (0, most)}


scenario = Scenario(
    domain="economics",
    description="Followers give to a common pot after a leader who chose, or was forced, to give.",
    source="S-Researcher",
    params=Params,
    play=play,
    ranges=ranges,
    decisions=lambda params: params.size,
    contrast=Contrast(
        "half or more",
        "after a generous leader than after a mean one",
        generous_and_mean,
        counts=lambda decision: decision.options[len(decision.options) // 2 :],
    ),
    people=People(
        SHIPPED / "public_goods.people.csv",
        state=["endowment", "level"],
        credit="a stand-in: 134 people's answers to a first mover, from Andreozzi, Ploner and Saral (2020)",
    ),
    phrases=SHIPPED / "public_goods.phrases.yaml",
    beside=beside,
    variants={
        "environment_structure": {"multiplier_3": {"multiplier": 3}, "group_8": {"group": 8}},
        "agent_specification": {
            "outlooks": {"profiles.private": {"outlook": ["generous", "fair-minded", "cautious", "self-interested"]}}
        },
    },
)
