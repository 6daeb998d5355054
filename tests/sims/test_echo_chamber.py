import random
from collections import Counter
from statistics import fmean

import networkx as nx
import numpy as np
import pytest

from socgym.core.errors import SocgymError
from socgym.sims.scenarios.echo_chamber import BANDS, Params, connect, side
from tests.support import Model, metrics_by_run, play, records


def world(seed, **params):
    users = Params(**params).populate("user", seed)
    ties = connect(users, Params(**params), random.Random(seed))
    graph = nx.Graph(ties.tolist())
    assert (graph.number_of_edges(), nx.number_of_selfloops(graph)) == (len(ties), 0)
    nx.set_node_attributes(graph, {place: user.traits["stance"] for place, user in enumerate(users)}, "stance")
    return users, graph


@pytest.mark.parametrize("hubs", ["random", "mixed", "pro", "anti"])
@pytest.mark.parametrize("seed", range(5))
def test_networks_land_in_their_bands_with_degrees_intact(seed, hubs):
    _, unswapped = world(seed, hubs=hubs, homophily="any")
    assert sorted(dict(unswapped.degree).values()) == sorted(dict(world(seed)[1].degree).values())
    assert unswapped.number_of_edges() == pytest.approx(400, abs=4)
    for band, (low, high) in BANDS.items():
        _, graph = world(seed, hubs=hubs, homophily=band)
        assert low <= nx.numeric_assortativity_coefficient(graph, "stance") <= high
        assert dict(graph.degree) == dict(unswapped.degree)


@pytest.mark.parametrize(
    ("hubs", "sides"), [("pro", {"pro": 12}), ("anti", {"anti": 12}), ("mixed", {"pro": 4, "anti": 4, "neutral": 4})]
)
def test_the_best_connected_places_go_to_the_chosen_side(hubs, sides):
    users, graph = world(0, hubs=hubs, agents=1000)
    assert Counter(side(users[place]) for place in sorted(graph, key=graph.degree)[-12:]) == sides


def test_degrees_follow_the_power_law():
    degrees = np.array([degree for _, degree in world(0, agents=10_000)[1].degree])
    assert degrees.mean() == pytest.approx(8, abs=0.05)
    assert 1 + np.log((degrees > 10).sum() / (degrees > 42).sum()) / np.log(42.5 / 10.5) == pytest.approx(2.4, abs=0.15)


def test_same_stance_targeting_raises_assortativity():
    at_random, targeted = (metrics_by_run("echo_chamber", 5, rule=rule) for rule in ("random", "same_stance"))
    assert fmean(run["stance_assortativity"] for run in at_random) == pytest.approx(0.1, abs=0.1)
    assert {(run["stance_assortativity"], run["same_group_ratio"]) for run in targeted} == {(1, 1)}


def test_metrics_agree_with_networkx_on_the_logged_interactions(tmp_path):
    result = play(Model(), tmp_path, 1, "echo_chamber")
    decisions = {(d["step"], d["actor"], d["purpose"]): d for d in records(tmp_path / "decisions.jsonl")}
    sides = {user.id: side(user) for user in Params().populate("user", 0)}
    graph = nx.MultiDiGraph()
    for (step, actor, _), record in decisions.items():
        feed = record["decision"]["view"]["rows"]
        assert len(feed) <= 5
        if record["answer"].get("action") in ("Repost", "Reply"):
            item = decisions[step, actor, "target"]["answer"]["item"] if len(feed) > 1 else 1
            graph.add_edge(actor, feed[item - 1]["who"])
        for row in feed:
            assert any((earlier, row["who"], "decide") in decisions for earlier in (step - 1, step - 2))
    nx.set_node_attributes(graph, sides, "side")
    assert result["metrics"]["stance_assortativity"] == pytest.approx(
        nx.attribute_assortativity_coefficient(graph, "side")
    )
    assert result["metrics"]["same_group_ratio"] == pytest.approx(fmean(sides[a] == sides[b] for a, b in graph.edges()))
    assert sum(purpose == "decide" for _, _, purpose in decisions) == pytest.approx(450, abs=60)


def test_without_interactions_the_metrics_are_undefined_and_not_zero(tmp_path):
    result = play(Model(), tmp_path, 2, "echo_chamber", params={"rounds": 1})
    assert (result["metrics"]["same_group_ratio"], result["undefined"]["stance_assortativity"]) == (None, 2)


def test_a_band_that_cannot_be_reached_says_how_near_it_came():
    with pytest.raises(SocgymError, match=r"band 0\.95 to 1 cannot be reached .* the nearest was"):
        world(0, agents=10, homophily=(0.95, 1), network={"mean_degree": 6})
