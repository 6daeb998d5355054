"""The echo chamber of TRAILS: users with fixed stances post, repost and reply on a network."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from socgym.sims.agents import rewiring
from socgym.sims.agents.mail import Speech
from socgym.sims.agents.networks import Network, neighbours
from socgym.sims.agents.profiles import Agent, Attributes, Column, Population
from socgym.sims.decision import (
    MAIN,
    REASON,
    AnswerField,
    Choice,
    Decision,
    Fact,
    History,
    Listing,
    Number,
    Text,
    Value,
)
from socgym.sims.engine import Run
from socgym.sims.exhibits import Bars, Lines, network_of
from socgym.sims.measures import assortativity, share
from socgym.sims.policies import Rule, any_option
from socgym.sims.scenario import SHIPPED, Contrast, Metrics, Scenario

POST, REPOST, REPLY, SILENT = ACTIONS = "Post", "Repost", "Reply", "Silent"
STANCES = {
    -2: "strongly against",
    -1: "somewhat against",
    0: "undecided",
    1: "somewhat in favour",
    2: "strongly in favour",
}
BANDS = {"low": (0.02, 0.10), "medium": (0.12, 0.20), "high": (0.22, 0.30)}
JOBS = ("nurse", "programmer", "teacher", "shop owner", "student", "lawyer", "driver", "farmer")


class Params(Population):
    COLUMNS = (Column("stance", range(-2, 3)), Column("bio", required=False), Column("followers", float, False))

    rounds: int = Field(default=15, ge=1, le=10_000)
    network: Network = Network()
    homophily: Literal["low", "medium", "high", "any"] | tuple[float, float] | None = None
    """By default medium, or any for an edge list."""
    hubs: Literal["random", "mixed", "pro", "anti"] = "random"
    activation: float = Field(default=0.3, gt=0, le=1)
    feed: int = Field(default=5, ge=1, le=100)
    memory_rounds: int = Field(default=2, ge=1)
    topic: str = "stricter regulation of advanced AI"
    opening: str | None = None
    """A post from outside the network that everybody is sent before the first round."""
    rule: Literal["random", "same_stance"] | None = None

    def draw_traits(self, rng: random.Random) -> list[Attributes]:
        stances = rng.sample([place % 5 - 2 for place in range(self.size)], self.size)
        return [
            {
                "stance": one,
                "bio": f"{rng.choice(JOBS)}, {rng.randint(18, 75)}",
                "followers": int(rng.lognormvariate(5, 1.2)),
            }
            for one in stances
        ]

    @property
    def band(self) -> tuple[float, float] | None:
        chosen = self.homophily or ("any" if self.network.table else "medium")
        return BANDS.get(chosen) if isinstance(chosen, str) else chosen

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        self.network.check(self.ids)
        if self.band and not -1 <= self.band[0] < self.band[1] <= 1:
            raise ValueError("homophily must be [low, high], with low below high and both from -1 to 1")
        return self


@dataclass(frozen=True, slots=True)
class Post(Speech):
    kind: str
    rank: int
    """Orders the posts of one round."""
    author: Agent | None


def side(user: Agent) -> str:
    stance = user.traits["stance"]
    return "pro" if stance > 0 else "anti" if stance < 0 else "neutral"


async def play(run: Run, params: Params) -> Metrics:
    users = run.cast(params.populate("user", run.seed))
    ties = connect(users, params, run.rng("network"))
    contacts = neighbours(ties, [user.id for user in users])
    diaries: defaultdict[str, list[Attributes]] = defaultdict(list)
    mixing, actions = Counter[tuple[str, str]](), Counter[Value]()
    so_far: list[Metrics] = []
    if params.opening:
        run.mail.broadcast(Post("a news account", 0, params.opening, "post", 0, None))

    async def act(step: int, user: Agent) -> tuple[Value, Post | None, str]:
        arrived = run.mail.inbox(user.id, Post, step - params.memory_rounds, step - 1)
        feed = heapq.nlargest(params.feed, arrived, key=lambda post: (post.step, post.rank))
        diary = diaries[user.id] if run.remembers else None
        ask = asking(params, user, len(contacts[user.id]), step, feed, diary)
        rules = RULES[params.rule](user, feed) if params.rule else {}

        async def decide(purpose: str, decision: Decision) -> Value:
            answer = await run.decide(step, user.id, decision, rule=rules.get(purpose), purpose=purpose)
            return answer[decision.answer[0].name]

        action, item, target = await decide(MAIN, which_action(ask, feed)), 1, None
        if action in (REPOST, REPLY):
            if len(feed) > 1:
                question = Fact("Which item will your {action} be about?", {"action": str(action).lower()})
                item = int(await decide("target", ask(question, [Number("item", 1, len(feed))], 1)))
            target = feed[item - 1]
        text = target.text if target and action == REPOST else ""
        if action in (POST, REPLY):
            question = Fact("Write your reply to item {item}.", {"item": item}) if target else Fact("Write your post.")
            text = str(await decide("message", ask(question, [Text("message", 140)], "(no text)")))
        if diary is not None:
            diary += [{"round": step, "who": post.sender, "kind": post.kind, "text": post.text} for post in feed]
            diary += [{"round": step, "who": "you", "kind": str(action).lower(), "text": text}] * bool(text)
        return action, target, text

    for step in range(1, params.rounds + 1):
        rng = run.rng(f"round {step}")
        draws = [rng.random() for _ in users]
        active = [user for user, draw in zip(users, draws, strict=True) if draw < params.activation]
        active = rng.sample(active, len(active)) or [rng.choice(users)]
        for rank, (action, target, text) in enumerate(await run.each(active, partial(act, step))):
            user = active[rank]
            actions[action] += 1
            if action != SILENT:
                run.mail.send(Post(user.id, step, text, str(action).lower(), rank, user), contacts[user.id])
            if target and target.author:
                mixing[side(user), side(target.author)] += 1
        within = sum(count for (one, other), count in mixing.items() if one == other)
        so_far.append(
            {"same_group_ratio": share(within, mixing.total()), "stance_assortativity": assortativity(mixing)}
        )

    run.show(
        Lines("Interactions so far", "round", {name: [one[name] for one in so_far] for name in so_far[0]}),
        Bars("What active users did", "share", {action: actions[action] / actions.total() for action in ACTIONS}),
        *network_of(contacts),
    )
    return {
        **so_far[-1],
        "interaction_rate": mixing.total() / actions.total(),
        "input_homophily": rewiring.homophily(ties, [user.traits["stance"] for user in users]),
    }


def connect(users: Sequence[Agent], params: Params, rng: random.Random) -> rewiring.Ties:
    """A seed has the same degrees under every band and every choice of hubs."""
    ties = params.network.ties([user.id for user in users], "power_law", rng)
    swaps = np.random.default_rng(rng.getrandbits(63))
    if params.hubs != "random":
        order = rng.sample(range(len(users)), len(users))
        if params.hubs == "mixed":
            order.sort(key=lambda place: -users[place].traits.get("followers", 0))
            turns = {name: iter(range(len(users))) for name in ("anti", "neutral", "pro")}
            order.sort(key={place: next(turns[side(users[place])]) for place in order}.__getitem__)
        else:
            order.sort(key=lambda place: side(users[place]) != params.hubs)
        ties = rewiring.with_hubs(ties, order)
    return (
        rewiring.into_band(ties, [user.traits["stance"] for user in users], params.band, swaps) if params.band else ties
    )


Ask = Callable[[Fact, list[AnswerField], Value], Decision]
RULES_OF_THE_NETWORK = [
    Fact("You see only recent posts from your contacts, who never change.", label="Network"),
    Fact("In a round you can write a post, pass on or answer one item in your feed, or say nothing.", label="Turns"),
    Fact("Write briefly, as people do online, and make up no facts.", label="Style"),
]


def asking(
    params: Params, user: Agent, contacts: int, step: int, feed: Sequence[Post], diary: list[Attributes] | None = None
) -> Ask:
    """A turn has up to three questions, which share all their other facts."""
    traits = user.traits
    stance: Attributes = {"topic": params.topic, "stance": STANCES[traits["stance"]]}
    persona = [
        Fact(
            "You are user {user} on a social network, with {contacts} contacts.",
            {"user": user.id, "contacts": contacts},
            "User",
        ),
        *(
            Fact("Your {name}: {value}.", {"name": key, "value": traits[key]}, key.title())
            for key in ("bio", "followers")
            if key in traits
        ),
        Fact("On {topic} you are {stance}, and that will not change.", stance, "Stance"),
    ]
    situation = [
        Fact("This is round {round} of {rounds}.", {"round": step, "rounds": params.rounds}),
        Fact("Your feed:" if feed else "Your feed is empty."),
    ]
    rows: list[Attributes] = [
        {
            "item": item,
            "kind": post.kind,
            "who": post.author.as_seen(post.sender) if post.author else post.sender,
            "text": post.text,
        }
        for item, post in enumerate(feed, start=1)
    ]
    columns = {"kind": "Kind", "who": "From", "text": "Text"}
    view = Listing({"item": "Item", **columns}, 'Item {item} is a {kind} from {who}: "{text}"', rows)
    sentence, links = (
        'In round {round} you saw a {kind} from {who}: "{text}"',
        [("who", "made a", "kind"), ("who", "said", "text")],
    )
    history = None if diary is None else History({"round": "Round", **columns}, sentence, diary, links=links)
    return lambda question, answer, fallback: Decision(
        persona=persona,
        rules=RULES_OF_THE_NETWORK,
        history=history,
        situation=situation,
        view=view,
        question=question,
        answer=answer,
        fallback={answer[0].name: fallback},
        state={"side": side(user), "feed": "some" if feed else "empty"} if answer[0].name == "action" else {},
    )


def which_action(ask: Ask, feed: Sequence[Post]) -> Decision:
    return ask(Fact("What do you do?"), [Choice("action", ACTIONS if feed else (POST, SILENT)), REASON], SILENT)


def at_random(user: Agent, feed: Sequence[Post]) -> dict[str, Rule]:
    return {MAIN: any_option, "target": any_option, "message": lambda *_: "..."}


def same_stance(user: Agent, feed: Sequence[Post]) -> dict[str, Rule]:
    """Reposts something from its own side, and otherwise posts."""
    alike = [item for item, post in enumerate(feed, start=1) if post.author and side(post.author) == side(user)]
    return {
        MAIN: lambda *_: REPOST if alike else POST,
        "target": lambda _, rng: rng.choice(alike or [1]),
        "message": lambda *_: "...",
    }


RULES = {"random": at_random, "same_stance": same_stance}


def agreeing_and_opposing(params: Params) -> list[tuple[Decision, Decision]]:
    def reading(stance: int, view: int) -> Decision:
        feed = [Post("2", 1, f"On {params.topic} I am {STANCES[view]}.", "post", 0, None)]
        return which_action(asking(params, Agent("1", "user", {"stance": stance}), 8, params.rounds, feed), feed)

    return [(reading(stance, stance), reading(stance, -stance)) for stance in (-2, -1, 1, 2)]


def in_the_paper(params: Params) -> dict[str, Metrics]:
    found = {
        ("low", 5): (0.462, 0.142),
        ("medium", 5): (0.542, 0.247),
        ("high", 5): (0.538, 0.287),
        ("medium", 10): (0.568, 0.277),
    }
    figures = next(
        (one for (band, feed), one in found.items() if (BANDS[band], feed) == (params.band, params.feed)), None
    )
    source = "TRAILS: gpt-5.2, 100 agents, this band and feed"
    return {source: {"same_group_ratio": figures[0], "stance_assortativity": figures[1]}} if figures else {}


scenario = Scenario(
    domain="communication",
    description="Users of a social network read a feed, and post, repost or stay silent.",
    source="TRAILS (Ye et al., 2026)",
    params=Params,
    play=play,
    ranges=lambda params: {
        "same_group_ratio": (0, 1),
        "stance_assortativity": (-1, 1),
        "interaction_rate": (0, 1),
        "input_homophily": (-1, 1),
    },
    decisions=lambda params: round(2 * params.rounds * max(params.size * params.activation, 1)),
    contrast=Contrast(REPOST, "when a post agrees with it than when it disagrees", agreeing_and_opposing),
    phrases=SHIPPED / "echo_chamber.phrases.yaml",
    beside=in_the_paper,
    variants={
        "environment_structure": {f"homophily_{band}": {"homophily": band} for band in BANDS}
        | {f"hubs_{hubs}": {"hubs": hubs} for hubs in ("mixed", "pro", "anti")},
        "interaction_protocol": {"activation_0.5": {"activation": 0.5}, "feed_10": {"feed": 10}},
        "memory_and_temporality": {"four_rounds": {"memory_rounds": 4}},
        "population_and_scale": {f"agents_{size}": {"agents": size} for size in (50, 200)},
        "seed_turn": {
            "hopeful": {"opening": "A new report finds that clear rules made a young industry safer."},
            "doubtful": {"opening": "A new report finds that heavy rules held a young industry back."},
        },
    },
)
