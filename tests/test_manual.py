import re

import pytest
from typer.main import get_command

from socgym import gym
from socgym.gym import settings_manual as reference
from socgym.gym.cli import app
from tests.pages import blocks, commands
from tests.support import ROOT, socgym

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_tour_runs_as_written(tmp_path):
    for command in commands(ROOT / "docs/start.md"):
        done = socgym(*command, cwd=tmp_path, input="")
        assert done.returncode == 0, (command, done.stderr)
    assert {path.parent.name for path in tmp_path.glob("runs/*/report.html")} == {"game", "audit", "table", "crowds"}


def test_the_notebook_and_the_study_file_run_as_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(ROOT / "docs/python.md", "python")[0], {})
    assert "sensitive" in capsys.readouterr().out
    (tmp_path / "mine.yaml").write_text(blocks(ROOT / "docs/studies.md", "yaml")[0])
    assert list(gym.study("mine.yaml", "runs/mine", consent=True)["means"]) == ["control", "warned", "wary"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    for name, *arguments in commands(page):
        assert get_command(app).commands[name].make_context(name, arguments).params
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_the_references_are_up_to_date():
    assert (ROOT / "docs/settings.md").read_text() == reference.as_markdown(reference.sections()) + "\n"
    listed = set(re.findall(r"`(\w+)\(", (ROOT / "docs/python.md").read_text()))
    assert listed == set(gym.__all__) - {"Paused", "SocgymError"}


def test_every_setting_has_a_note():
    keys = {
        f"{section['title']}: {one['key']}": one["note"] for section in reference.sections() for one in section["keys"]
    }
    assert len(keys) > 250
    assert [key for key, note in keys.items() if not note] == []


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert linked == {page.name for page in (ROOT / "docs").glob("*.md")}
