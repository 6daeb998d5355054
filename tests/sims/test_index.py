import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym.core import records
from socgym.core.errors import SocgymError
from socgym.sims.index import StillIndexing, index_of


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tmp_path):
    monkeypatch.setattr(records, "PART_BYTES", 400)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def append(log, written):
    with records.RecordLog(log) as writer:
        for record in written:
            writer.append(record)


RECORDS = st.fixed_dictionaries(
    {
        "run": st.integers(0, 2),
        "step": st.integers(0, 2),
        "actor": st.sampled_from(["A", "é"]),
        "purpose": st.just("decide"),
        "answer": st.fixed_dictionaries({"a": st.integers(-5, 5) | st.text(st.characters(), max_size=100)}),
    }
)


@given(st.lists(RECORDS, max_size=15), st.lists(RECORDS, max_size=15))
def test_the_index_finds_what_a_full_read_finds_as_the_log_grows(earlier, later):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "decisions.jsonl"
        for written in (earlier, later):
            append(log, written)
            with log.open("ab") as file:
                file.write(b'{"run": 1, "torn')
            expected = [one for one in records.read_records(log) if (one["run"], one["actor"]) == (1, "é")]
            assert index_of(log).records(run=1, actor="é") == expected


def test_indexing_can_be_cut_short_and_is_done_once(tmp_path):
    append(log := tmp_path / "calls.jsonl", [{"run": 0, "step": n, "actor": "A", "purpose": "p"} for n in range(40)])
    with pytest.raises(StillIndexing):
        index_of(log, seconds=-1)
    index_of(log)
    assert len(index_of(log, seconds=-1).find(run=0)) == 40


def test_a_log_that_moves_on_never_gives_another_record(tmp_path):
    written = [{"run": 0, "step": n, "actor": "A", "purpose": "p"} for n in range(12)]
    append(log := tmp_path / "calls.jsonl", written[:1])
    index = index_of(log)
    append(log, written[1:])
    with pytest.raises(SocgymError, match="try again"):
        index.records(step=0)


def test_threads_index_one_log_at_once(tmp_path):
    append(log := tmp_path / "calls.jsonl", [{"run": 0, "step": n, "actor": "A", "purpose": "p"} for n in range(99)])
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(lambda _: len(index_of(log).find()), range(8))) == {99}
