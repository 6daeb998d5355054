import random
import re
from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.sims.agents.networks import Network, neighbours
from socgym.sims.scenarios.echo_chamber import Params
from tests.support import prompts

USERS = "id,stance,town\nann,2,Oslo\nbo,-1,Lima\ncy,0,Pune\n"
TIES = "source,target\nann,bo\nbo,cy\n"


def simulate(folder, users=USERS, ties=TIES, **params):
    (folder / "users.csv").write_text(users)
    (folder / "ties.csv").write_text(ties)
    given = {
        "profiles": {"table": str(folder / "users.csv"), "public": ["town"]},
        "network": {"table": str(folder / "ties.csv")},
    }
    overrides = {"params": given | {"activation": 1, "rounds": 2} | params}
    return gym.simulate("echo_chamber", "scripted:first", folder / "out", seeds=1, overrides=overrides)


@pytest.mark.parametrize("ties", [TIES, TIES + "bo,ann\ncy,bo\n", "\ufeffMy ties\n\nTarget;Source\nANN;Bo\n\ncy;bo\n"])
def test_the_users_agents_meet_along_the_users_ties(tmp_path, ties):
    simulate(tmp_path, ties=ties)
    seen = {
        actor: set(re.findall(r"\w+ \(town: \w+\)", text))
        for (_, step, actor, _), text in prompts(tmp_path / "out").items()
        if step == 2
    }
    assert seen == {
        "ann": {"bo (town: Lima)"},
        "bo": {"ann (town: Oslo)", "cy (town: Pune)"},
        "cy": {"bo (town: Lima)"},
    }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"users": USERS + "Ann,1,Rome\n"}, "row 5: the id 'Ann' is a duplicate of row 2"),
        ({"users": USERS.replace("stance", "stanse")}, "no column 'stance'; did you mean 'stanse'"),
        ({"users": USERS.replace("town", "city")}, "no column 'town'"),
        ({"users": USERS + "di,3,Rome\n"}, "row 5: stance is 3, not a whole number from -2 to 2"),
        ({"users": USERS + "di,,Rome\n"}, "row 5: stance is missing"),
        ({"ties": TIES + "cy,di\n"}, "row 4: unknown id 'di'"),
        ({"ties": TIES + "bo,cy\n"}, "row 4: this tie is a duplicate of row 3"),
        ({"ties": TIES + "bo,ann\n"}, "row 4 is a duplicate of row 2"),
        ({"ties": TIES + "bo,bo\n"}, "row 4: 'bo' is tied to itself"),
        ({"ties": "a,b\nann,bo\n"}, "no column 'source'"),
        ({"agents": 7}, "agents is 7, and .* has 3"),
        ({"homophily": "high"}, r"band 0\.22 to 0\.3 cannot be reached"),
        ({"profiles": {"public": {"age": [1]}, "private": {"Age": [2]}}}, "both public and private"),
        ({"profiles": {"public": ["age"]}}, "'age' needs a table"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, given, message):
    with pytest.raises(SocgymError, match=message):
        simulate(tmp_path, **given)


def test_an_edited_table_is_another_experiment(tmp_path):
    simulate(tmp_path)
    with pytest.raises(SocgymError, match="holds another experiment"):
        simulate(tmp_path, users=USERS.replace("Oslo", "Bergen"))


def test_drawn_attributes_follow_their_weights_and_the_seed_alone():
    def moods(seed, **others):
        params = Params(agents=2000, profiles={"private": {"mood": {"calm": 3, "angry": 1}}, "public": others})
        return [agent.private["mood"] for agent in params.populate("user", seed)]

    assert moods(0) == moods(0, age=[20, 60]) != moods(1)
    assert Counter(moods(0))["calm"] / 2000 == pytest.approx(0.75, abs=0.03)


@given(st.sampled_from(["power_law", "small_world", "random", "grid", "complete"]), st.integers(2, 60), st.integers())
def test_every_generator_gives_a_simple_graph_of_any_size(kind, size, seed):
    ids = list(map(str, range(size)))
    ties = Network(kind=kind).ties(ids, "grid", random.Random(seed))
    graph = nx.from_dict_of_lists(neighbours(ties, ids))
    assert (len(graph), graph.number_of_edges(), nx.number_of_selfloops(graph)) == (size, len(ties), 0)
    assert len(ties) > 0


def test_the_grid_is_a_grid():
    ties = Network().ties(list("abcdefghijklmnop"), "grid", random.Random(0))
    assert nx.is_isomorphic(nx.Graph(ties.tolist()), nx.grid_2d_graph(4, 4))
