"""Axelrod's spread of culture, as in the S-Researcher paper: neighbours meet, and may take up each other's traits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Literal, Self

import networkx as nx
from pydantic import Field, model_validator

from socgym.sims.agents.networks import Network, grid_width, neighbours
from socgym.sims.agents.profiles import Agent, Attributes, Population
from socgym.sims.decision import REASON, Choice, Decision, Fact, History, Listing
from socgym.sims.engine import Run
from socgym.sims.exhibits import Lines, Map, Places, Traits, network_of
from socgym.sims.measures import share
from socgym.sims.policies import Rule
from socgym.sims.scenario import SHIPPED, Contrast, Metrics, Scenario

NOTHING = "nothing"
TRAITS = {
    "music": ("jazz", "rock", "folk", "opera", "techno"),
    "diet": ("vegan", "seafood", "grilled", "spicy", "organic"),
    "fashion": ("formal", "sporty", "vintage", "casual", "minimalist"),
    "politics": ("liberal", "conservative", "green", "socialist", "centrist"),
    "leisure": ("hiking", "reading", "gaming", "gardening", "dancing"),
}
LARGEST_MAP, _MOST_CHANGES_KEPT = 2500, 100_000
Culture = tuple[int, ...]
"""For each feature, the number of a trait."""

RULES: dict[str, Rule] = {"axelrod": lambda decision, rng: rng.choice(decision.options[1:])}


class Params(Population):
    rounds: int = Field(default=100, ge=1, le=1_000_000)
    features: int = Field(default=5, ge=2, le=25)
    traits: int = Field(default=5, ge=2, le=1000)
    network: Network = Network()
    homophily: bool = True
    """Neighbours meet with a chance equal to the share of traits that they have in common, and not always."""
    rule: Literal["axelrod"] | None = None

    @property
    def names(self) -> list[str]:
        return [*TRAITS, *(f"custom {letter}" for letter in "ABCDEFGHIJKLMNOPQRST")][: self.features]

    def in_words(self, culture: Culture) -> dict[str, str]:
        named = zip(self.names, culture, strict=True)
        return {
            name: TRAITS[name][trait] if name in TRAITS and trait < 5 else f"style {trait + 1}" for name, trait in named
        }

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        self.network.check(self.ids)
        return self


def similarity(one: Culture, other: Culture) -> float:
    return sum(a == b for a, b in zip(one, other, strict=True)) / len(one)


async def play(run: Run, params: Params) -> Metrics:
    residents = {agent.id: agent for agent in run.cast(params.populate("resident", run.seed))}
    ids, rng = list(residents), run.rng("cultures")
    culture = {name: tuple(rng.choices(range(params.traits), k=params.features)) for name in ids}
    near = neighbours(params.network.ties(ids, "grid", run.rng("network")), ids)
    village: nx.Graph[str] = nx.Graph((one, other) for one in ids for other in near[one])
    village.add_nodes_from(ids)
    # No two neighbours decide at once, so what an agent sees of them is current. On a grid this is a chessboard.
    shifts = nx.greedy_color(village, lambda *_: ids)
    diaries: defaultdict[str, list[Attributes]] = defaultdict(list)

    async def meet(step: int, pair: tuple[str, str]) -> Culture:
        me, partner = pair
        around = [(residents[name], culture[name]) for name in near[me]]
        asked = decision(params, culture[me], around, near[me].index(partner), diaries[me] if run.remembers else None)
        adopted = (await run.decide(step, me, asked, rule=RULES.get(params.rule or "")))["adopt"]
        if run.remembers:
            diaries[me].append({"round": step, "who": partner, "adopted": adopted})
        choices = zip(params.names, culture[me], culture[partner], strict=True)
        return tuple(theirs if name == adopted else mine for name, mine, theirs in choices)

    has_maps = params.network.kind in (None, "grid") and not params.network.table and len(ids) <= LARGEST_MAP
    run.show(*(places := [Places(ids, grid_width(len(ids)))] if has_maps else network_of(near)))
    first, changes, place_of = list(culture.values()), list[Sequence[int]](), {name: n for n, name in enumerate(ids)}
    by_round, rng = [], run.rng("meetings")
    for step in range(params.rounds + 1):
        # Drawn for everybody, so that the same seed has the same chances in every condition.
        chances = {name: (rng.choice(near[name]), rng.random()) for name in ids if near[name] and step}
        for shift in range(max(shifts.values()) + 1):
            pairs = [
                (me, partner)
                for me, (partner, luck) in chances.items()
                if shifts[me] == shift
                and culture[me] != culture[partner]
                and (luck < similarity(culture[me], culture[partner]) or not params.homophily)
            ]
            for (me, _), new in zip(pairs, await run.each(pairs, partial(meet, step)), strict=True):
                if places and len(changes) <= _MOST_CHANGES_KEPT:
                    changes += [
                        (step, place_of[me], n, trait) for n, trait in enumerate(new) if trait != culture[me][n]
                    ]
                culture[me] = new
        by_round.append(measure(village, culture))
        if has_maps and step in (0, params.rounds // 10, params.rounds // 2, params.rounds):
            run.show(Map(f"Round {step}", grid_width(len(ids)), list(culture.values())))

    if places and len(changes) <= _MOST_CHANGES_KEPT:
        values = [params.in_words((trait,) * params.features) for trait in range(params.traits)]
        run.show(Traits("Cultures", {name: [one[name] for one in values] for name in params.names}, first, changes))
    shown = ("neighbour_similarity", "diversity")
    run.show(Lines("Culture over time", "round", {name: [one[name] for one in by_round] for name in shown}, 0))
    alike: nx.Graph[str] = nx.subgraph_view(village, filter_edge=lambda one, other: culture[one] == culture[other])
    regions = [len(region) for region in nx.connected_components(alike)]
    return {**by_round[-1], "regions": len(regions), "largest_region": max(regions) / len(ids)}


def measure(village: "nx.Graph[str]", culture: Mapping[str, Culture]) -> dict[str, float | None]:
    ties = [similarity(culture[one], culture[other]) for one, other in village.edges]
    return {
        "neighbour_similarity": fmean(ties) if ties else None,
        "diversity": len(set(culture.values())) / len(culture),
        "open_ties": share(sum(0 < tie < 1 for tie in ties), len(ties)),
    }


def decision(
    params: Params,
    own: Culture,
    around: Sequence[tuple[Agent, Culture]],
    met: int,
    diary: list[Attributes] | None = None,
) -> Decision:
    partner, theirs = around[met]
    differing = [name for name, a, b in zip(params.names, own, theirs, strict=True) if a != b]
    columns = {"round": "Round", "who": "Neighbour", "adopted": "You took up"}
    sentence = "In round {round} you met neighbour {who} and took up: {adopted}."
    return Decision(
        persona=[
            Fact("Your {name}: {value}.", {"name": n, "value": v}, n.title()) for n, v in params.in_words(own).items()
        ],
        rules=[
            Fact("You live in a village, and now and then spend time with a neighbour.", label="Setting"),
            Fact(
                "After a meeting you may take up one of their traits in place of yours, or stay as you are.",
                label="Choice",
            ),
        ],
        history=None
        if diary is None
        else History(columns, sentence, diary, links=[("who", "led you to take up", "adopted")]),
        situation=[
            Fact("Today you meet neighbour {who}.", {"who": partner.id}),
            Fact("Your neighbours, as they are now:"),
        ],
        view=Listing(
            {"who": "Neighbour", **{name: name.title() for name in params.names}},
            "Neighbour {who} has " + ", ".join(f"{name}: {{{name}}}" for name in params.names) + ".",
            [{"who": agent.as_seen(agent.id), **params.in_words(culture)} for agent, culture in around],
        ),
        question=Fact("Which trait do you take up from neighbour {who}?", {"who": partner.id}),
        answer=[Choice("adopt", [NOTHING, *differing]), REASON],
        fallback={"adopt": NOTHING},
        state={"differing": " ".join(differing)},
    )


def common_and_rare(params: Params) -> list[tuple[Decision, Decision]]:
    """The partner's music is that of every neighbour, or of no other."""

    def meeting(met: int, others: int) -> Decision:
        rest = (0,) * (params.features - 2)
        around = [(Agent(str(n + 2), "resident"), (1 if n == met else others, 1, *rest)) for n in range(4)]
        return decision(params, (0, 0, *rest), around, met)

    return [(meeting(met, 1), meeting(met, 0)) for met in range(4)]


scenario = Scenario(
    domain="sociology",
    description="Neighbours on a grid talk, and take over each other's cultural traits.",
    source="S-Researcher, after Axelrod (1997)",
    params=Params,
    play=play,
    ranges=lambda params: {
        "neighbour_similarity": (0, 1),
        "diversity": (0, 1),
        "regions": (1, params.size),
        "largest_region": (0, 1),
        "open_ties": (0, 1),
    },
    decisions=lambda params: round(params.rounds * params.size * (0.35 if params.homophily else 0.9)) or 1,
    contrast=Contrast("music", "when every neighbour has the partner's music than when no other has", common_and_rare),
    phrases=SHIPPED / "culture.phrases.yaml",
    beside=lambda params: {"S-Researcher: 100 agents, 100 rounds": {"neighbour_similarity": 0.24, "diversity": 0.65}},
    variants={
        "interaction_protocol": {"no_homophily": {"homophily": False}},
        "environment_structure": {"ten_traits": {"traits": 10}, "small_world": {"network": {"kind": "small_world"}}},
        "population_and_scale": {f"agents_{size}": {"agents": size} for size in (25, 225)},
    },
)
