import asyncio
import json
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_json
from socgym.models.base import GenerateRequest, Sampling, ScoreRequest
from socgym.models.opening import open_model
from socgym.models.settings import BackendSettings
from tests.servers.installing import install_vllm
from tests.support import REAL_MODEL, C, D, ask, prompt_for
from tests.tiny_models import save_adapter, save_tiny_model

pytestmark = pytest.mark.servers

ON_A_PROCESSOR = {
    "TORCH_COMPILE_DISABLE": "1",
    "TRITON_INTERPRET": "1",
    "CUDA_VISIBLE_DEVICES": "",  # or vLLM turns Triton off, for want of a driver
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
}
FLAGS = ["--enforce-eager", "-cc", '{"custom_ops":["none"]}', "--distributed-executor-backend", "uni"]
# In the baseline wording this model is all but certain, and any two results would agree.
REQUESTS = [prompt_for(past, option_order="reversed").score_request() for past in ([], [(C, C)], [(C, C), (D, C)])]
REQUESTS.append(
    prompt_for(option_order="reversed", question="lettered").score_request(sampling=Sampling(temperature=0.3))
)
REQUESTS.append(ScoreRequest(REQUESTS[0].messages, '{"action": "', ["Give all of it", "Give none of it", "Walk away"]))
# A random adapter leaves the options so little that rounding decides which spellings are followed.
AS_SHOWN = [replace(request, spellings=None) for request in REQUESTS]


@pytest.fixture
def vllm(monkeypatch):
    for name, value in ON_A_PROCESSOR.items():
        monkeypatch.setenv(name, value)
    yield {"command": str(install_vllm()), "max_model_len": 2048, "flags": FLAGS}
    assert not [child for child in psutil.Process().children(recursive=True) if "vllm" in " ".join(child.cmdline())]


def chances(backend, requests=REQUESTS):
    return [scores.probabilities + (scores.sampled or []) for scores in ask(backend.score, requests)]


def local_chances(adapter=None):
    with open_model(REAL_MODEL, BackendSettings(), adapter) as backend:
        return chances(backend, AS_SHOWN)


def assert_agree(served, local):
    assert any(0.05 < one[0] < 0.95 for one in local)
    assert served == [pytest.approx(one, abs=0.01) for one in local]
    print("largest difference", max(abs(one[0] - other[0]) for one, other in zip(served, local, strict=True)))


def test_probabilities_and_replies_agree_with_transformers(vllm, monkeypatch):
    prompt = prompt_for()
    greedy = GenerateRequest(prompt.messages, Sampling(temperature=0, max_tokens=8), 0)
    with open_model(REAL_MODEL, BackendSettings()) as backend:
        expected, reply = chances(backend), asyncio.run(backend.generate(greedy))
    with open_model(f"vllm:{REAL_MODEL}", BackendSettings(vllm=vllm)) as backend:
        assert_agree(chances(backend), expected)
        assert asyncio.run(backend.generate(greedy)).text == reply.text
        short = prompt_for(output="answer_only")
        held = asyncio.run(backend.generate(GenerateRequest(short.messages, Sampling(), 0, short.schema, True)))
        assert held.text == json.dumps(short.parse(held.text))

        # The same server, as a user's own.
        monkeypatch.setenv("OPENAI_API_KEY", backend._process.key)
        outside = BackendSettings(base_url=backend._process.url)
        with open_model("openai:base", outside) as served:
            assert_agree(chances(served), expected)
        checks = gym.doctor("openai:base", overrides={"backend.base_url": outside.base_url})
        assert [check["ok"] for check in checks[-3:]] == [True] * 3
        too_long = GenerateRequest([{"role": "user", "content": "zq " * 3000}], Sampling(), 0)
        with pytest.raises(SocgymError, match="longer than the context"):
            asyncio.run(backend.generate(too_long))


def test_an_adapter_is_active_and_agrees_with_transformers(vllm, tmp_path):
    save_adapter(REAL_MODEL, tmp_path, init_lora_weights=False, lora_alpha=20)
    expected = local_chances(tmp_path)
    assert max(abs(tuned[0] - base[0]) for tuned, base in zip(expected, local_chances(), strict=True)) > 0.05
    with open_model(f"vllm:{REAL_MODEL}", BackendSettings(vllm=vllm), tmp_path) as backend:
        assert_agree(chances(backend, AS_SHOWN), expected)


def test_a_failed_start_shows_the_servers_own_error(vllm, tmp_path):
    with pytest.raises(SocgymError, match=r"vLLM did not start: .*max_model_len \(100000\)"):
        overrides = {"backend.vllm": vllm | {"max_model_len": 100_000}}
        gym.simulate("prisoners_dilemma", f"vllm:{REAL_MODEL}", tmp_path, overrides=overrides)


def test_a_whole_loop_runs_through_vllm_which_is_gone_while_training(vllm, tmp_path, monkeypatch):
    from socgym.gym.loop import steps as training

    def train_alone(*arguments):
        assert not [child for child in psutil.Process().children(recursive=True) if "serve" in child.cmdline()]
        return train(*arguments)

    train = training.train
    monkeypatch.setattr(training, "train", train_alone)
    model = save_tiny_model("llama", tmp_path / "model", hidden_size=256, initializer_range=0.05)
    overrides = {"model": f"vllm:{model}", "backend.vllm": vllm, "wandb.mode": "disabled"}
    overrides |= {"params.rounds": 2, "guard_pairs": 1, "free_replies": 0, "evaluation.seeds": 0}
    summary = gym.run(Path(__file__).parents[1] / "gym/tiny.yaml", tmp_path / "run", overrides=overrides)
    assert summary == read_json(tmp_path / "run/summary.json")
    assert len({summary[when]["cells"]["baseline"]["distance_from_people"] for when in ("before", "after")}) == 2
    assert set(summary["usage"]["models"]) == {"base", f"adapter-{summary['after']['model']['adapter']}"}
