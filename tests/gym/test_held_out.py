import shutil

import pytest

from socgym import gym
from socgym.core.copies import KEPT
from socgym.core.errors import SocgymError
from socgym.core.stage import read_stage

SUITE = """
scenario: prisoners_dilemma
params: {rounds: 2}
seeds: 3
seen: {plain: {}, marked: {delimiter: markdown}}
held_out: {story: {history: narrative}, listed: {question: menu, delimiter: markdown}}
perturbations: {memory: {variants: {told: {wording.history: narrative, wording.rules: prose}}}}
"""


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    home = tmp_path_factory.mktemp("held-out")
    (home / "suite.yaml").write_text(SUITE)
    gym.audit(home / "suite.yaml", "scripted:random", home / "audit")
    return home / "audit/cells"


def refuses(folder, why, **options):
    with pytest.raises(SocgymError, match=f"holds out.*{why}"):
        gym.train(folder, **options)


@pytest.mark.parametrize("cell", ["story", "told"])
def test_a_cell_in_a_held_out_family_is_judged_and_never_trained_on(cells, tmp_path, cell):
    gym.judge(cells / cell)
    copy = shutil.copytree(cells / cell, tmp_path / "renamed")
    shutil.rmtree(cells / cell / KEPT)  # as in an audit from before cells were marked
    for folder in (cells / cell, copy):
        refuses(folder, "history narrative")
        with pytest.raises(SocgymError, match="holds out"):
            gym.export(folder, dataset=True)


def test_a_seen_cell_is_not_put_in_held_out_words(cells, tmp_path):
    gym.judge(cells / "plain")
    assert "narrative" not in {one["history"] for one in read_stage(cells / "plain/judge").config["panel"]}
    assert gym.export(cells / "plain", dataset=True)
    (other := tmp_path / "other.yaml").write_text(
        "scenario: prisoners_dilemma\nseen: {a: {}, b: {delimiter: markdown}, c: {question: menu}}\n"
        "seen_families: {history: [table, narrative]}"
    )
    refuses(cells / "plain", "history narrative", suite=other)
    gym.judge(cells / "marked", suite=other)
    refuses(cells / "marked", "question menu")
