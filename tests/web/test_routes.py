import re
import shutil

import psutil
import pytest

from socgym import gym
from socgym.core.errors import SocgymError
from tests.support import socgym
from tests.web.conftest import serving

DECISION = {"path": "game", "seed": 0, "step": 2, "actor": "A", "purpose": "decide"}


def test_the_host_is_checked_first_and_then_the_token(bench):
    for host in ("example.org", "127.0.0.1.example.org", f"localhost:{bench.port}@example.org"):
        assert [bench.ask("/", headers={"Host": host}, token=token)[0] for token in (False, True)] == [400, 400]
    for route in ("/", "/file", "/nothing"):
        assert bench.ask(route, token=False)[0] == 401
    assert bench.ask("/", headers={"Authorization": "Bearer é"})[0] == 401
    assert bench.ask("/", headers={"Host": "localhost:1234"})[0] == 200


def test_it_listens_on_loopback_only(bench):
    listeners = [
        one.laddr for one in psutil.net_connections() if one.status == "LISTEN" and one.laddr.port == bench.port
    ]
    assert [one.ip for one in listeners] == ["127.0.0.1"]
    assert "cannot listen on port" in socgym("serve", bench.folder, "--port", bench.port).stderr


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_write_from_another_site_is_refused(bench, headers):
    assert bench.ask("/", headers=headers)[0] == 200
    assert bench.ask("/new", {"name": "forged", "start_from": "jury"}, headers)[0] == 403
    assert not (bench.folder / "forged").exists()


def test_nothing_outside_the_folder_is_served(bench):
    outside = bench.folder.parent / "outside"
    shutil.copytree(bench.folder / "game", outside)
    (outside / "mine.yaml").write_text("phases: []")
    (bench.folder / "link").symlink_to(outside)
    shutil.copytree(outside, bench.folder / "leaky", ignore=shutil.ignore_patterns("decisions.jsonl", "*.yaml"))
    (bench.folder / "leaky/decisions.jsonl").symlink_to(outside / "decisions.jsonl")
    for place in ("../outside", str(outside), "link"):
        for route, name in (
            ("/run", ""),
            ("/experiment", ""),
            ("/review", ""),
            ("/file", "/report.html"),
            ("/edit", "/mine.yaml"),
        ):
            assert bench.ask(route, path=place + name)[0] == 404
    assert "leads out of the folder" in bench.ask("/run", path="leaky")[1]
    assert bench.ask("/new", {"name": "../made", "start_from": "jury"})[0] == 422
    assert bench.ask("/file", path="game/model.json")[0] == 404 and "path=link" not in bench.read("/")


def test_looking_and_asking_alter_no_run(bench):
    def contents():
        return {path: path.read_bytes() for path in (bench.folder / "audit-first").rglob("*") if path.is_file()}

    before, where = contents(), DECISION | {"path": "audit-first/cells/baseline"}
    bench.read("/decision", **where)
    assert "Scripted text." in bench.ask("/agent", {"question": "Why?"}, **where)[1]
    assert contents() == before


@pytest.mark.parametrize(
    "query", [{"seed": 99}, {"seed": "x"}, {"step": 10**30}, {"actor": "Z"}, {"path": "a\0b"}, {"path": "."}]
)
def test_a_wrong_address_gets_a_page(bench, query):
    status, text = bench.ask("/decision", **DECISION | query)
    assert status in (404, 422) and "cannot be shown" in text


def test_empty_failed_and_damaged_runs_each_have_a_page(bench, tmp_path):
    runs = tmp_path / "runs"
    (runs / "nothing").mkdir(parents=True)
    with serving(runs) as served:
        assert "no run folder here yet" in served.read("/")
        assert "Nothing has been recorded" in served.read("/experiment", path="nothing")
        with pytest.raises(SocgymError):
            gym.simulate(
                "prisoners_dilemma", "scripted:random", runs / "failed", overrides={"models.judge": "scripted:first"}
            )
        assert "Models: unknown role" in served.read("/experiment", path="failed")
        assert "No decision has been recorded" in served.read("/run", path="failed")
        for name, text in (
            ("config.json", "{"),
            ("manifest.json", "[]"),
            ("decisions.jsonl", "{}\n"),
            ("runs.jsonl", "x\n"),
        ):
            shutil.copytree(bench.folder / "game", runs / name)
            (runs / name / name).write_text(text)
            route = "/experiment" if name == "manifest.json" else "/run"
            assert f"{name} is damaged" in served.ask(route, path=name)[1]
        assert served.read("/").count("state damaged") == 2


def test_an_edit_never_replaces_one_that_it_has_not_seen(bench):
    file = bench.folder / "vote/scenario.yaml"
    assert bench.ask("/new", {"name": "vote", "start_from": "jury"})[0] == 303
    version = re.search(r'name="version" value="(\w+)"', bench.read("/edit", path="vote/scenario.yaml"))[1]
    file.write_text(theirs := file.read_text() + "# theirs\n")
    status, text = bench.ask("/edit", {"text": "# mine", "version": version}, path="vote/scenario.yaml")
    assert (status, "# mine" in text, file.read_text()) == (409, True, theirs)


def test_another_models_answer_is_not_shown_as_that_to_another_wording(bench):
    for name, model, order in (("a", "first", "given"), ("b", "random", "reversed"), ("c", "first", "reversed")):
        settings = {"params.rounds": 1, "wording.option_order": order}
        gym.simulate(
            "prisoners_dilemma", f"scripted:{model}", bench.folder / "simulate" / name, seeds=1, overrides=settings
        )
    text = bench.read("/decision", **DECISION | {"path": "simulate/a", "step": 1})
    assert re.findall(r"<option>(\w+)", text) == ["c"]
