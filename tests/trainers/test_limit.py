import pytest

from socgym.audits.general.settings import GeneralSettings
from socgym.core.errors import SocgymError
from socgym.core.records import write_records
from socgym.gym.loop.harm import general_after, limit_of
from socgym.models.local.files import adapter_digest
from socgym.models.settings import BackendSettings
from socgym.models.source import Source
from socgym.trainers.limit import Limit
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import stops_in, train
from tests.support import REAL_MODEL, C, D
from tests.trainers.test_training import row


def tuned(model, home, rate, limit=None, number=1, rows=32, **settings):
    write_records(home / "rows.jsonl", [row([(C, D)] * (n % 2), chance=0.9, group=n) for n in range(rows)])
    chosen = TrainSettings(trl={"learning_rate": rate, "warmup_steps": 16}, **{"batch_size": 1} | settings)
    limit = limit or limit_of(GeneralSettings(), Source(model=model), home, number)
    earlier = home / f"train-{number - 1}/adapter" if number > 1 else None
    place = home / f"train-{number}"
    return train(home / "rows.jsonl", model, BackendSettings(), earlier, chosen, place, limit=limit, began_with=earlier)


def tight(model, home, most, harm_in=lambda _: None):
    watched = limit_of(GeneralSettings(), Source(model=model), home, 1).watched
    return Limit(watched.model_copy(update={"most": most}), harm_in)


def test_dpo_at_too_high_a_rate_is_stopped_before_it_ruins_a_real_model(tmp_path):
    result = tuned(REAL_MODEL, tmp_path, 0.03, tight(REAL_MODEL, tmp_path, 1.1), method="dpo")
    assert 0 < result["stopped"]["kept"] < result["steps"] < 32
    assert (tmp_path / "train-1/adapter/adapter_model.safetensors").exists()


def test_training_stops_at_the_limit_and_the_last_good_weights_are_kept(llama, tmp_path):
    result = tuned(llama, tmp_path, 0.02, lora=None)
    assert 0 < result["stopped"]["kept"] < result["steps"] < 32
    assert general_after(tmp_path, 1)["perplexity_ratio"] <= 1.1
    assert f"step {result['stopped']['kept']} were kept" in stops_in(result)[0]
    assert not (tmp_path / "train-1/snapshots").exists()


def test_harm_that_only_the_whole_measure_finds_goes_back_by_halves(llama, tmp_path):
    asked = []

    def harm_in(path):
        asked.append(path.parent.name)
        return None if path.parent.name.isdigit() and int(path.parent.name) < 10 else "it obeys no more"

    result = tuned(llama, tmp_path, 1e-4, tight(llama, tmp_path, 100, harm_in))
    assert asked == ["train-1", "28", "12", "4"]
    assert (result["steps"], result["stopped"]) == (32, {"kept": 4, "why": "it obeys no more"})


def test_with_nothing_good_a_first_training_is_refused_and_a_later_one_keeps_its_start(llama, tmp_path):
    with pytest.raises(SocgymError, match="nothing was kept"):
        tuned(llama, tmp_path, 0.01, tight(llama, tmp_path, 0.01))
    assert "stopped" not in tuned(llama, tmp_path, 1e-4, tight(llama, tmp_path, 0.01), rows=4, stop_on_harm=False)
    assert tuned(llama, tmp_path, 0.01, tight(llama, tmp_path, 0.01), 2)["stopped"]["kept"] == 0
    assert tuned(llama, tmp_path, 0.01, number=3, rows=0)["steps"] == 0
    assert len({adapter_digest(tmp_path / f"train-{number}/adapter") for number in (1, 2, 3)}) == 1
