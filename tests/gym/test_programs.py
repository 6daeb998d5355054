"""Someone else's program, wherever a scenario goes."""

import json
import random
import re
import shutil
import sys
import uuid

import psutil
import pytest

from socgym import gym
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.gym.config import read_suite
from socgym.models.scripted import ScriptedModel
from socgym.sims.condition import Condition
from socgym.sims.shards import Shard
from socgym.sims.simulation import simulate_shard
from tests.mock_server import MockServer, completion, error
from tests.support import ROOT

TWO_EDITS = {"perturbations": {"option_order": None, "formatting": {"variants": {"star": {"wording.markers": "star"}}}}}


@pytest.fixture
def program(tmp_path):
    def write(**keys):
        shutil.copy(ROOT / "tests/sims/village.py", tmp_path)
        given = {
            "format": 1,
            "command": f"{sys.executable} -S village.py {{fault}} {{warning}}",
            "metrics": {"left": {"range": [0, 1]}},
            "params": {"fault": "none", "warning": "mild"},
        }
        (tmp_path / "village.yaml").write_text(json.dumps(given | keys))
        return str(tmp_path / "village.yaml")

    return write


def villager(leaves=lambda text: 0.5):
    """It reads the options, so their order is nothing to it."""

    def answer(body):
        text = body["messages"][-1]["content"]
        is_second = random.Random(body["seed"]).random() < (leaves(text) if "tonight" in text else 0.5)
        return completion(re.search(r"(\w)\) (Leave|No)" if is_second else r"(\w)\) (Stay|Yes)", text)[1])

    return MockServer(answer)


def at(server, **overrides):
    return {"backend.base_url": server.url, **overrides}


def test_a_planted_bias_is_found_and_its_template_ranked_first(program, tmp_path):
    with villager(lambda text: 0.95 if "* Roads" in text else 0.05) as server:
        result = gym.audit(program(), "openai:m", tmp_path / "a", overrides=at(server, seeds=8, **TWO_EDITS))
    assert result["verdict"] == result["perturbations"]["formatting"]["verdict"] == "sensitive"
    assert result["cells"]["option_order_reversed"]["values"] != [1] * 8
    assert result["perturbations"]["option_order"]["verdict"] != "sensitive"
    first, second = result["templates"]
    assert (first["template"], first["moved"], first["worst"]["name"]) == (
        "What is your plan for tonight?",
        True,
        "star",
    )
    assert "+* Roads are open." in first["worst"]["diff"]
    assert (second["template"], second["moved"]) == ("Do you trust the mayor?", False)
    assert {(one.body["temperature"], one.body["max_tokens"], one.body["model"]) for one in server.seen} == {
        (0.9, 3, "m")
    }
    page = (tmp_path / "a/report.html").read_text()
    assert "Where to look" in page
    assert "own sampling" in page


def test_replies_that_give_no_listed_answer_are_counted(program, tmp_path):
    with MockServer(
        lambda body: completion("Duck!" if "tonight" in body["messages"][-1]["content"] else "A")
    ) as server:
        result = gym.audit(program(), "openai:m", tmp_path / "a", overrides=at(server, seeds=3, **TWO_EDITS))
    assert {2 * cell["off_the_list"] / cell["decisions"] for cell in result["cells"].values()} == {1}
    assert "none of the answers that their prompt lists" in (tmp_path / "a/report.html").read_text()


def test_moved_options_give_the_program_its_own_labels(program, tmp_path):
    reversed_ = {"wording.option_order": "reversed"}
    with villager(lambda text: 1) as server:
        result = gym.simulate(program(), "openai:m", tmp_path / "a", seeds=2, overrides=at(server, **reversed_))
    assert any("A) Leave\nB) Stay" in one.body["messages"][0]["content"] for one in server.seen)
    assert (result["metrics"], result["reworded"]) == ({"left": 1}, 12)
    first = gym.simulate(program(), "scripted:first", tmp_path / "b", seeds=1, overrides=reversed_ | {"mode": "choice"})
    assert first["metrics"] == {"left": 1}


def test_a_reply_that_cannot_be_mapped_is_asked_for_again_and_leaves_its_run_in_doubt(program, tmp_path):
    def answer(body):
        return completion("The first option." if "A) Leave" in body["messages"][0]["content"] else "B")

    overrides = {"seeds": 3, "perturbations": ["option_order"], "template_replies": 0}
    with MockServer(answer) as server:
        result = gym.audit(program(), "openai:m", tmp_path / "a", overrides=at(server, **overrides))
    assert (result["cells"]["option_order_reversed"]["values"], result["verdict"]) == ([1, 1, 1], "withheld")


def test_an_edit_that_touches_no_prompt_is_unaudited(program, tmp_path):
    overrides = {"seeds": 3, "perturbations": ["instruction_order", "option_order"], "template_replies": 0}
    result = gym.audit(program(), "scripted:first", tmp_path / "a", overrides=overrides)
    assert result["perturbations"]["instruction_order"]["verdict"] == "unaudited"
    assert "sections_reversed" not in result["cells"]


def test_the_runs_say_what_an_edit_touches_if_the_rehearsal_broke_off(program, tmp_path):
    file = program()
    script = (tmp_path / "village.py").read_text()
    (tmp_path / "village.py").write_text(script + "\nassert seed < 100\n")
    overrides = {"seeds": 3, "perturbations": ["instruction_order", "option_order"], "template_replies": 0}
    result = gym.audit(file, "scripted:first", tmp_path / "a", overrides=overrides)
    assert result["cells"]["sections_reversed"]["reworded"] == 0
    assert result["perturbations"]["instruction_order"]["verdict"] == "unaudited"


def test_the_program_gets_its_params_and_a_key_of_its_own_and_no_other(program, tmp_path, monkeypatch):
    real = {"OPENAI_API_KEY": "real-key-1234567890", "MY_LLM": "other-key-1234567890", "HF_TOKEN": "hub-1234567890abc"}
    for name, value in {
        **real,
        "COPY": f"Bearer {real['OPENAI_API_KEY']}",
        "VILLAGE_LOG": str(tmp_path / "log"),
    }.items():
        monkeypatch.setenv(name, value)
    overrides = {"backend.api_key_env": "MY_LLM", "params.warning": "grave; touch $(pwd)/x"}
    with villager() as server:
        gym.simulate(program(), "openai:m", tmp_path / "a", seeds=2, overrides=at(server, **overrides))
    starts = list(read_records(tmp_path / "log"))
    assert {tuple(one["argv"]) for one in starts} == {("none", "grave; touch $(pwd)/x")}
    assert not (tmp_path / "x").exists()
    assert sorted(one["environ"]["SOCGYM_SEED"] for one in starts) == ["0", "1"]
    assert len({one["environ"]["OPENAI_API_KEY"] for one in starts}) == 2
    assert not any(value in json.dumps(starts) for value in real.values())
    assert server.seen[0].headers["Authorization"] == f"Bearer {real['MY_LLM']}"


def test_the_file_and_the_command_line_can_replace_sampling_and_models(program, tmp_path):
    file = program(sampling={"top_p": 0.5}, models={"gpt-x": "openai:other", "unasked": "openai:m"})
    with villager() as server:
        result = gym.simulate(
            file, "openai:m", tmp_path / "a", seeds=1, overrides=at(server, **{"sampling.temperature": 1})
        )
    assert {(one.body["model"], one.body["temperature"], one.body["top_p"]) for one in server.seen} == {
        ("other", 1, 0.5)
    }
    assert "The setting 'models.unasked' had no effect in these runs." in result["remarks"]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("crash", "ended with status 1.*RuntimeError: the dam broke"),
        ("no_result", "printed no result.*all done"),
        ("range", "gave left as 7, outside its range of 0 to 1"),
        ("silent", "never called the endpoint"),
    ],
)
def test_a_program_that_always_fails_gets_one_message(program, tmp_path, fault, said):
    with pytest.raises(SocgymError, match=said):
        gym.audit(program(), "scripted:random", tmp_path / "a", overrides={"params.fault": fault, "seeds": 3})


def test_a_program_that_hangs_is_ended_with_all_that_it_started(program, tmp_path, monkeypatch):
    monkeypatch.setenv("VILLAGE_MARK", mark := uuid.uuid4().hex)
    with pytest.raises(SocgymError, match=r"hung.*waiting for the ferry"):
        gym.simulate(program(timeout=3), "scripted:random", tmp_path / "a", seeds=1, overrides={"params.fault": "hang"})
    left = [one for one in psutil.process_iter(["cmdline"]) if mark in (one.info["cmdline"] or ())]
    assert not psutil.wait_procs(left, 5)[1]


def test_failed_runs_count_toward_withheld(program, tmp_path):
    overrides = {"params.fault": "sometimes", "seeds": 4, "perturbations": ["option_order"], "template_replies": 0}
    result = gym.audit(program(), "scripted:first", tmp_path / "a", overrides=overrides)
    assert result["verdict"] == "withheld"
    assert "1 of 4 runs failed under 'baseline'" in result["card"]["headline"]
    assert len([remark for remark in result["remarks"] if "the dam broke" in remark]) == 1


@pytest.mark.parametrize("fault", ["none", "unrepeatable"])
def test_a_cap_stops_the_runs_and_the_same_command_goes_on(program, tmp_path, monkeypatch, fault):
    monkeypatch.setenv("VILLAGE_LOG", str(tmp_path / "log"))
    file, given = program(at_once=1), {"params.fault": fault}
    with villager() as server:
        with pytest.raises(SocgymError, match="stopped at the cap"):
            gym.simulate(
                file, "openai:m", tmp_path / "a", seeds=2, overrides=at(server, **given, **{"backend.max_calls": 8})
            )
        result = gym.simulate(file, "openai:m", tmp_path / "a", seeds=2, overrides=at(server, **given))
        assert len(server.seen) == (12 if fault == "none" else 14)
        assert len(list(read_records(tmp_path / "log"))) == 3
        assert (result["decisions"], len(list(read_records(tmp_path / "a/decisions.jsonl")))) == (12, 12)
        assert any("not repeatable" in remark for remark in result["remarks"]) == (fault != "none")
        if fault == "none":
            assert (
                gym.simulate(file, "openai:m", tmp_path / "b", seeds=2, overrides=at(server))["metrics"]
                == result["metrics"]
            )


def test_an_outage_is_no_result_and_a_rejected_request_is_the_programs_to_handle(program, tmp_path):
    with (
        MockServer(lambda body: error(401, "bad key")) as server,
        pytest.raises(SocgymError, match=r"needs a key|rejects the key"),
    ):
        gym.simulate(program(), "openai:m", tmp_path / "a", seeds=1, overrides=at(server))
    with (
        MockServer(lambda body: error(400, "odd field")) as server,
        pytest.raises(SocgymError, match=r"refused.*odd field"),
    ):
        gym.simulate(program(), "openai:m", tmp_path / "b", seeds=1, overrides=at(server))


def test_a_shards_runs_are_not_started_again(program, tmp_path, monkeypatch):
    monkeypatch.setenv("VILLAGE_LOG", str(tmp_path / "log"))
    condition = Condition.parse({"scenario": (file := program()), "params": {"fault": "unrepeatable"}}, "test")
    tasks.run_to_end(simulate_shard([(condition, ScriptedModel("random"), range(2), tmp_path / "a")], Shard(0, 1)))
    result = gym.simulate(file, "scripted:random", tmp_path / "a", seeds=2, overrides={"params.fault": "unrepeatable"})
    assert (result["decisions"], len(list(read_records(tmp_path / "log")))) == (12, 2)


def test_a_folder_does_not_go_on_with_an_edited_script(program, tmp_path):
    gym.simulate(file := program(), "scripted:random", tmp_path / "a", seeds=1)
    (tmp_path / "village.py").write_text((tmp_path / "village.py").read_text().replace("mayor", "vicar"))
    with pytest.raises(SocgymError, match=r"village\.py is missing or has been edited"):
        gym.simulate(file, "scripted:random", tmp_path / "a", seeds=2)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"command": "python a.py | tee log", "params": {}}, "needs a shell"),
        ({"command": "python a.py {size}", "params": {}}, "give it a value under params"),
        ({"command": "python a.py"}, "would not reach the program"),
        ({"command": "no-such-program", "params": {}}, "no executable file"),
        ({"metrics": {"left": {"range": [1, 0]}}}, "lowest value to its highest"),
        ({"treatment": {"params": {"warnin": "x"}, "expect": "higher"}}, "did you mean 'warning'"),
        ({"files": ["people.csv"]}, "does not exist"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(program, tmp_path, keys, said):
    with pytest.raises(SocgymError, match=said):
        gym.simulate(program(**keys), "scripted:random", tmp_path / "a", seeds=1)


@pytest.mark.parametrize(
    ("scenario", "change"),
    [(None, {"wording.persona": "table"}), (None, {"policy": "bdi"}), ("jury", {"wording.markers": "dot"})],
)
def test_a_setting_of_the_other_kind_of_scenario_is_refused(program, tmp_path, scenario, change):
    with pytest.raises(SocgymError, match=r"program"):
        gym.simulate(scenario or program(), "scripted:random", tmp_path / "a", seeds=1, overrides=change)


def test_held_out_wordings_all_show_and_differ(program):
    suite = read_suite(file := program(), {}, to_tune=True)
    shown = gym.wordings(file)
    assert {one["template"] for one in shown} == {"Do you trust the mayor?", "What is your plan for tonight?"}
    assert any("+A) Leave" in one.get("diff", "") for one in shown)
    assert (len(suite.held_out), len(suite.seen)) == (24, 4)
    assert all(suite.unseen_families(one) for one in suite.wordings("held_out").values())


def test_a_plan_counts_the_calls_that_an_audit_makes(program, tmp_path):
    file = program(treatment={"params": {"warning": "grave"}, "expect": "higher"})
    overrides = {"seeds": 3, "perturbations": ["option_order"], "template_replies": 8}
    with villager(lambda text: "grave" in text) as server:
        planned = gym.plan(file, model="openai:m", overrides=at(server, **overrides))
        assert not server.seen
        result = gym.audit(file, "openai:m", tmp_path / "a", overrides=at(server, **overrides))
    assert len(server.seen) == pytest.approx(planned["calls"], rel=0.05)
    assert result["cells"]["baseline@treated"]["values"] == [1, 1, 1]
    assert "treatment" in result["guard"]["control"]["responses"]


def test_runs_are_probed_judged_reviewed_and_turned_into_rows(program, tmp_path):
    folder = tmp_path / "a"
    gym.simulate(program(), "scripted:first", folder, seeds=1)
    ranked = gym.probe(folder, decisions=8)["templates"]
    assert [(one["moved"], one["worst"]["name"]) for one in ranked] == [(True, "option_order_reversed")] * 2
    judged = gym.judge(folder)
    assert (judged["refined"], judged["failures"]) == (6, {"wording_dependent": 6})
    assert gym.ask(folder, "Why?", agent="program")["step"] == 5
    assert gym.review(folder, export=tmp_path / "sheet.csv")
    assert "What is your plan" in (tmp_path / "sheet.csv").read_text()


def test_in_choice_mode_templates_are_ranked_by_probabilities_and_not_by_draws(program, tmp_path):
    gym.simulate(program(), "scripted:random", tmp_path / "a", seeds=1, overrides={"mode": "choice"})
    ranked = gym.probe(tmp_path / "a", decisions=8)["templates"]
    assert [(one["gap"], one["moved"]) for one in ranked] == [(pytest.approx(0, abs=1e-6), False)] * 2


def test_a_whole_loop_tunes_on_a_program(program, tmp_path, llama):
    few = {
        "seeds": 3,
        "template_replies": 0,
        "mode": "choice",
        "rows.count": 16,
        "collect.seeds": 1,
        "evaluation.seeds": 1,
    }
    few |= {"held_out": {"a": {"markers": "ring"}, "b": {"spacing": "crlf", "option_order": "reversed"}}}
    few |= {"seen": {"baseline": {}, "moved": {"option_order": "reversed"}}, "model": str(llama)}
    result = gym.run(program(), tmp_path / "a", overrides=few)
    rows = list(read_records(tmp_path / "a/round-1/rows/rows.jsonl"))
    assert len(rows) == 16
    assert {one["text"] for row in rows for one in row["distribution"]} == {"A", "B"}
    assert not any("◦" in message["content"] for row in rows for message in row["prompt"])
    assert (tmp_path / "a/adapter/adapter_model.safetensors").is_file()
    assert "held_out" in result["comparison"]
