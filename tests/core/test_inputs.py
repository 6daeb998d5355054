import shutil
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socgym.core.inputs import restored
from socgym.core.stage import Edited, open_stage

names = st.text("abé ._-", min_size=1, max_size=5).map(lambda name: f"t{name}.csv")
contents = st.binary(max_size=3)


def finish(folder, table):
    with open_stage(folder, "test", {"groups": [{"table": str(table)}]}) as stage:
        return stage.result() or stage.finish({"read": table.read_bytes().hex()})


@settings(max_examples=25)
@given(names, names, contents, contents)
def test_a_stage_follows_a_files_content_and_never_its_path(name, new_name, content, new_content):
    with TemporaryDirectory() as place:
        home = Path(place).resolve()
        (first := home / name).write_bytes(content)
        finish(home / "run", first)
        moved = shutil.move(home / "run", home / "moved")
        first.unlink()
        (second := home / new_name).write_bytes(new_content)
        with pytest.raises(Edited) if content != new_content else nullcontext():
            assert finish(moved, second) == {"read": content.hex()}
        assert Path(restored(moved, str(first))).read_bytes() == content
