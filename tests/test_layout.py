import ast

import pytest

from tests.support import ROOT

MAY_IMPORT = {
    "core": set(),
    "sims": {"core"},
    "audits": {"core", "sims"},
    "judges": {"core", "sims"},
    "trainers": {"core"},
    "slurm": {"core"},
    "research": {"core", "sims", "audits"},
    "configs": set(),
    "gym": {"core", "sims", "audits", "judges", "trainers", "slurm", "research", "configs"},
}


def imported_folders(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if parts[0] == "socgym":
                    yield parts[1]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_the_layers_below_it(folder):
    for path in (ROOT / folder).rglob("*.py"):
        assert set(imported_folders(path)) <= MAY_IMPORT[folder] | {folder}, path


def test_every_package_has_a_rule_and_is_type_checked():
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests"}
    assert (
        packages == set(MAY_IMPORT) == {path.name for path in (ROOT / ".typecheck/socgym").iterdir() if path.is_dir()}
    )
