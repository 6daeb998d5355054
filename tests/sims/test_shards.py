import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym.sims.condition import Condition
from socgym.sims.shards import Shard
from socgym.sims.simulation import simulate_shard
from tests.support import Model, play, records


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 9)), min_size=1, max_size=6), st.integers(1, 12))
def test_shards_share_out_every_run_once_and_evenly(sizes, count):
    simulations = [range(first, first + length) for first, length in sizes]
    shares = [list(Shard(index, count).share(simulations)) for index in range(count)]
    assert [[seed for part in parts for seed in part] for parts in zip(*shares, strict=True)] == list(
        map(list, simulations)
    )
    loads = [sum(map(len, share)) for share in shares]
    assert max(loads) - min(loads) <= 1


@pytest.mark.parametrize("mode", ["choice", "free"])
def test_sharded_runs_give_the_same_records_and_no_call_is_made_twice(tmp_path, mode):
    whole, model = Model(), Model()
    expected = play(whole, tmp_path / "whole", seeds=7, mode=mode)
    simulations = [(Condition(scenario="prisoners_dilemma", mode=mode), model, range(7), tmp_path / "shared")]
    for shard in (Shard(1, 2), Shard(1, 3), Shard(2, 3)):
        asyncio.run(simulate_shard(simulations, shard))
    assert 0 < model.calls < whole.calls
    assert play(model, tmp_path / "shared", seeds=7, mode=mode) == expected
    assert model.calls == whole.calls
    for log in (tmp_path / "whole").glob("*.jsonl"):
        assert records(tmp_path / "shared" / log.name) == records(log)


def test_another_models_shard_is_never_replayed(tmp_path):
    other, model = Model(), Model()
    other.identity = {"name": "other"}
    asyncio.run(simulate_shard([(Condition(scenario="prisoners_dilemma"), other, range(4), tmp_path)], Shard(0, 1)))
    play(model, tmp_path)
    assert model.calls == other.calls
