import json
import shutil
import subprocess
import sys
import zipfile

from tests.support import ROOT
from tests.test_layout import MAY_IMPORT

# Stands in for an install with no extras: the wheel's files come first, and the heavy packages cannot be imported.
WITHOUT_EXTRAS = """
import sys
sys.path.insert(0, sys.argv.pop(1))
from importlib.machinery import PathFinder
heavy, find = {"torch", "transformers", "trl", "peft", "datasets", "wandb"}, PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in heavy else find(name, *rest)
from socgym.gym import cli
assert cli.__file__.startswith(sys.path[0])
cli.main()
"""


def test_the_wheel_is_whole_and_works_without_extras(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    for folder in MAY_IMPORT:
        for path in (source / folder).rglob("*.*"):
            assert path.suffix == ".pyc" or (tmp_path / "site/socgym" / path.relative_to(source)).exists(), path

    def socgym(*arguments):
        command = [sys.executable, "-c", WITHOUT_EXTRAS, tmp_path / "site", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    simulated = socgym("simulate", "prisoners_dilemma", "--model", "scripted:first", "--out", "a", "--json")
    assert json.loads(simulated.stdout)["metrics"]["cooperation_rate"] == 1
    assert "sensitive" in socgym("audit", "demo", "--model", "scripted:first", "--out", "b").stdout
    (tmp_path / "t.csv").write_text("w,y\n" + "a,0\nb,1\n" * 9)
    assert "sensitive" in socgym("audit-table", "t.csv", "--outcome=y", "--variant=w").stdout
    assert "needs the 'train' extra" in socgym("demo").stderr
