"""A scenario with turns, an opening, numbers for answers and no phrasebook."""

from statistics import fmean

from socgym.core.settings import Settings
from socgym.sims.decision import REASON, Decision, Fact, History, Number
from socgym.sims.scenario import Scenario


class Params(Settings):
    agents: int = 2
    opening: str = "The town may build a tram."
    last_speaks_first: bool = False


async def play(run, params):
    said = []
    speakers = [f"s{number}" for number in range(params.agents)]
    for step in (1, 2, 3):
        for speaker in reversed(speakers) if params.last_speaks_first else speakers:
            decision = Decision(
                persona=[Fact("You live in the town."), Fact("You pay its taxes.")],
                rules=[Fact(params.opening)],
                history=History({"who": "Speaker", "support": "Support"}, "{who} said {support}.", list(said)),
                question=Fact("How strongly do you support it?"),
                answer=[Number("support", 0, 10), REASON],
                fallback={"support": 5},
            )
            said.append({"who": speaker, "support": (await run.decide(step, speaker, decision))["support"]})
    return {"support": fmean(turn["support"] for turn in said)}


scenario = Scenario(
    domain="politics",
    params=Params,
    play=play,
    ranges=lambda params: {"support": (0, 10)},
    variants={
        "seed_turn": {"question": {"opening": "Should the town build a tram?"}},
        "turn_order": {"backwards": {"last_speaks_first": True}},
        "population_and_scale": {"four": {"agents": 4}},
    },
)
